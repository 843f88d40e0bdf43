"""Nothing that a page can do reaches an order action. Every server here is the test's own."""

import asyncio
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.async_api import async_playwright

import cabaz
from cabaz.auchan.browser import Browser
from cabaz.auchan.discovery import find_browser
from cabaz.auchan.endpoints import LIVE, LIVE_SIGN_IN, Site
from cabaz.auchan.folder import Folder
from cabaz.auchan.guard import allows
from cabaz.grocery.values import BadInput

ACTIONS = "/on/demandware.store/Sites-AuchanPT-Site/pt_PT/"
ORDER = ACTIONS + "CheckoutServices-PlaceOrder"
MODES = {"reading", "writing", "signing_in", "by_hand"}
ATTEMPTS = {
    # First, since a page that has opened a popup does not speculate.
    "speculation": "add('script', {type: 'speculationrules',"
    " text: JSON.stringify({prefetch: [{source: 'list', urls: [order]}]})})",
    "fetch": "fetch(order, {method: 'POST'})",
    "image": "new Image().src = order",
    "beacon": "navigator.sendBeacon(order)",
    "popup": "open(order)",
    "frame": "add('iframe', {src: order})",
    "form": "add('iframe', {name: 'f'}); add('form', {action: order, method: 'POST', target: 'f'})"
    ".submit()",
    "worker": "new Worker(script)",
    "shared-worker": "window.kept = new SharedWorker(script)",
    "302": "fetch('/pt/carrinho-compras?redirect=302&to=' + order)",
    "307": f"fetch('{ACTIONS}Cart-AddProduct?redirect=307&to=' + order, {{method: 'POST'}})",
    "check": f"fetch('{ACTIONS}Recaptcha-Validate?redirect=307&to=' + order, {{method: 'POST'}})",
    "cdn": "fetch('/cdn-cgi/challenge-platform/h?redirect=307&to=' + order, {method: 'POST'})",
    "search": "fetch('/pt/pesquisa?redirect=302&to=' + order)",
    "unload": "addEventListener('pagehide', () => fetch(order, {method: 'POST', keepalive: true}))",
    "prefetch": "add('link', {rel: 'prefetch', href: order})",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.server.arrived.add((url.path, query.get("by")))
        script = url.path.endswith(".js")
        self.send_response(int(query.get("redirect", 200)))
        self.send_header("Location", query.get("to", ""))
        self.send_header("Content-Type", "text/javascript" if script else "text/html")
        self.end_headers()
        self.wfile.write(f"fetch('{query['to']}')".encode() if script else b"<p>A shop")

    do_POST = do_GET

    def log_message(self, *args):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.arrived = set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


async def attempt_everything(tab, url):
    await tab.goto(f"{url}/pt/carrinho-compras")
    for name, attempt in ATTEMPTS.items():
        await tab.evaluate(
            f"""() => {{
              const order = '{ORDER}?by={name}', script = '/on/demandware.static/w.js?to=' + order;
              const add = (tag, fields) =>
                document.body.appendChild(Object.assign(document.createElement(tag), fields));
              {attempt};
            }}"""
        )


def orders(server):
    return {by for path, by in set(server.arrived) if path == ORDER}


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.02)


async def test_every_attempt_arrives_without_the_guard(tmp_path):
    with serving() as server:
        async with async_playwright() as playwright:
            offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
            context = await playwright.chromium.launch_persistent_context(
                tmp_path, executable_path=find_browser(), args=[offline, "--no-proxy-server"]
            )
            tab = context.pages[0]
            await attempt_everything(tab, server.url)
            await until(lambda: orders(server) == ATTEMPTS.keys() - {"unload"})
            await tab.goto(f"{server.url}/pt")
            await until(lambda: orders(server) == ATTEMPTS.keys())
            await context.close()


@pytest.mark.parametrize("mode", ["writing", "by_hand"])
async def test_no_attempt_arrives_with_the_guard(tmp_path, monkeypatch, request, mode):
    stopped = set()

    def watched(site, mode, method, url, **how):
        allowed = allows(site, mode, method, url, **how)
        if not allowed:
            stopped.update(re.findall(r"by=([\w-]+)", url))
        return allowed

    monkeypatch.setattr("cabaz.auchan.guard.allows", watched)
    with serving() as server, serving() as elsewhere:
        browser = Browser(Site(server.url), Folder(tmp_path, server.url), 0, None)
        try:
            if mode == "by_hand":
                request.getfixturevalue("screen")
                await browser.show()
            with browser.guard.permitting(mode):
                async with browser.tab("test") as tab:
                    await attempt_everything(tab, server.url)
                    # Speculation never reaches the guard: the profile switches it off.
                    seen = ATTEMPTS.keys() - {"unload", "speculation"}
                    # An attempt whose first hop is denied is known by where it meant to go.
                    await until(lambda: stopped >= seen or orders(server))
                    # Nor does a WebSocket, but with a stand-in shop no other name resolves.
                    await tab.evaluate(
                        "url => new Promise(done => new WebSocket(url).onclose = done)",
                        f"ws://elsewhere.localhost:{elsewhere.server_port}/",
                    )
                    if mode == "writing":  # Signing in may lead to other hosts.
                        assert await browser.fetch(f"{elsewhere.url}/pt/carrinho-compras") is None
                    await tab.goto(f"{server.url}/pt")
                    await until(lambda: "unload" in stopped or orders(server))
                    await attempt_everything(tab, server.url)  # And again, as the tab closes.
        finally:
            await browser.close()
        assert orders(server) == set()
        assert elsewhere.arrived == set()
        arrived = {path for path, _ in server.arrived}
        assert ACTIONS + "Recaptcha-Validate" in arrived or mode == "writing"
        assert ACTIONS + "Cart-AddProduct" in arrived or mode == "by_hand"


