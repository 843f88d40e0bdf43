"""Finds the product that a line means. An uncertain match is a question, never a guess."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from cabaz.grocery.diet import diet_labels, objection
from cabaz.grocery.language.lists import ListLine
from cabaz.grocery.language.naming import Fit, Name, Wish, fit, read_name, read_wish
from cabaz.grocery.language.words import correct, join_without, lexicon, read_words, stems
from cabaz.grocery.products import Product
from cabaz.grocery.rules import Rule
from cabaz.grocery.sizes import read_size, unit_price
from cabaz.grocery.text import fold
from cabaz.grocery.traits import is_store_brand
from cabaz.grocery.values import Reason, Value, reason

MAX_OPTIONS = 4
_BULK = 3  # times the price of the cheapest pack


class Match(Value):
    product: Product | None = None
    """Only when sure."""
    options: tuple[Product, ...] = ()
    """For a question, best first. Empty when sure, or when nothing fits."""
    reason: Reason


class _Found(NamedTuple):
    product: Product
    name: Name
    fit: Fit


def match(
    line: ListLine, candidates: Sequence[Product], *, usual: bool, rules: Sequence[Rule] = ()
) -> Match:
    """With `usual`, the candidates are the household's own, most likely to be bought first.

    Otherwise they are what a search returned, in any order.
    """
    item = line.item or ""
    nothing = Match(reason=reason("list.not_found", item=item))
    meant = _meant(item, rules)
    if product := next((p for p in candidates if p.pid == meant and p.available), None):
        if line.ask:
            return Match(options=(product,), reason=reason("list.writer_unsure", item=item))
        return Match(product=product, reason=reason("list.as_taught", item=item))
    if meant and usual:
        return nothing  # the search may yet find the one that they taught us

    read = [read_name(product) for product in candidates]
    wishes = [read_wish(either, line.remark, read) for either in item.split(" ou ")]
    found = [
        _Found(product, name, closeness)
        for wish in wishes
        for product, name in zip(candidates, read, strict=True)
        if (closeness := fit(wish, name))
    ]
    # To a household that avoids gluten, "sem glúten" is not a special kind to ask about.
    suits = {word for label in diet_labels(rules) for word in join_without(read_words(label))}
    wish = wishes[0] if usual else wishes[0]._replace(liked=wishes[0].liked | suits)
    found = [
        one if _has_size(one.product, wish) else one._replace(fit=Fit.NEAR)
        for one in found
        if (usual or one.product.available) and not objection(one.product, rules)
    ]
    ranked = _rank_usual(found, wish) if usual else _rank_results(found, wish)
    if not ranked:
        return nothing
    if doubt := _doubt(line, wish, ranked, usual=usual):
        options = {one.product.pid: one.product for one in ranked}
        return Match(options=tuple(options.values())[:MAX_OPTIONS], reason=reason(doubt, item=item))
    why = reason("list.our_usual" if usual else "list.from_search", item=item)
    return Match(product=ranked[0].product, reason=why)


def names(line: ListLine, product: Product) -> bool:
    """Whether the line speaks of this product: "arroz" names every rice, and no rice cake."""
    name = read_name(product)
    wishes = (read_wish(either, None, [name]) for either in (line.item or "").split(" ou "))
    return any(w.sure and fit(w, name) >= Fit.FORM and _has_size(product, w) for w in wishes)


def search_query(line: ListLine) -> str:
    """The item in the shop's own words, with the typos that we are sure of put right."""
    known, item = lexicon(), line.item or ""
    typed = {"".join(stems(word)): word for word in item.replace("-", " ").split()}
    feminine = {known.masculine[word]: typed[word] for word in typed if word in known.masculine}
    binding = [word for word in read_wish(item, line.remark, ()).liked if word in known.special]
    words = []
    for word in read_words(" ".join([item, *sorted(binding)]).replace("_", " ")):
        if word not in known.ignored or word in ("com", "de"):
            fixed = correct(word)
            spelled = feminine.get(word) or known.spelling.get(fixed.word if fixed.sure else word)
            words.append(spelled or typed.get(word, word))
    return " ".join(words) or item


def _meant(item: str, rules: Sequence[Rule]) -> str | None:
    taught = [rule for rule in rules if rule.kind == "means" and fold(rule.subject) == fold(item)]
    return max(reversed(taught), key=lambda rule: rule.on).other_pid if taught else None


def _has_size(product: Product, wish: Wish) -> bool:
    if wish.size is None:
        return True
    size = read_size(product.name)
    if size is None:
        return False
    if wish.size.unit == "un":
        return wish.size.amount in (size.pieces, size.packs)
    # "águas 1,5l" may be one bottle or six.
    amounts = (size.amount, size.amount / size.packs) if wish.size.packs == 1 else (size.amount,)
    return size.unit == wish.size.unit and wish.size.amount in amounts


def _rank_usual(found: list[_Found], wish: Wish) -> list[_Found]:
    """Anything less than all that the line says is left to the search."""
    fitting = [one for one in found if one.fit >= Fit.FORM]
    return sorted(fitting, key=lambda one: (-len(wish.liked & one.name.own), -one.fit))


def _rank_results(found: list[_Found], wish: Wish) -> list[_Found]:
    prices = [one.product.price for one in found if one.product.price and one.fit == Fit.EXACT]
    bases = [value[1] for one in found if (value := unit_price(one.product))]
    basis = max(bases, key=bases.count, default=None)

    def key(one: _Found) -> tuple[object, ...]:
        value = unit_price(one.product)
        return (
            -one.fit,
            len(set(wish.words) - one.name.words),
            len(_unasked(one.name, wish)),
            -len(wish.liked & one.name.own),
            len(one.name.ingredients & lexicon().things - set(wish.words)),
            not is_store_brand(one.product),
            bool(prices) and (one.product.price or 0) > _BULK * min(prices),
            value[0] if value and value[1] == basis else Decimal("Infinity"),
            one.product.price or Decimal("Infinity"),
        )

    return sorted(found, key=key)


def _unasked(name: Name, wish: Wish) -> frozenset[str]:
    """What makes the product a special kind, or gives it a flavour, that nobody asked for."""
    known = lexicon()
    flavours = (name.own & known.things) - name.heads - name.ingredients - name.behind_form
    kinds = name.own & (
        known.special if known.pets & set(wish.words) else known.special | known.pets
    )
    return (flavours | kinds) - name.brand - set(wish.words) - wish.liked


def _doubt(line: ListLine, wish: Wish, ranked: list[_Found], *, usual: bool) -> str | None:
    known, best = lexicon(), ranked[0]
    alone = wish.words[0] if len(wish.words) == 1 else None
    if line.ask:
        return "list.writer_unsure"
    if not wish.sure:
        return "list.unsure_spelling"
    if usual:
        kinds = {one.name.heads for one in ranked}
        scattered = best.fit == Fit.FORM and not best.name.behind_form and len(kinds) > 1
        return "list.which_one" if scattered or (alone in known.vague and ranked[1:]) else None
    if best.fit == Fit.NEAR:
        return "list.only_near"
    if best.fit == Fit.FORM or _unasked(best.name, wish) or alone in known.vague | known.broad:
        return "list.which_one"
    return None
