"""An in-memory shop that lets a test act between any two requests, and keeps what it showed."""

import asyncio

from cabaz.demo.memory_shop import MemoryShop


class WatchedShop(MemoryShop):
    def __init__(self, store):
        super().__init__(store)
        self.requests = 0
        self.last_read = None
        """The cart as the latest read gave it."""
        self.unanswered = {}
        """By pid, the changes that were begun and have not returned."""
        self._planned = []

    def at_moment(self, nth, act):
        """Call `act` at the Nth moment from now. Moments come before requests and after writes."""
        self._planned.append([nth, act])

    def before_write_of(self, pid, act):
        self._planned.append([pid, act])

    def forget_plans(self):
        self._planned.clear()

    async def read_cart(self):
        self.last_read = await super().read_cart()
        return self.last_read

    async def set_quantity(self, change):
        pid = change.product.pid
        self.unanswered[pid] = change
        for plan in [plan for plan in self._planned if plan[0] == pid]:
            self._planned.remove(plan)
            plan[1]()
        written = await super().set_quantity(change)
        self._moment()
        await asyncio.sleep(0)  # A cancellation takes effect here, with the write stored.
        del self.unanswered[pid]
        return written

    async def _request(self):
        self.requests += 1
        self._moment()
        await super()._request()

    def _moment(self):
        for plan in self._planned:
            if isinstance(plan[0], int):
                plan[0] -= 1
        due = [plan for plan in self._planned if plan[0] == 0]
        for plan in due:
            self._planned.remove(plan)
            plan[1]()
