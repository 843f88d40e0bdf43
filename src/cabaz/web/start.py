"""The form that starts a shop."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from pydantic import Base64Bytes
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cabaz.agents.coordinator import shopping
from cabaz.app.home import Home, make_request
from cabaz.app.settings import euros
from cabaz.basket import runs
from cabaz.basket.rules import add_rule
from cabaz.basket.standing_list import standing_list
from cabaz.basket.status import Status
from cabaz.grocery.lists import ListLine, ShoppingList, parse_list
from cabaz.grocery.period import Plan
from cabaz.grocery.values import Value
from cabaz.household.importing.lists import list_in
from cabaz.web.site import form_of, page, site_of, visitor_of

RUNS_LOOKED_AT = 20


class Upload(Value):
    name: str
    data: Base64Bytes


class Start(Value):
    list: str = ""
    file: Upload | None = None
    slot: str = ""
    budget: str = ""
    never: str = ""
    shop: Literal["usual", "top_up", "longer", "away"] = "usual"
    weeks: int = 4
    weeks_away: int = 1

    def shopping_list(self) -> ShoppingList | None:
        """Return what was pasted, and then the file."""
        lists = [parse_list(self.list)] if self.list.strip() else []
        lists += [list_in(self.file.data, self.file.name)] if self.file else []
        return ShoppingList.joined(*lists) if lists else None

    def plan(self) -> Plan:
        return {
            "usual": Plan(),
            "top_up": Plan(top_up=True),
            "longer": Plan(days=7 * self.weeks),
            "away": Plan(away=True, days_away=7 * self.weeks_away),
        }[self.shop]


@dataclass(frozen=True)
class StartFacts:
    """What the form shows beside its fields."""

    standing: list[ListLine]
    replaces_draft: bool
    last_approved: str
    """A browser keeps what was typed in the form until this changes."""


def start_facts(home: Home) -> StartFacts:
    recent = home.runtime.runs(shopping, limit=RUNS_LOOKED_AT)
    approved = (run.id for run in recent if run.status in (Status.APPROVED, Status.BOUGHT))
    return StartFacts(
        standing=standing_list(home).open_lines,
        replaces_draft=any(run.status == Status.IN_REVIEW for run in recent),
        last_approved=next(approved, ""),
    )


async def new_run(request: Request) -> Response:
    home = site_of(request).home
    return page(request, "new.html", settings=home.settings, start=start_facts(home))


async def count_list(request: Request) -> Response:
    given, say = (await form_of(request, Start)).shopping_list(), visitor_of(request).say
    if given is None:
        return Response(media_type="text/plain")
    lines = [line for line in given.lines if line.item]
    refused = sum(line.quantity == 0 for line in given.open_lines)
    counts = {"open": len(given.open_lines) - refused, "ticked": len(lines) - len(given.open_lines)}
    words = [say("list.summary", refused=refused, **counts), *map(say.say, given.skipped)]
    return Response(" ".join(words), media_type="text/plain")


async def start(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, Start)
    budget = euros(form.budget) if form.budget.strip() else None
    wanted = make_request(
        site.home, form.shopping_list(), slot=form.slot, budget=budget, plan=form.plan()
    )
    if form.never.strip():
        add_rule(site.home, "never", form.never)
    await site.work.begin("run.doing_run", partial(runs.prepare, site.home, wanted))
    return site.done()


routes = [
    Route("/new", new_run),
    *(Route(f"/do/{action.__name__}", action, methods=["POST"]) for action in (count_list, start)),
]
