"""The part of `Context` that is for a tool's own use."""

from decimal import Decimal

from cabaz.runtime._context_reads import ContextReads, Deps, Input, State
from cabaz.runtime._errors import Critical
from cabaz.runtime._failures import Refused
from cabaz.runtime._scope import Usage
from cabaz.runtime._threads import on_loop


class ContextTools(ContextReads[Deps, Input, State]):
    @property
    def idempotency_key(self) -> str:
        """In a tool: the same for every try at one call, to hand to a service that takes one."""
        return self._usage().idempotency_key()

    @on_loop
    def secret(self, name: str) -> str:
        """In a tool: return the secret with this `name`, which the tool must declare."""
        usage = self._scope.usage
        if usage is None or name not in usage.tool.secrets:
            refusal = Refused("secret_refused", f"Only a tool that declares {name} may read it.")
            self._scope.refuse(refusal)
            raise refusal
        if name not in self._session.secrets.values:
            raise Critical("secret_missing", f"Give the runtime the secret {name}.")
        return self._session.secrets.values[name]

    @on_loop
    def reserve(self, *, tokens: int = 0, money: Decimal = Decimal(0)) -> None:
        """In a tool, first of all: stop it unless every budget has these `tokens` and `money` left.

        If only other calls' reservations are in the way, it queues: the tool is unwound, and runs
        again when there is room. A mutation queues only if it is idempotent or has `already_done`.
        """
        usage = self._usage()
        may_queue = usage.repeatable and not (usage.tokens or usage.money)
        self._session.budgets.reserve(usage.hold, tokens, Decimal(str(money)), may_queue=may_queue)

    def charge(
        self, *, tokens: int = 0, money: Decimal = Decimal(0), model: str | None = None
    ) -> None:
        """In a tool: report the `tokens` and `money` spent, and on which `model`.

        They are recorded with the call, even one that fails.
        """
        if tokens < 0 or money < 0:
            raise ValueError("A charge cannot be negative.")
        usage = self._usage()
        usage.tokens += tokens
        usage.money += Decimal(str(money))
        usage.model = model or usage.model

    def _usage(self) -> Usage:
        if self._scope.usage is None:
            raise Refused("not_in_tool", "Only a tool's own context has this.")
        return self._scope.usage
