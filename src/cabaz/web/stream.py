"""An event stream with a heartbeat, which ends when its device is revoked.

`static/stream.js` is the other end.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from cabaz.web.gate import admission_of
from cabaz.web.site import site_of

LOOK_EVERY = 0.4
"""Seconds between looks for what other processes have written."""
HEARTBEAT_EVERY = 5.0
"""Seconds. A screen that hears nothing for three of these says that it has lost touch."""


def event_stream(request: Request, next_message: Callable[[], object | None]) -> Response:
    """Calls `next_message` whenever something may have changed, and sends any result as JSON."""
    site, token = site_of(request), admission_of(request).device_token

    async def events() -> AsyncIterator[str]:
        next_heartbeat = 0.0
        while not site.closing:
            nudged = site.nudged
            if token and not site.pairing.is_valid(token):
                yield "event: revoked\ndata:\n\n"
                return
            if (message := next_message()) is not None:
                yield f"data: {json.dumps(message, ensure_ascii=False)}\n\n"
            if time.monotonic() >= next_heartbeat:
                next_heartbeat = time.monotonic() + HEARTBEAT_EVERY
                yield f"event: heartbeat\ndata: {HEARTBEAT_EVERY}\n\n"
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_EVERY):
                    await nudged.wait()

    unbuffered = {"X-Accel-Buffering": "no"}  # nginx would otherwise hold events back
    return StreamingResponse(events(), headers=unbuffered, media_type="text/event-stream")
