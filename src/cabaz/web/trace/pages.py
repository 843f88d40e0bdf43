"""The list of runs, and one run step by step."""

import json
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from math import ceil
from typing import Any
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cabaz.basket import line_steps
from cabaz.basket.lookup import find_run_id
from cabaz.grocery.values import LISBON, BadInput
from cabaz.runtime import Event, Refused, Runtime
from cabaz.web.site import page, site_of
from cabaz.web.trace.drawing import draw
from cabaz.web.trace.replay import tasks_at, timeline, under_todays_names

PER_PAGE = 40
FOLDED_PAST_LINES = 30
CUT_PAST_CHARACTERS = 2_000_000
LINES_PER_RUN = 5
FILTERS = ("tool", "error_code", "role", "task")


@dataclass(frozen=True)
class IndentedJson:
    text: str
    lines: int
    folded: bool
    cut: bool


def _json_text(value: object) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode()  # a lone surrogate cannot be sent


def _indented(value: object) -> IndentedJson:
    text = _json_text(value)
    lines = text.count("\n") + 1
    folded = lines > FOLDED_PAST_LINES or len(text) > 100 * FOLDED_PAST_LINES
    return IndentedJson(text[:CUT_PAST_CHARACTERS], lines, folded, len(text) > CUT_PAST_CHARACTERS)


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
    site, words = site_of(request), request.query_params.get("q", "").strip()
    runs = journal.runs(limit=number * PER_PAGE + 1)[(number - 1) * PER_PAGE :]
    return page(
        request,
        "trace/runs.html",
        runs=runs[:PER_PAGE],
        searchable=not site.journal,
        words=words,
        found=line_steps.search_runs(site.home, words) if words and not site.journal else None,
        runs_searched=line_steps.RUNS_SEARCHED,
        lines_per_run=LINES_PER_RUN,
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
        whole = _json_text(events[step - 1].model_dump(mode="json"))
        return Response(whole, media_type="application/json; charset=utf-8")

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
        indented=_indented,
        address=_address,
        local=_local,
        **_about_products(request, run.id, events[step - 1] if step else None),
    )


def _about_products(request: Request, run_id: str, event: Event | None) -> dict[str, Any]:
    """What only a shopping run's page has: the search, one line's steps, and a step in words."""
    home, query = site_of(request).home, request.query_params
    try:
        shopping_run = None if site_of(request).journal else find_run_id(home, run_id)
    except BadInput:
        shopping_run = None
    if not shopping_run:
        return {"searchable": False, "pid": None, "decisions": []}
    words, pid = query.get("q", "").strip(), query.get("line")
    named = line_steps.lines_named(home, shopping_run, pid) if pid else []
    line = next((line for line in named if line.pid == pid), None)
    decisions = line_steps.decisions_in(event) if event else []
    return {
        "searchable": True,
        "words": words,
        "found": line_steps.lines_named(home, shopping_run, words) if words else None,
        "pid": line and line.pid,
        "line": line,
        "line_steps": line_steps.steps_of_line(home, shopping_run, line.pid) if line else [],
        "decisions": [each for each in decisions if not line or each.pid == line.pid],
    }


routes = [Route("/trace", runs_page), Route("/trace/{run:path}", run_page)]
