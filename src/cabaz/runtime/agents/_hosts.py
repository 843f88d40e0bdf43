"""Where a prompt, or the arguments of a third party's tool, may be sent."""

from collections.abc import Iterable
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from cabaz.runtime._errors import Critical

if TYPE_CHECKING:
    from httpx2 import AsyncClient


def check_host(url: str, hosts: Iterable[str]) -> None:
    """Allows this machine, and the named hosts over HTTPS."""
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    # Parsers disagree about where the host is in an address with an @ or a backslash.
    if not host or parts.scheme not in ("http", "https") or "@" in parts.netloc or "\\" in url:
        raise Critical("bad_url", "Give an http(s)://HOST/… address with no user name or password.")
    if _is_loopback(host):
        return
    if host not in {each.lower() for each in hosts}:
        message = f"{host} is not an allowed host. If you trust it, add it to the allowed hosts."
        raise Critical("host_not_allowed", message)
    if parts.scheme != "https":
        raise Critical("host_not_allowed", f"{host} is another machine. Reach it over https://.")


def http_client(url: str, **options: Any) -> "AsyncClient":
    """A redirect would lead past the allowlist, and a proxy would take a local prompt away."""
    from httpx2 import AsyncClient

    local = _is_loopback(urlsplit(url).hostname or "")
    return AsyncClient(follow_redirects=False, trust_env=not local, **options)


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
