import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.values import LISBON
from cabaz.household.memory import Memory


def order(id, day, pid=None, name="leite"):
    line = OrderLine(name=name, quantity=1, pid=pid)
    return Order(id=id, placed_at=datetime(2025, 3, day, 12, tzinfo=LISBON), lines=[line])


@pytest.fixture
def memory(tmp_path):
    with closing(Memory(tmp_path / "household.db", "default")) as opened:
        yield opened


def test_the_shops_own_order_takes_the_place_of_an_imported_copy(memory):
    memory.add_orders([order("a", 1), order("b", 1, name="sal"), order("c", 8)])
    memory.keep_order(order("900", 1, pid="7"))
    assert {kept.id for kept in memory.orders()} == {"900", "b", "c"}
    assert memory.add_orders([order("again", 1), order("new", 15)]) == 1


@pytest.mark.parametrize("damage", ["'{\"id\": '", "'{}'", "x'ff00'", "CAST(x'7bff' AS TEXT)"])
def test_a_damaged_row_is_reported_and_costs_only_itself(memory, tmp_path, damage):
    memory.add_orders([order("a", 1), order("b", 8)])
    with closing(sqlite3.connect(tmp_path / "household.db")) as database, database:
        database.execute(f"UPDATE memory SET value = {damage} WHERE key = 'a'")
    assert [kept.id for kept in memory.orders()] == ["b"]
    skipped = list(memory.shelves.skipped)
    assert [(row.shelf, row.key) for row in skipped] == [("orders", "a")]
    assert memory.shelves.damaged() == skipped
    memory.keep_order(order("a", 1, pid="7"))
    assert memory.shelves.damaged() == []
