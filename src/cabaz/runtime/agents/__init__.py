"""Agents with a model in the loop, on the same journal, budgets and gates as graph code."""

from cabaz.runtime.agents._agent import Agent
from cabaz.runtime.agents._mcp import mcp_tools
from cabaz.runtime.agents._messages import Call, Message, Offer, Reply, Request
from cabaz.runtime.agents._model import Model, Price
from cabaz.runtime.agents._orchestrator import Orchestrator
from cabaz.runtime.agents._planner import Plan, Planner

__all__ = [
    "Agent",
    "Call",
    "Message",
    "Model",
    "Offer",
    "Orchestrator",
    "Plan",
    "Planner",
    "Price",
    "Reply",
    "Request",
    "mcp_tools",
]
