"""Answers to what was learned from the last order."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cabaz.basket import learning
from cabaz.grocery.values import Value
from cabaz.web.site import form_of, site_of


class Answer(Value):
    key: str
    """The order that the page showed."""
    rule: int | None = None
    """The lesson's number. Without one, all that hold already."""


async def confirm_lesson(request: Request) -> Response:
    return await _answer(request, confirm=True)


async def refuse_lesson(request: Request) -> Response:
    return await _answer(request, confirm=False)


async def _answer(request: Request, *, confirm: bool) -> Response:
    site, form = site_of(request), await form_of(request, Answer)
    numbers = [] if form.rule is None else [form.rule]
    learning.answer(site.home, numbers, confirm=confirm, order=form.key)
    return site.done()


routes = [
    Route(f"/do/{act.__name__}", act, methods=["POST"]) for act in (confirm_lesson, refuse_lesson)
]
