"""The questions that a pack puts to the person."""

from collections.abc import Mapping, Sequence

from cabaz.grocery.review.applying import reviewed
from cabaz.grocery.review.edits import Edit, Pick, standing
from cabaz.grocery.review.pack import ZERO, Choice, Line, Option, Pack
from cabaz.grocery.substitutes import Offer, Ranking
from cabaz.grocery.values import Reason, reason

DOUBTS = 4
DOUBTFUL = (0.35, 0.6)


def keep_or_drop(kind: str, line: Line, question: Reason, *others: Option) -> Choice:
    itself = Option(product=line.product, quantity=line.quantity or line.usual)
    return Choice(
        kind=kind,
        subject=line.pid,
        question=question,
        about=itself,
        options=(itself, *others),
        pick=line.pid if line.quantity else None,
    )


def doubts(pack: Pack) -> list[Choice]:
    """The forecast's close calls on which most money hangs."""
    close = [
        keep_or_drop("unsure", line, line.reason)
        for line in pack.lines_from("usual", "at_home")
        if DOUBTFUL[0] <= (line.probability or 0) <= DOUBTFUL[1]
        and line.product.available
        and not line.theirs
    ]
    return sorted(close, key=lambda choice: -choice.stake)[:DOUBTS]


def set_aside_sold_out(pack: Pack, edits: Sequence[Edit]) -> tuple[Pack, list[Line]]:
    """Return the pack without what is sold out, and the wanted lines that now need a substitute."""
    gone = {line.pid: line for line in pack.lines if not line.product.available}
    answered = {edit.key for edit in standing(edits) if isinstance(edit, Pick)}
    pack = pack.but(
        choices=tuple(
            _without_sold_out(choice, gone)
            for choice in pack.choices
            if choice.key in answered or not (choice.is_keep_or_drop and choice.subject in gone)
        )
    )
    unanswered = gone.keys() - {choice.subject for choice in pack.choices_of("substitute")}
    if_in_stock = pack.with_lines(
        gone[pid].but(product=gone[pid].product.but(available=True)) for pid in unanswered
    )
    sold_out = [
        line.but(product=gone[line.pid].product)
        for line in reviewed(if_in_stock, edits).wanted
        if line.pid in unanswered
    ]
    emptied = [
        line.but(quantity=ZERO, usual=line.quantity, reason=reason("line.sold_out"))
        for line in gone.values()
        if line.quantity
    ]
    return pack.with_lines(emptied), sold_out


def _without_sold_out(choice: Choice, gone: Mapping[str, Line]) -> Choice:
    if choice.kind == "list":
        return choice  # A pick that sold out gets a substitute like any other line.
    lost = gone.keys() - {choice.subject}
    options = tuple(option for option in choice.options if option.product.pid not in lost)
    if choice.pick in lost:
        return choice.but(options=options, pick=None, question=reason("choice.stand_in_sold_out"))
    return choice.but(options=options)


def shortage(line: Line, ranking: Ranking) -> Choice:
    """Nothing is preselected for a line of the person's own: theirs stays until they say."""
    pick = None if line.theirs else ranking.pick
    return Choice(
        kind="substitute",
        subject=line.pid,
        question=ranking.reason or reason("line.sold_out"),
        about=Option(product=line.product, quantity=line.quantity),
        options=tuple(map(as_option, ranking.offers)),
        pick=pick.product.pid if pick else None,
    )


def as_option(offer: Offer) -> Option:
    return Option(
        product=offer.product,
        quantity=offer.quantity,
        reason=offer.reason,
        cost_difference=offer.cost_difference,
    )


def economies(pack: Pack, cheaper: Mapping[str, Offer]) -> list[Choice]:
    """Cheaper equivalents, then the least needed lines, until the budget would hold."""
    excess = pack.over_budget
    lines = [line for line in pack.lines_from("usual", "list") if line.quantity > line.theirs]
    choices = []
    for line in lines:
        if offer := cheaper.get(line.pid):
            saving = -(offer.cost_difference or ZERO)
            question = reason("choice.cheaper", name=offer.product.name, saving=saving)
            choices.append(keep_or_drop("budget", line, question, as_option(offer)))
            excess -= saving
    for line in sorted(lines, key=lambda line: line.probability or 0):
        if excess > 0 and line.source == "usual" and line.pid not in cheaper and not line.theirs:
            choices.append(keep_or_drop("budget", line, reason("choice.drop", saving=line.cost)))
            excess -= line.cost
    return choices
