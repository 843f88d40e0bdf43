"""One page of the shop: what kind it is, whose it is, and how to look things up in it."""

import re
from functools import cached_property
from typing import Literal

from selectolax.lexbor import LexborHTMLParser, LexborNode

from cabaz.auchan.selectors import Selectors
from cabaz.runtime import Degraded

SHOP_URL = "https://www.auchan.pt"

Kind = Literal[
    "orders", "order", "cart", "search", "product", "slots", "home", "login", "challenge", "unknown"
]
Problem = Literal[
    "unrecognised", "incomplete", "bad_entry", "wrong_count", "wrong_total", "unclear"
]

_KINDS: dict[str, Kind] = {
    "Order-History": "orders",
    "Order-Details": "order",
    "Cart-Show": "cart",
    "Search-IncludeSearchShow": "search",
    "Search-Show": "search",
    "Product-IncludeProductShow": "product",
    "Product-Show": "product",
    "Delivery-BookDelivery": "slots",
    "Sites-AuchanPT-Site": "home",
    "Home-Show": "home",
}
_FLAGS = {"true": True, "false": False}


class Unreadable(Degraded):
    """The code is `<kind>_<problem>`, such as `cart_wrong_count`."""

    def __init__(self, kind: Kind, problem: Problem, detail: str) -> None:
        super().__init__(
            f"{kind}_{problem}",
            f"Could not read the shop's {kind} page: {detail}. If it happens again, the shop may "
            "have changed: run `cabaz doctor`.",
        )
        self.kind, self.problem, self.detail = kind, problem, detail


class Part:
    """An element, searched by the names in the selector table."""

    def __init__(self, node: LexborNode, selectors: Selectors, fallbacks: set[str]) -> None:
        self._node = node
        self._selectors = selectors
        self.fallbacks = fallbacks
        """The page's selectors for which a later alternative was needed, so far."""

    def all(self, name: str) -> list["Part"]:
        """The matches of the first alternative that has any."""
        for rank, selector in enumerate(self._selectors[name]):
            if nodes := self._node.css(selector):
                if rank:
                    self.fallbacks.add(name)
                # A node that fits two selectors of one list is returned twice.
                distinct = {node.mem_id: node for node in nodes}.values()
                return [Part(node, self._selectors, self.fallbacks) for node in distinct]
        return []

    def first(self, name: str) -> "Part | None":
        return next(iter(self.all(name)), None)

    def __getitem__(self, attribute: str) -> str:
        return (self._node.attrs.get(attribute) or "").strip()

    @property
    def text(self) -> str:
        return " ".join(self._node.text(separator=" ").split())

    @property
    def typed_text(self) -> str:
        """With its line breaks, as in a text area."""
        return self._node.text().strip()

    def text_of(self, name: str) -> str:
        found = self.first(name)
        return found.text if found else ""

    def attribute_of(self, name: str, attribute: str) -> str:
        return next((value for found in self.all(name) if (value := found[attribute])), "")

    def flag_of(self, name: str, attribute: str) -> bool | None:
        return _FLAGS.get(self.attribute_of(name, attribute))


class Page(Part):
    def __init__(
        self, html: str, base_url: str = SHOP_URL, selectors: Selectors | None = None
    ) -> None:
        root = LexborHTMLParser(html).root
        assert root is not None  # the parser makes an <html> element out of any text
        super().__init__(root, selectors or Selectors(), set())
        self.base_url = base_url
        self.cut_short = not re.search("</html|</HTML", html)
        """The parser closes what a broken download left open, so only the text can tell."""

    @cached_property
    def frame(self) -> Part | None:
        """What wraps every whole page of the shop. Fragments and other hosts' pages have none."""
        return self.first("page.frame")

    @cached_property
    def kind(self) -> Kind:
        if self.frame:
            if self.flag_of("challenge.modal", "data-showmodal"):
                return "challenge"
            return _KINDS.get(self.frame["data-action"], "unknown")
        if self.first("login.password") and self.first("login.email"):
            return "login"
        if self.first("challenge.page"):
            return "challenge"
        return "slots" if self.first("slots.slot") else "unknown"

    @property
    def signed_in(self) -> bool | None:
        """None when the page does not say."""
        if self.frame:
            return _FLAGS.get(self.frame["data-authenticated"])
        return False if self.kind == "login" else None

    @property
    def has_delivery_context(self) -> bool | None:
        """Whether delivery or pickup is chosen. A header can say no until its script has run."""
        return self.flag_of("page.delivery", "data-has-context")

    @property
    def csrf_token(self) -> str | None:
        for name, attribute in (
            ("page.token_field", "value"),
            ("page.token_holder", "data-token-value"),
        ):
            for holder in self.all(name):
                # One form holds the field's name for a value, and a bad token signs the user out.
                if holder[attribute] not in ("", "csrf_token", "null", "undefined"):
                    return holder[attribute]
        return None

    @property
    def editing_order(self) -> bool:
        return bool(self.flag_of("page.order_edit", "data-showmodal"))

    def expect(self, kind: Kind) -> None:
        if self.kind != kind:
            raise Unreadable(kind, "unrecognised", f"the page that came is of kind '{self.kind}'")
