"""Spending, on the page and at the command line."""

import csv
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.spending import by_month, price_rises
from tests.households import HABITS, order

START = datetime(2026, 1, 5, 12, tzinfo=UTC)


def placed(day, *lines, **fields):
    return Order(id=str(day), placed_at=START + timedelta(day), lines=lines, **fields)


def bought(name, price, quantity=1, **fields):
    return OrderLine(name=name, price=Decimal(str(price)), quantity=quantity, **fields)


def rises_of(*prices, **fields):
    orders = [placed(day, bought("ovos", price, **fields)) for day, price in enumerate(prices)]
    return [(float(rise.before), float(rise.now)) for rise in price_rises(orders)]


@given(st.dictionaries(st.integers(0, 900), st.decimals(0, 300, places=2), min_size=1))
def test_months_have_no_gap_and_add_up_to_what_the_shop_charged(totals):
    orders = [placed(day, bought("ovos", 2), total=total) for day, total in totals.items()]
    months = by_month(orders, {})
    numbers = [month.first_day.year * 12 + month.first_day.month for month in months]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert sum(sum(m.aisles.values()) + m.rest for m in months) == sum(totals.values())


def test_four_pieces_are_not_four_kilos_and_a_promotion_is_no_aisle():
    lines = (
        bought("BRÓCOLOS KG", 2.5, 4, measure="piece", category="produtos-frescos/legumes/couves"),
        bought("ARROZ AGULHA 1KG", 1, category="alimentação/mercearia/arroz"),
        bought("ARROZ AGULHA CIGALA 1KG", 2, category="promocoes-auchan"),
        bought("PILHAS", 1),
    )
    (month,) = by_month([placed(0, *lines)], {})
    assert month.aisles == {"mercearia": 3, "legumes": 2, "other": 1}


def test_a_rise_lasts_and_a_promotion_is_none():
    assert rises_of(1, 1, 1, 1.5, 1.5, 1.5) == [(1, 1.5)]
    assert rises_of(1, 2, 2, 2, 2, 2) == []
    assert rises_of(1, 1, 1, 2, 2, 1) == []
    assert rises_of(1, 2, 3) == []
    assert rises_of(1, 1, 1, 2, 2, 2, measure="piece") == []


async def test_a_draft_is_scored_as_drafted_against_the_order_that_followed(we, serve, cabaz):
    await we.run()
    drafted = await we.run()
    await we.set("tuna", 0)
    ordered = {key: amount for key, amount in HABITS.items() if key != "tuna"} | {"chocolate": 1}
    cancelled = order(we.store, -1, {"rice": 900}, status="cancelled")
    async with we.open() as home:
        home.memory.add_orders([cancelled, order(we.store, -2, ordered)])

    printed = cabaz("--household", we.settings.household, "spending", "--json").json
    (draft,) = printed["drafts"]
    assert (draft["run_id"], draft["ordered_on"]) == (drafted.run_id, "2026-03-06")
    assert [len(draft[part]) for part in ("kept", "removed", "added")] == [6, 1, 1]
    assert [month["orders"] for month in printed["months"]] == [1, 2, 1]

    served = await serve(we)
    page = LexborHTMLParser((await served.client.get("/spending?month=2026-02")).text)
    assert "you kept 6 of 7 lines and added 1" in page.css_first(".draft").text()
    assert page.css_first(".columns [aria-current]").attributes["aria-label"].startswith("February")
    assert "from 2026-01 to 2026-03" in (await served.client.get("/spending?month=1999-01")).text


async def test_before_any_order_it_says_how_to_get_some(we, serve):
    assert "knows no orders yet" in (await (await serve(we)).client.get("/spending")).text


def test_the_real_households_months_agree_with_its_file(shared, cabaz):
    file, packs, weighed = shared / "auchan/household.csv", Counter(), Counter()
    for row in csv.DictReader(file.read_text("utf-8").splitlines()):
        part = weighed if "kg" in row["name"].split() else packs
        part[row["date"][:7]] += float(row["quantity"]) * float(row["unit_price"] or 0)
    cabaz("history", "import", file)
    months = cabaz("spending", "--json").json["months"]
    assert len(months) == 12
    for month in months:
        beyond_packs = round(month["total"] - packs[month["month"]], 2)
        assert 0 <= beyond_packs <= weighed[month["month"]], month["month"]
    assert "Prices that rose most" in cabaz("spending", "--month", min(packs)).stdout
