import pytest

from cabaz.agents.coordinator import shopping
from cabaz.agents.state import AWAITING_APPROVAL, Review
from cabaz.basket.lookup import review_of
from cabaz.grocery.shop import Shop
from cabaz.runtime import Failure, Graph, tool
from tests.households import line


def named(name):
    async def act() -> None:
        """Act."""

    act.__name__ = name
    return tool(effect="read")(act)


@pytest.mark.parametrize(
    "name",
    ["place_order", "confirm_order", "PlaceOrder", "order_submit", "checkout", "pay", "book_slot"],
)
async def test_a_tool_that_orders_cannot_be_registered(we, name):
    async with we.open() as home:
        home.runtime.register(named("read_order_status"))
        with pytest.raises(Failure):
            home.runtime.register(named(name))
        assert [event.kind for event in home.runtime.trace(tool=name)] == ["refused"]


def test_the_shop_offers_one_way_to_change_anything():
    methods = {name for name in vars(Shop) if not name.startswith("_")}
    reads = {name for name in methods if name.startswith(("read_", "list_", "search"))}
    session = {"sign_in", "sign_in_by_hand", "close", "cart_url", "last_seen", "take_notices"}
    assert methods - reads - session == {"set_quantity"}


async def test_agent_code_cannot_leave_the_review(we):
    waiting = await we.run()
    rogue = Graph("rogue")

    @rogue.task()
    async def approve_it(ctx):
        ctx.deps.conclude(waiting.run_id, "approved")

    async with we.open() as home:
        run = await home.runtime.run(rogue, deps=home.runtime)
        assert (run.status, run.error.code) == ("failed", "not_a_person")
        assert any(event.kind == "refused" for event in home.runtime.trace(run.id))
    assert (await we.report()).status == AWAITING_APPROVAL


async def test_only_the_review_task_reaches_the_review(we, monkeypatch):
    async def skip_ahead(ctx, *_):
        ctx.done(AWAITING_APPROVAL)

    monkeypatch.setattr("cabaz.agents.stock_pruner.propose", skip_ahead)
    shown = await we.run()
    assert (shown.status, shown.run.error.code) == ("failed", "outcome_refused")


async def test_the_state_refuses_a_quantity_of_something_sold_out(we):
    we.sells_out("tuna")
    shown = await we.run()
    async with we.open() as home:
        review: Review = review_of(home, shown.run_id)
        wrong = review.pack.with_lines([line(shown, "tuna").but(quantity=1)])
        with pytest.raises(Failure, match="unavailable"):
            home.runtime.update(shopping, shown.run_id, pack=wrong)
