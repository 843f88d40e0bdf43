"""A later `cabaz run` against the replay shop in ../shared: its requests, time and memory.

    python benchmarks/shop.py

Each run is a process of its own, and starts a new cycle: the orders are known, the cart is empty
and nobody is signed in. "Bare" is a process that launches the browser, signs in and sends the
same requests with nothing else. Those two alternate, and the best of each counts. The paced run
mostly waits, so it goes on beside the others, on a second shop. Needs Linux or macOS.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 3
SIGNING_IN = ("Login-", "SignIn-")
SEARCHES = ("Search-",)
WRITES = ("Cart-AddProduct", "Cart-RemoveProductLineItem", "Cart-UpdateQuantity")
FETCH = """async ([url, form]) => (await fetch(
    url, form ? {method: "POST", body: new URLSearchParams(form)} : {})).text()"""


@dataclass
class Measured:
    seconds: float
    megabytes: float
    requests: list[dict]
    stored_writes: int
    lines: int
    sold_out: int

    def count(self, *prefixes):
        return sum(request["action"].startswith(prefixes) for request in self.requests)


def as_cabaz():
    """Only this process is weighed: not the browser, nor Playwright's driver."""
    import resource

    from cabaz.cli.main import main

    del sys.argv[1]
    try:
        main()
    finally:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), file=sys.stderr)


def as_bare():
    import re
    from urllib.parse import urlencode

    from playwright.sync_api import sync_playwright

    job = json.load(sys.stdin)
    with sync_playwright() as playwright:
        loopback_only = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=job["browser"], args=[loopback_only])
        tab, token = browser.new_page(), ""
        tab.goto(job["url"] + "/pt/historico-encomendas")
        tab.fill("#uname1", job["email"])
        tab.fill("#pwd1", job["password"])
        tab.click("#btnSubmit_login")
        tab.wait_for_url(job["url"] + "/**", wait_until="commit")
        tab.goto(job["url"] + "/robots.txt")  # Any address of the shop that has no script.
        for request in job["requests"]:
            url, fields = job["url"] + request["path"], request["params"]
            if request["method"] == "POST":
                tab.evaluate(FETCH, [url, fields | {"csrf_token": token}])
            else:
                text = tab.evaluate(FETCH, [f"{url}?{urlencode(fields)}", None])
                token = token or re.search(r'name="csrf_token" value="([^"]+)"', text)[1]
        browser.close()


def run(shop, home, *options, pace=0, faults=None):
    shop.post("reset", {})
    shop.post("fault", faults or {})
    outside = {name: value for name, value in os.environ.items() if not name.startswith("CABAZ_")}
    settings = shop.settings | {"CABAZ_HOME": str(home), "CABAZ_PACE": str(pace)}
    settings["CABAZ_BROWSER"] = browser()
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, __file__, "cabaz", "run", "--json", *options],
        env=outside | settings,
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, shown, state = time.perf_counter() - began, json.loads(done.stdout), shop.state
    assert {line["pid"]: line["quantity"] for line in shown["lines"]} == state["cart"]
    assert state["violations"] == []
    return Measured(
        seconds,
        megabytes=float(done.stderr.split()[-1]),
        requests=[request for request in shop.get("log") if request["by"] == "client"],
        stored_writes=state["writes"],
        lines=len(shown["lines"]),
        sold_out=len(shown["substitutions"]),
    )


def bare(shop, like):
    shop.post("reset", {})
    signed_in = [request for request in like.requests if request["signed_in"]]
    same = [request for request in signed_in if not request["action"].startswith(SIGNING_IN)]
    same = same[[request["action"] for request in same].index("Cart-Show") :]
    job = json.dumps(vars(shop) | {"browser": browser(), "requests": same})
    began = time.perf_counter()
    subprocess.run([sys.executable, __file__, "bare"], input=job, text=True, check=True)
    seconds = time.perf_counter() - began
    assert shop.state["writes"] == like.stored_writes
    return seconds


def browser():
    from cabaz.auchan.discovery import find_browser

    return str(find_browser(os.environ.get("CABAZ_BROWSER")))


def measure(shop, second_shop, scratch):
    def later_run(at, **how):
        home = shutil.copytree(scratch / "known", Path(tempfile.mkdtemp(dir=scratch), "home"))
        return run(at, home, **how)

    run(shop, scratch / "known", "--dry-run")
    with ThreadPoolExecutor() as beside:
        paced = beside.submit(later_run, second_shop, pace=1)
        unpaced, bare_seconds = [], []
        for _ in range(ROUNDS):
            unpaced.append(later_run(shop))
            bare_seconds.append(bare(shop, unpaced[-1]))
        clicked = later_run(shop, faults={"click-only": True})
    return min(unpaced, key=lambda each: each.seconds), min(bare_seconds), paced.result(), clicked


def show(best, bare_seconds, paced, clicked):
    searches, orders = best.count(*SEARCHES), best.count("Order-Details")
    refused = best.count(*WRITES) - best.stored_writes
    others = Counter(
        request["action"]
        for request in best.requests
        if not request["action"].startswith((*SEARCHES, *WRITES, "Order-Details"))
    )
    floor = len(paced.requests) - 1
    print(
        f"{best.lines} lines, {best.sold_out} sold out; {len(best.requests)} requests:",
        f"{best.stored_writes} stored writes, {refused} refused, {searches} searches,",
        f"{orders} new orders, and",
        ", ".join(f"{count} {action}" for action, count in others.items()),
    )
    for label, figure, target in (
        ("requests beyond writes, searches and new orders", others.total(), "15"),
        ("the same, counting refused writes too", others.total() + refused, ""),
        (f"paced: {paced.seconds:.1f} s / floor {floor} s", paced.seconds / floor, "1.2"),
        (
            f"unpaced: {best.seconds:.1f} s / bare {bare_seconds:.1f} s",
            best.seconds / bare_seconds,
            "3",
        ),
        (f"by clicks: {clicked.seconds:.1f} s / bare", clicked.seconds / bare_seconds, ""),
        ("own process, MB", max(each.megabytes for each in (best, paced, clicked)), "250"),
    ):
        print(f"{label:50}{figure:8.3g}", f"  at most {target}" if target else "")


def main():
    sys.path.insert(0, str(ROOT))
    from tests.replay import running_replay

    shared = ROOT.parent / "shared"
    if not shared.exists():
        sys.exit("This needs the replay shop in ../shared, which is not distributed.")
    with (
        running_replay(shared) as shop,
        running_replay(shared) as second_shop,
        tempfile.TemporaryDirectory() as scratch,
    ):
        show(*measure(shop, second_shop, Path(scratch)))


if __name__ == "__main__":
    {"cabaz": as_cabaz, "bare": as_bare}.get("".join(sys.argv[1:2]), main)()
