"""What the journal says about all runs together."""

from collections import Counter

from pydantic import Field

from cabaz.agents.coordinator import shopping
from cabaz.app.home import Home
from cabaz.basket.lookup import pack_if_readable
from cabaz.grocery.values import Value
from cabaz.runtime import Alert, Runtime, Stats


class HouseholdStats(Value):
    stats: Stats
    alerts: list[Alert]
    often_out_of_stock: dict[str, int] = Field(default_factory=dict)
    """By product, in how many runs; at least two."""


def journal_stats(runtime: Runtime) -> HouseholdStats:
    """Return the statistics that any program's journal has, without those about products."""
    return HouseholdStats(stats=runtime.stats(), alerts=runtime.alerts())


def household_stats(home: Home) -> HouseholdStats:
    packs = (pack_if_readable(home, run.id) for run in home.runtime.runs(shopping))
    shortages = (choice for pack in packs if pack for choice in pack.choices_of("substitute"))
    sold_out = Counter(choice.about.product.name for choice in shortages if choice.about)
    return HouseholdStats(
        stats=home.runtime.stats(),
        alerts=home.runtime.alerts(),
        often_out_of_stock={name: runs for name, runs in sold_out.most_common() if runs > 1},
    )
