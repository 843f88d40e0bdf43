"""The tools with which the assistant's model, or an MCP client, reads and edits the draft.

The model reads their docstrings. No tool here writes to the shop, approves or teaches a rule.
"""

import functools
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Any, Literal, ParamSpec, TypeVar

from pydantic import ConfigDict, Field

from cabaz.app.assistant.staged_edits import StagedEdits, changes
from cabaz.basket.editing import MOST_PACKS
from cabaz.basket.explain import why
from cabaz.basket.rules import in_words, list_rules
from cabaz.basket.search import LONGEST_QUERY, search_ours
from cabaz.basket.text_edits import read_wishes
from cabaz.basket.view import view_of
from cabaz.grocery.diet import objection
from cabaz.grocery.lists import ListLine, quantity_for, search_query
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import ZERO, Choice
from cabaz.grocery.substitutes import Offer, as_listed, queries, rank
from cabaz.grocery.traits import is_store_brand
from cabaz.grocery.values import BadInput, Declined, Value
from cabaz.runtime import Context, Failure, tool

P = ParamSpec("P")
R = TypeVar("R")
DraftContext = Context[StagedEdits]
Fields = dict[str, Any]
Words = Annotated[str, Field(min_length=1, max_length=LONGEST_QUERY)]

PAGE = 60
MOST_RESULTS = 12


class Change(Value):
    model_config = ConfigDict(extra="forbid")

    pid: str
    quantity: Decimal = Field(ge=0, le=MOST_PACKS, allow_inf_nan=False)


