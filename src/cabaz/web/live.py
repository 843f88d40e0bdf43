"""The main page, and the stream that keeps it the same on every screen.

Both are drawn from the journal, so they also show what another process does.
"""

from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cabaz.basket.control import needs_words, question_in_words
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import Report, report
from cabaz.basket.runs import SIGN_IN_CODES
from cabaz.basket.status import GOING, RESUMABLE, WITHDRAWN, Status
from cabaz.basket.view import view_of
from cabaz.grocery.values import Reason
from cabaz.web.parts import Parts
from cabaz.web.site import Site, Visitor, page, render, site_of, visitor_of
from cabaz.web.start import start_facts
from cabaz.web.stream import event_stream


@dataclass(frozen=True)
class Scene:
    """Everything that the main page depends on."""

    shown: Report | None
    doing: str | None
    problem: Reason | None

    @property
    def stage(self) -> str:
        """The template that shows it."""
        status = self.shown.status if self.shown else None
        if self.shown and status in RESUMABLE:
            return "review" if self.is_writing_draft else "progress"
        if self.shown and status == Status.IN_REVIEW:
            return "reopened" if self.shown.reopened else "review"
        return "hand_off" if status == Status.APPROVED else "start"

    @property
    def is_writing_draft(self) -> bool:
        """True from when the run has drafted until it stops, at its review or for any reason."""
        shown = self.shown
        if not (shown and shown.pack and shown.run.id == shown.run_id):
            return False
        return shown.status in GOING

    @property
    def going(self) -> bool:
        return bool(self.doing or (self.shown and self.shown.status in GOING))


def scene_of(site: Site) -> Scene:
    run_id = latest_run_id(site.home)
    return Scene(report(site.home, run_id) if run_id else None, site.work.doing, site.work.problem)


def draw(site: Site, scene: Scene, visitor: Visitor) -> Parts:
    parts, shown = Parts(), scene.shown
    pack = shown.pack if shown else None
    render(
        "stage.html",
        visitor,
        part=parts,
        scene=scene,
        shown=shown,
        pack=pack,
        view=view_of(shown) if shown and pack else None,
        withdrawn=WITHDRAWN,
        shop=site.shop,
        settings=site.home.settings,
        start=start_facts(site.home) if scene.stage == "start" else None,
        sign_in_codes=SIGN_IN_CODES,
        needs_words=needs_words,
        question_in_words=question_in_words,
    )
    return parts


async def main_page(request: Request) -> Response:
    site = site_of(request)
    return page(request, "main.html", parts=draw(site, scene_of(site), visitor_of(request)))


async def events(request: Request) -> Response:
    site, visitor, seen = site_of(request), visitor_of(request), request.query_params.get("seen")
    drawn: Scene | None = None
    sent = Parts()

    def changed_parts() -> dict[str, object] | None:
        nonlocal drawn, sent
        if (scene := scene_of(site)) == drawn:
            return None
        parts = draw(site, scene, visitor)
        changed = {} if drawn is None and parts.digest == seen else parts.since(sent)
        drawn, sent = scene, parts
        return {"seen": parts.digest, "parts": changed}

    return event_stream(request, changed_parts)


routes = [Route("/", main_page), Route("/events", events)]
