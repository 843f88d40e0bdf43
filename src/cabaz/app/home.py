"""Builds one household's journal, memory and shop from its settings."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from cabaz.agents.coordinator import shopping
from cabaz.agents.follow_ups import approval, undo
from cabaz.agents.state import Request
from cabaz.agents.tools import NEVER
from cabaz.app.credentials import find_credentials
from cabaz.app.memory import journal_target, open_memory
from cabaz.app.settings import Settings
from cabaz.basket.basket import Basket
from cabaz.basket.standing_list import drafted_lines, merged, standing_list
from cabaz.grocery.lists import ShoppingList
from cabaz.grocery.period import LONGEST_DAYS, Plan
from cabaz.grocery.shop import Shop
from cabaz.grocery.slots import read_preference
from cabaz.grocery.values import BadInput, reason
from cabaz.household.memory import Memory
from cabaz.runtime import Budget, Clock, Failure, Runtime, Spend
from cabaz.runtime.agents import Model, Price

USUAL_SHOP = Plan()


@dataclass(frozen=True)
class Home(Basket):
    """A household's basket, with its settings."""

    settings: Settings


def make_request(
    home: Home,
    shopping_list: ShoppingList | None = None,
    *,
    slot: str | None = None,
    budget: Decimal | None = None,
    merge: int | None = None,
    dry_run: bool = False,
    plan: Plan = USUAL_SHOP,
) -> Request:
    """Return a run's request, with the standing list and the household's settings filled in."""
    slot = slot or home.settings.slot
    read_preference(slot)
    for_this_run = merged(*filter(None, (_list_in_file(home.settings), shopping_list)))
    wanted = merged(standing_list(home), for_this_run)
    if plan.top_up and not wanted.open_lines:
        raise BadInput("period.top_up_needs_list")
    if plan.away and plan.days_away is None:
        raise BadInput("period.away_how_long")
    if not all(days is None or 0 < days <= LONGEST_DAYS for days in (plan.days, plan.days_away)):
        raise BadInput("period.out_of_range", weeks=LONGEST_DAYS // 7)
    return Request(
        shopping_list=wanted if wanted.lines or wanted.skipped else None,
        slot=slot,
        budget=budget or home.settings.budget,
        merge=merge or home.settings.merge,
        dry_run=dry_run,
        top_up=plan.top_up,
        days=plan.days,
        days_away=plan.days_away or 0,
        drafted_before=drafted_lines(home, apart_from=for_this_run),
    )


def _list_in_file(settings: Settings) -> ShoppingList | None:
    """Read the `list_file` setting's list. An unreadable file gives a warning, and no error."""
    if not settings.list_file:
        return None
    from cabaz.household.importing.lists import read_list

    try:
        return read_list(Path(settings.list_file).expanduser().absolute())
    except BadInput as problem:
        return ShoppingList(skipped=(reason("standing.bad_file"), problem.reason))


@asynccontextmanager
async def open_home(
    settings: Settings,
    shop: Shop | None = None,
    clock: Clock | None = None,
    model: Model | None = None,
) -> AsyncIterator[Home]:
    """Open a household. Without a `shop`, use Auchan.pt or the stand-in that the settings name.

    Without a `model`, use the one that the settings name, if any.
    """
    clock = clock or Clock()
    cap = Budget(
        steps=settings.daily_steps,
        tokens=settings.daily_tokens,
        money=settings.daily_money,
    )
    journal = journal_target(settings)
    with open_memory(settings) as memory:
        shop = shop or _auchan(settings, memory)
        async with Runtime(
            journal, household=settings.household, deny=NEVER, daily_cap=cap, clock=clock
        ) as runtime:
            runtime.register(shopping, approval, undo)
            spend = Spend(tokens=settings.daily_tokens, money=settings.daily_money)
            yield Home(runtime, memory, shop, clock, spend, _model(settings, model), settings)


def _model(settings: Settings, given: Model | None) -> Callable[[], Model] | None:
    if given:
        return lambda: given
    if not (name := settings.model):
        return None

    def named() -> Model:
        price, hosts = None, settings.model_hosts.replace(",", " ").split()
        if settings.model_price:
            sent, received = map(Decimal, settings.model_price.replace(",", ".").split("/"))
            price = Price(input=sent, output=received)
        try:
            return Model.named(
                name,
                url=settings.model_url,
                price=price,
                hosts=hosts,
                context_tokens=settings.model_context,
            )
        except Failure as failure:  # Critical to the runtime, but a shop goes on without a model.
            raise Failure(failure.code, failure.message, fixer="user") from None

    return named


def _auchan(settings: Settings, memory: Memory) -> Shop:
    from cabaz.auchan.shop import AuchanShop

    return AuchanShop(
        settings.shop_folder,
        url=settings.shop_url,
        pace=settings.pace,
        credentials=lambda: find_credentials(settings),
        browser=settings.browser,
        visible=settings.visible,
        profile=settings.profile,
        may_write=memory.keeps_its_locks,
    )
