"""The Rules page."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cabaz.basket import rules
from cabaz.grocery.diet import DIETS
from cabaz.grocery.values import Value
from cabaz.web.site import form_of, page, site_of


class NewRule(Value):
    kind: rules.StatedKind
    words: str


class OldRule(Value):
    rule: str


async def rules_page(request: Request) -> Response:
    known = {id: rules.in_words(r) for id, r in rules.list_rules(site_of(request).home).items()}
    return page(request, "rules.html", rules=known, diets=DIETS)


async def add_rule(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, NewRule)
    rules.add_rule(site.home, form.kind, form.words)
    return site.done()


async def delete_rule(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, OldRule)
    rules.delete_rule(site.home, form.rule)
    return site.done()


routes = [
    Route("/rules", rules_page),
    *(Route(f"/do/{act.__name__}", act, methods=["POST"]) for act in (add_rule, delete_rule)),
]
