"""Hands a household's runs to the workers, and runs a worker."""

import asyncio
import os
import secrets
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from temporalio.service import TLSConfig

from cabaz.agents.coordinator import shopping
from cabaz.agents.state import Request
from cabaz.app.home import Home, open_home
from cabaz.app.settings import Settings, load_settings
from cabaz.basket.lookup import require_latest
from cabaz.basket.recovery import recover_ownership
from cabaz.basket.report import Report, report
from cabaz.basket.runs import open_review, record_run
from cabaz.basket.status import GOING, RESUMABLE, Status
from cabaz.basket.verdicts import Watcher, drive_follow_up
from cabaz.grocery.shop import Shop
from cabaz.grocery.values import BadInput, Declined
from cabaz.messages import Voice
from cabaz.runtime import Failure, Run, Transient
from cabaz.runtime.temporal import Cluster, Turn

OnTurn = Callable[[Turn, str | Failure], None]
"""Told a run's status when a worker takes it up and puts it down, or why it could not go on."""
AT_WORK = (*GOING, Status.INTERRUPTED)


async def connect(settings: Settings) -> Cluster:
    if not settings.database_url:
        raise BadInput("cluster.no_database")
    tls: bool | TLSConfig | None = settings.temporal_tls
    if settings.temporal_ca and tls is not False:
        tls = TLSConfig(server_root_ca_cert=Path(settings.temporal_ca).expanduser().read_bytes())
    return await Cluster.connect(
        settings.temporal,
        settings.database_url,
        namespace=settings.temporal_namespace,
        tls=tls,
        # Not a setting, since those are printed and kept in a plain file.
        api_key=os.environ.get("CABAZ_TEMPORAL_API_KEY", "").strip() or None,
    )


async def hand_over(home: Home, request: Request) -> Report:
    """Record a new run, for some worker to drive."""
    cluster = await connect(home.settings)
    async with home.lock_cart("run.doing_run"):
        run_id = record_run(home, request)
    shown = report(home, run_id)
    await cluster.hand_over(home.settings.household, shown.run)
    return shown


async def hand_back(home: Home, run_id: str | None) -> Report:
    """Have some worker resume a run, or its approval or undo. A finished one is only reported."""
    cluster, shown = await connect(home.settings), report(home, run_id)
    if shown.status in RESUMABLE:
        require_latest(home, shown.run_id)
        await cluster.hand_over(home.settings.household, shown.run, resume=True)
    return shown


async def wait_for_workers(home: Home, handed: Report, watch: Watcher) -> Report:
    """Follow a run that was handed over, until it is at its review or needs a person."""
    run_id, seen, taken_up = handed.run.id, handed.run.step, False
    while True:
        shown = report(home, handed.run_id)
        for event in home.runtime.events(run_id, after=seen):
            seen, taken_up = event.step, taken_up or event.kind == "run"
            watch(event)
        if taken_up and shown.status not in AT_WORK and shown.run.step >= seen:
            return shown
        if shown.status not in RESUMABLE:
            return shown
        await asyncio.sleep(0.2)


async def drive(turn: Turn, tell: OnTurn, shop: Shop | None = None) -> Run:
    """Drive one run on a worker, with that household's own settings and secrets."""
    try:
        async with _opened(turn, shop) as home:
            with suppress(Declined):  # Someone else is at the shop, so a later turn will do.
                if _is_due(home, turn):
                    await _carry_on(home, turn, tell)
            return home.runtime.get(turn.run)
    except Failure as failure:
        tell(turn, failure)
        raise


@asynccontextmanager
async def _opened(turn: Turn, shop: Shop | None) -> AsyncIterator[Home]:
    # A frozen worker's browser would keep a shared profile locked. The sign-in is stored apart.
    profile = f"profile-{secrets.token_hex(4)}"
    async with AsyncExitStack() as stack:
        try:
            settings = load_settings(turn.household)
            settings = replace(settings, database_url=turn.database_url, profile=profile)
            stack.callback(shutil.rmtree, settings.shop_folder / profile, ignore_errors=True)
            home = await stack.enter_async_context(open_home(settings, shop))
        except BadInput as error:  # This worker's settings are wrong. Another's may be right.
            raise Transient(error.reason.code, Voice("en").say(error.reason)) from None
        yield home


def _is_due(home: Home, turn: Turn) -> bool:
    # An approval that was cut off just before its result was taken in shows only in the report.
    return turn.is_due(home.runtime) or (
        home.runtime.get(turn.run).status == "success"
        and (shown := report(home, turn.run)).run.id == turn.run
        and shown.status == Status.INTERRUPTED
    )


async def _carry_on(home: Home, turn: Turn, tell: OnTurn) -> None:
    runtime = home.runtime
    async with home.lock_cart("run.doing_run") as deps:
        if not _is_due(home, turn):
            return
        tell(turn, "running")
        run = runtime.get(turn.run)
        recover_ownership(home)
        if run.graph != shopping.name:
            await drive_follow_up(home, run, deps, None)
        elif turn.resumes(runtime):
            await open_review(home, await runtime.resume(run.id, deps=deps), deps)
        else:
            await open_review(home, await runtime.run(shopping, run.id, deps=deps), deps)
    tell(turn, report(home, turn.run).status)
