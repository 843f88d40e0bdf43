"""The Share page: the invitation's QR code, and the paired devices."""

import segno
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cabaz.grocery.values import Value
from cabaz.web.gate import admission_of
from cabaz.web.site import Site, form_of, page, site_of
from cabaz.web.stream import event_stream


class Revocation(Value):
    device: str


async def share_page(request: Request) -> Response:
    site = site_of(request)
    link = site.invitation_link(site.addresses.shared_origin)
    devices = site.pairing.store.read().devices.values()
    return page(
        request,
        "share.html",
        link=link,
        code=Markup(segno.make(link).svg_inline(omitsize=True, light="#fff")) if link else None,
        encrypted=bool(site.addresses.proxy),
        devices=sorted(devices, key=lambda device: device.paired_at),
        this_device=site.pairing.device(admission_of(request).device_token),
        listed=_device_ids(site),
    )


async def share_events(request: Request) -> Response:
    """Tells the page when a device was paired or revoked since it was drawn."""
    site, listed = site_of(request), request.query_params.get("listed")
    return event_stream(request, lambda: "changed" if _device_ids(site) != listed else None)


async def revoke(request: Request) -> Response:
    site, form = site_of(request), await form_of(request, Revocation)
    site.pairing.revoke(form.device)
    return site.done()


def _device_ids(site: Site) -> str:
    return "-".join(device.id for device in site.pairing.store.read().devices.values())


routes = [
    Route("/share", share_page),
    Route("/share/events", share_events),
    Route("/do/revoke", revoke, methods=["POST"]),
]
