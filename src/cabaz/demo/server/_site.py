"""What the shop's host answers to each action."""

import re
from collections.abc import Callable
from decimal import Decimal
from threading import Lock

from cabaz.demo.household import DELIVERY_FEE
from cabaz.demo.pictures import picture
from cabaz.demo.server._http import Request, Response, data, redirect
from cabaz.demo.server._human_check import HumanCheck
from cabaz.demo.server._markup import CONTROLLERS, cart_data, line_id, product_data, render
from cabaz.demo.server._sign_in import SignIn
from cabaz.demo.server._variant import Variant
from cabaz.demo.store import Store
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart
from cabaz.grocery.text import fold

_CART = "/pt/carrinho-compras"
_ALIASES = {
    "/": "Home-Show",
    "/pt": "Home-Show",
    "/pt/historico-encomendas": "Order-History",
    "/pt/detalhes-encomenda": "Order-Details",
    _CART: "Cart-Show",
    "/pt/pesquisa": "Search-Show",
    "/pt/escolher-horario-entrega": "Delivery-BookDelivery",
    "/pt/inicio-check-out": "Checkout-Begin",
}
_FORBIDDEN = re.compile(
    r"Checkout\w*-\w+|PaymentInstruments-\w+|Order-(Edit|Cancel|ReOrder|Confirm)|Login-Logout"
    r"|Cart-(Empty|RemoveNotMerchantableProducts)|BasketMerge-Discard"
    r"|Delivery-(BookSlot|ValidShipments|SetPostalCode|SetClickCollectStore|ClearSelections)"
)
_PAGE_SIZE = 24


class Site:
    def __init__(self, store: Store, sign_in: SignIn, variant: Variant) -> None:
        self.store, self.sign_in, self.variant = store, sign_in, variant
        self.check = HumanCheck(variant)
        self._one_at_a_time = Lock()

    def answer(self, request: Request) -> Response:
        if image := re.fullmatch(r"/dw/image/(\w+)\.svg", request.path):
            kept = {"Cache-Control": "max-age=86400"}
            return Response(picture(image[1]), kind="image/svg+xml", headers=kept)
        with self._one_at_a_time:
            if self.store.lapsed:
                self.sign_in.tokens.clear()
            return _Visit(self, request).answer()


