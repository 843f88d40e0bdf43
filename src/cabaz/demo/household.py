"""An invented household: two adults, a child who avoids gluten, and a cat.

Its history is counted back from the given day, so the next shop is always due today and always
has the same things to talk about. The seed varies everything else.
"""

import uuid
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from random import Random

from cabaz.demo.catalogue import BAG, catalogue, cents, counts_pieces, pid_of
from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.products import Product
from cabaz.grocery.values import LISBON

SHOPPING_LIST = """\
☐ 8 leites
☐ detregente loiça
☐ 1,5 kg frango
☐ leite de coco
☐ chá
☐ NÃO comprar arroz
☑ canela
☑ sacos do lixo
☑ guardanapos
☑ azeitonas
"""

OUT_OF_STOCK = ("yoghurt", "tuna", "bread-gluten-free")
ALREADY_IN_CART = {"chocolate": 2, "strawberries": 1}
DELIVERY_FEE = Decimal("5.99")

# Amounts are packs, or steps of a weighed product.
_STAPLES = {
    "milk": 6, "yoghurt": 3, "yoghurt-drink": 2, "butter": 1, "eggs": 2, "cheese": 1, "ham": 2,
    "chicken": 2, "mince": 1, "hake": 2, "bananas": 8, "apples": 7, "oranges": 8, "potatoes": 1,
    "onions": 5, "carrots": 4, "broccoli": 2, "tomatoes": 4, "lettuce": 1, "bread": 2,
    "bread-gluten-free": 2, "rice": 1, "spaghetti": 2, "tuna": 4, "cereal": 1, "coffee": 2,
    "water": 2, "cat-food": 2,
}  # fmt: skip
# Amount, fortnights that it lasts, and fortnights since it was last bought.
_SLOW = {
    "olive-oil": (1, 2, 2), "toilet-paper": (1, 2, 2), "passata": (2, 2, 2),
    "cat-litter": (1, 2, 1), "biscuits": (1, 2, 1), "kitchen-roll": (1, 3, 1),
    "peas": (1, 3, 1), "laundry": (1, 4, 1), "washing-up": (1, 4, 4), "dishwasher": (1, 4, 2),
    "toothpaste": (2, 4, 1), "shampoo": (1, 5, 2), "shower-gel": (1, 4, 2), "flour": (1, 6, 3),
    "softener": (1, 6, 1), "sugar": (1, 7, 2), "bin-bags": (1, 5, 7), "salt": (1, 12, 5),
    "cinnamon": (1, 14, 3),
}  # fmt: skip
# Amount, and the chance of being in any one order.
_SOMETIMES = {
    "pears": (5, 0.35), "salmon": (1, 0.3), "courgettes": (2, 0.35), "chickpeas": (2, 0.3),
    "beans": (2, 0.25), "cream": (2, 0.3), "cheese-grated": (1, 0.3), "garlic": (1, 0.3),
    "juice": (2, 0.3), "pork": (3, 0.25), "lemons": (3, 0.25), "peppers": (2, 0.2),
    "spaghetti-gluten-free": (1, 0.3), "chocolate": (2, 0.2), "strawberries": (1, 0.15),
    "wine": (1, 0.2), "pizza": (2, 0.15), "cod": (1, 0.15), "bream": (3, 0.12), "jam": (1, 0.12),
    "mushrooms": (1, 0.15), "chourico": (1, 0.15), "grapes": (1, 0.12), "oats": (1, 0.12),
    "sweet-potatoes": (3, 0.15), "cucumber": (1, 0.15), "spinach": (1, 0.12), "bleach": (1, 0.1),
    "mayonnaise": (1, 0.1), "honey": (1, 0.08), "sweetcorn": (2, 0.12), "vinegar": (1, 0.08),
}  # fmt: skip
_PARTY = {
    "crisps": 6, "cola": 4, "beer": 4, "ice-cream": 3, "burgers": 5, "napkins": 2, "candles": 1,
    "olives": 2, "juice": 6, "eggs": 4,
}  # fmt: skip

