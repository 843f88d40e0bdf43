"""Evals for any agent: cases as data, judged by their outcome, with gates and baselines."""

from cabaz.runtime.evals._running import Outcome, evaluate
from cabaz.runtime.evals._scores import CaseResult, Gates, Results, Score
from cabaz.runtime.evals._suite import Case, Suite

__all__ = ["Case", "CaseResult", "Gates", "Outcome", "Results", "Score", "Suite", "evaluate"]
