"""The list of runs, and one run step by step."""

import json
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from math import ceil
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cabaz.grocery.values import LISBON
from cabaz.runtime import Event, Refused, Runtime
from cabaz.web.site import page, site_of
from cabaz.web.trace.drawing import draw
from cabaz.web.trace.replay import tasks_at, timeline, under_todays_names

PER_PAGE = 40
FOLDED_PAST_LINES = 30
CUT_PAST_CHARACTERS = 20_000
FILTERS = ("tool", "error_code", "role", "task")


@dataclass(frozen=True)
class Shown:
    """A value as indented JSON."""

    text: str
    lines: int
    folded: bool
    cut: bool


def _shown(value: object) -> Shown:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    text = text.encode(errors="backslashreplace").decode()  # a lone surrogate cannot be sent
    lines = text.count("\n") + 1
    folded = lines > FOLDED_PAST_LINES or len(text) > 100 * FOLDED_PAST_LINES
    return Shown(text[:CUT_PAST_CHARACTERS], lines, folded, len(text) > CUT_PAST_CHARACTERS)


def _address(run: str, **query: object) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"/trace/{quote(run, safe='')}{'?' if given else ''}{given}"


def _local(at: datetime) -> datetime:
    return at.astimezone(LISBON)


def _journal(request: Request) -> Runtime:
    site = site_of(request)
    return site.journal or site.home.runtime


def _number(request: Request, name: str) -> int | None:
    text = request.query_params.get(name)
    if text and not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
        raise HTTPException(404)
    return int(text) if text else None


def _facet(event: Event, name: str) -> str | None:
    return getattr(event.error if name == "error_code" else event, name, None)


async def runs_page(request: Request) -> Response:
    journal, number = _journal(request), _number(request, "page") or 1
    runs = journal.runs(limit=number * PER_PAGE + 1)[(number - 1) * PER_PAGE :]
    return page(
        request,
        "trace/runs.html",
        runs=runs[:PER_PAGE],
        number=number,
        has_older=len(runs) > PER_PAGE,
        alerts=journal.alerts(),
        stopped=journal.stopped,
        address=_address,
        local=_local,
    )


async def run_page(request: Request) -> Response:
    journal = _journal(request)
    try:
        run = journal.get(request.path_params["run"])
    except Refused:
        raise HTTPException(404) from None
    events = under_todays_names(journal.events(run.id)[: run.step])
    chosen = {name: value for name in FILTERS if (value := request.query_params.get(name))}
    matches = [e for e in events if all(_facet(e, name) == chosen[name] for name in chosen)]
    steps = [event.step for event in matches]
    asked = _number(request, "step")
    step = asked or (steps[0] if chosen and steps else None)
    if step and step > run.step:
        raise HTTPException(404)
    if step and "json" in request.query_params:
        whole = json.dumps(events[step - 1].model_dump(mode="json"), indent=2)
        return Response(whole, media_type="application/json")

    before, after = bisect_left(steps, step or 0), bisect_right(steps, step or 0)
    pages = max(1, ceil(len(matches) / PER_PAGE))
    number = min(pages, _number(request, "page") or before // PER_PAGE + 1)
    return page(
        request,
        "trace/run.html",
        run=run,
        alerts=journal.alerts(run.id),
        drawing=draw(tasks_at(run, events, step or run.step)),
        timeline=timeline(events),
        event=events[step - 1] if step else None,
        so_far=events[:step],
        previous=steps[before - 1] if before else None,
        following=steps[after] if after < len(steps) else None,
        facets={name: Counter(filter(None, (_facet(e, name) for e in events))) for name in FILTERS},
        chosen=chosen,
        matches=len(matches),
        listed=matches[(number - 1) * PER_PAGE : number * PER_PAGE],
        number=number,
        pages=pages,
        shown=_shown,
        address=_address,
        local=_local,
    )


routes = [Route("/trace", runs_page), Route("/trace/{run:path}", run_page)]
