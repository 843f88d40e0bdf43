import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager

import httpx
from mcp import Client, StdioServerParameters

from cabaz.agents.state import AWAITING_APPROVAL
from cabaz.basket import rules, verdicts
from cabaz.basket.lookup import follow_ups_of
from cabaz.basket.report import report
from cabaz.demo.catalogue import pid_of
from cabaz.demo.server import practice_shop
from cabaz.mcp import connection
from cabaz.mcp.server import building
from cabaz.runtime import ErrorInfo
from cabaz.runtime.testing import crash_at
from tests.households import line, small_store

LINK = "http://127.0.0.1:9/?token=x"


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    fields = json.loads(result.content[0].text)
    assert (result.is_error, result.structured_content) == (not fields["ok"], fields)
    return fields if fields["ok"] else ErrorInfo(**fields)


@asynccontextmanager
async def connected(we):
    async def open_page():
        return LINK

    async with we.open() as home, building(home, open_page) as server, Client(server) as client:
        yield client


def amounts(key, quantity):
    return [{"pid": pid_of(key), "quantity": quantity}]


async def test_the_official_client_prepares_reads_and_edits_through_the_command():
    store = small_store({"milk": 6})
    with practice_shop(store) as shop:
        settings = {"SHOP_URL": shop.url, "PACE": "0", "EMAIL": shop.email}
        settings["PASSWORD"] = shop.password
        env = os.environ | {f"CABAZ_{name}": value for name, value in settings.items()}
        command = StdioServerParameters(
            command=sys.executable, args=["-m", "cabaz", "mcp"], env=env
        )
        strays = []

        async def overhear(message):
            strays.append(message)

        async with Client(command, mode="legacy", message_handler=overhear) as client:
            assert len((await client.list_tools()).tools) <= 13
            ready = await use(client, "prepare_draft", shopping_list="2 leites")
            while ready["status"] == "running":
                ready = await use(client, "continue_draft")
            assert ready["status"] == AWAITING_APPROVAL
            draft = (await use(client, "read_draft"))["untrusted_data"]
            assert [(each["pid"], each["quantity"]) for each in draft["lines"]] == [
                (pid_of("milk"), "2")
            ]
            await use(client, "set_amounts", amounts=amounts("milk", 5))
            async with httpx.AsyncClient(trust_env=False) as browser:
                assert "<b>MCP</b>" in (await browser.get(ready["review_link"])).text
    assert (store.quantity(pid_of("milk")), store.violations, strays) == (2, [], [])


async def test_a_product_from_one_search_is_added_by_a_later_call_within_the_rules(we):
    await we.run()
    async with we.open() as home:
        rules.add_rule(home, "never", "pescada")
    async with connected(we) as client:
        unseen = await use(client, "set_amounts", amounts=amounts("cod", 1))
        for words in ("bacalhau", "pescada"):
            await use(client, "search_shop", words=words)
        added = await use(client, "set_amounts", amounts=amounts("cod", 1))
        barred = await use(client, "set_amounts", amounts=amounts("hake", 1))
    assert (unseen.code, barred.code) == ("assistant.unknown_product", "assistant.barred")
    assert added["untrusted_data"]["changed"] == ["BACALHAU DESFIADO MAR DE DENTRO 400G: 0 → 1"]
    assert (line(await we.report(), "cod").edited_by, we.has("cod")) == ("MCP", 0)


async def test_mistakes_come_back_in_the_one_error_shape(we):
    async with connected(we) as client:
        for tool, arguments, code in [
            ("approve", {}, "unknown_tool"),
            ("read_draft", {}, "run.none_yet"),
            ("continue_draft", {}, "run.none_yet"),
            ("prepare_draft", {"budget": "NaN"}, "bad_arguments"),
            ("prepare_draft", {"approve": True}, "bad_arguments"),
            ("set_amounts", {"amounts": amounts("milk", -1)}, "bad_arguments"),
            ("search_shop", {"words": "a" * 101}, "bad_arguments"),
        ]:
            assert (await use(client, tool, **arguments)).code == code


async def test_a_run_that_waits_for_sign_in_says_so_and_then_goes_on(we):
    we.store.lapsed = True
    async with connected(we) as client:
        waiting = await use(client, "prepare_draft")
        assert (waiting["status"], waiting["needs_sign_in"]) == ("waiting", True)
        assert "cabaz login" in waiting["untrusted_data"]["waiting_for"][0]
        we.store.lapsed = False
        assert (await use(client, "continue_draft"))["status"] == AWAITING_APPROVAL
        we.store.lapsed = True
        assert (await use(client, "search_shop", words="arroz")).code == "signed_out"


async def test_a_slow_run_outlives_the_call_that_started_it(we, monkeypatch):
    answering = asyncio.Event()

    async def sign_in():
        await answering.wait()

    monkeypatch.setattr(we.shop, "sign_in", sign_in)
    async with connected(we) as client:
        with monkeypatch.context() as hurried:
            hurried.setattr(connection, "PATIENCE", 0)
            assert (await use(client, "prepare_draft"))["status"] == "running"
            assert (await use(client, "prepare_draft")).code == "assistant.still_preparing"
        answering.set()
        ready = await use(client, "continue_draft")
    assert (ready["status"], ready["review_link"]) == (AWAITING_APPROVAL, LINK)


async def test_it_does_not_finish_an_approval_that_was_cut_off(we):
    await we.run()
    await we.set("milk", 1)
    async with we.open() as home:
        with crash_at("before_effect") as crash:
            await verdicts.approve(home, None, version=report(home).version, by="laptop")
        assert crash.happened
        assert follow_ups_of(home, report(home).run_id)
    async with connected(we) as client:
        assert (await use(client, "continue_draft"))["status"] == "interrupted"
    assert we.has("milk") == 6
