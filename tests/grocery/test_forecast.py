from datetime import date, datetime, time, timedelta
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from cabaz.grocery.forecast import Draft, Forecast, Habits, habits, predict, prune, score
from cabaz.grocery.forecast.backtest import backtest
from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import LISBON
from cabaz.household.importing.history import read_history
from cabaz.messages import Voice

TODAY = date(2025, 6, 14)
MILK, COFFEE, PAPER = "leite meio gordo 1l", "café moído 250g", "papel higiénico 12 rolos"
DETERGENT = "detergente roupa 40 doses"
STAPLES = (MILK, "ovos 12un", "pão de forma", "alface kg", "iogurte natural", "maçã kg")
say = Voice("en").say


def ago(days):
    return TODAY - timedelta(days)


def order(days_ago, *lines, **fields):
    lines = [OrderLine(name=line, quantity=1) if isinstance(line, str) else line for line in lines]
    when = datetime.combine(ago(days_ago), time(10), LISBON)
    return Order(id=f"{days_ago} {lines[0].name}", placed_at=when, lines=lines, **fields)


def fortnights(*extras, count=8):
    return [order(14 * n, *STAPLES, *extras) for n in range(count, 0, -1)]


def rule(kind, subject, days_ago, **fields):
    return Rule(kind=kind, subject=subject, on=ago(days_ago), **fields)


def by_name(predictions):
    return {prediction.line.name: prediction for prediction in predictions}


def sorted_out(orders, *rules, on=TODAY):
    draft = prune(predict(orders, on, rules))
    return by_name(draft.draft), by_name(draft.suggestions)


def detergent_every_60_days(last):
    return [
        order(days, *STAPLES, *[DETERGENT] * (days >= last and (days - last) % 60 == 0))
        for days in range(last % 15 or 15, 260, 15)
    ]


def test_detergent_that_lasts_60_days_is_left_out_after_14():
    left = by_name(prune(predict(detergent_every_60_days(14), TODAY)).left_out)
    assert list(left) == [DETERGENT]
    assert left[DETERGENT].at_home
    assert say(left[DETERGENT].reason) == "bought 14 days ago, usually lasts 60"


def test_it_is_left_out_even_if_every_order_had_it():
    _, rest = sorted_out([order(days, DETERGENT) for days in (14, 74, 134)])
    assert rest[DETERGENT].at_home


def test_it_is_drafted_when_due_and_overdue_long_after():
    drafted, _ = sorted_out(detergent_every_60_days(60))
    assert not drafted[DETERGENT].overdue
    assert by_name(predict(detergent_every_60_days(105), TODAY).predictions)[DETERGENT].overdue


def test_an_order_on_its_way_counts_and_a_cancelled_one_does_not():
    recent = [order(1, PAPER, status="on_its_way"), order(2, COFFEE, "gelado", status="cancelled")]
    drafted, rest = sorted_out(fortnights(PAPER, COFFEE) + recent)
    assert set(drafted) == {*STAPLES, COFFEE}
    assert list(rest) == [PAPER]
    assert say(rest[PAPER].reason) == "on its way, in the order of 13 June"


def test_long_shots_do_not_fill_in_for_an_order_on_its_way():
    orders = [order(126, *STAPLES, "velas"), *fortnights(), order(1, *STAPLES, status="on_its_way")]
    assert sorted_out(orders)[0] == {}


def test_bags_and_x0_lines_are_not_purchases_but_bin_bags_are():
    lines = ["SACO ECO CIRCULAR 48X60", OrderLine(name="atum:lata", quantity=0), "saco de lixo 30l"]
    drafted, rest = sorted_out(fortnights(*lines))
    assert {*drafted, *rest} == {*STAPLES, "saco de lixo 30l"}


def test_it_works_from_no_order_and_from_one():
    assert prune(predict([], TODAY)) == Draft(draft=(), left_out=(), suggestions=())
    assert set(sorted_out(fortnights(count=1))[0]) == set(STAPLES)


def test_a_holiday_does_not_double_the_fresh_food():
    drafted, _ = sorted_out(fortnights(), on=TODAY + timedelta(45))
    assert {name: p.line.quantity for name, p in drafted.items()} == dict.fromkeys(STAPLES, 1)


def test_a_party_does_not_become_the_norm():
    treats = ["sangria", "gelado", "pratos de papel", "amendoins", "velas"]
    party = order(14, OrderLine(name=MILK, quantity=24), *STAPLES[1:], *treats)
    drafted, rest = sorted_out([*fortnights()[:-1], party])
    assert set(drafted) == set(STAPLES)
    assert drafted[MILK].line.quantity == 1
    assert say(rest["sangria"].reason) == "bought only once, 14 days ago"
    assert not rest["sangria"].at_home


def test_a_new_pack_size_inherits_the_habit():
    old, new = "arroz agulha 1kg", "arroz agulha 2kg"
    orders = [order(14 * n, *STAPLES, old if n > 2 else new) for n in range(1, 11)]
    drafted, rest = sorted_out(orders)
    assert new in drafted
    assert say(rest[old].reason) == f"{new} covers this need"


