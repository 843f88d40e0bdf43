"""What becomes of a list in a whole run."""

import csv
from collections import Counter
from decimal import Decimal

from cabaz.demo.catalogue import pid_of
from cabaz.grocery.lists import match, parse_list
from cabaz.grocery.products import Product
from cabaz.grocery.sizes import read_size
from cabaz.household.importing.history import read_history
from tests.households import HABITS, line, order, small_store, warnings


def outcomes(shown):
    return [(entry.item, entry.outcome) for entry in shown.pack.entries]


def reasons(shown):
    return [entry.reason.code for entry in shown.pack.entries]


async def test_amounts_add_up_under_different_headings_only(we):
    shown = await we.run(
        "Sopa:\n2 kg de arroz\n\nJantar:\n2 kg de arroz\n2 kg de arroz", dry_run=True
    )
    assert line(shown, "rice").quantity == 4
    assert reasons(shown)[2] == "list.repeated"


async def test_lines_that_add_up_to_ninety_tins_are_a_question(we):
    text = "".join(f"Dia {day}:\n18 latas de atum\n" for day in range(5))
    shown = await we.run(text, dry_run=True)
    assert outcomes(shown) == [("atum", "question")] * 5
    assert line(shown, "tuna").quantity <= HABITS["tuna"]
    (choice,) = (choice for choice in shown.pack.choices if choice.kind == "list")
    assert [option.quantity for option in choice.options] == [HABITS["tuna"]]


async def test_each_thing_on_a_line_has_its_own_entry(we):
    shown = await we.run("leite arroz\ncafé, zimbrato e atum", dry_run=True)
    assert outcomes(shown) == [
        ("leite", "matched"),
        ("arroz", "question"),
        ("café", "matched"),
        ("zimbrato", "not_found"),
        ("atum", "matched"),
    ]


async def test_talk_and_dishes_are_named_and_never_bought(we):
    shown = await we.run("[1/3/26, 09:12] Ana: até logo\ningredientes para a sopa", dry_run=True)
    assert reasons(shown) == ["list.dish"]
    assert "até logo" in warnings(shown)


async def test_only_a_habit_is_called_the_usual_one(new_household):
    store = small_store()
    store.orders.append(order(store, 56, {"butter": Decimal(1)}))
    shown = await new_household(store).run("leite\nmanteiga", dry_run=True)
    assert reasons(shown) == ["list.our_usual", "list.bought_before"]
    assert shown.pack.entries[1].pid == pid_of("butter")


async def test_two_recipes_need_twelve_eggs_and_two_kilos(we, shared):
    shown = await we.run((shared / "cases/words/repeated.txt").read_text("utf-8"), dry_run=True)
    eggs, sugar = (shown.pack.line(entry.pid) for entry in shown.pack.entries[:2])
    assert eggs.quantity * read_size(eggs.product.name).pieces == 12
    assert sugar.quantity * read_size(sugar.product.name).amount == 2


async def test_another_shops_history_gives_a_draft_of_equivalents(new_household, shared):
    orders = read_history(shared / "cases/words/other-shop-history.csv", print)
    we = new_household(small_store(orders=0))
    rice = we.store.products[pid_of("rice")].but(pid="1", name="ARROZ AGULHA SEARA MANSA 1KG")
    we.store.products[rice.pid] = rice
    we.clock.advance((orders[-1].placed_at - we.clock.now()).total_seconds() + 14 * 86400)
    async with we.open() as home:
        home.memory.add_orders(orders)
    drafted = [one for one in (await we.run(dry_run=True)).pack.lines if one.quantity]
    amounts = {one.product.name.split()[0]: one.quantity for one in drafted}
    assert amounts == {"LEITE": 6, "ARROZ": 1, "MANTEIGA": 1}
    assert {one.reason.code for one in drafted} == {"list.equivalent"}


def test_what_a_real_household_has_bought_is_matched_without_a_question(shared):
    with (shared / "auchan/household.csv").open(encoding="utf-8") as file:
        bought = Counter(row["name"] for row in csv.DictReader(file))
    ours = [Product(pid=name, name=name) for name, _ in bought.most_common()]
    lists = sorted((shared / "cases/words").glob("fortnight-*.txt"))
    lines = parse_list("\n".join(path.read_text("utf-8") for path in lists)).open_lines
    wanted = (one for one in lines if one.kind == "product")
    unmatched = {one.item for one in wanted if not match(one, ours, usual=True).product}
    never_bought = (
        "fraldas tamanho 4|fairy|leite mimosa meio gordo|azeite oliveira da serra|fruta|peras|"
        "laranjas|frango p/ assar|manteiga sem sal|champô da miúda|batatas|pilhas aa"
    )
    assert unmatched == set(never_bought.split("|"))
