"""The rules that a review teaches."""

from datetime import date

from cabaz.grocery.review.edits import AddRule, Change, SetAmount
from cabaz.grocery.review.pack import Choice, Pack
from cabaz.grocery.rules import Rule, RuleKind
from cabaz.grocery.text import fold
from cabaz.grocery.values import LISBON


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
    rules = []
    for choice in approved.choices:
        before = proposed.choice(choice.key)
        if choice.kind == "list":
            rules += _about_pick("means", choice, fold(choice.subject), on)
        elif choice.kind == "substitute" and choice.about:
            name = choice.about.product.name
            rules += _about_pick("accepted", choice, name, on)
            if before and before.pick != choice.pick:
                rules += _about_pick("refused", before, name, on)
    return rules


def _about_pick(kind: RuleKind, choice: Choice, subject: str, on: date) -> list[Rule]:
    if not choice.picked:
        return []
    other = choice.picked.product
    pid = None if choice.kind == "list" else choice.subject
    return [Rule(kind=kind, subject=subject, pid=pid, other=other.name, other_pid=other.pid, on=on)]
