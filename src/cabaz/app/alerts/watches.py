"""Watches for a wanted slot or a missing product, with few requests to the shop."""

from datetime import datetime, timedelta
from typing import Literal

from cabaz.agents.lookout import Wanted, look_at_slots, look_at_stock, lookout
from cabaz.app.home import Home
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import report
from cabaz.basket.search import our_products, search_ours
from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.review.pack import Option
from cabaz.grocery.slots import rank_slots, read_preference
from cabaz.grocery.text import fold
from cabaz.grocery.values import BadInput, Declined, Reason, Value, reason
from cabaz.household.shelves import Shelf
from cabaz.runtime import Run

EVERY = timedelta(minutes=30)
LASTS = timedelta(days=3)
MOST_WATCHES = 10
MOST_MISSES = 3


class Watch(Value):
    kind: Literal["slot", "product"]
    subject: str
    """The preference in words, or the product's name."""
    pid: str | None = None
    until: datetime
    misses: int = 0
    """Looks in a row that failed."""

    @property
    def key(self) -> str:
        return f"{self.kind} {self.pid or fold(self.subject)}"

    @property
    def in_words(self) -> Reason:
        code = f"watch.{self.kind}" if self.subject else "watch.any_slot"
        return reason(code, subject=self.subject, until=self.until.isoformat())


class _Look(Value):
    at: datetime


def watches(home: Home) -> list[Watch]:
    return list(_shelf(home).all().values())


def watch_slot(home: Home, preference: str) -> Watch:
    """Watch for a slot that fits the preference, or else the `slot` setting, or else any slot."""
    preference = " ".join(preference.split()) or home.settings.slot
    read_preference(preference)
    return _keep(home, Watch(kind="slot", subject=preference, until=home.clock.now() + LASTS))


def watch_product(home: Home, words: str) -> Watch:
    """Watch for a product that the latest review found sold out, or that was bought before."""
    pack = report(home).pack if latest_run_id(home) else None
    lines = (line for line in (pack.lines if pack else ()) if not line.product.available)
    missing = [Option(product=line.product, quantity=line.usual) for line in lines]
    named = " ".join(w for w in words.split() if fold(w) not in ("o", "a", "os", "as", "the"))
    named = in_shop_words(named)
    found = named and (search_ours(missing, named) or search_ours(our_products(home), named))
    if not found:
        raise BadInput("watch.unknown_product", words=words)
    products = [o.product for o in found if fold(o.product.name) == fold(words)]
    if len(products := products or [option.product for option in found]) > 1:
        raise BadInput("watch.which_product", names="; ".join(p.name for p in products[:4]))
    name, pid, until = products[0].name, products[0].pid, home.clock.now() + LASTS
    return _keep(home, Watch(kind="product", subject=name, pid=pid, until=until))


def stop_watching(home: Home) -> None:
    _shelf(home).clear()


async def look(home: Home) -> list[Reason]:
    """Ask the shop once for all the watches, unless it is too soon. Returns how any ended."""
    now, looks = home.clock.now(), home.memory.shelf("looks", _Look)
    too_soon = (last := looks.get("last")) and now - last.at < EVERY
    ended = {w.key: _ending("watch.expired", w) for w in watches(home) if w.until <= now}
    if (live := [w for w in watches(home) if w.until > now]) and not too_soon:
        wanted = Wanted(
            slots=any(watch.kind == "slot" for watch in live),
            pids=tuple(watch.pid for watch in live if watch.pid),
        )
        try:
            async with home.lock_cart("watch.doing") as deps:
                looks.put({"last": _Look(at=home.clock.now())})
                run = await home.run_once(lookout, wanted, deps)
        except Declined:
            pass  # the shop is in use, and the watches can wait
        else:
            still_set = _shelf(home).all()
            judged = ((w.key, _judge(home, w, run)) for w in live if w.key in still_set)
            ended |= {key: ending for key, ending in judged if ending}
    for key in ended:
        _shelf(home).delete(key)
    return list(ended.values())


def _judge(home: Home, watch: Watch, run: Run) -> Reason | None:
    """Return why the watch ends, if it does. An unreadable page counts as a failed look."""
    task = look_at_stock if watch.pid else look_at_slots
    seen = any(each.name == task.name and each.state == "success" for each in run.tasks)
    misses = 0 if seen else watch.misses + 1
    _shelf(home).put({watch.key: watch.but(misses=misses)})
    if not seen:
        if run.status == "waiting":
            return _ending("watch.needs_sign_in", watch)
        return _ending("watch.unreadable", watch) if misses >= MOST_MISSES else None
    if watch.pid:
        back = any(p.pid == watch.pid for p in home.runtime.result(run.id, look_at_stock))
        return reason("watch.product_back", name=watch.subject) if back else None
    advice = rank_slots(home.runtime.result(run.id, look_at_slots), watch.subject, home.clock.now())
    if slot := next((ranked.slot for ranked in advice.best if ranked.fits), None):
        start, end = slot.start.isoformat(), slot.end.isoformat()
        return reason("watch.slot_open", start=start, end=end, price=slot.price)
    return None


def _ending(code: str, watch: Watch) -> Reason:
    return reason(code, kind=f"watch.kind_{watch.kind}", subject=watch.subject or "…")


def _keep(home: Home, watch: Watch) -> Watch:
    if len(_shelf(home).all().keys() | {watch.key}) > MOST_WATCHES:
        raise Declined("watch.too_many", most=MOST_WATCHES)
    _shelf(home).put({watch.key: watch})
    return watch


def _shelf(home: Home) -> Shelf[Watch]:
    return home.memory.shelf("watches", Watch)
