"""A durable runtime for agents. It knows no groceries."""

from cabaz.runtime._children import Child
from cabaz.runtime._clock import Clock
from cabaz.runtime._context import Context, sequence
from cabaz.runtime._errors import Critical, Degraded, Failure, NeedsUser, Transient
from cabaz.runtime._failures import BudgetExhausted, Refused
from cabaz.runtime._graph import Graph, Task
from cabaz.runtime._insight import Alert, Stats
from cabaz.runtime._otel import export_spans
from cabaz.runtime._runtime import Runtime
from cabaz.runtime._state import Merge
from cabaz.runtime._tool_decorator import tool
from cabaz.runtime._tools import Happened, Retry, Tool
from cabaz.runtime._values import (
    Budget,
    ErrorInfo,
    Event,
    Gap,
    GraphRecord,
    Question,
    Run,
    Spend,
    TaskInfo,
    ToolRecord,
)

__all__ = [
    "Alert",
    "Budget",
    "BudgetExhausted",
    "Child",
    "Clock",
    "Context",
    "Critical",
    "Degraded",
    "ErrorInfo",
    "Event",
    "Failure",
    "Gap",
    "Graph",
    "GraphRecord",
    "Happened",
    "Merge",
    "NeedsUser",
    "Question",
    "Refused",
    "Retry",
    "Run",
    "Runtime",
    "Spend",
    "Stats",
    "Task",
    "TaskInfo",
    "Tool",
    "ToolRecord",
    "Transient",
    "export_spans",
    "sequence",
    "tool",
]
