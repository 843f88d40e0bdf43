"""Agents with a model in the loop, on the same journal, budgets and gates as graph code."""

from cabaz.runtime.agents._agent import Agent
from cabaz.runtime.agents._messages import Message
from cabaz.runtime.agents._model import Model, Price

__all__ = ["Agent", "Message", "Model", "Price"]
