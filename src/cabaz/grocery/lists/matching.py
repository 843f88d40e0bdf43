"""Finds the product that a line means. An uncertain match is a question, never a guess."""

from collections.abc import Sequence

from cabaz.grocery.diet import diet_labels, objection
from cabaz.grocery.language import naming
from cabaz.grocery.language.amounts import shadow
from cabaz.grocery.language.lists import ListLine
from cabaz.grocery.language.naming import Fit, Wish, fit, has_size, read_wish
from cabaz.grocery.language.phrases import pattern
from cabaz.grocery.language.product_names import read_name
from cabaz.grocery.language.words import join_without, lexicon, read_words
from cabaz.grocery.lists.ranking import Candidate, Ranking
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, Value, reason

MAX_OPTIONS = 4


class Match(Value):
    product: Product | None = None
    """Only when sure."""
    options: tuple[Product, ...] = ()
    """For a question, best first. Empty when sure, or when nothing fits."""
    reason: Reason
    fitting: int = 0
    """How many of the candidates are all that the line says, in stock and allowed or not."""


def match(
    line: ListLine, candidates: Sequence[Product], *, usual: bool, rules: Sequence[Rule] = ()
) -> Match:
    """With `usual`, the candidates are the household's own, most likely to be bought first.

    Otherwise they are what a search returned, in the shop's order.
    """
    item = line.item or ""
    nothing = Match(reason=reason("list.not_found", item=item))
    meaning = taught_meaning(line, rules)
    meant = meaning.other_pid if meaning else None
    taught = (p for p in candidates if p.pid == meant and p.available and not objection(p, rules))
    if product := next(taught, None):
        if line.ask:
            return Match(options=(product,), reason=reason("list.writer_unsure", item=item))
        return Match(product=product, reason=reason("list.as_taught", item=item))
    if meant and usual:
        return nothing  # the search may yet find the one that they taught us

    wish, found = _fitting(in_taught_words(line, rules), candidates)
    exact = [one for one in found if one.fit >= Fit.FORM]
    allowed = [one for one in found if not objection(one.product, rules)]
    if exact and not usual and all(one.fit == Fit.NEAR for one in allowed):
        return Match(reason=objection(exact[0].product, rules), fitting=len(exact))
    if usual:
        return _among_ours(line, wish, [one for one in allowed if one.fit >= Fit.FORM]) or nothing
    if not (in_stock := [one for one in allowed if one.product.available]):
        why = reason("list.sold_out", item=item) if exact else nothing.reason
        return Match(reason=why, fitting=len(exact))
    # To a household that avoids gluten, "sem glúten" is not a special kind to ask about.
    suits = {word for label in diet_labels(rules) for word in join_without(read_words(label))}
    wish = wish._replace(liked=wish.liked | suits)
    return _among_results(line, wish, in_stock).but(fitting=len(exact))


def names(line: ListLine, product: Product) -> bool:
    """Whether the line's item names this product."""
    return naming.names(line.item or "", product)


def taught_meaning(line: ListLine, rules: Sequence[Rule]) -> Rule | None:
    """The household's latest rule on what the line's words mean, in the singular or the plural."""

    def key(words: str) -> list[str]:
        return read_words(words) or [fold(words)]

    item = key(line.item or "")
    taught = [rule for rule in rules if rule.kind == "means" and key(rule.subject) == item]
    return max(reversed(taught), key=lambda rule: rule.on, default=None)


def in_taught_words(line: ListLine, rules: Sequence[Rule]) -> ListLine:
    """The line as if it said "pão de forma", where a rule says that "pão" means that."""
    rule = taught_meaning(line, rules)
    return line.but(item=rule.other.lower()) if rule and rule.other and not rule.other_pid else line


def _fitting(line: ListLine, products: Sequence[Product]) -> tuple[Wish, list[Candidate]]:
    read = [read_name(product) for product in products]
    jug = " garrafão" if line.unit == "garrafão" else ""
    either = (line.item or "").split(" ou ")
    wishes = [read_wish(words + jug, line.remark, read) for words in either]
    found = [
        Candidate(product, name, closeness if has_size(product, wish) else Fit.NEAR)
        for wish in wishes
        for product, name in zip(products, read, strict=True)
        if (closeness := fit(wish, name))
    ]
    return wishes[0], found


def _among_ours(line: ListLine, wish: Wish, found: list[Candidate]) -> Match | None:
    """Anything less than all that the line says is left to the search."""
    preferred = wish.liked | wish.purpose
    if use := wish.purpose & lexicon().cooking:
        # Our chicken breast is no "frango para assar", nor whipping cream "natas para cozinhar".
        found = [
            one
            for one in found
            if use & one.name.words or (one.fit == Fit.EXACT and not one.name.uses)
        ]
    if not found:
        return None
    ranked = sorted(found, key=lambda one: (-len(preferred & one.name.words), -one.fit))
    best, kinds = ranked[0], {one.name.heads for one in ranked}
    scattered = best.fit == Fit.FORM and not best.name.behind_form and len(kinds) > 1
    vague = len(wish.words) == 1 and wish.words[0] in lexicon().vague and len(ranked) > 1
    if doubt := _doubt_in_words(line, wish) or ("list.which_one" if scattered or vague else None):
        return _question(line, doubt, ranked)
    return Match(product=best.product, reason=reason("list.our_usual", item=line.item or ""))


def _among_results(line: ListLine, wish: Wish, found: list[Candidate]) -> Match:
    ranking = Ranking(line, wish, found)
    ranked = ranking.best_first()
    best, item = ranked[0], line.item or ""
    if doubt := _doubt_in_words(line, wish):
        return _question(line, doubt, ranked)
    if pattern("<as_usual>").search(shadow(line.remark or "")):
        return _question(line, "list.no_usual", ranked)
    toiletry_for_adults = "beleza" in best.product.category and "miudo" not in best.name.words
    if best.fit == Fit.NEAR or ("miudo" in wish.purpose and toiletry_for_adults):
        return _question(line, "list.only_near", ranked)
    if ranking.is_not_fresh(best):
        return _question(line, "list.none_fresh", ranked)
    # A word deep in a name may be a scent, and a brand may make many things.
    said_what = best.name.heads | best.name.behind_form
    variety = best.fit == Fit.EXACT and not best.name.brand & set(wish.words)
    by_chance = not (said_what & set(wish.words) or variety or ranking.agrees_with_the_rest(best))
    if ranking.is_too_broad(best) or by_chance or ranking.special_kinds(best):
        return _question(line, "list.which_one", ranked)
    if wish.brand:
        why = reason("list.other_brand", item=item)
    elif wish.purpose - best.name.words:
        why = reason("list.purpose_unchecked", item=item)
    else:
        why = reason("list.from_search", item=item)
    return Match(product=best.product, reason=why)


def _doubt_in_words(line: ListLine, wish: Wish) -> str | None:
    if line.ask:
        return "list.writer_unsure"
    return None if wish.sure else "list.unsure_spelling"


def _question(line: ListLine, code: str, ranked: list[Candidate]) -> Match:
    options = tuple({one.product.pid: one.product for one in ranked}.values())
    return Match(options=options[:MAX_OPTIONS], reason=reason(code, item=line.item or ""))
