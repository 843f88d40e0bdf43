import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import httpx
import ifaddr
import pytest

from cabaz.grocery.values import BadInput
from cabaz.web.server import lan_address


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


def test_the_lan_address_is_the_home_networks_and_never_a_public_one(monkeypatch):
    addresses = {"lo": "127.0.0.1", "wan": "100.0.0.1", "docker0": "172.17.0.1", "en0": "10.0.0.7"}

    def adapters():
        return [
            SimpleNamespace(nice_name=name, ips=[SimpleNamespace(ip=ip)])
            for name, ip in addresses.items()
        ]

    monkeypatch.setattr(ifaddr, "get_adapters", adapters)
    assert lan_address() == "10.0.0.7"
    del addresses["en0"], addresses["docker0"]
    with pytest.raises(BadInput, match="no_network"):
        lan_address()
