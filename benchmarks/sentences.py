"""Types sentences at a waiting draft, on the replay shop in ../shared with its full catalogue.

    python benchmarks/sentences.py              # scores the cases of sentences.toml
    python benchmarks/sentences.py --draft      # prints their draft, to write new cases about
    python benchmarks/sentences.py --try FILE   # a sentence a line, at the replay household's draft

The cases' draft is made of products drawn at random from the catalogue. Each sentence meets a fresh
copy of it, and every question gets no answer. A sentence is right when the draft ends as labelled
and the reply has the labelled words. It is misunderstood when it changed anything else.
"""

import argparse
import asyncio
import csv
import os
import random
import re
import shutil
import sys
import tempfile
import tomllib
from collections import Counter
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
sys.path.insert(0, str(ROOT))

from cabaz.app.home import open_home  # noqa: E402
from cabaz.app.settings import load_settings  # noqa: E402
from cabaz.basket.standing_list import standing_list  # noqa: E402
from tests.replay import running_replay  # noqa: E402
from tests.shell.seat import Seat  # noqa: E402

PRODUCTS, BEST_SELLERS, ORDERS = 30, 6000, 6


def write_history(path, seed):
    """Write a household that orders the same randomly drawn products every fortnight."""
    draw = random.Random(seed)
    with (SHARED / "auchan/catalogue-full.csv").open(encoding="utf-8") as file:
        products = draw.sample(list(csv.DictReader(file))[:BEST_SELLERS], PRODUCTS)
    amounts = [draw.choice([1, 1, 2, 2, 3, 4, 6]) for _ in products]
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["order_id", "date", "name", "quantity", "unit_price"])
        for order in range(ORDERS):
            day = date(2024, 1, 7) + timedelta(weeks=2 * order)
            for product, amount in zip(products, amounts, strict=True):
                table.writerow([order + 1, day, product["name"], amount, product["price"]])


async def typed(folder, text):
    """Return the reply to a line, the draft after it, and whether anything is kept for later."""
    os.environ["CABAZ_HOME"] = str(folder)
    async with open_home(load_settings()) as home:
        seat = Seat(home, resume=False, language="en")
        serving = asyncio.create_task(seat.controller.serve(seat.host, greet=False))
        await asyncio.sleep(0)
        reply = await seat.say(text, timeout=300)
        while question := seat.state.question:
            reply += f" [{question.text}] {await seat.say('', timeout=300)}"
        seat.controller.leave()
        await serving
        taught = any(r.kind not in ("still_have", "ran_out") for r in home.memory.rules())
        return reply, seat.report.pack.wanted, taught or bool(standing_list(home).lines)


def verdict(case, reply, changes, kept):
    """`changes` maps a pattern for a product's name to the range that its amount may end in."""
    wanted = case.get("changes", {})
    hits = {
        name: pattern
        for name, amount in changes.items()
        for pattern, (least, most) in wanted.items()
        if re.search(pattern, name, re.IGNORECASE) and least <= amount <= most
    }
    if changes.keys() - hits.keys() or (kept and not case.get("kept")):
        return "misunderstood"
    done = set(hits.values()) == set(wanted) and kept == case.get("kept", False)
    return "right" if done and re.search(case.get("says", ""), reply, re.IGNORECASE) else "missed"


async def main(options, folder):
    text = (ROOT / "benchmarks/sentences.toml").read_text("utf-8")
    labelled = tomllib.loads(text, parse_float=Decimal)
    cases, history = labelled.get("cases", []), []
    if options.file:
        cases = [{"text": line} for line in options.file.read_text("utf-8").splitlines()]
    else:
        write_history(folder / "history.csv", labelled["seed"])
        history = ["--history", folder / "history.csv"]
    with running_replay(SHARED, "--catalogue", "full", *history) as shop:
        os.environ.update(shop.settings)
        _, draft, _ = await typed(folder / "drafted", "/run")
        before = {line.product.name: line.quantity for line in draft}
        if options.draft or options.file:
            print(*(f"{amount:>6} {name}" for name, amount in before.items()), sep="\n")
        counts = Counter()
        for number, case in enumerate([] if options.draft else cases):
            shutil.copytree(folder / "drafted", folder / str(number))
            reply, draft, kept = await typed(folder / str(number), case["text"])
            after = dict.fromkeys(before, 0) | {x.product.name: x.quantity for x in draft}
            changes = {name: amount for name, amount in after.items() if amount != before.get(name)}
            result = "" if options.file else verdict(case, reply, changes, kept)
            counts[result] += 1
            print(f"{result:>13} {reply[:500]}".strip(), flush=True)
    if not (options.draft or options.file):
        print(dict(counts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draft", action="store_true")
    parser.add_argument("--try", dest="file", type=Path)
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.null.Keyring"
    os.environ.pop("CABAZ_MODEL", None)
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(parser.parse_args(), Path(temporary)))
