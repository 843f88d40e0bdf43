"""Listing, adding and deleting what was learned."""

from typing import Literal

from cabaz.basket.basket import Basket
from cabaz.basket.search import our_products, search_ours
from cabaz.grocery.diet import DIETS, read_diet
from cabaz.grocery.rules import Rule
from cabaz.grocery.text import fold
from cabaz.grocery.values import LISBON, BadInput, Reason, reason
from cabaz.household.memory import rule_id

StatedKind = Literal["never", "diet", "never_substitute", "still_have", "ran_out"]
LONGEST_SUBJECT = 200


def list_rules(basket: Basket) -> dict[str, Rule]:
    """By id, oldest first. "Not this time" teaches nothing, so it is not listed."""
    return {rule_id(rule): rule for rule in basket.memory.rules() if rule.kind != "not_this_time"}


def in_words(rule: Rule) -> Reason:
    subject = f"diet.{rule.subject}" if rule.kind == "diet" else rule.subject
    return reason(f"rule.{rule.kind}", subject=subject, other=rule.other or "", on=rule.on)


def add_rule(basket: Basket, kind: StatedKind, words: str) -> Rule:
    """`never` takes any words, `diet` a diet's name, and the others a product bought before."""
    words, pid = " ".join(words.split()), None
    if not words or len(words) > LONGEST_SUBJECT:
        raise BadInput("rule.bad_subject", most=LONGEST_SUBJECT)
    if kind == "diet":
        if not (diet := read_diet(words)):
            raise BadInput(
                "rule.unknown_diet", words=words, diets=" ".join(f"diet.{each}" for each in DIETS)
            )
        words = diet
    elif kind != "never":
        found = [option.product for option in search_ours(our_products(basket), words)]
        if not found:
            raise BadInput("rule.not_bought", words=words)
        product = next((p for p in found if fold(p.name) == fold(words)), found[0])
        words, pid = product.name, product.pid
    rule = Rule(kind=kind, subject=words, pid=pid, on=basket.clock.now().astimezone(LISBON).date())
    basket.memory.learn([rule])
    return rule


def delete_rule(basket: Basket, id: str) -> Rule:
    if not (rule := list_rules(basket).get(id)):
        raise BadInput("rule.unknown", id=id)
    basket.memory.unlearn(rule)
    return rule
