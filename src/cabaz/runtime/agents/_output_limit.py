"""Lowers a reply's room for reasoning when a budget could not pay for all of it."""

import copy
from collections.abc import Iterator

from cabaz.runtime._history import Tally
from cabaz.runtime._scope import Scope
from cabaz.runtime._values import Budget
from cabaz.runtime.agents._model import Model


def within_budget(model: Model, scope: Scope, input_tokens: int) -> Model:
    """Return the model with the largest `max_output` that every budget around `scope` can hold."""
    if model._least_output is None:
        return model
    limit, price = model.max_output, model.price
    for budget, names, spent in _budgets(scope):
        if "tokens" in names:
            limit = min(limit, budget.tokens - spent.tokens - input_tokens)
        if "money" in names and price.output:
            left = budget.money - spent.money - price.of(input_tokens, 0)
            limit = min(limit, int(left / price.of(0, 1)))
    lowered = copy.copy(model)
    lowered.max_output = max(limit, model._least_output)
    return lowered


def _budgets(scope: Scope) -> Iterator[tuple[Budget, set[str], Tally]]:
    """Yield each budget, with the names of its limits that apply and what is spent of it."""
    session = scope.attempt.session
    yield session.history.budget, {"tokens", "money"}, session.history.spent
    for name, budget in scope.subruns:
        spent = session.history.ledger(scope.attempt.top_task).subruns[name]
        yield budget, budget.model_fields_set, spent
    if cap := session.host.daily_cap:
        yield cap, cap.model_fields_set, session.budgets.spent_today()
