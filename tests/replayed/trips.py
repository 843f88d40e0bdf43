"""Whole runs of an invented household, through the real adapter, against the replay shop."""

import asyncio
from contextlib import asynccontextmanager, contextmanager
from datetime import date

from cabaz.app.home import make_request, open_home
from cabaz.app.settings import Settings
from cabaz.auchan.folder import Folder
from cabaz.auchan.shop import AuchanShop
from cabaz.basket import runs, verdicts
from cabaz.basket.report import report
from cabaz.display.json_report import report_as_json
from cabaz.messages import Voice
from cabaz.runtime import Clock
from tests.replay import running_replay

AWAITING = "awaiting-user-approval"
OIL = "azeite virgem extra 750ml"
HABITS = {
    "leite meio gordo vale verde 1l": 6,
    "iogurte natural vale verde 125g": 8,
    "atum em azeite vale verde 120g": 3,
    "arroz carolino vale verde 1kg": 1,
    "marmelo vale verde kg": 1.5,
    OIL: 2,
}
PRICES = {OIL: 6}
"""Near enough to the shop's other olive oils for one of them to be picked in its place."""


@contextmanager
def short_history(shared, folder):
    """A replay shop whose customer placed the same order three times, a week apart."""
    rows = ["order_id,date,name,quantity,unit_price"] + [
        f"{number},{date(2025, 1, 7 * number)},{name},{quantity},{PRICES.get(name, 2)}"
        for number in (1, 2, 3)
        for name, quantity in HABITS.items()
    ]
    (folder / "history.csv").write_text("\n".join(rows), "utf-8")
    with running_replay(shared, "--history", folder / "history.csv") as replay:
        yield replay


class Hasty(Clock):
    """Cuts the runtime's back-off. A pause that the shop asks for is the adapter's, and stays."""

    async def sleep(self, seconds):
        await asyncio.sleep(0)


class Trip:
    """The person has 2 milks and something of their own in the cart. The olive oil is sold out."""

    def __init__(self, replay, home):
        self.replay, self.settings = replay, Settings(home, shop_url=replay.url, pace=0)
        self.password = replay.password
        replay.post("reset", {"keep_sessions": True})
        self.catalogue = replay.get("catalogue")
        pids = {facts["name"].lower(): pid for pid, facts in self.catalogue.items()}
        usual = {pids[name]: quantity for name, quantity in HABITS.items()}
        self.milk, self.yoghurt, self.tuna, self.rice, self.quince, self.oil = usual
        self.own = next(
            pid
            for pid, facts in self.catalogue.items()
            if facts["siblings"] == [] and facts["available"] and facts["unit"] == "UN"
            if not facts["times_bought"]
        )
        for pid in usual:
            replay.post("stock", {"pid": pid, "available": pid != self.oil})
        self.theirs = {self.own: 1, self.milk: 2}
        self.wanted = {self.own: 1} | {pid: n for pid, n in usual.items() if pid != self.oil}
        for pid, quantity in self.theirs.items():
            self.put(pid, quantity)

    def put(self, pid, quantity):
        self.replay.post("cart", {"pid": pid, "quantity": quantity})

    def takes_out(self, pid):
        """Before the run. What the household usually buys is wanted all the same."""
        self.put(pid, 0)
        del self.theirs[pid]
        if pid == self.own:
            del self.wanted[pid]

    def remembers_weighed(self, reading):
        folder = Folder(self.settings.shop_folder, self.replay.url)
        folder.save("facts", {"weighed_quantity": reading})

    def word(self, pid):
        return self.catalogue[pid]["name"].split()[0]

    def switch(self, faults):
        """As on the replay shop's command line: `lapse-after=2 click-only flaky=off`."""
        pairs = (fault.partition("=") for fault in faults.split())
        self.replay.post("fault", {name: value or "on" for name, _, value in pairs})

    @asynccontextmanager
    async def open(self):
        """Each use is like a new process: only what was stored carries over."""
        shop = AuchanShop(
            self.settings.shop_folder,
            url=self.replay.url,
            pace=0,
            credentials=lambda: self.password and (self.replay.email, self.password),
        )
        async with open_home(self.settings, shop, Hasty()) as home:
            yield home

    async def run(self):
        return await self._do(lambda home: runs.prepare(home, make_request(home)))

    async def resume(self):
        return await self._do(runs.resume)

    async def approve(self):
        return await self._do(
            lambda home: verdicts.approve(home, None, version=report(home).version, by="test")
        )

    async def undo(self):
        return await self._do(lambda home: verdicts.undo(home, None, by="test"))

    async def _do(self, action):
        async with self.open() as home:
            return report_as_json(await action(home), Voice("en"))


def amounts(lines):
    return {line["pid"]: float(line["quantity"]) for line in lines}
