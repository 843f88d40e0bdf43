"""Adding, listing and deleting the household's rules, and telling what each one affects."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Literal

from cabaz.basket.basket import Basket
from cabaz.basket.editing import learn_rules, unlearn_rule
from cabaz.basket.learning import put_back
from cabaz.basket.search import our_products, search_ours
from cabaz.grocery.diet import objection, restrictions
from cabaz.grocery.forecast import is_purchase
from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.rules import (
    DIETS,
    Ban,
    Diet,
    read_diet,
    read_restrictions,
    tells_of_an_allergy,
)
from cabaz.grocery.language.splitting import split_things
from cabaz.grocery.language.words import starts_with_product
from cabaz.grocery.lists import names, parse_line, quantity_for
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import Option
from cabaz.grocery.rules import Rule
from cabaz.grocery.substances import substance_named
from cabaz.grocery.text import fold
from cabaz.grocery.values import LISBON, BadInput, Reason, Value, reason
from cabaz.household.memory import rule_id

StatedKind = Literal[
    "never", "diet", "never_substitute", "still_have", "ran_out", "always", "amount", "means"
]
LONGEST_SUBJECT = 200
_NAMED_PRODUCTS = 5
_MEANS = re.compile(
    r" ?(?:=|:|->|→) ?|,? (?:quero? dizer|significa|é|são|(?:(?:I|we) )?means?|is) ", re.IGNORECASE
)
_WHEN_I_SAY = re.compile(
    r"^(?:quando (?:eu )?(?:escrevo|escrevemos|digo|dizemos)|when (?:I|we) (?:say|write)|by) ",
    re.IGNORECASE,
)
_ALWAYS = re.compile(r"(?<!de )\b(?:sempre|always)\b ?", re.IGNORECASE)


class Understood(Value):
    """What a person's words were taken to mean."""

    rules: tuple[Rule, ...]
    account: tuple[Reason, ...]
    """Each rule in words, the household's products that it affects, and any words not used."""


def list_rules(basket: Basket) -> dict[str, Rule]:
    """Return the rules by id, oldest first. "Not this time" teaches nothing, so it is left out."""
    return {rule_id(rule): rule for rule in basket.memory.rules() if rule.kind != "not_this_time"}


def add_rule(basket: Basket, kind: StatedKind, words: str) -> Understood:
    """Save the rules that the words state. "Sem glúten e sem lactose" states two."""
    understood = read_rule(basket, kind, words)
    save_rules(basket, understood.rules)
    return understood


def save_rules(basket: Basket, rules: Sequence[Rule]) -> None:
    """Store rules in place of those that they contradict, and apply them to an open draft."""
    opposite = {"always": "never", "never": "always"}
    for old in basket.memory.rules():
        if old.pid and any((opposite.get(r.kind), r.pid) == (old.kind, old.pid) for r in rules):
            unlearn_rule(basket, old)
    learn_rules(basket, rules)


def delete_rule(basket: Basket, id: str) -> Rule:
    if not (rule := list_rules(basket).get(id)):
        raise BadInput("rule.unknown", id=id)
    unlearn_rule(basket, rule)
    put_back(basket, rule)
    return rule


def read_rule(basket: Basket, kind: StatedKind, words: str) -> Understood:
    """Work out what `add_rule` would save, and save nothing."""
    words = " ".join(words.split())
    if not words or len(words) > LONGEST_SUBJECT:
        raise BadInput("rule.bad_subject", most=LONGEST_SUBJECT)
    today = basket.clock.now().astimezone(LISBON).date()
    if kind in ("never", "diet"):
        return _read_restrictions(basket, kind, words, today)
    if kind == "means":
        rule = _read_meaning(basket, words, today)
        return Understood(rules=(rule,), account=(in_words(rule),))
    return _read_product_rules(basket, kind, words, today)


def in_words(rule: Rule) -> Reason:
    """Return a rule as a sentence. One that a person worded is told as it is read."""
    if rule.kind in ("never", "diet") and not rule.pid:
        return _restrictions_in_words(rule)
    code = "always_amount" if rule.kind == "always" and rule.quantity else rule.kind
    amount: dict[str, str | Decimal] = (
        {"quantity": rule.quantity, "unit": rule.unit} if rule.quantity else {}
    )
    return reason(
        f"rule.{code}", subject=rule.subject, other=rule.other or "", on=rule.on, **amount
    )


def household_products(basket: Basket) -> list[Product]:
    """Return all that the household has bought, including imported lines that have only a name."""
    products = {fold(option.product.name): option.product for option in our_products(basket)}
    for order in reversed(basket.memory.orders()):
        for line in filter(is_purchase, order.lines):
            by_name = Product(pid="", name=line.name, category=line.category)
            products.setdefault(fold(line.name), by_name)
    return list(products.values())


def ruled_out(rule: Rule, products: Sequence[Product]) -> list[str]:
    """Return the names of the products that this rule forbids."""
    return [product.name for product in products if objection(product, [rule])]


def effect(rule: Rule, products: Sequence[Product]) -> Reason | None:
    """Say which of the household's products a diet or a worded ban rules out, or that none is."""
    if rule.kind not in ("never", "diet") or rule.pid:
        return None
    if not (found := ruled_out(rule, products)):
        return reason("rule.affects_none" if products else "rule.no_history")
    more = len(found) - _NAMED_PRODUCTS
    code = "rule.affects_many" if more > 0 else "rule.affects"
    return reason(code, count=len(found), names="; ".join(found[:_NAMED_PRODUCTS]), more=more)


