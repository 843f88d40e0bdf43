"""Starting, answering and stopping a run, and the verdicts on its review."""

from functools import partial

from pydantic import Base64Bytes
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from cabaz.app.home import make_request
from cabaz.app.settings import euros
from cabaz.basket import control, runs, verdicts
from cabaz.basket.next_list import mark_used, next_list
from cabaz.basket.report import report
from cabaz.basket.rules import add_rule
from cabaz.grocery.lists import ShoppingList, parse_list
from cabaz.grocery.values import Value
from cabaz.household.importing.lists import list_in
from cabaz.web.site import form_of, page, render, site_of, visitor_of


class Upload(Value):
    name: str
    data: Base64Bytes


class Start(Value):
    list: str = ""
    file: Upload | None = None
    slot: str = ""
    budget: str = ""
    never: str = ""

    def shopping_list(self) -> ShoppingList | None:
        """What was pasted, and then the file."""
        lists = [parse_list(self.list)] if self.list.strip() else []
        lists += [list_in(self.file.data, self.file.name)] if self.file else []
        return ShoppingList.joined(*lists) if lists else None


class About(Value):
    run: str


class Answer(About):
    question: str
    text: str


class Approval(About):
    version: int


async def new_run(request: Request) -> Response:
    home = site_of(request).home
    return page(request, "new.html", settings=home.settings, gathered=next_list(home))


async def count_list(request: Request) -> Response:
    given = (await form_of(request, Start)).shopping_list()
    lines = [line for line in given.lines if line.item] if given else []
    open_lines = [line for line in lines if not line.ticked]
    refused = sum(line.quantity == 0 for line in open_lines)
    counts = {"open": len(open_lines) - refused, "ticked": len(lines) - len(open_lines)}
    words = visitor_of(request).say("list.summary", refused=refused, **counts) if given else ""
    return Response(words, media_type="text/plain")


async def start(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, Start)
    budget = euros(form.budget) if form.budget.strip() else None
    wanted = make_request(site.home, form.shopping_list(), slot=form.slot, budget=budget)
    if form.never.strip():
        add_rule(site.home, "never", form.never)

    async def prepare() -> None:
        mark_used(site.home, (await runs.prepare(site.home, wanted)).run_id)

    await site.work.begin("run.doing_run", prepare)
    return site.done()


async def resume(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, About)
    await site.work.begin("run.doing_run", partial(runs.resume, site.home, form.run))
    return site.done()


async def sign_in(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, About)

    async def sign_in_and_carry_on() -> None:
        await runs.sign_in(site.home)
        site.work.doing = "run.doing_run"
        await runs.resume(site.home, form.run)

    await site.work.begin("run.doing_sign_in", sign_in_and_carry_on)
    return site.done()


async def answer(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, Answer)
    control.answer(site.home, form.run, form.question, form.text, by=visitor_of(request).name)
    return await resume(request)


async def cancel(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, About)
    if site.work.doing == "run.doing_sign_in":
        await site.work.stop()
    else:
        control.cancel(site.home, form.run, by=visitor_of(request).name)
    return site.done()


async def approve(request: Request) -> Response:
    site, form, visitor = site_of(request), await form_of(request, Approval), visitor_of(request)
    job = partial(verdicts.approve, site.home, form.run, version=form.version, by=visitor.name)
    try:
        await site.work.begin("run.doing_approval", job)
    except verdicts.Outdated:
        shown = report(site.home, form.run)
        missed = shown.edits[max(form.version - 1, 0) :]
        return HTMLResponse(render("outdated.html", visitor, shown=shown, missed=missed), 409)
    return site.done()


async def other_verdict(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, About)
    doing, verdict = _VERDICTS[request.scope["path"].removeprefix("/do/")]
    await site.work.begin(doing, partial(verdict, site.home, form.run, by=visitor_of(request).name))
    return site.done()


_VERDICTS = {
    "refresh": ("run.doing_approval", verdicts.refresh),
    "reject": ("run.doing_undo", verdicts.reject),
    "undo": ("run.doing_undo", verdicts.undo),
}
routes = [
    Route("/new", new_run),
    *(Route(f"/do/{name}", other_verdict, methods=["POST"]) for name in _VERDICTS),
    *(
        Route(f"/do/{action.__name__}", action, methods=["POST"])
        for action in (count_list, start, resume, sign_in, answer, cancel, approve)
    ),
]