def _explained(function: Callable[P, Awaitable[R]]) -> Callable[P, Awaitable[R]]:
    """Wrap a tool so that a refusal reaches the model as an ordinary error that it can act on."""

    @functools.wraps(function)
    async def explained(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return await function(*args, **kwargs)
        except BadInput as refusal:
            ctx: Any = kwargs.get("ctx") or args[0]
            words = ctx.deps.voice.say(refusal.reason)
            raise Failure(refusal.reason.code, words, fixer="fallback") from None

    return explained


@tool(effect="read")
async def read_draft(
    ctx: DraftContext,
    part: Literal["drafted", "left_out"] = "drafted",
    page: Annotated[int, Field(ge=1)] = 1,
) -> Fields:
    """List the draft's lines, with its total in euros. Start here: edits need these pids.

    `left_out` lists what was considered and not drafted, most of it probably still at home.
    """
    pack = ctx.deps.pack
    lines = [line for line in pack.lines if bool(line.quantity) == (part == "drafted")]
    return {
        "total": pack.total,
        "budget": pack.budget,
        "pages": max(1, -(-len(lines) // PAGE)),
        "lines": [
            _product(line.product, line.quantity) | {"source": line.source}
            for line in lines[(page - 1) * PAGE : page * PAGE]
        ],
    }


@tool(effect="read")
async def read_questions(ctx: DraftContext) -> Fields:
    """List the review's open points: substitutes, doubts, list lines not found, and warnings."""
    staged, pack = ctx.deps, ctx.deps.pack
    view = view_of(replace(staged.shown, pack=pack))
    choices = [*view.shortages, *view.decisions, *view.savings]
    return {
        "warnings": [staged.voice.say(warning) for warning in pack.warnings],
        "not_found": [each.entry.text for each in view.listed if each.outcome == "not_found"],
        "questions": [_choice(staged, choice) for choice in choices],
    }


@tool(effect="read")
async def read_rules(ctx: DraftContext) -> list[str]:
    """List the household's diets and other rules. Edits that break one are refused."""
    return [ctx.deps.voice.say(in_words(rule)) for rule in list_rules(ctx.deps.home).values()]


@tool(effect="read")
@_explained
async def explain_line(ctx: DraftContext, pid: Words) -> list[str]:
    """Say why a line was drafted or left out, and when it was last bought."""
    staged = ctx.deps
    _, story = why(staged.home, staged.line(pid).pid, staged.shown.run_id)
    return [staged.voice.say(part) for part in story]


@tool(effect="read")
@_explained
async def search_bought(ctx: DraftContext, words: Words) -> list[Fields]:
    """Find one thing among what the household has bought before. Try this before search_shop.

    Give Portuguese words, with an amount if you have one: "500 g de bacalhau". Each result's
    `quantity` is then how much of that product makes the amount; otherwise, the usual amount.
    """
    staged, line = ctx.deps, _read(words)
    found = search_ours(staged.bought, line.item or "")
    return _results(staged, line, (staged.product(option.product.pid) for option in found))


@tool(effect="read", cost="network")
@_explained
async def search_shop(ctx: DraftContext, words: Words) -> list[Fields]:
    """Search the shop for one thing in stock. The results are loose, so read their names.

    Give Portuguese words, with an amount if you have one: "6 ovos". Each result's `quantity` is
    then how much of that product makes the amount.
    """
    line = _read(words)
    return _results(ctx.deps, line, await _search(ctx.deps, search_query(line)))


@tool(effect="read", cost="network")
@_explained
async def find_alternatives(ctx: DraftContext, pid: Words, own_brand: bool = False) -> list[Fields]:
    """Search the shop for what may stand in for a line, best first, within the household's rules.

    With `own_brand`, only the shop's own brands ("marca própria"). Nothing found is an answer:
    leave the line as it is. Use swap to take one.
    """
    staged, line = ctx.deps, ctx.deps.line(pid)
    searches = queries(line.product)
    found = await _search(staged, searches[min(1, len(searches) - 1)]) if searches else []
    offers = _offers(staged, pid, [p for p in found if is_store_brand(p) or not own_brand])
    return [
        _product(offer.product, offer.quantity)
        | {"cost_difference": offer.cost_difference, "note": staged.voice.say(offer.reason)}
        for offer in offers
    ]


@tool(effect="mutate_local", idempotent=True)
@_explained
async def set_amounts(
    ctx: DraftContext, amounts: Annotated[list[Change], Field(min_length=1)]
) -> Fields:
    """Add, change or remove lines: all of these, or none if one is refused.

    `quantity` is what the draft should hold in all: whole packs, or kilos where the unit is kg.
    Zero removes the line. Use pids from the draft or from a search.
    """
    staged = ctx.deps
    staged.stage(*(staged.amount(staged.product(each.pid), each.quantity) for each in amounts))
    return _so_far(staged)


@tool(effect="mutate_local", idempotent=True)
@_explained
async def swap(ctx: DraftContext, pid: Words, for_pid: Words) -> Fields:
    """Replace a drafted line by one of its find_alternatives, in the equivalent amount."""
    staged, line, other = ctx.deps, ctx.deps.line(pid), ctx.deps.product(for_pid)
    if not line.quantity:
        raise BadInput("assistant.not_in_draft")
    if not (offers := _offers(staged, pid, [other])):
        raise Declined("assistant.no_swap", name=line.product.name, other=other.name)
    twin = staged.pack.line(for_pid)
    quantity = offers[0].quantity + (twin.quantity if twin else ZERO)
    staged.stage(staged.amount(line.product, ZERO), staged.amount(other, quantity))
    return _so_far(staged)


@tool(effect="mutate_local", idempotent=True)
@_explained
async def answer_question(ctx: DraftContext, key: str, pid: str | None) -> Fields:
    """Answer one of read_questions with the pid of one of its options, or null for none."""
    ctx.deps.stage(ctx.deps.pick(key, pid))
    return _so_far(ctx.deps)


READING = (read_draft, read_questions, explain_line, search_bought, search_shop, find_alternatives)
EDITING = (set_amounts, swap, answer_question)


def _read(words: str) -> ListLine:
    first, *others = read_wishes("set", words)
    # "sal e pimenta" may be one product's name, and each call is one search.
    return first.line.but(item=words, quantity=None, unit=None) if others else first.line


async def _search(staged: StagedEdits, query: str) -> list[Product]:
    found = await (await staged.shop()).search(query)
    staged.seen |= {product.pid: product for product in found}
    return found


def _offers(staged: StagedEdits, pid: str, candidates: list[Product]) -> tuple[Offer, ...]:
    line = staged.line(pid)
    original = as_listed(line.product, staged.seen)
    return rank(original, line.quantity or line.usual, candidates, staged.rules).offers


def _results(staged: StagedEdits, line: ListLine, products: Iterable[Product]) -> list[Fields]:
    usual = {option.product.pid: option.quantity for option in staged.bought}
    held = {each.pid: {"in_draft": each.quantity} for each in staged.pack.wanted}
    allowed = [p for p in products if p.available and not objection(p, staged.rules)]
    return [
        _product(p, quantity_for(line, p, usual.get(p.pid)).quantity) | held.get(p.pid, {})
        for p in allowed[:MOST_RESULTS]
    ]


def _product(product: Product, quantity: Decimal) -> Fields:
    flags = {"own_brand": is_store_brand(product), "sold_out": not product.available}
    return {
        "pid": product.pid,
        "name": product.name,
        "quantity": quantity,
        "unit": "kg" if product.weighed else "pack",
        "price": product.price,
        **{name: True for name, holds in flags.items() if holds},
    }


def _choice(staged: StagedEdits, choice: Choice) -> Fields:
    return {
        "key": choice.key,
        "about": choice.about.product.name if choice.about else choice.subject,
        "question": staged.voice.say(choice.question),
        "picked": choice.pick,
        "options": [_product(option.product, option.quantity) for option in choice.options],
    }


def _so_far(staged: StagedEdits) -> Fields:
    pack = staged.pack
    changed = [staged.voice.say(change) for change in changes(staged.before, pack)]
    return {"total": pack.total, "changed": changed}