def _read_restrictions(basket: Basket, kind: str, words: str, today: date) -> Understood:
    products = household_products(basket)
    exact = next((p for p in products if p.pid and fold(p.name) == fold(words)), None)
    if exact and " " in words and kind == "never":
        rule = Rule(kind="never", subject=exact.name, pid=exact.pid, on=today)
        return Understood(rules=(rule,), account=(in_words(rule),))
    parts, unused = read_restrictions(words, as_diet=kind == "diet")
    if kind == "diet":
        read = {part: _as_diet(part, is_allergy=tells_of_an_allergy(words)) for part in parts}
        parts = tuple(filter(None, read.values()))
        unknown = [part.subject for part, known in read.items() if not known]
        if unknown and not parts:
            diets = " ".join(f"diet.{each}" for each in DIETS)
            raise BadInput("rule.unknown_diet", words=", ".join(unknown), diets=diets)
        unused = (*unused, *unknown)
    if not parts:
        raise BadInput("rule.names_nothing", words=words)
    rules = tuple(
        Rule(kind="diet", subject=part.subject, on=today)
        if isinstance(part, Diet)
        else Rule(kind="never", subject=part.subject, on=today)
        for part in parts
    )
    account = [said for rule in rules for said in (in_words(rule), effect(rule, products)) if said]
    if unused:
        account.append(reason("rule.not_used", words=", ".join(unused)))
    return Understood(rules=rules, account=(*account, reason("rule.no_allergy_check")))


def _as_diet(part: Diet | Ban, *, is_allergy: bool) -> Diet | Ban | None:
    """Accept a food to avoid as a diet. None for the name of a diet that cabaz does not know."""
    if isinstance(part, Diet) or part.exceptions or substance_named(part.words):
        return part
    if diet := read_diet("".join(part.words.partition("sem ")[1:])):  # "leite sem lactose"
        return Diet(diet)
    return part if is_allergy or starts_with_product(in_shop_words(part.words)) else None


def _restrictions_in_words(rule: Rule) -> Reason:
    parts = restrictions(rule)
    diets = " ".join(f"diet.{part.key}" for part in parts if isinstance(part, Diet))
    bans = [part for part in parts if isinstance(part, Ban)]
    things = ", ".join(ban.subject for ban in bans)
    if not parts:
        return reason("rule.names_nothing", words=rule.subject)
    if spared := [each for part in parts if isinstance(part, Diet) for each in part.exceptions]:
        code = "rule.diet_except_and_never" if bans else "rule.diet_except"
        return reason(code, subject=diets, other=", ".join(spared), things=things)
    if diets:
        return reason("rule.diet_and_never" if bans else "rule.diet", subject=diets, things=things)
    if len(bans) == 1 and bans[0].exceptions:
        return reason(
            "rule.never_except", subject=bans[0].words, other=", ".join(bans[0].exceptions)
        )
    is_kind = all(substance_named(in_shop_words(ban.words)) for ban in bans)
    return reason("rule.never_kind" if is_kind else "rule.never_named", subject=things)


def _read_product_rules(basket: Basket, kind: StatedKind, words: str, today: date) -> Understood:
    """Read a rule for each product, as in "sempre 6 leites e 12 ovos"."""
    ours = our_products(basket)
    is_a_name = any(fold(option.product.name) == fold(words) for option in ours)
    things = [words] if is_a_name else split_things(_ALWAYS.sub("", words).strip() or words)
    rules = tuple(_read_product_rule(ours, kind, thing, today) for thing in things)
    account = [in_words(rule) for rule in rules]
    if not is_a_name and (remarks := [r for thing in things if (r := parse_line(thing).remark)]):
        account.append(reason("rule.not_used", words=", ".join(remarks)))
    return Understood(rules=rules, account=tuple(account))


def _read_product_rule(ours: list[Option], kind: StatedKind, words: str, today: date) -> Rule:
    line, quantity = parse_line(words), None
    exact = [option for option in ours if fold(option.product.name) == fold(words)]
    found = exact or _bought(ours, line.item or words)
    if not found:
        raise BadInput("rule.not_bought", words=words)
    product = found[0].product
    if kind in ("always", "amount") and line.quantity and not exact:
        amount = quantity_for(line, product, found[0].quantity)
        if amount.doubtful:
            unit = " kg" if product.weighed else ""
            raise BadInput("rule.too_much", quantity=amount.quantity, unit=unit, name=product.name)
        quantity = Decimal(f"{amount.quantity.normalize():f}")
    if (kind == "amount" and not quantity) or (kind == "always" and line.quantity == 0):
        raise BadInput("rule.which_amount")
    rule = Rule(kind=kind, subject=product.name, pid=product.pid, on=today)
    return rule.but(quantity=quantity, weighed=product.weighed) if quantity else rule


def _read_meaning(basket: Basket, words: str, today: date) -> Rule:
    words = _WHEN_I_SAY.sub("", words)
    word, *rest = (part.strip(" \"'«»“”") for part in _MEANS.split(words, maxsplit=1))
    if not word or not rest or not rest[0]:
        raise BadInput("rule.which_meaning")
    rule = Rule(kind="means", subject=fold(parse_line(word).item or word), other=rest[0], on=today)
    ours = our_products(basket)
    exact = [option for option in ours if fold(option.product.name) == fold(rest[0])]
    if found := exact or [o for o in ours if names(parse_line(rest[0]), o.product)]:
        return rule.but(other=found[0].product.name, other_pid=found[0].product.pid)
    return rule


def _bought(ours: list[Option], item: str) -> list[Option]:
    line = parse_line(item).but(item=in_shop_words(item))
    return [option for option in ours if names(line, option.product)] or search_ours(ours, item)
