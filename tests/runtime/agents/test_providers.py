"""The Anthropic and OpenAI paths, over real HTTP to stand-ins on loopback."""

import sys
from dataclasses import replace
from decimal import Decimal

import pytest

from cabaz.runtime import Budget, Critical
from cabaz.runtime.agents import Agent, Model, Price
from tests.runtime.agents.kit import PRICE, Shelf, count, graph_of, put
from tests.runtime.agents.stand_in import Answer, Anthropic, Local, OpenAI, stand_in

KEY = "sk-test-0123456789"
KEEPER = Agent("keeper", instructions="Keep the shelf.", tools=[count, put])
SIX = {"item": "milk", "quantity": 6}
TIDY = {"result": "tidy"}


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for provider in (Anthropic, OpenAI):
        monkeypatch.setenv(provider.variable, KEY)


@pytest.fixture(params=[Anthropic, OpenAI, Local])
def api(request):
    return request.param


@pytest.fixture
def shelf():
    return Shelf()


@pytest.fixture
def talk(api, runtime, shelf):
    async def talk(*answers, name=None, price=PRICE, on_text=None, **options):
        with stand_in(*answers) as server:
            model = Model.named(name or api.name, url=server.url + api.path, price=price, **options)
            run = await runtime.run(graph_of(KEEPER, model, on_text=on_text), deps=shelf)
        assert len(server.bodies) == len(answers)
        assert KEY not in str(runtime.events(run.id))
        return run, server

    return talk


@pytest.mark.parametrize("api", [Anthropic, OpenAI])
async def test_a_run_is_charged_at_the_listed_price(api, talk):
    run, server = await talk(
        api.calls("count", {"item": "milk"}), api.calls("done", TIDY), price=None
    )
    # 200 tokens in and 40 out: at 1 and 5 a million for the one, 0.15 and 0.60 for the other.
    cost = {Anthropic: "0.0004", OpenAI: "0.000054"}[api]
    assert (run.status, run.spend.tokens, run.spend.money) == ("success", 240, Decimal(cost))
    assert api.told(server.bodies[1]) == {"ok": True, "untrusted_data": 2}
    first = server.bodies[0]
    assert "Keep the shelf." in str(first) and "How many of an item" in str(first["tools"])
    assert first.get("max_tokens", first.get("max_output_tokens")) == 4096
    assert KEY in server.headers[0]


async def test_a_rate_limit_is_waited_out_in_the_open(api, talk, clock, runtime):
    run, _ = await talk(
        api.error(429, "rate_limit_error", retry_after="7"), api.calls("done", TIDY)
    )
    assert (run.status, run.spend.tokens, clock.slept) == ("success", 120, [7])
    assert [e.error.code for e in runtime.events(run.id) if e.error] == ["model_unavailable"]


async def test_a_wait_of_an_hour_is_not_sat_through(api, talk, clock):
    run, _ = await talk(api.error(429, "rate_limit_error", retry_after="3600"))
    assert (run.error.code, clock.slept) == ("model_unavailable", [])


async def test_overload_is_tried_three_times_and_costs_nothing(api, talk):
    run, _ = await talk(*[api.error(*api.overloaded)] * 3)
    assert (run.status, run.error.code, run.spend.money) == ("failed", "model_unavailable", 0)


async def test_a_reply_cut_off_at_the_token_limit_is_paid_for_but_not_obeyed(api, talk, shelf):
    run, server = await talk(api.calls("put", SIX, cut_off=True), api.calls("done", TIDY))
    assert (run.status, run.spend.tokens, shelf.writes) == ("success", 240, [])
    assert api.told(server.bodies[1])["error_code"] == "cut_off"


async def test_a_broken_body_is_asked_for_again(api, talk, shelf):
    torn = replace(api.calls("put", SIX), hang_up=True)
    run, _ = await talk(torn, Answer({"hello": "there"}), api.calls("done", TIDY))
    assert (run.status, shelf.writes) == ("success", [])


async def test_malformed_arguments_are_explained(api, talk, shelf):
    broken = '{"item": "milk", "quantity": 6' if api is not Anthropic else {"item": ["milk"]}
    run, server = await talk(api.calls("put", broken), api.calls("done", TIDY))
    assert (run.status, shelf.writes) == ("success", [])
    assert api.told(server.bodies[1])["error_code"] == "bad_arguments"


async def test_half_a_character_in_a_reply_breaks_nothing(api, talk):
    odd = '{"item": "\ud83e", "quantity": "six"}' if api is not Anthropic else {"item": "\ud83e"}
    run, server = await talk(api.calls("put", odd), api.calls("done", TIDY))
    assert (run.status, api.told(server.bodies[1])["error_code"]) == ("success", "bad_arguments")


@pytest.mark.parametrize("api", [Anthropic, OpenAI])
@pytest.mark.parametrize(("status", "code"), [(401, "model_key_refused"), (400, "model_refused")])
async def test_a_refusal_is_final_and_keeps_the_key_out_of_the_journal(api, talk, status, code):
    run, _ = await talk(api.error(status, "invalid_request_error", f"Not with {KEY}."))
    assert (run.error.code, run.error.fixer) == (code, "user")


async def test_a_server_that_counts_no_tokens_is_not_free(api, talk):
    run, _ = await talk(api.calls("done", TIDY, tokens=(0, 0)))
    assert run.spend.money > PRICE.of(0, 4096)


async def test_neither_a_redirect_nor_a_proxy_takes_the_prompt_elsewhere(api, talk, monkeypatch):
    with stand_in(api.calls("done", TIDY)) as elsewhere:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", elsewhere.url)
        run, _ = await talk(Answer({}, 307, {"Location": elsewhere.url}))
    assert (run.status, elsewhere.bodies) == ("failed", [])