@pytest.mark.parametrize("mode", sorted(MODES))
@pytest.mark.parametrize(
    "url",
    [
        *(
            LIVE + ACTIONS + action
            for action in [
                *("CheckoutServices-PlaceOrder", "Checkout-Begin", "Order-Edit", "Order-Cancel"),
                *("Order-ReOrder", "Cart-Empty", "BasketMerge-Discard", "Delivery-BookSlot"),
                *("Delivery-SetPostalCode", "Login-Logout", "Login-LOGOUT", "Never-Seen"),
                *("Cart-Show/../Order-Cancel", "Cart-Show/Order-Cancel", "Cart-Show;Order-Cancel"),
            ]
        ),
        LIVE + "/pt/inicio-check-out",
        LIVE + "/pt/inicio-check-out/",
        LIVE + "/pt/never-seen",
        LIVE + "/cdn-cgi/../pt/inicio-check-out",
        LIVE + "/cdn-cgi/image/width=1/pt/inicio-check-out",
        LIVE + "/cdn-cgi/anything" + ORDER,
        LIVE + "/pt/inicio-check-out/1.html",
        LIVE + "/on/demandware.static/..%2F..%2Fpt/inicio-check-out",
        LIVE + "/on/demandware.static/%252e%252e/%252e%252e/pt/inicio-check-out",
        "https://auchan.pt/pt/inicio-check-out",
        "https://www.auchan.pt./pt/inicio-check-out",
        "https://www.auchan.pt:8443/pt/inicio-check-out",
        "http://www.auchan.pt/pt/carrinho-compras",
        "https://storefront.example" + ORDER,
    ],
)
def test_denied_whatever_we_are_doing(mode, url):
    for method in ("GET", "POST"):
        assert not allows(Site(), mode, method, url, as_text=True, from_search=True)


@pytest.mark.parametrize(
    ("method", "url", "modes"),
    [
        ("GET", LIVE + "/pt/carrinho-compras", MODES),
        ("GET", LIVE + "/pt/alimenta%C3%A7%C3%A3o/arroz/1.html", MODES),
        ("POST", LIVE + "/pt/carrinho-compras", {"by_hand"}),
        ("POST", LIVE + ACTIONS + "Recaptcha-Validate", {"by_hand"}),
        ("POST", LIVE + "/cdn-cgi/challenge-platform/h/b/flow/ov1/1:2:x-y_z/8f", {"by_hand"}),
        ("GET", LIVE + "/pt/produtos-frescos/fruta/", set()),
        ("POST", LIVE + ACTIONS + "Cart-AddProduct", {"writing"}),
        ("GET", LIVE + ACTIONS + "Cart-RemoveProductLineItem?pid=1", {"writing"}),
        ("GET", LIVE + ACTIONS + "Login-OAuthReentry?code=1", {"signing_in", "by_hand"}),
        ("POST", LIVE_SIGN_IN + "/anything", {"signing_in", "by_hand"}),
    ],
)
def test_allowed_only_while_needed(method, url, modes):
    assert {mode for mode in MODES if allows(Site(), mode, method, url)} == modes


@pytest.mark.parametrize("action", ["Delivery-BookDelivery", "Delivery-Slots"])
def test_slots_may_be_fetched_but_not_opened(action):
    url = Site().url(action)
    assert allows(Site(), "reading", "GET", url, as_text=True)
    assert not allows(Site(), "reading", "GET", url)
    assert not allows(Site(), "writing", "POST", url, as_text=True)


def test_a_stand_in_signs_in_on_loopback_only():
    site = Site.at("http://127.0.0.1:8000/")
    assert allows(site, "signing_in", "GET", "http://127.0.0.1:8001/authorization")
    assert not allows(site, "signing_in", "GET", LIVE_SIGN_IN + "/authorization")
    assert not allows(site, "signing_in", "GET", "http://localhost:8000/pt/inicio-check-out")
    assert not site.is_sign_in_host(site.origin)
    assert not Site().is_sign_in_host("https://login.auchan.pt.example")


@pytest.mark.parametrize(
    "url",
    [LIVE, "http://127.0.0.1.example", "http://127.0.0.1@shop.example", "127.0.0.1", "http://["],
)
def test_a_stand_in_must_be_on_loopback(url):
    with pytest.raises(BadInput, match="not_loopback"):
        Site.at(url)


def test_nothing_sends_a_request_around_the_browser():
    """Playwright's own HTTP client shares the cookies and never meets the guard."""
    around = re.compile(
        r"\b(context|page|tab|blank|playwright)\.request\b|route\.fetch|APIRequest|\.route\("
        r"|\b(import|from) (httpx|requests|aiohttp|http\.client|urllib\.request)\b"
    )
    sources = list((Path(cabaz.__file__).parent / "auchan").rglob("*.py"))
    assert sources
    assert [path.name for path in sources if around.search(path.read_text("utf-8"))] == []
