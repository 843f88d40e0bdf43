from datetime import timedelta
from decimal import Decimal

import pytest
from rich.console import Console

from cabaz.app.spending import spending
from cabaz.basket import editing, learning, rules
from cabaz.demo.catalogue import pid_of
from cabaz.display.learning import lessons
from cabaz.grocery.period import Plan
from cabaz.grocery.values import BadInput, Declined
from tests.households import HABITS, english, line, small_store


@pytest.fixture
def we(new_household):
    """With so long a habit that the forecast alone would go on drafting what is removed."""
    return new_household(small_store(orders=8))


def pay(we, days_to_next=14):
    placed = we.store.place_order()
    we.store.today += timedelta(days_to_next)
    we.clock.advance(timedelta(days_to_next).total_seconds())
    return placed


async def shop(we, text=None, changes=(), why=None, **plan):
    """Draft, change some amounts, approve and pay. Returns the draft."""
    shown = await we.run(text, plan=Plan(**plan))
    for key, quantity in dict(changes).items():
        await we.set(key, quantity, why=why)
    await we.approve()
    pay(we)
    return shown


async def learned(we):
    async with we.open() as home:
        return {(r.kind, r.pid or r.other_pid) for r in home.memory.rules() if r.learned}


async def answer(we, *numbers, confirm):
    async with we.open() as home:
        learning.answer(home, numbers, confirm=confirm)
    return await we.report()


async def tuna_stays_out(we):
    for _ in range(2):
        assert line(await shop(we, changes={"tuna": 0}), "tuna").quantity
    return await we.run()


def score(shown):
    return next(english.say(note) for note in shown.pack.notes if note.code == "review.score")


async def test_a_product_removed_twice_stays_out_and_says_why(we):
    await shop(we, changes={"tuna": 0}, why="not_this_time")
    await we.run()
    assert we.has("tuna")
    we.puts("tuna", 0)  # on the shop, without approving
    pay(we)
    shown = await we.run()
    assert not we.has("tuna")
    assert line(shown, "tuna").source == "left_out"
    assert "two drafts running" in english.say(line(shown, "tuna").reason)
    assert "kept 6 of 7" in score(shown)
    terminal = Console(width=200, record=True)
    terminal.print(*lessons(shown.comparison, english))
    assert "stays out: you took it out" in terminal.export_text()


async def test_reruns_of_one_cart_are_one_removal_and_do_not_hide_it(we):
    for expected in (set(), {("stays_out", pid_of("tuna"))}):
        await we.run()
        await we.set("tuna", 0)
        await we.run()
        await shop(we)
        assert "kept 6 of 7" in score(await we.run())
        assert await learned(we) == expected


@pytest.mark.parametrize("how", ["put back", "listed", "deleted", "refused", "bought"])
async def test_staying_out_ends(we, how):
    await tuna_stays_out(we)
    if how == "put back":
        await we.set("tuna", 4)
    elif how == "listed":
        await we.run("atum")
    elif how == "refused":
        await answer(we, 1, confirm=False)
    elif how == "deleted":
        async with we.open() as home:
            (id,) = rules.list_rules(home)
            assert "Leave ATUM" in english.say(rules.in_words(rules.delete_rule(home, id)))
    await we.approve()
    if how == "bought":
        we.puts("tuna", 4)
        pay(we)
        await we.run()
    assert we.has("tuna") == 4
    assert await learned(we) == set()


async def test_a_purchase_between_two_removals_starts_the_count_again(we):
    await shop(we, changes={"tuna": 0})
    await shop(we, "atum", top_up=True)
    await we.run()
    assert we.has("tuna")
    await shop(we, changes={"tuna": 0})
    await we.run()
    assert await learned(we) == set()


@pytest.mark.parametrize(
    "excuse", ["still have", "sold out", "x0", "cancelled", "undone", "dry run", "away", "emptied"]
)
async def test_what_is_no_removal(we, excuse):
    await shop(we, changes={"tuna": 0})
    plan = Plan(away=True, days_away=5) if excuse == "away" else Plan()
    assert line(await we.run(plan=plan, dry_run=excuse == "dry run"), "tuna").quantity
    if excuse in ("undone", "dry run"):
        if excuse == "undone":
            await we.undo()
        for key in HABITS.keys() - {"tuna"}:
            we.puts(key, HABITS[key])
    elif excuse == "sold out":
        we.sells_out("tuna")
        await we.approve()
    elif excuse == "emptied":
        for key in HABITS.keys() - {"milk"}:
            we.puts(key, 0)
    elif excuse != "x0":
        await we.set("tuna", 0, why="still_have" if excuse == "still have" else None)
        await we.approve()
    placed = pay(we)
    if excuse == "cancelled":
        we.store.orders[0] = placed.but(status="cancelled")
    elif excuse == "x0":
        lines = [x.but(quantity=Decimal(0)) if x.pid == pid_of("tuna") else x for x in placed.lines]
        we.store.orders[0] = placed.but(lines=tuple(lines))
    await we.run()
    assert await learned(we) == set()