@pytest.mark.parametrize("api", [Local])
async def test_a_local_server_gets_no_key_and_a_limit_that_it_knows(api, talk):
    free = Price(input=0, output=0)
    run, server = await talk(api.calls("done", TIDY), price=free)
    assert (run.status, run.spend.tokens, run.spend.money) == ("success", 120, 0)
    assert KEY not in server.headers[0] and server.bodies[0]["max_tokens"] == 4096


@pytest.mark.parametrize("api", [OpenAI, Local])
async def test_settings_reach_the_provider(api, talk):
    _, server = await talk(api.calls("done", TIDY), settings={"temperature": 0.25})
    assert server.bodies[0]["temperature"] == 0.25


async def test_text_is_streamed_and_a_broken_stream_is_asked_for_again(api, talk, runtime):
    whole, pieces = api.streams("All ", "tidy."), []
    broken = replace(whole, body=whole.body[: -3 if api is Anthropic else -1])
    run, _ = await talk(broken, whole, on_text=pieces.append)
    assert (run.status, run.spend.tokens) == ("success", 120)
    assert pieces == ["All ", "tidy."] * 2


THINKING = {"type": "thinking", "thinking": "Ask first.", "signature": "signed"}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}


@pytest.mark.parametrize(
    ("api", "name", "field", "block"),
    [
        (Anthropic, Anthropic.name, "content", THINKING),
        (OpenAI, "openai:gpt-6.1-sol", "output", REASONING),
    ],
)
async def test_reasoning_has_room_and_is_sent_back_after_a_restart(
    api, name, field, block, connect, shelf
):
    asks = api.calls("ask", {"question": "Which shelf?"})
    asks.body[field].insert(0, block)
    with stand_in(asks, api.calls("done", TIDY)) as server:
        model = Model.named(name, url=server.url + api.path, settings={"thinking": "medium"})
        graph = graph_of(KEEPER, model)
        run = await connect().run(graph, deps=shelf)
        connect().answer(run.id, run.questions[0].id, "The top one.")
        assert (await connect().run(graph, run.id, deps=shelf)).status == "success"
    sent = server.bodies[1]
    if api is Anthropic:
        assert sent["messages"][1]["content"][0] == block
        assert sent["max_tokens"] >= sent["thinking"]["budget_tokens"] + 4096
    else:
        assert sent["input"][-3] == block and sent["input"][-2]["id"] == "fc_1"
        assert (sent["store"], sent["max_output_tokens"]) == (False, 4096 + 16_384)


@pytest.mark.parametrize("budget", [Budget(tokens=12_000), Budget(money=Decimal("0.15"))])
async def test_the_room_for_reasoning_shrinks_to_fit_a_budget(runtime, budget):
    with stand_in(OpenAI.calls("done", TIDY)) as server:
        model = Model.named("openai:gpt-6.1-sol", url=server.url + OpenAI.path, price=PRICE)
        run = await runtime.run(graph_of(replace(KEEPER, budget=budget), model))
    assert run.status == "success"
    assert 4096 < server.bodies[0]["max_output_tokens"] < 12_000 < model.max_output


def test_a_model_that_always_reasons_gets_room_unless_a_limit_is_given():
    assert Model.named("openai:o3").max_output == 4096 + 16_384
    assert Model.named("openai:o3", max_output=900).max_output == 900


@pytest.mark.parametrize("api", [Local])
async def test_a_request_fits_a_local_models_context(api, talk):
    looks = [api.calls("count", {"item": "milk" * 500})] * 6
    run, server = await talk(*looks, api.calls("done", TIDY), context_tokens=4096)
    assert (run.status, server.bodies[0]["max_tokens"]) == ("success", 1024)
    assert "oldest exchanges were dropped" in server.bodies[-1]["messages"][0]["content"]
    assert len(str(server.bodies[-1])) < 4096 * 4
    assert (await talk(context_tokens=1024))[0].error.code == "context_too_small"


@pytest.mark.parametrize(
    ("name", "options", "code"),
    [
        ("gpt-4o", {}, "unknown_model"),
        (OpenAI.name, {"settings": {"temprature": 0}}, "bad_model_setting"),
        (OpenAI.name, {"settings": {"max_tokens": 99_999}}, "bad_model_setting"),
        ("openai:unheard-of", {}, "price_unknown"),
        ("local:gpt-4o", {}, "price_unknown"),
        (OpenAI.name, {"url": "https://models.example/v1"}, "host_not_allowed"),
        (OpenAI.name, {"url": "https://api.anthropic.com"}, "host_not_allowed"),
        (OpenAI.name, {"url": "https://127.0.0.1.example/"}, "host_not_allowed"),
        (OpenAI.name, {"url": "http://api.openai.com/v1"}, "host_not_allowed"),
        (OpenAI.name, {"url": "https://models.example\\@127.0.0.1/"}, "bad_url"),
        (OpenAI.name, {"url": "localhost:8080"}, "bad_url"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_when_it_is_named(name, options, code):
    with pytest.raises(Critical) as refusal:
        Model.named(name, **options)
    assert refusal.value.code == code


def test_another_host_can_be_allowed():
    url = "https://models.example/v1"
    assert Model.named("local:big", url=url, hosts=["Models.example"], price=PRICE).price == PRICE


def test_a_missing_key_or_extra_is_named(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(Critical, match="Set OPENAI_API_KEY"):
        Model.named(OpenAI.name)
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    with pytest.raises(Critical, match=r"pip install .*\[models\]"):
        Model.named(Anthropic.name)
