"""Deletes old runs, so that the journal does not grow without limit."""

from datetime import timedelta

from cabaz.agents.coordinator import shopping
from cabaz.basket.basket import Basket
from cabaz.basket.lookup import latest_run_id
from cabaz.grocery.values import Value

KEPT_FOR = timedelta(days=90)
SHOPS_KEPT = 6


class _Inherited(Value):
    """The runs that were there before cabaz began to delete any by itself."""

    runs: frozenset[str]


def prune_old_runs(basket: Basket) -> None:
    """Delete the runs that ended over 90 days ago. Hold the household's lock.

    The last six shops stay, with their approvals and undos, and so do runs that an earlier
    release stored: only `cabaz prune` deletes those.
    """
    runs, shelf = basket.runtime.runs(), basket.memory.shelf("retention", _Inherited)
    if (inherited := shelf.get("inherited")) is None:
        shelf.put({"inherited": _Inherited(runs=frozenset(run.id for run in runs))})
        return
    latest = [run.id for run in runs if run.graph == shopping.name][:SHOPS_KEPT]
    latest += filter(None, [latest_run_id(basket)])
    recent = {run.id for run in runs if run.id.partition(".")[0] in latest}
    basket.runtime.prune(KEPT_FOR, keep=inherited.runs | recent)
