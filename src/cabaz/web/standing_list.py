"""The household's standing list, live on every screen."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from cabaz.basket.search import our_products, search_ours
from cabaz.basket.standing_list import change_list, key_of, standing_list
from cabaz.grocery.values import Value
from cabaz.web.site import form_of, page, render, site_of, visitor_of
from cabaz.web.start import start_facts
from cabaz.web.stream import event_stream

SUGGESTIONS = 6
_AMOUNT_CHARACTERS = "0123456789 "


class Words(Value):
    item: str


async def list_page(request: Request) -> Response:
    return page(request, "list.html", start=start_facts(site_of(request).home), key_of=key_of)


async def list_events(request: Request) -> Response:
    home, visitor, sent = site_of(request).home, visitor_of(request), None

    def changed_lines() -> str | None:
        nonlocal sent
        if (lines := standing_list(home).open_lines) == sent:
            return None
        sent = lines
        return render("list_lines.html", visitor, lines=lines, key_of=key_of)

    return event_stream(request, changed_lines)


async def list_suggest(request: Request) -> Response:
    """Offer the household's own products for the letters typed, keeping any count before them."""
    typed = (await form_of(request, Words)).item
    letters = typed.lstrip(_AMOUNT_CHARACTERS)
    found = search_ours(our_products(site_of(request).home), letters) if letters else []
    context = {"found": found[:SUGGESTIONS], "count": typed.removesuffix(letters)}
    return HTMLResponse(render("list_suggestions.html", visitor_of(request), **context))


async def list_add(request: Request) -> Response:
    site = site_of(request)
    change_list(site.home, add=[(await form_of(request, Words)).item])
    return site.done()


async def list_remove(request: Request) -> Response:
    site = site_of(request)
    change_list(site.home, remove=[(await form_of(request, Words)).item])
    return site.done()


routes = [
    Route("/list", list_page),
    Route("/list/events", list_events),
    *(
        Route(f"/do/{action.__name__}", action, methods=["POST"])
        for action in (list_suggest, list_add, list_remove)
    ),
]
