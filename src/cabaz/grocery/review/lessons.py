"""What a review leaves behind: rules to learn, and amounts that are now the person's."""

from datetime import date

from cabaz.grocery.claims import Claim, Claims
from cabaz.grocery.review.edits import Pick, SetAmount
from cabaz.grocery.review.pack import Choice, Pack
from cabaz.grocery.rules import Rule, RuleKind
from cabaz.grocery.text import fold
from cabaz.grocery.values import LISBON


def stated_rule(edit: SetAmount | Pick, pack: Pack | None) -> Rule | None:
    """What the person said outright, which holds whether or not they go on to approve."""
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


def chosen_amounts(pack: Pack, claims: Claims) -> list[Claim]:
    """Claims that keep the next draft off the lines that the person decided."""
    stand_ins = {choice.pick for choice in pack.choices_of("substitute")}
    kept = []
    for line in pack.lines:
        if line.edited_by or line.moved_at or line.pid in stand_ins:
            claim = claims.get(line.pid) or Claim(
                product=line.product, theirs=line.in_cart, left=line.in_cart
            )
            if claim.moved_at in (None, line.moved_at):
                kept.append(claim.but(chosen=line.target))
    return kept


def listed_amounts(approved: Pack, claims: Claims) -> list[Claim]:
    """Claims that keep an approved list's lines through a rerun that comes without that list."""
    lines = approved.lines_from("list")
    return [claims[line.pid].but(listed=line.quantity) for line in lines if line.pid in claims]
