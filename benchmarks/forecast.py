"""How fast `cabaz forecast` starts, and how its cost grows with the history."""

import os
import random
import subprocess
import sys
import tempfile
import time
import tracemalloc
from datetime import date, timedelta
from pathlib import Path

from cabaz.app.order_history import draft_for
from cabaz.grocery.vocabulary import vocabulary

LIBRARIES = (
    "import charset_normalizer, numpy, platformdirs, rapidfuzz, typer;"
    "from pydantic import BaseModel"
)
ON = date(2025, 1, 4)
ROUNDS = 15


def invented_history(folder: Path, orders: int) -> Path:
    """About 35 lines an order, a sixth of them never bought before."""
    chance = random.Random(0)
    nouns = list(vocabulary("needs")["kinds"])
    usual = {f"{chance.choice(nouns)} marca {n} 500g": 0.9 / (1 + n / 12) for n in range(150)}
    rows = ["order_id,date,name,quantity,unit_price"]
    for order in range(orders):
        names = [name for name, share in usual.items() if chance.random() < share]
        names += [f"{chance.choice(nouns)} novidade {order}-{n}" for n in range(6)]
        day = ON - timedelta(14 * (orders - order))
        rows += [f"{order},{day},{name},{chance.randint(1, 3)},1.99" for name in names]
    path = folder / f"{orders}.csv"
    path.write_text("\n".join(rows), "utf-8")
    return path


def best_seconds(*commands: list[str]) -> list[float]:
    def seconds(command: list[str]) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    rounds = [[seconds(command) for command in commands] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def cost(path: Path) -> tuple[float, int]:
    """Seconds and peak bytes of the work alone, since start-up would hide its growth."""
    times = []
    for _ in range(3):
        start = time.process_time()
        draft_for(path, ON, 3, print)
        times.append(time.process_time() - start)
    tracemalloc.start()
    draft_for(path, ON, 3, print)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CABAZ_HOME"] = folder
        small, large = (invented_history(Path(folder), orders) for orders in (50, 500))
        forecast = ["-m", "cabaz", "forecast", "--on", str(ON), "--json"]
        imports, short, long = best_seconds(
            ["-c", LIBRARIES], [*forecast, str(small)], [*forecast, str(large)]
        )
        (small_time, small_peak), (large_time, large_peak) = cost(small), cost(large)
    print(
        f"50 orders / importing its libraries: {short / imports:.2f}x (at most 2x), {short:.2f} s"
    )
    print(f"500 / 50 orders, whole command: {long / short:.1f}x (at most 12x)")
    print(f"500 / 50 orders, work alone: {large_time / small_time:.1f}x (at most 12x)")
    print(f"500 / 50 orders, peak memory: {large_peak / small_peak:.1f}x (at most 12x)")


if __name__ == "__main__":
    main()
