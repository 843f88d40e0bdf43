"""The practice shop as a process to kill: `python doomed_shop.py STORE PORT N`.

It stores its Nth write, says so, and never replies. The store's file outlives it.
"""

import sys
import threading
from pathlib import Path

from cabaz.demo.server import practice_shop
from cabaz.demo.store import Store

FILE, PORT, FATAL = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])


class Doomed(Store):
    def write(self, pid, quantity):
        replies = super().write(pid, quantity)
        self.save(FILE)
        if len(self.writes) == FATAL:
            print("stored", flush=True)
            threading.Event().wait()
        return replies


with practice_shop(Doomed.load(FILE), PORT) as shop:
    print(shop.url, shop.email, shop.password, sep="\t", flush=True)
    sys.stdin.read()
