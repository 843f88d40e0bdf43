"""Starting and stopping the two hosts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from cabaz.demo.server._http import Host
from cabaz.demo.server._sign_in import EMAIL, PASSWORD, SignIn
from cabaz.demo.server._site import Site
from cabaz.demo.server._variant import Variant
from cabaz.demo.store import Store


@dataclass(frozen=True)
class PracticeShop:
    url: str
    email: str = EMAIL
    password: str = PASSWORD


@contextmanager
def practice_shop(
    store: Store, port: int = 0, variant: Variant | None = None
) -> Iterator[PracticeShop]:
    """Serve the shop on `port`, or any free one, and its sign-in host on another.

    Raises `OSError` when the port is taken.
    """
    variant = variant or Variant()
    with Host(port) as shop, Host() as sign_in_host:
        sign_in = SignIn(shop.url, sign_in_host.url, variant)
        site = Site(store, sign_in, variant)
        with shop.serving(site.answer), sign_in_host.serving(sign_in.answer):
            yield PracticeShop(shop.url)
