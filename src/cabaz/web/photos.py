"""Links and photos lead to the shop's own host, and nowhere else."""

import asyncio
from http.client import HTTPConnection, HTTPException
from urllib.parse import quote, urlsplit

from starlette.responses import Response

from cabaz.grocery.products import Product

LARGEST_PHOTO = 2 * 2**20
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_PHOTO_HEADERS = {
    "Cache-Control": "private, max-age=86400",
    "Content-Security-Policy": "default-src 'none'; sandbox",  # an SVG could hold a script
}


class ShopHost:
    """Browsers fetch the real shop's photos themselves. A stand-in shop is on loopback, where a
    phone cannot reach it, so the photos of products that a page has shown are relayed."""

    def __init__(self, cart_url: str) -> None:
        self._shop = urlsplit(cart_url)
        self._origin = f"{self._shop.scheme}://{self._shop.netloc}"
        self._is_stand_in = self._shop.hostname in _LOOPBACK
        self._relayed: dict[str, str] = {}
        self.photo_origin = self._origin if self._shop.scheme == "https" else ""

    def link(self, url: str | None) -> str | None:
        path = self._path(url)
        return self._origin + path if path else None

    def photo(self, product: Product) -> str | None:
        path = self._path(product.image)
        if path and self._is_stand_in:
            self._relayed[product.pid] = path
            return f"/photo/{quote(product.pid, safe='')}"
        return self.photo_origin + path if path and self.photo_origin else None

    async def relay(self, pid: str) -> Response:
        if path := self._relayed.get(pid):
            return await asyncio.to_thread(self._fetch, path)
        return Response(status_code=404)

    def _path(self, url: str | None) -> str | None:
        """The port is not compared: a practice shop has a new one every time it starts."""
        try:
            parts = urlsplit(url or "")
        except ValueError:
            return None
        if parts.hostname not in (None, self._shop.hostname) or not parts.path.startswith("/"):
            return None
        return parts.path + (f"?{parts.query}" if parts.query else "")

    def _fetch(self, path: str) -> Response:
        connection = HTTPConnection(self._shop.netloc, timeout=5)  # follows no redirect
        try:
            connection.request("GET", quote(path, safe="/?&=%"))
            reply = connection.getresponse()
            kind, body = reply.getheader("Content-Type", ""), reply.read(LARGEST_PHOTO + 1)
        except (OSError, HTTPException):
            return Response(status_code=404)
        finally:
            connection.close()
        if reply.status != 200 or not kind.startswith("image/") or len(body) > LARGEST_PHOTO:
            return Response(status_code=404)
        return Response(body, media_type=kind, headers=_PHOTO_HEADERS)
