"""Each candidate is judged alone, so that a better one cannot hide a wrong verdict."""

import json
import re
from decimal import Decimal
from pathlib import Path

import pytest

from cabaz.evals.substitution import evaluate
from cabaz.grocery.products import Product
from cabaz.grocery.substitutes import rank


def listed(line, category=""):
    name, price, *own = line.split(" | ")
    brand = re.search(r"\[(.*)\]", name)
    return Product(
        pid=name,
        name=re.sub(r"[\[\]]", "", name),
        brand=brand and brand[1],
        category=own[0] if own else category,
        price=price,
        weighed=bool(re.search(r"[A-Z\]] KG$", name)),
    )


def swaps():
    _, *blocks = Path(__file__).with_name("swaps.txt").read_text("utf-8").strip().split("\n\n")
    for block in blocks:
        first, *others = block.splitlines()
        original = listed(first)
        for line in others:
            candidate = listed(line[2:], original.category)
            yield pytest.param(original, line[0], candidate, id=f"{original.name} {line}")


@pytest.mark.parametrize(("original", "label", "candidate"), list(swaps()))
def test_a_swap_gets_its_verdict(original, label, candidate):
    ranking = rank(original, Decimal(1), [candidate])
    assert bool(ranking.pick) == (label == "+")
    assert not (label == "-" and ranking.offers)


@pytest.fixture
def cases(shared):
    return shared / "household/substitutions.json"


def test_real_listings_get_an_acceptable_pick(cases):
    report = evaluate(cases)
    assert report.forbidden_offered == 0
    assert report.right >= 0.9 * report.labelled > 0


def test_the_swaps_that_once_went_wrong(shared):
    report = evaluate(shared / "cases/words/substitution.json")
    assert (report.right, report.forbidden_offered) == (report.labelled, 0)


def test_in_a_shop_of_real_size_the_pick_is_safe_and_seldom_missing(shared):
    report = evaluate(shared / "household/full-substitutions.json")
    assert report.forbidden_picked == 0
    assert report.none_acceptable_offered <= 4
    assert report.right >= 0.7 * report.labelled > 0


def test_no_forbidden_listing_is_offered_even_when_it_is_the_only_one(cases, tmp_path):
    alone = [
        case | {"candidates": [candidate]}
        for case in json.loads(cases.read_text("utf-8"))["cases"]
        for candidate in case["candidates"]
        if candidate["pid"] in case["forbidden"]
    ]
    file = tmp_path / "alone.json"
    file.write_text(json.dumps(alone))
    assert [case.id for case in evaluate(file).cases if case.offered] == []
