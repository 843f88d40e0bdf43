"""An order flow with a timer and a webhook: wait for the payment, then ship or let the order lapse.

One order is paid through a webhook on a loopback port, and the other is never paid. The waits are
seconds here and could be days: they need no process. Run it with `python examples/order_flow.py`.
"""

import asyncio
import socket
import tempfile
import urllib.request

import uvicorn
from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from cabaz.runtime import Context, Failure, Graph, Runtime, tool

SECONDS_TO_PAY = 1
SECONDS_TO_CHANGE_MIND = 0.2
Order = Context[dict[str, str], str]


class Payment(BaseModel):
    id: str
    cents: int


@tool(effect="mutate_external", idempotent=True, idempotency_key=lambda order: f"ship-{order}")
async def book_courier(ctx: Order, order: str) -> None:
    """Book a delivery. The courier ignores a second request with the same key."""
    ctx.deps.setdefault(ctx.idempotency_key, order)


shipping = Graph("shipping", input=str)


@shipping.task()
async def send(ctx: Order) -> None:
    await ctx.call(book_courier, order=ctx.input)


orders = Graph("orders", input=str)


@orders.task()
async def take_payment(ctx: Order) -> Payment:
    try:
        return await ctx.wait_for_signal("paid", Payment, timeout=SECONDS_TO_PAY)
    except Failure as failure:
        if failure.code != "signal_timeout":
            raise
        ctx.done("lapsed")


@orders.task(after=[take_payment])
async def ship(ctx: Order) -> None:
    await ctx.sleep(SECONDS_TO_CHANGE_MIND)
    await ctx.run_child(shipping, ctx.input)


def webhook(runtime: Runtime) -> Starlette:
    """A real one would first check the sender's signature."""

    async def paid(request: Request) -> Response:
        payment = Payment.model_validate_json(await request.body())
        runtime.signal(request.path_params["order"], "paid", payment, by="bank", key=payment.id)
        return Response(status_code=204)

    return Starlette(routes=[Route("/orders/{order}/paid", paid, methods=["POST"])])


def pay_as_the_bank(port: int, order: str) -> None:
    body = Payment(id="payment-1", cents=1250).model_dump_json().encode()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(2):  # Banks do deliver a webhook twice.
        direct.open(f"http://127.0.0.1:{port}/orders/{order}/paid", body).close()


async def main() -> None:
    booked: dict[str, str] = {}
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as port:
        async with Runtime(f"{folder}/orders.db") as runtime:
            server = uvicorn.Server(uvicorn.Config(webhook(runtime), log_level="error", ws="none"))
            serving = asyncio.create_task(server.serve([port]))
            for order in ("A1", "B2"):
                runtime.start(orders, id=order, input=order)
            # The payment comes before the run waits for it, and is kept.
            await asyncio.to_thread(pay_as_the_bank, port.getsockname()[1], "A1")
            for order in ("A1", "B2"):  # A service would leave out `until`, and serve for ever.
                await runtime.serve(deps=booked, until=order)
                print(f"{order}: {runtime.get(order).status}")
            server.should_exit = True
            await serving
    print(f"booked: {', '.join(booked)}")


if __name__ == "__main__":
    asyncio.run(main())