def test_products_bought_side_by_side_are_separate_needs():
    drafted, _ = sorted_out(fortnights("vinho tinto douro", "vinho tinto dão"))
    assert drafted["vinho tinto douro"].need != drafted["vinho tinto dão"].need


def test_a_product_is_known_by_its_pid_or_its_folded_name():
    lines = [("Cafe Moido", None), ("CAFÉ MOÍDO", "7"), ("CAFÉ DA CASA", "7")]
    orders = [
        order(42 - 14 * n, OrderLine(name=name, pid=pid, quantity=1))
        for n, (name, pid) in enumerate(lines)
    ]
    (only,) = predict(orders, TODAY).predictions
    assert (only.line.name, only.times_bought, only.last_bought) == ("CAFÉ DA CASA", 3, ago(14))


def test_not_this_time_lasts_one_shop_and_teaches_nothing():
    assert COFFEE not in sorted_out(fortnights(COFFEE), rule("not_this_time", COFFEE, 0))[0]
    orders = [*fortnights(COFFEE)[:-1], order(14, *STAPLES)]
    excused, _ = sorted_out(orders, rule("not_this_time", COFFEE, 14))
    passed_over = by_name(predict(orders, TODAY).predictions)
    assert excused[COFFEE].probability > passed_over[COFFEE].probability


def test_still_have_holds_a_product_back_for_a_while_and_stretches_it():
    orders, said = detergent_every_60_days(60), rule("still_have", DETERGENT, 0)
    _, rest = sorted_out(orders, said, on=TODAY + timedelta(15))
    assert say(rest[DETERGENT].reason) == "on 14 June you said you still had it"
    assert DETERGENT in sorted_out(orders, said, on=TODAY + timedelta(40))[0]
    _, rest = sorted_out(detergent_every_60_days(14), rule("still_have", DETERGENT, 30))
    assert rest[DETERGENT].reason.args["lasts"] == 75


def test_ran_out_drafts_a_product_until_it_is_bought_and_shortens_it():
    orders = detergent_every_60_days(14)
    assert DETERGENT in sorted_out(orders, rule("ran_out", DETERGENT, 1))[0]
    _, rest = sorted_out(orders, rule("ran_out", DETERGENT, 14))
    assert rest[DETERGENT].reason.args["lasts"] == 48


def test_an_accepted_stand_in_does_not_become_the_usual():
    other = "bebida de cevada"
    orders = [order(14 * n, *STAPLES, COFFEE if n > 3 else other) for n in range(1, 9)]
    assert other in sorted_out(orders)[0]
    drafted, rest = sorted_out(orders, rule("accepted", COFFEE, 42, other=other))
    assert COFFEE in drafted
    assert say(rest[other].reason) == f"it only stood in for {COFFEE}"


NAMES = st.lists(st.sampled_from([*STAPLES, COFFEE, "leite meio gordo 6x1l", "?"]), min_size=1)


@given(st.dictionaries(st.integers(-30, 900), NAMES, max_size=10), st.integers(1, 5))
def test_every_recent_line_is_drafted_or_left_out_and_the_future_is_ignored(baskets, merge):
    orders = [order(days, *names) for days, names in baskets.items()]
    past = sorted(days for days in baskets if days >= 0)
    forecast = predict(orders, TODAY)
    assert forecast == predict([order(days, *baskets[days]) for days in past], TODAY)
    assert Forecast.model_validate_json(forecast.model_dump_json()) == forecast
    draft = prune(forecast, merge)
    recent = {name for days in past[:merge] for name in baskets[days]}
    assert set(by_name(draft.left_out)) == recent - set(by_name(draft.draft))
    for prediction in draft.draft + draft.suggestions:
        assert 0 <= prediction.probability <= 1
        assert say(prediction.reason) != Voice("pt").say(prediction.reason)


def test_score_compares_a_draft_with_the_order_placed():
    placed = order(0, MILK.upper(), PAPER, "saco eco circular")
    result = score(order(0, MILK, COFFEE).lines, placed)
    assert (result.kept, result.removed, result.added) == ((MILK,), (COFFEE,), (PAPER,))


def test_habits():
    assert habits([]) == Habits()
    assert habits([order(3, MILK)]) == Habits(store_brand_share=0)
    orders = [
        order(d, MILK, "mel auchan", total=Decimal(t)) for d, t in ((3, 90), (17, 300), (31, 80))
    ]
    assert habits(orders) == Habits(
        days_between=14, next_due=ago(-11), usual_spend=90, store_brand_share=0.5
    )


def test_accuracy_on_a_real_household(shared):
    result = backtest(read_history(shared / "auchan/household.csv"))
    ours = result.by_name["cabaz"]
    assert (result.first_order, result.last_order) == (10, 35)
    assert ours.f1 >= 0.54 and ours.recall >= 0.54 and ours.edit_ratio <= 0.59
    assert result.coverage >= 0.69 and result.calibration_error <= 0.03
    # Measured independently of this code, so they check the scoring itself.
    known = {"recency_frequency": 0.539, "merge_last_3": 0.46, "last_order": 0.446}
    assert {method: round(result.by_name[method].f1, 3) for method in known} == known
