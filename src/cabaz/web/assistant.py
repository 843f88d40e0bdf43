"""The box for talking to the assistant. The browser keeps the conversation."""

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from cabaz.app import assistant
from cabaz.web.site import form_of, render, site_of, visitor_of


async def ask(request: Request) -> Response:
    site, visitor = site_of(request), visitor_of(request)
    form = await form_of(request, assistant.Asked)
    answer = await assistant.ask(
        site.home, form.text, by=visitor.name, history=form.history, language=visitor.language
    )
    site.nudge()
    return HTMLResponse(render("assistant_answer.html", visitor, answer=answer))


routes = [Route("/do/ask", ask, methods=["POST"])]