# Fortnights ago.
_HISTORY = 52
_PARTY_AT, _HOLIDAY_AT, _RENAMED_AT = 6, 11, 8
_ONE_OFFS = {4: "soy-sauce", 9: "tea-green", 12: "sun-cream", 15: "tea-camomile", 23: "sardines"}
_STAND_INS = {5: ("butter", "butter-own"), 17: ("ham", "ham-branded"), 30: ("rice", "rice-branded")}
_OLD_PRICES = {"olive-oil": Decimal("4.59")}


@lru_cache(maxsize=16)
def past_orders(today: date, seed: int) -> tuple[Order, ...]:
    """Return two years of fortnightly orders, newest first."""
    random = Random(seed)
    slow = {key: set(_purchases(random, lasts, last)) for key, (_, lasts, last) in _SLOW.items()}
    orders = []
    for ago in range(1, _HISTORY + 1):
        if ago == _HOLIDAY_AT:
            continue
        basket = _basket(random, ago) | {k: _SLOW[k][0] for k in _SLOW if ago in slow[k]}
        day = today - timedelta(days=14 * ago + (random.randint(-2, 2) if ago > 1 else 0))
        hour = time(random.randint(9, 22), random.randrange(60), tzinfo=LISBON)
        order_id = str(uuid.UUID(int=random.getrandbits(128), version=4))
        orders.append(order_of(order_id, datetime.combine(day, hour), list(_lines(basket, ago))))
    return tuple(orders)


def order_of(order_id: str, placed_at: datetime, lines: list[OrderLine]) -> Order:
    """Return an order of these lines, with bags and delivery."""
    lines = [*lines, order_line(BAG, Decimal(bags_for(len(lines))))]
    total = sum((_cost(line) for line in lines), DELIVERY_FEE)
    return Order(id=order_id, placed_at=placed_at, total=total, lines=tuple(lines))


def order_line(product: Product, quantity: Decimal) -> OrderLine:
    """Return the order line for so many packs or kilos of a product."""
    piece = product.step if counts_pieces(product.pid) else None
    return OrderLine(
        name=product.name,
        quantity=quantity / piece if piece else quantity,
        measure="piece" if piece else "kg" if product.weighed else "un",
        price=product.price,
        pid=product.pid,
        category=product.category,
        url=product.url,
    )


def bags_for(lines: int) -> int:
    return -(-lines // 6)


def _cost(line: OrderLine) -> Decimal:
    piece = catalogue()[line.pid].product.step if line.pid and line.measure == "piece" else None
    return cents((line.price or 0) * line.quantity * (piece or 1))


def _purchases(random: Random, lasts: int, ago: int) -> Iterator[int]:
    while ago <= _HISTORY:
        yield ago + (ago == _HOLIDAY_AT)
        ago += lasts + (random.choice((-1, 0, 0, 0, 1)) if lasts > 2 else 0)


def _basket(random: Random, ago: int) -> dict[str, int]:
    basket = {
        key: amount + (random.choice((-1, 0, 0, 0, 0, 1)) if amount > 2 and ago > 2 else 0)
        for key, amount in _STAPLES.items()
        if ago <= 2 or key in OUT_OF_STOCK or random.random() < 0.92
    }
    basket |= {k: amount for k, (amount, chance) in _SOMETIMES.items() if random.random() < chance}
    if ago == _PARTY_AT:
        basket |= _PARTY
    if ago in _ONE_OFFS:
        basket[_ONE_OFFS[ago]] = 1
    if ago >= _RENAMED_AT and "cereal" in basket:
        basket["cereal-old"] = basket.pop("cereal")
    if ago in _STAND_INS:
        usual, stand_in = _STAND_INS[ago]
        basket = {usual: 0, stand_in: _STAPLES[usual]} | {
            key: amount for key, amount in basket.items() if key != usual
        }
    return basket


def _lines(basket: dict[str, int], ago: int) -> Iterator[OrderLine]:
    inflation = 1 - Decimal("0.02") * (ago // 13)
    for key, amount in basket.items():
        product = catalogue()[pid_of(key)].product
        price = _OLD_PRICES.get(key) or product.list_price or product.price or 0
        line = order_line(product, amount * (product.step or Decimal(1)))
        line = line.but(price=cents(price * inflation))
        # The shop prints a line that was not delivered with its till name, which has a colon.
        yield line if amount else line.but(name=":".join(line.name.rsplit(" ", 1)))