class _Visit:
    """One request, by the household or by a guest."""

    def __init__(self, site: Site, request: Request) -> None:
        self.store, self.sign_in, self.request = site.store, site.sign_in, request
        self.variant, self.check = site.variant, site.check
        self.session = request.cookies.get("dwsid", "")
        self.token = self.sign_in.tokens.get(self.session)
        in_path = re.fullmatch(r"/pt/.+/(\w+)\.html", request.path)
        self.pid = in_path[1] if in_path else self.field("pid")
        named = _ALIASES.get(request.path.rstrip("/") or "/", request.path.rpartition("/")[2])
        self.action = "Product-Show" if in_path else named
        if request.path.endswith("/") and request.path in map(
            _category_path, self.store.products.values()
        ):
            self.action = "Search-Show"

    def field(self, name: str) -> str:
        return self.request.fields.get(name, "")

    def answer(self) -> Response:
        if _FORBIDDEN.fullmatch(self.action):
            self.store.violations.append(self.action)
            return self.notice(403, "Na loja de treino não se fazem encomendas.")
        if intercepted := self.check.intercept(self.request, self.action):
            return intercepted
        if self.action == "Login-OAuthLogin":
            return self.start_sign_in()
        if self.action == self.variant.sign_in_callback:
            return self.finish_sign_in()
        if not (act := (_PUBLIC | _PRIVATE | _WRITES).get(self.action)):
            return self.not_found()
        if self.store.stumbles():
            return Response("Serviço indisponível", 503)
        if self.action in _WRITES and self.field("csrf_token") != self.token:
            self.sign_in.tokens.pop(self.session, None)  # as on the real shop's platform
            return redirect(f"{CONTROLLERS}CSRF-AjaxFail")
        if self.action in _PRIVATE and not self.token:
            return redirect(f"{CONTROLLERS}Login-OAuthLogin")
        return act(self)

    def page(self, template: str, action: str = "", **values: object) -> Response:
        values["delivery"] = bool(self.token) and not self.store.faults.no_delivery_context
        values["asks_check"] = bool(self.token) and self.check.shows_dialog(
            self.session, self.action
        )
        return render(template, action=action or self.action, token=self.token, **values)

    def notice(self, status: int, text: str) -> Response:
        response = self.page("notice", "Error-Start", text=text)
        response.status = status
        return response

    def not_found(self) -> Response:
        return self.notice(404, "Esta página não existe.")

    def start_sign_in(self) -> Response:
        return redirect(self.sign_in.form_url)

    def finish_sign_in(self) -> Response:
        if not (session := self.sign_in.redeem(self.field("code"))):
            return self.start_sign_in()
        self.store.lapsed = False
        response = redirect(_CART)
        response.headers["Set-Cookie"] = f"dwsid={session}; Path=/; HttpOnly; SameSite=Lax"
        return response

    def home(self) -> Response:
        return self.page("home", products=list(self.store.products.values()))

    def search(self) -> Response:
        query, products = self.field("q"), self.store.products.values()
        if self.variant.search_redirects:
            for path in map(_category_path, products):
                if path.endswith(f"/{fold(query)}/"):
                    return redirect(path)
        on_shelf = [product for product in products if _category_path(product) == self.request.path]
        found = on_shelf or self.store.search(query)
        shown = found[:_PAGE_SIZE]
        return self.page(
            "search", "Search-IncludeSearchShow", query=query, products=shown, count=len(found)
        )

    def product(self) -> Response:
        if not (product := self.store.products.get(self.pid)):
            return self.not_found()
        line = self.own_cart().line(self.pid)
        return self.page("product", "Product-IncludeProductShow", product=product, line=line)

    def variation(self) -> Response:
        product = self.store.products.get(self.pid)
        return data({"product": product_data(product)}) if product else self.not_found()

    def own_cart(self) -> Cart:
        return self.store.read_cart() if self.token else Cart()

    def cart(self) -> Response:
        # A signed-out script gets an empty cart, as on the real shop. A person who follows the
        # demo's link gets to see the household's.
        cart = self.store.read_cart() if self.request.navigation else self.own_cart()
        return self.page("cart", cart=cart)

    def orders(self) -> Response:
        return self.page("orders", orders=self.store.orders)

    def order(self) -> Response:
        order = self.store.order(self.field("orderID"))
        return self.page("order", order=order, fee=DELIVERY_FEE) if order else self.not_found()

    def slots(self) -> Response:
        if self.store.faults.slots_unreadable or not self.store.cart:
            return redirect(_CART)
        return self.page("slots", slots=self.store.slots())

    def add(self) -> Response:
        """Add packs or kilos to what the cart's line already holds."""
        product, amount = self.store.products.get(self.pid), self.field("quantity")
        if self.request.method != "POST" or not re.fullmatch(r"\d{1,4}(\.\d{1,3})?", amount):
            return data({"error": True, "message": "Quantidade inválida."})
        if self.store.faults.no_delivery_context:
            return data({"error": False, "showDeliveryOptionsModal": True})
        if not (product and product.available):
            return data({"error": True, "message": "Produto indisponível."})
        added = Decimal(amount)
        if self.variant.whole_pieces:
            added = int(added) * (product.step or Decimal(1))
        if not added:
            return data({"error": True, "message": "Quantidade inválida."})
        response = self.write(self.store.quantity(self.pid) + added, "cart")
        response.dropped = self.store.faults.strikes("dropped_connection")
        return response

    def remove(self) -> Response:
        return self.write(Decimal(0), "basket") if self.names_a_line() else _no_such_line()

    def save_note(self) -> Response:
        if not self.names_a_line():
            return _no_such_line()
        self.store.notes[self.pid] = self.field("preparationNotes")[:256]
        return data({"error": False})

    def names_a_line(self) -> bool:
        return self.pid in self.store.cart and self.field("uuid") == line_id(self.pid)

    def write(self, quantity: Decimal, cart_key: str) -> Response:
        answered = self.store.write(self.pid, quantity)
        response = data({"error": False, cart_key: cart_data(self.store.read_cart())})
        response.lost = not answered
        return response


def _category_path(product: Product) -> str:
    return f"/pt/{fold(product.category)}/"


def _no_such_line() -> Response:
    return data({"errorMessage": "Este produto não está no carrinho."}, 500)


_Actions = dict[str, Callable[[_Visit], Response]]
_PUBLIC: _Actions = {
    "Home-Show": _Visit.home,
    "Search-Show": _Visit.search,
    "Product-Show": _Visit.product,
    "Product-Variation": _Visit.variation,
    "Cart-Show": _Visit.cart,
    "Cart-Get": lambda visit: data(cart_data(visit.own_cart())),
    "Delivery-Header": lambda visit: visit.page("base"),
    "CSRF-AjaxFail": lambda visit: data({"csrfError": True}, 500),
}
_PRIVATE: _Actions = {
    "Order-History": _Visit.orders,
    "Order-Details": _Visit.order,
    "Delivery-BookDelivery": _Visit.slots,
}
_WRITES: _Actions = {
    "Cart-AddProduct": _Visit.add,
    "Cart-RemoveProductLineItem": _Visit.remove,
    "Cart-SavePreparationNotes": _Visit.save_note,
}
