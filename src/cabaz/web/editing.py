"""Editing the review, and finding products to add to it."""

import re
from decimal import Decimal
from functools import partial
from typing import Literal

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from cabaz.basket import editing
from cabaz.basket.amounts import likely_amounts
from cabaz.basket.report import report
from cabaz.basket.search import not_drafted, our_products, search_ours, search_shop
from cabaz.basket.view import view_of
from cabaz.grocery.review.edits import Change, Pick, Why, standing
from cabaz.grocery.review.pack import Line, Option
from cabaz.grocery.values import BadInput, Value, reason
from cabaz.web.site import Site, form_of, render, site_of, visitor_of

MOST_RESULTS = 12


class Step(Value):
    run: str
    pid: str
    step: Literal["more", "less"]
    item: str | None = None
    """The list item whose search found the product."""
    key: str | None = None
    """The shortage whose search found it, which then needs no other substitute."""


class Amount(Value):
    run: str
    pid: str
    quantity: str = "0"
    why: Why | None = None


class Picked(Value):
    run: str
    key: str
    pid: str | None = None
    never: bool = False


class TakenBack(Value):
    run: str
    edit: str


class Search(Value):
    run: str
    words: str
    where: Literal["ours", "shop"]
    found: list[str] | None = None
    """The pids of an earlier result, to show again without asking the shop."""


class Opened(Value):
    run: str
    pid: str = ""
    key: str = ""


async def step(request: Request) -> Response:
    """Counted here and not in the browser, so that quick taps and two people's taps add up."""
    site, form = site_of(request), await form_of(request, Step)
    line = _line(site, form.run, form.pid)
    quantity, by = editing.stepped(line, up=form.step == "more"), visitor_of(request).name
    shown = report(home := site.home, form.run)
    edits: list[Change] = [
        editing.amount_edit(home, shown.pack, line.product, quantity, by=by, for_item=form.item)
    ]
    shortage = shown.pack.choice(form.key) if shown.pack and form.key else None
    if shortage and shortage.kind == "substitute" and quantity and not shortage.pick:
        if shortage.offers(form.pid):
            edits = [editing.pick_edit(home, shown.pack, shortage.key, form.pid, by=by)]
        elif not shortage.decided_by:
            edits.insert(0, editing.pick_edit(home, shown.pack, shortage.key, None, by=by))
    editing.make_edits(home, shown, edits)
    return _edited(site, form.run, by)


async def amount(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, Amount)
    product, by = _line(site, form.run, form.pid).product, visitor_of(request).name
    quantity = _typed_amount(form.quantity, weighed=product.weighed)
    editing.set_amount(site.home, form.run, product, quantity, by=by, why=form.why)
    return _edited(site, form.run, by)


def _typed_amount(text: str, *, weighed: bool) -> Decimal:
    """Packs, or kilos. A weight is refused for packs, lest "2 kg" become two of them."""
    typed = re.fullmatch(r"(-?\d*\.?\d+) ?(kg|gr?)?", text.strip().lower().replace(",", "."))
    if not typed:
        raise BadInput("web.not_a_number")
    if typed[2] and not weighed:
        raise BadInput("web.not_by_weight")
    return Decimal(typed[1]) / (1000 if typed[2] in ("g", "gr") else 1)


async def pick(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, Picked)
    by = visitor_of(request).name
    editing.pick(site.home, form.run, form.key, form.pid, by=by, never=form.never)
    return _edited(site, form.run, by)


async def take_back(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, TakenBack)
    editing.take_back(site.home, form.run, form.edit, by=visitor_of(request).name)
    return site.done()


async def search(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, Search)
    if form.found is not None:
        found = [site.offered[pid] for pid in form.found if pid in site.offered]
    elif form.where == "shop":
        found = await search_shop(site.home, form.words)
    elif form.words:
        found = search_ours(our_products(site.home), form.words)
    else:
        found = not_drafted(site.home, report(site.home, form.run).drafted)
    found = found[:MOST_RESULTS]
    site.offered |= {option.product.pid: option for option in found}
    pack = report(site.home, form.run).pack
    lines = [(pack and pack.line(option.product.pid)) or _new_line(option) for option in found]
    context = {"lines": lines, "search": form, "shop": site.shop}
    return HTMLResponse(render("found.html", visitor_of(request), **context))


async def details(request: Request) -> Response:
    """What a tap on a row or a question opens. It is kept out of the page, to keep that light."""
    site, form = site_of(request), await form_of(request, Opened)
    shown = report(site.home, form.run)
    view, choice = view_of(shown), shown.require_pack().choice(form.key)
    row = view.rows.get(form.pid)
    if not (row or choice):
        raise BadInput("web.unknown_product")
    choice = row.choice if row else choice
    never = {edit.key: edit.never for edit in standing(shown.edits) if isinstance(edit, Pick)}
    context = {
        "row": row,
        "choice": choice,
        "never": bool(choice and never.get(choice.key)),
        "amounts": likely_amounts(row.line, site.home.memory.orders()) if row else (),
    }
    html = render("details.html", visitor_of(request), shop=site.shop, run=shown.run_id, **context)
    return HTMLResponse(html)


def _edited(site: Site, run_id: str, by: str) -> Response:
    """The tap is answered at once, and the price of an added line follows on the stream."""
    site.work.in_background(partial(editing.check_prices, site.home, run_id, by=by))
    return site.done()


def _line(site: Site, run_id: str, pid: str) -> Line:
    pack = report(site.home, run_id).pack
    if line := pack.line(pid) if pack else None:
        return line
    option = site.offered.get(pid)
    if not option:
        raise BadInput("web.unknown_product")
    return _new_line(option)


def _new_line(option: Option) -> Line:
    why = reason("line.added")
    return Line(product=option.product, source="yours", reason=why, usual=option.quantity)


routes = [
    Route(f"/do/{action.__name__}", action, methods=["POST"])
    for action in (step, amount, pick, take_back, search, details)
]
