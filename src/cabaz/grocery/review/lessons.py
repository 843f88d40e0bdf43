"""The rules that a review teaches."""

from collections.abc import Iterable, Iterator
from datetime import date

from cabaz.grocery.review.edits import AddRule, Change, SetAmount
from cabaz.grocery.review.pack import Choice, Pack
from cabaz.grocery.rules import Rule, RuleKind
from cabaz.grocery.text import fold
from cabaz.grocery.values import LISBON

# What is bought for a dish or for "something for dinner" is not what those words mean, and what
# stands in for a sold-out product is not the product.
_NO_MEANING = ("list.dish", "list.unnamed", "list.the_usual", "list.sold_out")


def stated_rule(edit: Change, pack: Pack | None) -> Rule | None:
    """What the person said outright, which holds whether or not they go on to approve."""
    if isinstance(edit, AddRule):
        return edit.rule
    on = edit.at.astimezone(LISBON).date()
    if isinstance(edit, SetAmount):
        product = edit.product
        return (
            Rule(kind=edit.why, subject=product.name, pid=product.pid, on=on) if edit.why else None
        )
    if edit.never and pack and (line := pack.line(edit.key.partition(":")[2])):
        return Rule(kind="never_substitute", subject=line.product.name, pid=line.pid, on=on)
    return None


def approved_rules(proposed: Pack, approved: Pack, on: date) -> list[Rule]:
    """What the person's picks say about substitutes, and about the words on their list."""
    rules = list(_meanings(proposed, approved, on))
    for choice in approved.choices:
        before = proposed.choice(choice.key)
        if choice.kind == "substitute" and choice.about:
            name = choice.about.product.name
            rules += _about_pick("accepted", choice, name, on)
            if before and before.pick != choice.pick:
                rules += _about_pick("refused", before, name, on)
    return rules


def ended_rules(approved: Pack, rules: Iterable[Rule]) -> list[Rule]:
    """Return the rules that keep out a product which the person has put back or listed."""
    wanted = {line.pid for line in approved.wanted if line.source != "substitute"}
    return [rule for rule in rules if rule.kind == "stays_out" and rule.pid in wanted]


def _meanings(proposed: Pack, approved: Pack, on: date) -> Iterator[Rule]:
    """Yield a rule for each list line whose product the person picked, or found by a search."""
    for before, entry in zip(proposed.entries, approved.entries, strict=True):
        choice = approved.choice(entry.choice_key)
        shortage = proposed.choice(f"substitute:{before.pid}")
        if before.reason.code in _NO_MEANING or (shortage and shortage.offers(entry.pid or "")):
            continue
        found = entry.pid if entry.pid != before.pid else None
        line = approved.line((choice and choice.pick) or found or "")
        if line and line.quantity:
            rule = Rule(kind="means", subject=fold(entry.item), on=on, learned=True)
            yield rule.but(other=line.product.name, other_pid=line.pid)


def _about_pick(kind: RuleKind, choice: Choice, subject: str, on: date) -> list[Rule]:
    if not choice.picked:
        return []
    other = choice.picked.product
    pid = choice.subject
    return [Rule(kind=kind, subject=subject, pid=pid, other=other.name, other_pid=other.pid, on=on)]
