"""Tries each thing that a run needs from the shop, once."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from decimal import Decimal

from cabaz.agents import tools
from cabaz.agents.state import Deps, Shopping
from cabaz.app.doctor.findings import Finding, failed, passed, skipped, warned
from cabaz.app.home import Home
from cabaz.auchan.shop import AuchanShop
from cabaz.grocery.orders import OrderSummary
from cabaz.grocery.products import Product
from cabaz.grocery.shop import Cart, CartChange, Written
from cabaz.grocery.values import BadInput, reason
from cabaz.runtime import Budget, Degraded, Failure, Graph

QUERY, WEIGHED_QUERY = "leite", "banana"

trial = Graph("doctor", input=Product, budget=Budget(steps=20, seconds=300))


def _trial_quantity(product: Product) -> Decimal:
    """Return one pack, or three steps: enough for kilos and pieces to give different lines."""
    return product.rounded(3 * product.step if product.step else Decimal(1))


@trial.task()
async def add_and_remove(ctx: Shopping) -> tuple[Written, Written]:
    product: Product = ctx.input
    adding = CartChange(product=product, before=Decimal(0), quantity=_trial_quantity(product))
    added = removed = await ctx.call(tools.set_quantity, change=adding)
    if added.quantity and added.outcome != "moved":
        removing = adding.but(before=added.quantity, quantity=Decimal(0))
        removed = await ctx.call(tools.set_quantity, change=removing)
    if not removed.quantity:
        others = sorted(ctx.deps.memory.claims().keys() - {product.pid})
        await ctx.call(tools.release_claims, but=others)
    return added, removed


class ShopChecks:
    """The checks at the shop, which need the household's lock. Later ones use earlier results."""

    def __init__(self, home: Home) -> None:
        self._home, self._shop = home, home.shop
        self._orders: list[OrderSummary] = []
        self._cart: Cart | None = None
        self._listed: list[Product] = []
        self._ready = False

    async def run(self, *, write: bool) -> list[Finding]:
        checks: dict[str, Callable[[], Awaitable[Finding]]] = {
            "sign_in": self._sign_in,
            "cart": self._read_cart,
            "delivery": self._delivery,
            "orders": self._list_orders,
            "order": self._read_order,
            "search": self._search,
            "product": self._product,
            "slots": self._slots,
            "write": self._write if write else self._no_write,
        }
        if write:
            checks["weighed"] = self._write_weighed
        findings, stopped = [], False
        for name, check in checks.items():
            if stopped:
                findings.append(skipped(name, reason("doctor.after_failure")))
                continue
            try:
                finding = await check()
            except (Failure, BadInput) as error:
                finding = failed(name, error)
                # A human check, or a shop that is down, must not be asked seven times more.
                stopped = name == "sign_in" or not (
                    isinstance(error, Degraded) or name == "delivery"
                )
            fallbacks = self._shop.take_notices()
            if fallbacks and finding.status == "ok":
                finding = warned(name, *finding.reasons, *fallbacks)
            findings.append(finding)
        return findings

    async def _sign_in(self) -> Finding:
        await self._shop.sign_in()
        return passed("sign_in", reason("doctor.signed_in"))

    async def _read_cart(self) -> Finding:
        self._cart = await self._shop.read_cart()
        return passed("cart", reason("doctor.cart", count=len(self._cart.lines)))

    async def _delivery(self) -> Finding:
        if isinstance(self._shop, AuchanShop):
            await self._shop.check_ready_to_write()
        self._ready = True
        return passed("delivery", reason("doctor.ready"))

    async def _list_orders(self) -> Finding:
        self._orders = await self._shop.list_orders()
        return passed("orders", reason("doctor.orders", count=len(self._orders)))

    async def _read_order(self) -> Finding:
        if not self._orders:
            return skipped("order", reason("doctor.no_order"))
        order = await self._shop.read_order(self._orders[0].id)
        return passed("order", reason("doctor.order", count=len(order.lines)))

    async def _search(self) -> Finding:
        found = await self._shop.search(QUERY)
        self._listed = [product for product in found if product.available and product.price]
        if not self._listed:
            return Finding("search", "failed", (reason("doctor.nothing_found", query=QUERY),))
        return passed("search", reason("doctor.search", count=len(found), query=QUERY))

    async def _product(self) -> Finding:
        if not self._listed:
            return skipped("product", reason("doctor.after_failure"))
        listed = self._listed[0]
        own = await self._shop.read_product(listed.pid)
        if own and own.available and own.price == listed.price:
            return passed("product", reason("doctor.product"))
        return warned("product", reason("doctor.product_differs", name=listed.name))

    async def _slots(self) -> Finding:
        if not self._ready:
            return skipped("slots", reason("doctor.after_failure"))
        if self._cart and not self._cart.lines:
            return skipped("slots", reason("doctor.empty_cart"))
        slots = await self._shop.read_slots()
        free = sum(slot.available for slot in slots)
        return passed("slots", reason("doctor.slots", count=len(slots), free=free))

    async def _no_write(self) -> Finding:
        return skipped("write", reason("doctor.read_only"))

    async def _write(self) -> Finding:
        return await self._try_cheapest([each for each in self._listed if not each.weighed])

    async def _write_weighed(self) -> Finding:
        found = await self._shop.search(WEIGHED_QUERY) if self._ready else []
        telling = [each for each in found if each.available and each.step not in (None, 1)]
        finding = await self._try_cheapest(telling)
        reasons = finding.reasons
        if finding.status in ("ok", "warning") and isinstance(self._shop, AuchanShop):
            reasons += (reason(f"doctor.weighed_in_{self._shop.weighed_unit}"),)
        return replace(finding, check="weighed", reasons=reasons)

    async def _try_cheapest(self, products: list[Product]) -> Finding:
        runtime, product = self._home.runtime, self._cheapest_untouched(products)
        if not self._ready:
            return skipped("write", reason("doctor.after_failure"))
        if product is None:
            return skipped("write", reason("doctor.nothing_to_add"))
        run = await self._home.run_once(trial, product, Deps(self._shop, self._home.memory))
        look = reason("doctor.look_at_cart", name=product.name)
        if run.status != "success":
            if run.error:
                return failed("write", Degraded(run.error.error_code, run.error.message), look)
            causes = [Degraded(asked.code or "", asked.text) for asked in run.questions]
            return failed("write", causes[0] if causes else Degraded(run.status, run.status), look)
        added, removed = runtime.result(run.id, add_and_remove)
        if removed.quantity:
            return Finding("write", "failed", (look,))
        if added.outcome != "done":
            return Finding("write", "failed", (reason("doctor.not_added", name=product.name),))
        written = reason("doctor.written", name=product.name)
        if fallbacks := self._home.memory.notices(run.id):
            return warned("write", written, *fallbacks)
        return passed("write", written)

    def _cheapest_untouched(self, products: list[Product]) -> Product | None:
        if self._cart is None:
            return None
        taken = {line.product.pid for line in self._cart.lines} | {*self._home.memory.claims()}
        free = [product for product in products if product.pid not in taken]
        return min(free, key=lambda product: product.price or 0, default=None)
