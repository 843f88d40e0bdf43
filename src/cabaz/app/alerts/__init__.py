"""Checks for alerts and sends them. Each is raised once, however many processes listen."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import get_args

from cabaz.agents.coordinator import shopping
from cabaz.app.alerts import watches
from cabaz.app.alerts.notify import notify
from cabaz.app.home import Home, make_request
from cabaz.basket.runs import prepare
from cabaz.basket.status import Status
from cabaz.grocery.forecast import habits
from cabaz.grocery.values import LISBON, Declined, Reason, Value, reason
from cabaz.household.shelves import Shelf
from cabaz.messages import Voice
from cabaz.runtime import Alert

POLL_SECONDS = 30
"""Between a listener's calls of `check`, which reads only our own files unless a watch is due."""
NEWS_FOR = timedelta(days=2)
KEPT_FOR = timedelta(days=30)
_RUN_ALERT_CODES = {f"watch.{kind}" for kind in get_args(Alert.model_fields["kind"].annotation)}


class Notice(Value):
    id: str
    at: datetime
    reason: Reason


def notices(home: Home) -> list[Notice]:
    """Return the last month's alerts, oldest first, without those of runs that have recovered."""
    kept = sorted(_shelf(home).all().values(), key=lambda notice: notice.at)
    about_runs = {notice.id for notice in kept if notice.reason.code in _RUN_ALERT_CODES}
    cleared = about_runs and about_runs - {alert.id for alert in home.runtime.alerts()}
    return [notice for notice in kept if notice.id not in cleared]


def outlook(home: Home) -> list[Reason]:
    """Say what is being watched, and when the next shop is due."""
    watched = [watch.in_words for watch in watches.watches(home)] or [reason("watch.none")]
    due = next_shop(home)
    return [*watched, *([reason("watch.next_shop", on=due)] if due else [])]


async def check(home: Home) -> list[Notice]:
    """Raise the alerts that are new. Of several listeners, one checks at a time."""
    if not (release := home.memory.try_lock("alerts")):
        return []
    try:
        now, found = home.clock.now(), dict(_standing(home))
        for old in _shelf(home).all().values():
            if now - old.at > KEPT_FOR and old.id not in found:
                _shelf(home).delete(old.id)
        found |= {f"watch/{now}/{n}": end for n, end in enumerate(await watches.look(home))}
        return await _raise(home, found)
    finally:
        release()


async def prepare_if_due(home: Home) -> list[Notice]:
    """Draft the cart if a shop is due, trying only once for each. The run stops at the review."""
    if not is_shop_due(home):
        return []
    try:
        shown = await prepare(home, make_request(home))
    except Declined:
        return []  # the shop is in use; the next check tries again
    news = reason("watch.not_prepared", status=shown.status.message)
    if shown.pack and shown.status == Status.IN_REVIEW:
        news = reason("watch.prepared", lines=len(shown.pack.wanted), total=shown.pack.total)
    return await _raise(home, {f"prepared/{shown.run_id}": news})


async def _raise(home: Home, found: dict[str, Reason]) -> list[Notice]:
    """Store and send the alerts that are new. A failure to send is itself an alert, once a day."""
    new, voice = _keep_new(home, found), Voice(home.settings.language)
    if problem := await notify(home.settings.notify, [voice.say(each.reason) for each in new]):
        new += _keep_new(home, {f"notify/{home.clock.now().date()}": problem})
    return new


def _keep_new(home: Home, found: dict[str, Reason]) -> list[Notice]:
    shelf, now = _shelf(home), home.clock.now()
    new = [Notice(id=id, at=now, reason=why) for id, why in found.items() if not shelf.get(id)]
    shelf.put({notice.id: notice for notice in new})
    return new


def next_shop(home: Home) -> date | None:
    """Return the day on which the next shop is due, if that is known.

    Orders are read only during a run, so a run that reached its review counts as a shop too.
    """
    usual = habits(home.memory.orders())
    if not usual.next_due or not usual.days_between:
        return None
    runs = home.runtime.runs(graph=shopping.name, limit=20)
    drafted = (
        run.created_at.astimezone(LISBON).date() + timedelta(usual.days_between)
        for run in runs
        if run.status in (Status.IN_REVIEW, Status.APPROVED, Status.BOUGHT)
    )
    return max([usual.next_due, *drafted])


def is_shop_due(home: Home) -> bool:
    """True if the next shop is due and no run has started since."""
    due, today = next_shop(home), home.clock.now().astimezone(LISBON).date()
    if not due or due > today:
        return False
    latest = home.runtime.runs(graph=shopping.name, limit=1)
    return not any(run.created_at.astimezone(LISBON).date() >= due for run in latest)


def _standing(home: Home) -> Iterator[tuple[str, Reason]]:
    for alert in home.runtime.alerts():
        if home.clock.now() - alert.at < NEWS_FOR:
            yield alert.id, reason(f"watch.{alert.kind}", run=alert.run, subject=alert.subject)
    if is_shop_due(home) and (due := next_shop(home)):
        yield f"due/{due}", reason("watch.shop_due", on=due)


def _shelf(home: Home) -> Shelf[Notice]:
    return home.memory.shelf("alerts", Notice)
