"""No one gets in uninvited."""

import socket

import httpx
import pytest
from starlette.routing import Route

from cabaz.demo.catalogue import pid_of
from cabaz.web import gate
from cabaz.web.server import ROUTES

EGGS = {"pid": pid_of("eggs"), "step": "more"}


@pytest.fixture
async def served(we, serve):
    await we.run()
    return await serve(we)


@pytest.fixture
async def stranger(served):
    async with httpx.AsyncClient(base_url=served.origin, trust_env=False) as client:
        yield client


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(gate, "STRANGER_RATE", (1000, 1))


async def test_nothing_is_served_without_the_token(patient, served, stranger):
    paths = [route.path for route in ROUTES if isinstance(route, Route)]
    for path in [*paths, "/photo/1", "/nowhere", "/?token=", "/?token=wrông"]:
        for method in "GET", "POST":
            reply = await stranger.request(method, path, headers={"Origin": served.origin})
            assert reply.status_code == 401, path
    reply = await stranger.get("/", headers={"Accept": "text/html"})
    assert "Open the link that cabaz printed" in reply.text
    assert "Ovos" not in reply.text
    assert not stranger.cookies
    assert (await stranger.get("/static/%2e%2e/gate.py")).status_code == 404


async def test_the_link_becomes_a_cookie_that_scripts_cannot_read(served, stranger):
    reply = await stranger.get(served.link)
    assert "HttpOnly" in reply.headers["set-cookie"]
    assert reply.headers["content-security-policy"].startswith("default-src 'none'; script-src")
    assert "unsafe" not in reply.headers["content-security-policy"]
    assert reply.headers["cache-control"] == "no-store"
    assert "Ovos" in (await stranger.get("/")).text


async def test_another_host_name_is_refused_even_with_the_token(served, stranger):
    for host in "shop.example", "127.0.0.1.shop.example", "127.0.0.2":
        reply = await stranger.get(served.link, headers={"Host": host})
        assert (reply.status_code, "set-cookie" in reply.headers) == (403, False)


async def test_a_change_must_come_from_our_own_page(served):
    for origin in "http://shop.example", "http://127.0.0.1:1", "null", None:
        served.client.headers.pop("Origin", None)
        served.client.headers.update({"Origin": origin} if origin else {})
        assert (await served.do("step", **EGGS)).status_code == 403
    assert served.shown.edits == ()


async def test_a_large_request_is_refused(served):
    reply = await served.do("step", **EGGS, padding="x" * 2**20)
    assert (reply.status_code, served.shown.edits) == (413, ())
    assert "up to 700 KB" in reply.text

    async def of_unknown_length():
        yield b"{}"

    assert (await served.client.post("/do/step", content=of_unknown_length())).status_code == 411


async def test_a_stranger_who_keeps_knocking_is_slowed_and_the_household_is_not(served, stranger):
    statuses = [(await stranger.get("/?token=guess")).status_code for _ in range(80)]
    assert (statuses[0], 429 in statuses) == (401, True)
    assert (await served.do("step", **EGGS)).status_code == 204


async def test_the_invited_have_a_limit_too(we, serve, monkeypatch):
    monkeypatch.setattr(gate, "INVITED_RATE", (2, 0))
    served = await serve(we)
    assert [(await served.client.get("/")).status_code for _ in range(2)] == [200, 429]


async def test_the_network_is_let_in_only_on_request(we, serve):
    alone, shared = await serve(we), await serve(we, lan=True)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", httpx.URL(alone.link).port))
    assert "cabaz serve --lan" in (await alone.client.get("/share")).text

    invitation = (await shared.client.get("/share")).text
    assert shared.lan_link in invitation
    assert "<svg" in invitation
    async with httpx.AsyncClient(trust_env=False) as phone:
        assert (await phone.get(shared.lan_link.partition("?")[0])).status_code == 401
        assert "Your name: Phone" in (await phone.get(shared.lan_link)).text
