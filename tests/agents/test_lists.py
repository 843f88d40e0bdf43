"""What becomes of a list in a whole run."""

from decimal import Decimal

from cabaz.demo.catalogue import pid_of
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
