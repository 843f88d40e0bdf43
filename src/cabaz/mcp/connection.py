"""What one client's calls share: the run under way, the products seen, and the page."""

import asyncio
from collections.abc import Awaitable, Callable
from decimal import Decimal
from typing import Annotated, Any

from pydantic import ConfigDict, Field

from cabaz.app.assistant import work
from cabaz.app.assistant.staged_edits import StagedEdits
from cabaz.app.assistant.tools import EDITING, READING, DraftContext, Fields
from cabaz.app.home import Home, make_request
from cabaz.basket import runs
from cabaz.basket.control import question_in_words
from cabaz.basket.report import Report, report
from cabaz.basket.standing_list import change_list
from cabaz.basket.status import Status
from cabaz.grocery.lists import parse_list
from cabaz.grocery.period import Plan
from cabaz.grocery.products import Product
from cabaz.grocery.values import Declined, Value
from cabaz.messages import Voice
from cabaz.runtime import Budget, Failure, Graph, Retry

DRAFT_TOOLS = {tool.name: tool for tool in (*READING, *EDITING)}
BY = "MCP"
PATIENCE = 40.0
"""Seconds. Desktop clients give up on a call after a minute, and a real shop takes longer."""


class Prepare(Value):
    """Draft the next shop from past orders and any list, and put it in the cart. Nothing is bought.

    It replaces the draft that is waiting, so to change that one use the editing tools instead.
    It can take minutes: while `status` is "running", call continue_draft.
    """

    model_config = ConfigDict(extra="forbid")

    shopping_list: str = Field("", description="One thing a line, in Portuguese: 2 leites")
    slot: str = Field("", description="When they like deliveries: sábado de manhã")
    budget: Annotated[Decimal, Field(gt=0, lt=1_000_000)] | None = Field(None, description="Euros.")
    dry_run: bool = Field(False, description="Draft it without touching the cart.")
    top_up: bool = Field(False, description="Draft only the list, and nothing from past orders.")


class ChangeList(Value):
    """Read the household's standing shopping list, after making any changes to it.

    Every draft uses it, and a line leaves it once it is in an approved cart.
    """

    model_config = ConfigDict(extra="forbid")

    add: tuple[str, ...] = Field((), description="Lines to put on it, in Portuguese: 2 leites")
    remove: tuple[str, ...] = Field((), description="Items to take off it.")


class Continue(Value):
    """Wait for the draft that is being prepared, or carry on with one that stopped."""

    model_config = ConfigDict(extra="forbid")


class Link(Value):
    """Get the link to the review page, where a person approves the draft. Only they may.

    Show it to them. Never open it yourself, or pass it to another tool.
    """

    model_config = ConfigDict(extra="forbid")


class ToolCall(Value):
    tool: str
    arguments: dict[str, Any]


calling = Graph("mcp", input=ToolCall, budget=Budget(steps=20, seconds=120))


@calling.task(role="mcp", timeout=60, retry=Retry(attempts=1))
async def use_tool(ctx: DraftContext) -> Any:
    return await ctx.call(DRAFT_TOOLS[ctx.input.tool], **ctx.input.arguments)


class Connection:
    def __init__(self, home: Home, open_page: Callable[[], Awaitable[str]]) -> None:
        self._home, self._open_page = home, open_page
        self.voice = Voice(home.settings.language)
        self._seen: dict[str, Product] = {}
        self._link: str | None = None
        self._job: asyncio.Task[Report] | None = None
        self._one_at_a_time = asyncio.Lock()

    async def prepare(self, given: Prepare) -> Fields:
        if self._job and not self._job.done():
            raise Declined("assistant.still_preparing")
        request = make_request(
            self._home,
            parse_list(given.shopping_list) if given.shopping_list.strip() else None,
            slot=given.slot,
            budget=given.budget,
            dry_run=given.dry_run,
            plan=Plan(top_up=given.top_up),
        )
        self._job = asyncio.create_task(runs.prepare(self._home, request))
        return await self._wait(self._job)

    async def carry_on(self, _: Continue) -> Fields:
        if self._job is None:
            shown = report(self._home)
            # An approval or an undo that was cut off is the person's to finish, as is a pause.
            if shown.run.id != shown.run_id or shown.status in (Status.PAUSED, Status.RUNNING):
                return await self._standing(shown)
            self._job = asyncio.create_task(runs.resume(self._home, shown.run_id))
        return await self._wait(self._job)

    async def change_list(self, given: ChangeList) -> Fields:
        kept = change_list(self._home, add=given.add, remove=given.remove)
        return {"lines": [line.text.strip() for line in kept.open_lines]}

    async def link(self, _: Link | None = None) -> Fields:
        async with self._one_at_a_time:
            self._link = self._link or await self._open_page()
        return {"review_link": self._link}

    async def call_draft_tool(self, tool: str, arguments: Fields) -> Any:
        """Call one tool as a run of its own, and then make the edits that it staged."""
        async with self._one_at_a_time:
            staged = StagedEdits(self._home, BY, self.voice, self._seen)
            run = await work(staged, calling, ToolCall(tool=tool, arguments=arguments))
            if run.status == "success":
                result = self._home.runtime.result(run.id, use_tool)
                if staged.edits:
                    _, changed = await staged.commit()
                    result["changed"] = [self.voice.say(change) for change in changed]
                    result["total"] = report(self._home).require_pack().total
                return result
        if question := next(iter(run.questions), None):
            raise Failure(question.code or run.status, question.text, fixer="user")
        if run.error:
            raise Failure(run.error.code, run.error.message, fixer=run.error.fixer)
        raise Declined("assistant.halted")

    async def close(self) -> None:
        """Stop the run under way. It stays in the journal, and can be resumed."""
        if self._job:
            self._job.cancel()
            await asyncio.gather(self._job, return_exceptions=True)

    async def _wait(self, job: asyncio.Task[Report]) -> Fields:
        await asyncio.wait([job], timeout=PATIENCE)
        if not job.done():
            return {"status": "running", "next": self.voice("assistant.still_preparing")}
        if self._job is job:
            self._job = None
        return await self._standing(report(self._home, job.result().run_id))

    async def _standing(self, shown: Report) -> Fields:
        voice, run = self.voice, shown.run
        fields: Fields = {"run_id": shown.run_id, "status": shown.status}
        if run.error:
            code = run.error.code
            raise Failure(code, voice.failure(code, run.error.message), fixer=run.error.fixer)
        if pack := shown.pack:
            fields |= {"lines": len(pack.wanted), "total": pack.total}
            fields["warnings"] = [voice.say(warning) for warning in pack.warnings]
        if run.questions:
            fields["needs_sign_in"] = runs.needs_sign_in(shown)
            fields["waiting_for"] = [question_in_words(voice, each) for each in run.questions]
            fields["next"] = voice("assistant.next_waiting")
        elif shown.status == Status.IN_REVIEW:
            fields["next"] = voice("assistant.next_review")
        return fields | await self.link()
