import asyncio
import mimetypes
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx
import ifaddr
import pytest

from cabaz.grocery.values import BadInput
from cabaz.web import server
from cabaz.web.addresses import lan_address


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_serve_prints_its_link_and_stops_quietly_with_a_page_open(stop):
    command = [sys.executable, "-m", "cabaz", "serve"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as serving:
        try:
            link = serving.stdout.readline().strip()
            with httpx.Client(base_url=link.partition("?")[0], trust_env=False) as client:
                assert client.get("/").status_code == 401
                assert "Prepare the cart" in client.get(link).text
                with client.stream("GET", "/events"):
                    serving.send_signal(stop)
                    more, said = serving.communicate(timeout=30)
        finally:
            serving.kill()
    assert (serving.returncode, more) == (0, "")
    assert said == "The page stays open until you press Ctrl-C.\n"


def test_a_port_in_use_is_explained(cabaz):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        typed = cabaz("serve", "--port", taken.getsockname()[1], expect=2)
    assert "Choose another with --port" in typed.stderr


def adapter(model, address, label=None):
    ips = [SimpleNamespace(ip=address, nice_name=label or model)]
    return SimpleNamespace(nice_name=model, ips=ips)


VIRTUALBOX = adapter("VirtualBox Host-Only Ethernet Adapter", "192.168.56.1", "Ethernet 2")
HYPER_V = adapter("Hyper-V Virtual Ethernet Adapter", "172.20.0.5", "vEthernet (WSL)")
HOTSPOT = adapter("Microsoft Wi-Fi Direct Virtual Adapter", "192.168.137.2", "Ligação local* 2")
WIFI = adapter("Intel(R) Centrino(R) Advanced-N 6235", "192.168.68.104", "Wi-Fi")
CABLE = adapter("Realtek PCIe GbE Family Controller", "10.0.0.7", "Ethernet")
NOT_AT_HOME = [adapter("lo", "127.0.0.1"), adapter("wan", "100.0.0.1")]


@pytest.mark.parametrize(
    ("adapters", "previous", "chosen"),
    [
        ([VIRTUALBOX, HYPER_V, HOTSPOT, CABLE, WIFI], None, "192.168.68.104"),
        ([VIRTUALBOX, HYPER_V, HOTSPOT, CABLE], None, "10.0.0.7"),
        ([CABLE, WIFI], "10.0.0.7", "10.0.0.7"),
        ([VIRTUALBOX, WIFI], "192.168.56.1", "192.168.68.104"),
        ([adapter("docker0", "172.17.0.2"), adapter("en0", "172.30.0.7")], None, "172.30.0.7"),
        ([adapter("unheard-of0", "192.168.9.1"), adapter("en0", "10.0.0.7")], None, "10.0.0.7"),
    ],
)
def test_the_lan_address_is_on_the_real_home_network(monkeypatch, adapters, previous, chosen):
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: NOT_AT_HOME + adapters)
    assert lan_address(previous) == chosen


def test_the_lan_address_is_never_a_public_one(monkeypatch):
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: NOT_AT_HOME)
    with pytest.raises(BadInput, match="no_network"):
        lan_address()


async def test_a_connection_reset_before_it_is_accepted_closes_nothing(we, serve, monkeypatch):
    loop = asyncio.get_running_loop()
    accept, resets = loop.sock_accept, [ConnectionResetError(64, "as Windows reports it")]

    async def reset_once(listener):
        if resets:
            raise resets.pop()
        return await accept(listener)

    monkeypatch.setattr(loop, "sock_accept", reset_once)
    served = await serve(we)
    assert ((await served.client.get("/")).status_code, resets) == (200, [])


async def test_files_have_their_right_type_whatever_the_system_says(we, serve, monkeypatch):
    mimetypes.init()
    served = await serve(we)
    for file in (Path(server.__file__).parent / "static").iterdir():
        monkeypatch.setitem(mimetypes.types_map, file.suffix, "text/plain")
        reply = await served.client.get(f"/static/{file.name}")
        assert reply.headers["content-type"] == server.MEDIA_TYPES[file.suffix]
    assert server.MEDIA_TYPES[".js"].startswith("text/javascript")


def test_no_style_sheet_has_a_range_query_which_older_safari_ignores():
    sheets = list((Path(server.__file__).parent / "static").glob("*.css"))
    assert sheets
    assert [s.name for s in sheets if re.search(r"@media[^{]*[<>]", s.read_text("utf-8"))] == []
