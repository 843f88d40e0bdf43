"""Where the page listens, and the origins under which browsers reach it."""

import ipaddress
import random
import re
import socket
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import ifaddr

from cabaz.grocery.values import BadInput

LOOPBACK_NAMES = ("127.0.0.1", "localhost")
LASTING_PORTS = range(20_000, 32_768)
"""Below those that systems lend to outgoing connections, so a port stays free for next time."""
_VIRTUAL = re.compile(
    r"^(br-|bridge|veth|virbr|vmnet|vnic|u?tun|tap|wg|zt|lxc|lxd|ppp)"
    r"|virtual|vbox|vmware|hyper-v|docker|parallels|vpn|wireguard|tailscale|zerotier",
    re.IGNORECASE,
)
_WIRELESS = re.compile(r"^wl|wi-?fi|wireless|802\.11", re.IGNORECASE)
_PROXY_URL = re.compile(r"https://([a-z0-9.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?/?")


@dataclass(frozen=True)
class Addresses:
    port: int
    lan: str | None = None
    """This computer's address on the home network."""
    proxy: str | None = None
    """The origin of the household's own HTTPS proxy."""

    @property
    def local_origin(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def lan_origin(self) -> str | None:
        return f"http://{self.lan}:{self.port}" if self.lan else None

    @property
    def shared_origin(self) -> str | None:
        """The one that the QR code names."""
        return self.proxy or self.lan_origin

    def origin_for(self, host: str) -> str | None:
        """The page's own origin under this Host header, or None if the name is not ours."""
        host = host.lower()
        # A proxy may leave the port out of the header that it passes on.
        if self.proxy and f"https://{host}".removesuffix(":443") in (
            self.proxy,
            re.sub(r":\d+$", "", self.proxy),
        ):
            return self.proxy
        return f"http://{host}" if host.partition(":")[0] in (*LOOPBACK_NAMES, self.lan) else None

    def is_local(self, host: str) -> bool:
        """True if this Host header is that of a browser on this computer."""
        by_loopback = host.lower().partition(":")[0] in LOOPBACK_NAMES
        return by_loopback and self.origin_for(host) != self.proxy


def proxy_origin(url: str) -> str:
    """The origin of `--url`, spelled as a browser sends it."""
    found = _PROXY_URL.fullmatch(url.strip().lower())
    if not found or not 0 < (port := int(found[2] or 443)) <= 65535:
        raise BadInput("devices.bad_url", url=url)
    return f"https://{found[1]}" + ("" if port == 443 else f":{port}")


def lan_address(previous: str | None = None) -> str:
    """This computer's address on the home network, chosen from its own adapters.

    A real adapter beats a virtual one. Then come the previous address, Wi-Fi, and an address that
    does not end in .1, which a computer has only on a network that it hosts itself.
    """
    ranked = []
    for adapter in ifaddr.get_adapters():
        for ip in adapter.ips:
            if isinstance(ip.ip, str) and _is_at_home(ipaddress.IPv4Address(ip.ip)):
                names = (adapter.nice_name, ip.nice_name)  # On Windows: the model, and its label.
                drawbacks = (
                    any(map(_VIRTUAL.search, names)),
                    ip.ip != previous,
                    not any(map(_WIRELESS.search, names)),
                    ip.ip.endswith(".1"),
                    not ip.ip.startswith("192.168."),
                )
                ranked.append((drawbacks, ip.ip))
    if not ranked:
        raise BadInput("web.no_network")
    return min(ranked)[1]


def _is_at_home(address: ipaddress.IPv4Address) -> bool:
    return address.is_private and not (address.is_loopback or address.is_link_local)


def listen(lan: str | None, port: int) -> list[socket.socket]:
    """Listens on loopback, and at the same port on `lan`. Port 0 is any free one."""
    sockets = []
    with ExitStack() as on_failure:
        for address in filter(None, ("127.0.0.1", lan)):
            try:
                sockets.append(on_failure.enter_context(socket.create_server((address, port))))
            except OSError as error:
                raise BadInput("web.no_port", port=port, address=address) from error
            port = sockets[0].getsockname()[1]
        on_failure.pop_all()
    return sockets


def listen_on_lasting_port(
    lan: str | None, previous: int | None, *, in_use_by_devices: bool
) -> list[socket.socket]:
    """Listens on the previous port. It picks another only if no device would be left behind."""
    if previous:
        try:
            return listen(lan, previous)
        except BadInput:
            if in_use_by_devices:
                raise BadInput("devices.port_taken", port=previous) from None
    for port in random.sample(LASTING_PORTS, 10):
        with suppress(BadInput):
            return listen(lan, port)
    return listen(lan, 0)
