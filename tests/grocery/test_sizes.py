import csv
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabaz.grocery.products import Product
from cabaz.grocery.sizes import Size, read_size, unit_price, without_size


@pytest.mark.parametrize(
    ("name", "rest", "size"),
    [
        ("SUMO 1,5 LT", "SUMO", Size(amount="1.5", unit="l")),
        ("SIDRA 6X33CL", "SIDRA", Size(amount="1.98", unit="l", packs=6)),
        ("SIDRA 33CL PACK 6", "SIDRA", Size(amount="1.98", unit="l", packs=6)),
        ("polvo:4*100gr", "polvo", Size(amount="0.4", unit="kg", packs=4)),
        ("PAPA 360G(4X90G", "PAPA", Size(amount="0.36", unit="kg", packs=4)),
        ("MILHO 3X150(140)G", "MILHO", Size(amount="0.45", unit="kg", packs=3, drained="0.42")),
        ("LULAS 120G (70G)", "LULAS", Size(amount="0.12", unit="kg", drained="0.07")),
        ("QUEQUES 6UN 240G", "QUEQUES", Size(amount="0.24", unit="kg", pieces=6)),
        ("OVOS L MEIA DÚZIA", "OVOS L", Size(amount=6, unit="un", pieces=6)),
        ("OVOS 2 DÚZIAS", "OVOS", Size(amount=24, unit="un", pieces=24)),
        ("PILHAS AA 4+2UN", "PILHAS AA", Size(amount=6, unit="un", pieces=6)),
        ("PAPEL 3 FOLHAS 12 ROLOS", "PAPEL 3 FOLHAS", Size(amount=12, unit="un", pieces=12)),
        ("DETERGENTE 2L 40 DOSES", "DETERGENTE", Size(amount=40, unit="dose")),
        ("SACO LIXO 30L 20UN", "SACO LIXO 30L", Size(amount=20, unit="un", pieces=20)),
        ("RAÇÃO CÃO 1-10KG 3KG", "RAÇÃO CÃO 1-10KG", Size(amount=3, unit="kg")),
        ("PAPA 250G +6M", "PAPA +6M", Size(amount="0.25", unit="kg")),
        ("NABO KG", "NABO", None),
        ("VITAMINA B12 L", "VITAMINA B12 L", None),
        ("PUZZLE 3D", "PUZZLE 3D", None),
    ],
)
def test_a_name_splits_into_size_and_rest(name, rest, size):
    assert (without_size(name), read_size(name)) == (rest, size)


@pytest.mark.parametrize(
    ("name", "price", "expected"),
    [
        ("LEITE 6X1L", "5.16", (Decimal("0.86"), "l")),
        ("ATUM 120 (78)G", "1.12", (Decimal("14.36"), "kg")),
        ("PÃO 8UN", "2.04", (Decimal("0.26"), "un")),
        ("VASSOURA", "3", None),
    ],
)
def test_a_unit_price_counts_every_pack_and_no_brine(name, price, expected):
    assert unit_price(Product(pid="1", name=name, price=price)) == expected


@given(
    st.lists(st.sampled_from([*"0019xX*.,()+- ", "kg", "g", "un", "pack", "dúzia"])).map("".join)
)
def test_any_name_has_a_positive_size_or_none(name):
    size = read_size(name)
    assert size is None or size.usable > 0


def test_our_unit_prices_are_the_shops(shared):
    with (shared / "auchan/catalogue.csv").open(encoding="utf-8") as file:
        rows = [r for r in csv.DictReader(file) if r["unit_price"] not in ("", r["price"])]
    assert len(rows) > 100
    for row in rows:
        price, _ = unit_price(Product(pid=row["pid"], name=row["name"], price=row["price"]))
        assert abs(price - Decimal(row["unit_price"])) <= Decimal("0.02"), row["name"]
