import asyncio
import sqlite3
import sys
from contextlib import closing

import httpx
import pytest
from playwright.async_api import expect
from pydantic import BaseModel
from selectolax.lexbor import LexborHTMLParser

from cabaz.demo.catalogue import pid_of
from cabaz.runtime import Degraded, Graph, Runtime, TaskInfo, Transient, tool
from cabaz.runtime.testing import FakeClock
from cabaz.web.server import serving
from cabaz.web.trace.drawing import draw
from tests.web.screens import LAPTOP, PHONE

MARKUP = "<img src=x onerror=alert(1)>"
ODD_ID = f"a/b?c#{MARKUP}"


class Notes(BaseModel, frozen=True):
    heading: str = ""


@tool(effect="read")
async def fetch(page: int) -> str:
    """Read one page."""
    return "long " * 10_000 + "END" if page == 0 else f"{MARKUP} {page}"


@tool(effect="read")
async def ping() -> None:
    """Never works."""
    raise Transient("no_pong", MARKUP)


digest = Graph("digest", state=Notes)


@digest.task(role="reader")
async def read(ctx) -> None:
    for page in range(60):
        await ctx.call(fetch, page=page)
    ctx.update(heading="Sixty pages")


@digest.task(role="prober", after=[read], optional=True)
async def probe(ctx) -> None:
    try:
        await ctx.call(ping)
    except Transient as error:
        raise Degraded(error.code, error.message) from None


@digest.task(after=[read, probe])
async def sign_off(ctx) -> str:
    return await ctx.ask("Send it?")


@pytest.fixture
def clock():
    return FakeClock()


@pytest.fixture
async def other(tmp_path, clock):
    """Another program's journal, in which one run waits for an answer."""
    async with Runtime(tmp_path / "other.db", clock=clock) as runtime:
        await runtime.run(digest, ODD_ID)
        yield runtime


@pytest.fixture
async def visit(we, other, tmp_path):
    """Reads pages from a server that has the journal's file, and not the graph."""
    async with (
        we.open() as home,
        Runtime(tmp_path / "other.db") as journal,
        serving(home, journal=journal) as served,
        httpx.AsyncClient(base_url=served.link.partition("/trace")[0], trust_env=False) as client,
    ):
        run = LexborHTMLParser((await client.get(served.link)).text).css_first(".runs a")

        async def get(path=run.attributes["href"], status=200, **query):
            reply = await client.get(path, params=query or None)
            assert reply.status_code == status
            return LexborHTMLParser(reply.text)

        get.client = client
        yield get


def states(page):
    return [node.attributes["data-state"] for node in page.css("[data-task]")]


def steps(page):
    return [int(node.text()) for node in page.css(".steps a > :first-child")]


def step_of(runtime, **fields):
    events = runtime.events(ODD_ID)
    return next(e.step for e in events if all(getattr(e, k) == v for k, v in fields.items()))


async def test_the_graph_shows_each_task_now_and_at_any_step(visit, other):
    assert states(await visit()) == ["success", "failed", "blocked"]
    assert states(await visit(step=1)) == ["pending"] * 3
    assert states(await visit(step=step_of(other, tool="ping"))) == [
        "success",
        "executing",
        "pending",
    ]


async def test_replay_follows_a_rollback(visit, other):
    other.register(fetch, ping)
    await other.rollback(ODD_ID, step_of(other, task="read", kind="task", status="success"))
    rolled_back = other.get(ODD_ID).step
    await other.resume(ODD_ID)
    assert states(await visit(step=rolled_back)) == ["success", "pending", "pending"]


async def test_pages_hold_every_step_once_and_open_at_the_chosen_one(visit, other):
    last = other.get(ODD_ID).step
    assert steps(await visit()) + steps(await visit(page=2)) == list(range(1, last + 1))
    assert last in steps(await visit(step=last))


@pytest.mark.parametrize(
    "query",
    [
        {"tool": "ping"},
        {"error_code": "no_pong"},
        {"role": "prober", "tool": "ping"},
        {"role": "x"},
    ],
)
async def test_filters_agree_with_the_runtime(visit, other, query):
    assert steps(await visit(**query)) == [e.step for e in other.trace(ODD_ID, **query)]


async def test_a_step_shows_its_values_as_text(visit, other):
    page = await visit(step=step_of(other, tool="fetch", input={"page": 7}))
    assert [pre.text() for pre in page.css("[open] pre")] == ['{\n  "page": 7\n}', f'"{MARKUP} 7"']
    assert not page.css("main img")
    written = (await visit(step=step_of(other, kind="state"))).css_first(".step").text()
    assert "Written to the state: heading" in written and "Sixty pages" in written


async def test_a_large_value_is_folded_and_whole(visit, other):
    page = await visit(step=step_of(other, tool="fetch"))
    assert "END" in page.css_first("details:not([open]) pre").text()
    whole = await visit.client.get(page.css_first(".step .link").attributes["href"])
    assert whole.json()["output"].endswith("END")


async def test_alerts_and_questions_are_shown(visit):
    alert = (await visit("/trace")).css_first(".note.warn")
    assert "The error no_pong keeps coming" in alert.text()
    assert (
        "no_pong"
        in (await visit(alert.css_first("a").attributes["href"])).css_first(".step").text()
    )
    assert "Send it?" in (await visit()).text()