async def test_a_corrected_amount_holds_and_refusing_it_restores_the_draft(we):
    await we.run("ovos")
    await we.set("milk", 4)
    await we.set("eggs", 3)
    await we.approve()
    we.puts("coffee", 3)
    we.puts("bananas", "1.4")  # as weights vary
    pay(we)
    shown = await we.run()
    assert [we.has(key) for key in ("milk", "eggs", "coffee")] == [4, 3, 3]
    subjects = [lesson.rule.pid for lesson in shown.comparison.lessons]
    assert sorted(subjects) == sorted(map(pid_of, ("milk", "eggs", "coffee")))

    shown = await answer(we, subjects.index(pid_of("milk")) + 1, confirm=False)
    assert line(shown, "milk").quantity == 6
    await we.approve()
    pay(we)
    assert (await we.run()).comparison.lessons == ()
    assert [we.has(key) for key in ("milk", "eggs", "coffee")] == [6, 3, 3]


@pytest.mark.parametrize(
    ("text", "changes", "plan"),
    [
        (None, {"milk": 24}, {}),
        (None, {"milk": 9, "eggs": 3, "coffee": 3, "water": 4}, {}),
        ("10 leites", {"milk": 9}, {}),
        ("leite", {"milk": 9}, {"top_up": True}),
        (None, {"milk": 9}, {"days": 28}),
    ],
)
async def test_an_exceptional_amount_does_not_become_the_norm(we, text, changes, plan):
    for _ in range(2 if text or plan else 1):  # Twice would move a plain median.
        await shop(we, text, changes, **plan)
    await we.run()
    assert we.has("milk") == 6
    assert await learned(we) == set()


async def test_a_large_amount_holds_once_confirmed_or_repeated(we):
    await shop(we, changes={"milk": 24, "rice": 3})
    shown = await we.run()
    lessons = {lesson.rule.pid: n for n, lesson in enumerate(shown.comparison.lessons, 1)}
    await answer(we, confirm=True)
    assert await learned(we) == set()  # A question needs its own answer.
    assert line(await answer(we, lessons[pid_of("milk")], confirm=True), "milk").quantity == 24
    await shop(we, changes={"rice": 3})
    await we.run()
    assert await learned(we) == {("amount", pid_of("milk")), ("amount", pid_of("rice"))}


async def test_an_amount_of_weighed_goods_is_told_in_kilos(we):
    await shop(we, changes={"bananas": "2"})
    (lesson,) = (await we.run()).comparison.lessons
    assert "2 kg from now on, not 1.2 kg" in english.say(lesson.in_words)
    async with we.open() as home:
        assert "is 1 kg." in english.say(*rules.add_rule(home, "amount", "1 kg de bananas").account)


async def test_a_stated_amount_outlasts_one_exception(we):
    await we.run()
    async with we.open() as home:
        rules.add_rule(home, "amount", "5 leites")
    await shop(we, changes={"milk": 7})
    await we.run()
    assert we.has("milk") == 5


@pytest.mark.parametrize("same_cart", [True, False])
async def test_a_top_up_leaves_the_score_of_the_real_draft(we, same_cart):
    await we.run()
    await we.set("tuna", 0)
    await we.approve()
    if not same_cart:
        pay(we, 3)
    await shop(we, "leite", top_up=True)
    assert "kept 6 of 7" in score(await we.run())
    assert await learned(we) == set()
    async with we.open() as home:
        assert [(len(d.score.kept), d.drafted) for d in spending(home).drafts] == [(6, 7)]


async def test_a_search_result_for_words_on_the_list_holds_until_refused(we):
    await we.run("o branquinho\ningredientes para lasanha")
    entries = (await we.report()).pack.entries
    await we.set("wine", 1, for_item=entries[0].item)
    await we.set("butter", 1, for_item=entries[1].item)
    await we.approve()
    pay(we)
    shown = await we.run("o branquinho\ningredientes para lasanha")
    assert [entry.pid for entry in shown.pack.entries] == [pid_of("wine"), None]
    await answer(we, 1, confirm=False)
    assert await learned(we) == set()


@pytest.mark.parametrize("offered", [True, False])
async def test_a_search_for_a_sold_out_match_teaches_unless_it_found_a_substitute(we, offered):
    we.sells_out("milk")
    shortage = (await we.run("leite")).pack.choice(f"substitute:{pid_of('milk')}")
    found = shortage.options[0].product if offered else we.store.products[pid_of("wine")]
    async with we.open() as home:
        editing.set_amount(home, None, found, Decimal(2), by="phone", for_item="leite")
    await we.approve()
    assert await learned(we) == (set() if offered else {("means", found.pid)})


async def test_swapping_what_a_list_line_was_matched_to_holds(we):
    await we.run("leite")
    other = next(p for p in we.store.search("leite") if p.pid != pid_of("milk"))
    we.puts("milk", 0)
    we.store.edit_cart(other.pid, 6)
    pay(we)
    shown = await we.run("leite")
    assert shown.pack.entries[0].pid == other.pid
    assert await learned(we) == {("means", other.pid)}


async def test_an_answer_needs_a_lesson_that_the_person_saw(we):
    async with we.open() as home:
        with pytest.raises(Declined, match="nothing_to_answer"):
            learning.answer(home, [1], confirm=True)
    await shop(we, changes={"milk": 4})
    await we.run()
    async with we.open() as home:
        with pytest.raises(BadInput, match="which"):
            learning.answer(home, [1, 2], confirm=False)
        with pytest.raises(Declined, match="outdated"):
            learning.answer(home, [1], confirm=False, order="an older one")
    assert await learned(we) == {("amount", pid_of("milk"))}
