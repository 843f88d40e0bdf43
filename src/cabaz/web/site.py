"""What every route shares: the household, who is asking, and the templates."""

import asyncio
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from cabaz.app.home import Home
from cabaz.grocery.review.pack import Option
from cabaz.grocery.values import BadInput
from cabaz.messages import Language, pick_language
from cabaz.runtime import Runtime
from cabaz.web.addresses import Addresses
from cabaz.web.gate import admission_of, chosen_name
from cabaz.web.pairing import Pairing
from cabaz.web.photos import ShopHost
from cabaz.web.wording import Wording
from cabaz.web.work import Work

NAVIGATION = (
    ("/", "web.nav_review"),
    ("/list", "standing.title"),
    ("/rules", "web.nav_rules"),
    ("/spending", "spending.title"),
    ("/share", "web.nav_share"),
)

Form = TypeVar("Form", bound=BaseModel)


@dataclass
class Site:
    home: Home
    shop: ShopHost
    addresses: Addresses
    pairing: Pairing
    journal: Runtime | None = None
    """Another program's, for the trace viewer to show in place of the household's."""
    work: Work = field(default_factory=Work)
    offered: dict[str, Option] = field(default_factory=dict)
    """What searches have shown, by pid, since a browser names a product and never describes it."""
    closing: bool = False
    nudged: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def first_page(self) -> str:
        return "/trace" if self.journal else "/"

    def invitation_link(self, origin: str | None) -> str | None:
        return f"{origin}{self.first_page}?token={self.pairing.invitation}" if origin else None

    def nudge(self) -> None:
        """Something has changed: every screen should look now."""
        self.nudged.set()
        self.nudged = asyncio.Event()

    def done(self) -> Response:
        """The answer to a request that changed something. The change itself goes by the stream."""
        self.work.problem = None
        self.nudge()
        return Response(status_code=204)


@dataclass(frozen=True)
class Visitor:
    language: Language
    name: str
    at_the_computer: bool
    """On the computer that runs cabaz, which is where a sign-in window opens."""

    @property
    def say(self) -> Wording:
        return Wording(self.language)


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def visitor_of(request: Request) -> Visitor:
    language = pick_language(request.headers.get("accept-language", ""))
    local = admission_of(request).at_the_computer
    laptop = local and "Mobi" not in request.headers.get("user-agent", "")
    default = Wording(language)("web.laptop" if laptop else "web.phone")
    return Visitor(language, chosen_name(request) or default, local)


async def form_of(request: Request, kind: type[Form]) -> Form:
    try:
        return kind.model_validate_json(await request.body())
    except ValidationError:
        raise BadInput("web.bad_request") from None


@cache
def _templates(language: Language) -> Environment:
    templates = Environment(
        loader=PackageLoader("cabaz.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals |= {"say": Wording(language), "navigation": NAVIGATION}
    return templates


def render(template: str, visitor: Visitor, **context: Any) -> str:
    return _templates(visitor.language).get_template(template).render(visitor=visitor, **context)


def page(request: Request, template: str, status: int = 200, **context: Any) -> HTMLResponse:
    """A template that extends `base.html`. It gets `say`, `visitor` and `path`."""
    html = render(template, visitor_of(request), path=request.scope["path"], **context)
    return HTMLResponse(html, status)
