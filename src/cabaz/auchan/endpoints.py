"""The shop's addresses, and the name of the action behind each."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import unquote, urlencode, urlsplit

from cabaz.grocery.values import BadInput

LIVE = "https://www.auchan.pt"
LIVE_SIGN_IN = "https://login.auchan.pt"
CONTROLLERS = "/on/demandware.store/"
STATIC = "(static file)"
CDN_CHECK = "(human check of the shop's CDN)"

_ALIASES = {
    "Home-Show": "",
    "Account-Show": "conta",
    "Order-History": "historico-encomendas",
    "Order-Details": "detalhes-encomenda",
    "Cart-Show": "carrinho-compras",
    "Search-Show": "pesquisa",
    "Delivery-BookDelivery": "escolher-horario-entrega",
    "Checkout-Begin": "inicio-check-out",
}
_ACTIONS = {alias: action for action, alias in _ALIASES.items()}
_SITE = f"{CONTROLLERS}Sites-AuchanPT-Site"


def action_of(url: str) -> str | None:
    """None when the path is unknown, or is one that a server might read in another way."""
    path = unquote(urlsplit(url).path)
    if re.search(r"\.\.|//|[;%\\?#\x00-\x1f]", path):
        return None
    if path.startswith(("/on/demandware.static/", "/dw/image/")):
        return STATIC
    if path.startswith("/cdn-cgi/"):
        # Some of the CDN's services fetch the shop's page that is named in the rest of the path.
        relays = re.search(r"^/cdn-cgi/(image|media|mirage)/|/pt/|/on/", path, re.I)
        return None if relays else CDN_CHECK
    if controller := re.fullmatch(rf"{re.escape(_SITE)}/(?:pt_PT|pt|default)/(\w+-\w+)", path):
        return controller[1]
    if alias := re.fullmatch(r"/(?:pt(?:/([\w-]*))?)?", path):
        return _ACTIONS.get(alias[1] or "")
    product = re.fullmatch(r"/pt/([^/]+)/(?:[^/]+/)*\d+\.html", path)
    return "Product-Show" if product and product[1].lower() not in _ACTIONS else None


def is_category(url: str) -> bool:
    """Whether the path has a category's form. The shop's other pages end without a slash."""
    found = re.fullmatch(r"/pt/([\w-]+)/(?:[\w,-]+/)*", unquote(urlsplit(url).path))
    return found is not None and found[1].lower() not in _ACTIONS


def is_human_check(url: str) -> bool:
    action = action_of(url) or ""
    return action == CDN_CHECK or action.startswith("Recaptcha-")


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def is_loopback(url: str) -> bool:
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or re.search(r"[@\\\s]", url) or parts.port == 0:
            return False
        return (
            parts.hostname == "localhost" or ipaddress.ip_address(parts.hostname or "").is_loopback
        )
    except ValueError:
        return False


@dataclass(frozen=True)
class Site:
    """The live shop, or a stand-in for it on loopback."""

    origin: str = LIVE

    @classmethod
    def at(cls, url: str | None) -> "Site":
        if url is None:
            return cls()
        if not is_loopback(url):
            raise BadInput("shop.not_loopback", url=url)
        return cls(origin_of(url).lower())

    @property
    def live(self) -> bool:
        return self.origin == LIVE

    @property
    def host(self) -> str:
        return urlsplit(self.origin).hostname or ""

    def url(self, action: str, **query: str) -> str:
        path = f"/pt/{_ALIASES[action]}" if action in _ALIASES else f"{_SITE}/pt_PT/{action}"
        return self.origin + path + (f"?{urlencode(query)}" if query else "")

    def is_other_host(self, url: str) -> bool:
        """Somewhere that sign-in may lead, and that is not the shop under another name."""
        parts = urlsplit(url)
        if CONTROLLERS in unquote(parts.path).lower():
            return False
        if self.live:
            names = (self.host, self.host.removeprefix("www."))
            return parts.scheme == "https" and (parts.hostname or "").rstrip(".") not in names
        return is_loopback(origin_of(url)) and parts.port != urlsplit(self.origin).port

    def is_sign_in_host(self, origin: str) -> bool:
        return origin == LIVE_SIGN_IN if self.live else self.is_other_host(origin)
