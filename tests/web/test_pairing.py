"""A scanned device stays paired until it is revoked."""

import json
import socket
from contextlib import AsyncExitStack, asynccontextmanager

import httpx
import pytest

from cabaz.grocery.values import BadInput
from cabaz.household.devices import DeviceStore
from cabaz.web import server
from cabaz.web.addresses import proxy_origin

PROXY = "https://cabaz.example"
STORED_FORMAT_1 = """{"format": 1, "port": null, "address": null, "revocations": 2, "devices": {
  "2bb80d537b1da3e38bd30361aa855686bde0eacd7162fef6a25fe97bf527a25b": {"id": "0a1b2c3d",
  "name": "", "kind": "iPhone", "paired_at": "2026-03-01T10:00:00Z",
  "seen_at": "2026-03-02T10:00:00Z"}}}"""


@pytest.fixture
def shared_page(we, serve):
    """Each use is one start of `cabaz serve --lan`, on the address that `serve` stands in."""

    @asynccontextmanager
    async def start(**options):
        async with we.open() as home, server.serving(home, **{"lan": True} | options) as links:
            yield links

    return start


@pytest.fixture
async def new_phone():
    async with AsyncExitStack() as stack:

        async def make(link=None):
            headers = {"User-Agent": "Mozilla/5.0 (iPhone) Mobile"}
            phone = httpx.AsyncClient(trust_env=False, verify=False, headers=headers, timeout=30)
            await stack.enter_async_context(phone)
            if link:
                phone.base_url = phone.headers["Origin"] = link.partition("/?")[0]
                assert (await phone.get(link)).status_code == 200
                assert (await phone.get("/ping")).status_code == 204
            return phone

        yield make


def devices(we):
    return list(DeviceStore(we.settings.folder).read().devices.values())


async def test_a_phone_outlasts_a_restart_and_its_invitation_does_not(we, shared_page, new_phone):
    async with shared_page() as first:
        phone = await new_phone(first.lan_link)
    async with shared_page() as second:
        assert (await phone.get("/")).status_code == 200
        assert (await (await new_phone()).get(first.lan_link)).status_code == 401
        assert (await phone.get(second.lan_link)).status_code == 200
        assert second.notices == ()
    assert [device.kind for device in devices(we)] == ["iPhone"]


async def test_no_token_is_stored(we, shared_page, new_phone):
    async with shared_page() as links:
        (token,) = (await new_phone(links.lan_link)).cookies.values()
    stored = b"".join(f.read_bytes() for f in we.settings.home.rglob("*") if f.is_file())
    assert devices(we)[0].id.encode() in stored
    for secret in token, links.link.partition("=")[2], links.lan_link.partition("=")[2]:
        assert secret.encode() not in stored


async def test_a_link_preview_pairs_nothing(we, shared_page, new_phone):
    async with shared_page() as links:
        assert (await (await new_phone()).get(links.lan_link)).status_code == 200
    assert devices(we) == []


async def test_revoking_from_another_process_ends_the_stream_and_the_invitation(
    we, serve, shared_page, new_phone
):
    async with shared_page() as links:
        lost, kept = await new_phone(links.lan_link), await new_phone(links.lan_link)
        held_back = await new_phone()
        await held_back.get(links.lan_link)
        async with lost.stream("GET", "/events") as stream:
            elsewhere = await serve(we)
            await elsewhere.client.post("/do/revoke", json={"device": devices(we)[0].id})
            assert (await stream.aread()).endswith(b"event: revoked\ndata:\n\n")

        assert (await lost.get("/")).status_code == 401
        assert (await lost.get(links.lan_link)).status_code == 401
        assert (await held_back.get(lost.base_url)).status_code == 401
        assert (await kept.get("/")).status_code == 200


async def test_forgetting_the_household_shuts_its_devices_out(we, shared_page, new_phone, cabaz):
    async with shared_page() as links:
        phone = await new_phone(links.lan_link)
    cabaz("--household", we.settings.household, "forget", "--yes")
    assert not list(we.settings.home.rglob("devices*"))
    async with shared_page(port=phone.base_url.port):
        assert (await phone.get("/")).status_code == 401


async def test_a_changed_address_is_never_silent(shared_page, new_phone, monkeypatch):
    async with shared_page() as links:
        port = (await new_phone(links.lan_link)).base_url.port
    with socket.create_server(("127.0.0.1", port)), pytest.raises(BadInput, match="port_taken"):
        async with shared_page():
            pass
    monkeypatch.setattr(server, "lan_address", lambda previous: "127.0.0.3")
    async with shared_page() as links:
        assert [notice.code for notice in links.notices] == ["devices.moved"]


async def test_the_first_stored_format_opens(we, shared_page, new_phone):
    we.settings.folder.mkdir(parents=True)
    (we.settings.folder / "devices.json").write_text(STORED_FORMAT_1)
    async with shared_page() as links:
        cookie = {"Cookie": f"cabaz-device-{we.settings.household}=secret"}
        reply = await (await new_phone()).get(links.lan_link.partition("?")[0], headers=cookie)
    assert reply.status_code == 200


@pytest.mark.parametrize(
    ("stored", "code"), [(json.dumps({"format": 2}), "newer"), ("[", "unreadable")]
)
async def test_a_store_that_cannot_be_read_is_named_and_left(we, serve, stored, code):
    we.settings.folder.mkdir(parents=True)
    (file := we.settings.folder / "devices.json").write_text(stored)
    with pytest.raises(BadInput, match=code):
        await serve(we, lan=True)
    alone = await serve(we)
    assert (await alone.client.get("/")).status_code == 200
    assert "devices.json" in (await alone.client.get("/share")).text
    assert file.read_text() == stored


async def test_behind_a_proxy_the_host_and_origin_are_still_checked(shared_page, new_phone):
    async with shared_page(lan=False, url=PROXY) as links:
        proxy, inner = await new_phone(), links.link.partition("/?")[0]
        invitation = links.proxy_link.replace(PROXY, inner)
        assert (await proxy.get(invitation)).status_code == 421
        assert (await proxy.get(invitation, headers={"Host": "other.example"})).status_code == 403
        reply = await proxy.get(invitation, headers={"Host": "cabaz.example"})
        cookie, *attributes = reply.headers["set-cookie"].split("; ")
        assert {"Secure", "HttpOnly"} <= set(attributes)

        for origin, status in (PROXY, 204), ("http://cabaz.example", 403), (inner, 403):
            headers = {"Host": "cabaz.example", "Cookie": cookie, "Origin": origin}
            reply = await proxy.post(f"{inner}/do/revoke", headers=headers, json={"device": "x"})
            assert reply.status_code == status


def test_a_proxy_address_is_https_with_no_path():
    assert proxy_origin("HTTPS://Cabaz.Example:443/") == PROXY
    assert proxy_origin("https://[::1]:8443") == "https://[::1]:8443"
    for url in "", "cabaz.example", "http://a.example", f"{PROXY}/shop", f"{PROXY}:99999":
        with pytest.raises(BadInput, match="bad_url"):
            proxy_origin(url)
