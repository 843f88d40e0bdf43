import asyncio
import socket
import sys
from contextlib import asynccontextmanager

import pytest
import uvicorn

from cabaz.runtime import Critical, Transient
from cabaz.runtime.agents import Agent, mcp_tools
from cabaz.runtime.testing import ScriptedModel, call
from tests.runtime.agents import notes_server
from tests.runtime.agents.kit import graph_of, told
from tests.runtime.agents.stand_in import Answer, stand_in

DONE = call("done", result="tidy")
READS = {"notes.list": "read"}


@asynccontextmanager
async def served(seen=None):
    app = notes_server.notes_server().streamable_http_app(json_response=True)

    async def watched(scope, receive, send):
        if seen is not None:
            seen.extend(scope.get("headers", ()))
        await app(scope, receive, send)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(watched, log_config=None))
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            await serving


def reader(tools):
    return Agent("reader", instructions="Read.", tools=list(tools.values()))


async def test_a_tool_is_irreversible_until_given_an_effect_whatever_the_server_says(runtime):
    look, seen = call("notes_list", limit=5), []
    async with served(seen) as url, mcp_tools(url, effects=READS, headers={"x-key": "k"}) as tools:
        with ScriptedModel([call("wipe"), look, call("wipe"), look, DONE]) as model:
            graph = graph_of(reader(tools), model)
            run = await runtime.run(graph)
            for answer in ("no", "yes"):
                assert run.questions[0].code == "approval"
                runtime.answer(run.id, run.questions[0].id, answer)
                run = await runtime.run(graph, run.id)
    assert [told(model, n)["untrusted_data"]["result"] for n in (2, 4)] == [["milk"], []]
    assert (b"x-key", b"k") in seen


async def test_bad_arguments_and_the_servers_errors_come_in_the_one_shape(runtime):
    async with served() as url, mcp_tools(url, effects=READS) as tools:
        script = [call("notes_list", limit="all"), call("notes_list", limit=-1), DONE]
        with ScriptedModel(script) as model:
            await runtime.run(graph_of(reader(tools), model))
    assert told(model, 1)["error_code"] == "bad_arguments" and "limit" in told(model, 1)["message"]
    assert told(model)["error_code"] == "mcp_error" and "negative" in told(model)["message"]


async def test_a_schema_cannot_make_us_fetch_an_address(runtime):
    with stand_in(Answer({})) as elsewhere:
        async with served() as url, mcp_tools(url, effects=READS) as tools:
            tools["notes.list"].schema["properties"]["limit"] = {"$ref": elsewhere.url}
            with ScriptedModel([call("notes_list", limit=1), DONE]) as model:
                await runtime.run(graph_of(reader(tools), model))
    assert (told(model)["error_code"], elsewhere.bodies) == ("bad_arguments", [])


async def test_a_command_gets_no_keys_and_its_death_leaves_a_question(runtime, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    command = [sys.executable, notes_server.__file__]
    effects = {"variables": "read", "die": "mutate_external"}
    async with mcp_tools(command, effects=effects, env={"NOTES_KEY": "k"}) as tools:
        with ScriptedModel([call("variables"), call("die")]) as model:
            run = await runtime.run(graph_of(reader(tools), model))
    variables = told(model)["untrusted_data"]["result"]
    assert "NOTES_KEY" in variables and "OPENAI_API_KEY" not in variables
    assert [question.code for question in run.questions] == ["effect_unknown"]


async def test_a_server_that_cannot_be_used_is_refused_clearly(tmp_path):
    async def use(server, **options):
        async with mcp_tools(server, **options):
            pass

    with pytest.raises(Transient, match="MCP server"):
        await use([str(tmp_path / "missing")])
    with stand_in(*[Answer({}, 500)] * 3) as broken, pytest.raises(Transient, match="MCP server"):
        await use(broken.url)
    async with served() as url:
        with pytest.raises(Critical, match="no tool nots"):
            await use(url, effects={"nots": "read"})


async def test_another_host_must_be_allowed(monkeypatch):
    # With no SDK to connect, nothing can be sent even if the check is lost.
    monkeypatch.setitem(sys.modules, "mcp", None)
    for hosts, code in ([], "host_not_allowed"), (["notes.example"], "missing_extra"):
        with pytest.raises(Critical) as refusal:
            async with mcp_tools("https://notes.example/mcp", hosts=hosts):
                pass
        assert refusal.value.code == code
