"""Answering, resuming and stopping a run, and the verdicts on its review."""

from functools import partial

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from cabaz.basket import control, runs, verdicts
from cabaz.basket.report import report
from cabaz.basket.view import require_something_to_approve
from cabaz.grocery.values import Value
from cabaz.web.site import form_of, render, site_of, visitor_of


class About(Value):
    run: str


class Answer(About):
    question: str
    text: str


class Approval(About):
    version: int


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
    require_something_to_approve(report(site.home, form.run))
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
    *(Route(f"/do/{name}", other_verdict, methods=["POST"]) for name in _VERDICTS),
    *(
        Route(f"/do/{action.__name__}", action, methods=["POST"])
        for action in (resume, sign_in, answer, cancel, approve)
    ),
]