async def test_a_wait_for_a_person_is_left_out_of_the_timeline(visit, other, clock):
    def length(page):
        return page.css_first("#timeline-title + small").text()

    before = await visit()
    clock.advance(3600)
    other.answer(ODD_ID, other.get(ODD_ID).questions[0].id, "yes", by="someone")
    await other.resume(ODD_ID)
    after = await visit()
    assert length(before) == length(after) != "0\xa0ms"
    assert after.css("line.break") and not before.css("line.break")


async def test_what_does_not_exist_and_who_is_not_invited(visit):
    await visit("/trace/nothing", status=404)
    for step in ("0", "-1", "²", "9999", "9" * 5000):
        await visit(step=step, status=404)
    visit.client.cookies.clear()
    await visit("/trace", status=401)
    await visit(step=1, json=1, status=401)


def test_no_edge_passes_through_a_task_and_implied_ones_are_dropped():
    after = {"a": "", "b": "a", "c": "b", "d": "a", "e": "acd"}
    fields = {"state": "pending", "role": None, "optional": False, "attempts": 0, "error": None}
    drawing = draw([TaskInfo(name=n, after=tuple(a), **fields) for n, a in after.items()])
    at = {node.task.name: node for node in drawing.nodes}
    assert len(drawing.edges) == 5
    assert at["a"].y < at["b"].y == at["d"].y < at["c"].y < at["e"].y
    (long,) = (edge for edge in drawing.edges if edge.count("C") == 2)
    lane = float(long.rpartition("C")[2].split()[0])
    assert at["c"].x + drawing.node_width < lane < drawing.width


@pytest.mark.parametrize(
    ("device", "locale", "words"),
    [
        (LAPTOP, "en-GB", "Runs|Tool|Filter|Step"),
        (PHONE, "pt-PT", "Diário|Ferramenta|Filtrar|Passo"),
    ],
)
async def test_a_person_finds_a_failed_write_and_steps_on(we, serve, look, device, locale, words):
    runs, tool, apply, step = words.split("|")
    we.store.faults.lost_reply = 1
    run_id = (await we.run()).run_id
    served = await serve(we)
    screen = await look(served.link, device, locale=locale)
    page = screen.page
    await page.get_by_role("link", name=runs).click()
    await expect(screen.title).to_have_text(runs)
    assert await screen.is_usable()
    await page.get_by_role("link", name=run_id).click()
    await page.get_by_label(tool).select_option("set_quantity")
    await screen.button(apply).click()
    await page.wait_for_url("**/*tool=set_quantity*")
    await page.keyboard.press("ArrowRight")
    (lost,) = served.home.runtime.trace(run_id, error_code="lost_reply", tool="set_quantity")
    await expect(page.locator(".step h2")).to_contain_text(f"{step} {lost.step} ")
    await expect(page.locator(".step .bad")).to_contain_text("lost_reply")
    assert await screen.is_usable()


async def read_page(served, path, **query):
    reply = await served.client.get(path, params=query or None)
    return LexborHTMLParser(reply.raise_for_status().text)


async def story_of(served, words):
    found = (await read_page(served, "/trace", q=words)).css_first(".found-lines a")
    page = await read_page(served, found.attributes["href"])
    return {step.css_first("span").text(): step.attributes["href"] for step in page.css(".story a")}


async def test_a_product_is_found_and_followed_to_its_steps_in_words(we, serve):
    await we.run()
    served = await serve(we)
    await served.do("step", pid=pid_of("coffee"), step="more")
    await served.do("take_back", edit=served.shown.edits[-1].id)
    await we.set("coffee", 5)
    await we.approve()

    story = await story_of(served, "CAFE")
    forecast, drafted, *later = story
    assert "likely to be wanted" in forecast
    assert drafted.startswith("Drafted 2. ")
    assert later == [
        "Asked the shop for 2, and the cart then held 2",
        "Laptop set it to 3",
        "Laptop undid that change",
        "Phone set it to 5",
        "Asked the shop for 5, and the cart then held 5",
    ]
    step = await read_page(served, story[drafted])
    assert drafted in step.css_first(".decisions").text()
    whole = await served.client.get(step.css_first(".step .link").attributes["href"])
    assert "CAFÉ" in whole.text
    assert not (nothing := await read_page(served, "/trace", q=MARKUP)).css("main img")
    assert MARKUP in nothing.css_first(".note").text()


async def test_a_substitute_is_followed_from_either_product(we, serve):
    we.sells_out("milk")
    (choice,) = (await we.run()).pack.choices_of("substitute")
    served = await serve(we)
    page = await read_page(served, f"/trace/{served.shown.run_id}", line=choice.subject)
    *_, sold_out, left_out, replaced = (step.text() for step in page.css(".story span"))
    assert sold_out.endswith("it was sold out")
    assert left_out == "Left out. Out of stock"
    assert "is proposed in its place" in replaced
    assert "Proposed in place of Leite" in " ".join(await story_of(served, choice.pick))


async def test_serve_opens_another_programs_journal(other, tmp_path):
    command = [sys.executable, "-m", "cabaz", "serve", "--journal", tmp_path / "other.db"]
    server = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        link = (await server.stdout.readline()).decode().strip()
        async with httpx.AsyncClient(trust_env=False, timeout=30) as client:
            assert "digest" in (await client.get(link)).text
    finally:
        server.terminate()
        await server.wait()


def test_a_database_that_is_no_journal_is_left_untouched(cabaz, tmp_path):
    with closing(sqlite3.connect(file := tmp_path / "theirs.db")) as database:
        database.execute("CREATE TABLE photos (name)")
    before = file.read_bytes()
    assert "not a journal" in cabaz("serve", "--journal", file, expect=2).stderr
    assert file.read_bytes() == before
