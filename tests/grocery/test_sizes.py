import csv
import json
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
        ("MANTEIGA 250G + 25G GRÁTIS", "MANTEIGA", Size(amount="0.275", unit="kg")),
        ("LIXÍVIA 4 LT +500ML", "LIXÍVIA", Size(amount="4.5", unit="l")),
        ("CHAMPÔ 400+100 ML", "CHAMPÔ", Size(amount="0.5", unit="l")),
        ("MASSA 500G+20% OFERTA", "MASSA", Size(amount="0.6", unit="kg")),
        ("ESPONJA 3+1 GRÁTIS", "ESPONJA", Size(amount=4, unit="un", pieces=4)),
        ("SUMO 4X025L", "SUMO", Size(amount=1, unit="l", packs=4)),
        ("LICOR O.70L", "LICOR", Size(amount="0.7", unit="l")),
        ("LIXÍVIA 2.500ML", "LIXÍVIA", Size(amount="2.5", unit="l")),
        ("TÓNICA 6X0.25ML", "TÓNICA", Size(amount="1.5", unit="l", packs=6)),
        ("AÇAFRÃO 0.375G", "AÇAFRÃO", Size(amount="0.000375", unit="kg")),
        ("QUEIJO 125G (2X625G)", "QUEIJO", Size(amount="0.125", unit="kg", packs=2)),
        ("WAFER 3 PACK 40G", "WAFER", Size(amount="0.12", unit="kg", packs=3)),
        ("PARGO 800G A 1.2KG", "PARGO", None),
        ("TARTE Nº 4 KG", "TARTE", None),
        ("PESCADA Nº3 1KG", "PESCADA Nº3", Size(amount=1, unit="kg")),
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


@pytest.mark.parametrize(
    ("name", "stated", "basis", "expected"),
    [
        ("MEL 500G", "4.00", "kg", "4.00"),
        ("MEL 500G", "0.04", "kg", "4.00"),
        ("SUMO 4X1L", "2.00", "l", "0.50"),
        ("MILHO 400(250)G", "5.00", "kg", "5.00"),
        ("QUEQUES 240G", "0.33", "un", "0.33"),
        ("SUMO 15L", "1.33", "l", "1.33"),
    ],
)
def test_the_shops_unit_price_holds_unless_price_and_size_deny_it(name, stated, basis, expected):
    listed = Product(pid="1", name=name, price="2", unit_price=stated, unit_price_basis=basis)
    assert unit_price(listed) == (Decimal(expected), basis)


def test_the_sizes_that_were_once_misread(shared):
    for case in json.loads((shared / "cases/words/sizes.json").read_bytes())["names"]:
        size = read_size(case["name"])
        read = (float(size.amount), size.unit) if size else (None, None)
        assert read == (case["amount"], case["unit"]), case["name"]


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
