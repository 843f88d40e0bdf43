"""The Rules page."""

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from cabaz.basket import rules
from cabaz.grocery.language.rules import DIETS
from cabaz.grocery.values import BadInput, Value
from cabaz.web.site import form_of, page, site_of, visitor_of


class NewRule(Value):
    kind: rules.StatedKind
    words: str


class OldRule(Value):
    rule: str


async def rules_page(request: Request) -> Response:
    home = site_of(request).home
    products = rules.household_products(home)
    known = {
        id: (rules.in_words(rule), rules.effect(rule, products), rules.ruled_out(rule, products))
        for id, rule in rules.list_rules(home).items()
    }
    return page(request, "rules.html", rules=known, diets=DIETS)


async def add_rule(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, NewRule)
    rules.add_rule(site.home, form.kind, form.words)
    return site.done()


async def preview_rule(request: Request) -> Response:
    """Say what the words in a field would be taken to mean, while they are being typed."""
    form, voice = await form_of(request, NewRule), visitor_of(request).say
    try:
        account = rules.read_rule(site_of(request).home, form.kind, form.words).account
    except BadInput as error:
        account = (error.reason,) if form.words.strip() else ()
    # The field already carries the warning about allergies.
    lines = (voice.say(said) for said in account if said.code != "rule.no_allergy_check")
    return PlainTextResponse("\n".join(lines))


async def delete_rule(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, OldRule)
    rules.delete_rule(site.home, form.rule)
    return site.done()


routes = [
    Route("/rules", rules_page),
    *(
        Route(f"/do/{act.__name__}", act, methods=["POST"])
        for act in (add_rule, preview_rule, delete_rule)
    ),
]
