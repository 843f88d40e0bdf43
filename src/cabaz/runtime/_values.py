"""What the runtime tells its callers: immutable values that turn into JSON."""

from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from cabaz.runtime._errors import Failure, Fixer, Transient

Effect = Literal["read", "mutate_local", "mutate_external", "irreversible"]
Cost = Literal["free", "network", "paid"]
TaskState = Literal["pending", "executing", "success", "failed", "blocked", "retry", "skipped"]
FINISHED = ("success", "failed", "skipped")

GOING = ("pending", "running", "waiting")
"""Statuses from which a run goes on without being told to."""
HALTED = ("paused", "failed", "budget-exhausted")
"""Statuses that only `resume` leaves."""
CLOSED = ("success", "cancelled")
BUILT_IN = (*GOING, *HALTED, *CLOSED, "interrupted")


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, extra="forbid")


class Budget(Value):
    """Limits on `steps` (tries at a tool call), `tokens`, `money` and `seconds` of work.

    All are finite. As a daily cap, or for a sub-run or child, only those that are named apply.
    """

    steps: int = Field(default=1000, ge=0)
    tokens: int = Field(default=200_000, ge=0)
    money: Decimal = Field(default=Decimal(1), ge=0, allow_inf_nan=False)
    seconds: float = Field(default=3600, gt=0, allow_inf_nan=False)


class Spend(Value):
    """What has been used of each limit of a `Budget`."""

    steps: int = 0
    tokens: int = 0
    money: Decimal = Decimal(0)
    seconds: float = 0


class ErrorInfo(Value):
    """The one shape of an error, for the journal, programs and models."""

    ok: Literal[False] = False
    error_code: str
    retryable: bool
    message: str
    fixer: Fixer

    @classmethod
    def of(cls, failure: Failure) -> Self:
        """Describe a `failure`."""
        return cls(
            error_code=failure.code,
            retryable=isinstance(failure, Transient),
            message=failure.message,
            fixer=failure.fixer,
        )

    @property
    def code(self) -> str:
        """The same as `error_code`."""
        return self.error_code


class Gap(Value):
    """A part that the run went on without."""

    task: str
    code: str
    message: str
    fixer: Fixer


class Question(Value):
    """A question that waits for a person. Give its `id` to `Runtime.answer`."""

    id: str
    task: str
    text: str
    options: tuple[str, ...] = ()
    """When empty, any text is an answer."""
    context: Any = None
    code: str | None = None
    """The code of a `NeedsUser`; "approval" or "effect_unknown" when the runtime asks."""
    asked_at: datetime
    expires_at: datetime


class ToolRecord(Value):
    """A tool, as declared."""

    name: str
    description: str
    effect: Effect
    cost: Cost
    arguments: dict[str, Any]
    """Their JSON Schema."""
    result: dict[str, Any] = {}
    """Its JSON Schema."""


class TaskRecord(Value):
    after: tuple[str, ...]
    role: str | None
    optional: bool
    aliases: tuple[str, ...]
    ends_as: str | None


class GraphRecord(Value):
    """A graph, as declared. `tasks` is what the first entry of each of its runs keeps."""

    name: str
    budget: Budget
    resources: dict[str, int]
    tasks: dict[str, TaskRecord]


class TaskInfo(Value):
    """One task of a run, as it stands now."""

    name: str
    state: TaskState
    after: tuple[str, ...]
    role: str | None
    optional: bool
    attempts: int
    error: ErrorInfo | None


class Run(Value):
    """A run as it stood when it was read. `Runtime.get` gives a newer one."""

    id: str
    graph: str
    status: str
    input: Any
    """As JSON data. `Runtime.input` gives it typed."""
    created_at: datetime
    updated_at: datetime
    step: int
    """The newest event."""
    state_version: int
    tasks: tuple[TaskInfo, ...]
    gaps: tuple[Gap, ...]
    error: ErrorInfo | None
    questions: tuple[Question, ...]
    """Those still open."""
    budget: Budget
    spend: Spend
    driven: bool
    """Whether a live process is driving it."""
    wake_at: datetime | None
    """When a waiting run must be driven again, even with no answer."""
    signals: tuple[str, ...] = ()
    """The names of those that it waits for."""


class Event(Value):
    """One entry of a run's journal."""

    run: str
    step: int
    at: datetime
    kind: str
    task: str | None = None
    parent: str | None = None
    """The path of the task, sub-runs and sequences around it, such as `fill_cart/fill`."""
    parent_step: int | None = None
    """The event that led to this one: a model's turn, or else the start of the task's attempt."""
    decision: str | None = None
    """What the task or its model decided, such as `call_tool`, `ask_person` or `done`."""
    role: str | None = None
    tool: str | None = None
    idempotency_key: str | None = None
    model: str | None = None
    status: str | None = None
    by: str | None = None
    input: Any = None
    output: Any = None
    error: ErrorInfo | None = None
    tokens: int = 0
    money: Decimal = Decimal(0)
    seconds: float = 0
    detail: dict[str, Any] = {}
