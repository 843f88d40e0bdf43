"""Whatever a file holds, a reader gives a usable result or a refusal in both languages."""

import io
import json
import zipfile
from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cabaz.grocery.forecast import predict
from cabaz.grocery.values import BadInput
from cabaz.household.importing.exports import as_xlsx, write_history
from cabaz.household.importing.history import read_history
from cabaz.household.importing.lists import list_in
from cabaz.messages import Voice

SHEET = "xl/worksheets/sheet1.xml"
many_cases = settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])


def rewritten(part, old, new):
    """A small workbook, with some of its XML replaced."""
    with (
        zipfile.ZipFile(io.BytesIO(as_xlsx([["sal"]]))) as source,
        zipfile.ZipFile(data := io.BytesIO(), "w") as target,
    ):
        for name in source.namelist():
            text = source.read(name).decode()
            assert name != part or old in text
            target.writestr(name, text.replace(old, new) if name == part else text)
    return data.getvalue()


def sheets(count):
    return "".join(f'<sheet name="s{n}" sheetId="{n + 2}" r:id="rId1"/>' for n in range(count))


OVERSIZED = {
    "file.too_many_cells": lambda: rewritten(SHEET, "</row>", "<c/>" * 300_000 + "</row>"),
    "file.too_many_columns": lambda: b"a;" * 100_000,
    "file.too_many_sheets": lambda: rewritten(
        "xl/workbook.xml", "</sheets>", sheets(500) + "</sheets>"
    ),
    "file.too_many_rows": lambda: rewritten(SHEET, '<row r="1"', '<row r="999999999"'),
    "file.long_cell": lambda: b"a;b\n" + b"a" * 6000,
}


@pytest.mark.parametrize("code", OVERSIZED)
def test_an_oversized_table_is_refused(code):
    with pytest.raises(BadInput) as refusal:
        list_in(OVERSIZED[code](), "a.csv")
    assert refusal.value.reason.code == code


def test_the_lines_of_all_entries_count_together():
    entries = [{"text": "-\n" * 400}] * 13
    with pytest.raises(BadInput, match="too_many"):
        list_in(json.dumps({"listContent": entries}).encode(), "a.json")


def document(line=(), **order):
    lines = [{"name": "sal", "quantity": 1} | dict(line)]
    order = {"id": "1", "placed_at": "2024-01-01T12:00Z", "lines": lines} | order
    return json.dumps({"format": 1, "orders": [order]})


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (document({"name": "x" * 301}), "lines.0.name"),
        (document({"name": "sal \ud83d"}), "lines.0.name"),
        (document({"name": " "}), "lines.0.name"),
        (document({"quantity": "1e400"}), "lines.0.quantity"),
        (document({"quantity": -1}), "lines.0.quantity"),
        (document({"price": 1e400}), "lines.0.price"),
        (document({"category": "\ud83d"}), "lines.0.category"),
        (document(placed_at="0001-01-01T00:00+01:00"), "placed_at"),
        (document(placed_at="2024-01-01T12:00"), "placed_at"),
    ],
    ids=range(9),
)
def test_json_history_has_the_limits_of_a_table(tmp_path, text, place):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(BadInput) as refusal:
        read_history(tmp_path / "a.json")
    assert refusal.value.reason.args["place"] == f"orders.0.{place}"


def mostly(common, rare):
    return st.integers(0, 9).flatmap(lambda n: common if n else rare)


def words(*choices):
    return st.sampled_from(choices)


ODD = words(
    *("", "-", "0", "1e400", "1e-9", "NaN", "999999", "(0,30)", "٣", "²", '"', "=1", "\x1b[2J"),
    *("0001-01-01", "9999-12-31T23:59-12:00", "99999", "1 jan 99999999999", "Total", "x", "\ufffe"),
) | st.text(max_size=6)
COLUMNS = {
    "data": words("1/2/2024", "2024-03-01", "45325"),
    "produto": words("leite", "2 maçãs", "cebola kg", "Desconto", "Frescos"),
    "qtd": words("1", "2,5", ""),
    "preço": words("1,19", ""),
    "unidade": words("kg", ""),
    "estado": words(""),
    "sku": words("7", ""),
    "type": words("task", "note", "section"),
    "content": words("sal", "@a"),
}


@st.composite
def tables(draw):
    header = ["data", "produto", *draw(st.lists(st.sampled_from(list(COLUMNS)), max_size=4))]
    row = st.tuples(*(mostly(COLUMNS[title], ODD) for title in header))
    rows = [*[header] * draw(mostly(st.just(1), st.just(0))), *draw(st.lists(row, max_size=4))]
    if draw(st.integers(0, 9)) == 9:
        return as_xlsx(rows)
    text = "\n".join(map(draw(words(";", ",", "\t")).join, rows))
    return text.encode(draw(words("utf-8", "utf-16", "cp1252")), "replace")


KEYS = words("listContent", "textContent", "text", "isChecked", "name", "complete", "items")
SCALARS = ODD | st.none() | st.booleans() | st.floats() | st.integers() | words("sal", "\ud83d")
ANY_JSON = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=5
)
ORDERS = st.builds(
    lambda line, order: document(line, **order),
    st.dictionaries(words("name", "quantity", "price", "pid", "url"), SCALARS, max_size=1),
    st.dictionaries(words("id", "placed_at", "total", "status"), SCALARS, max_size=1),
)
DOCUMENTS = (ANY_JSON.map(json.dumps) | ORDERS).map(str.encode)


@st.composite
def files(draw):
    """A table, a JSON document or plain bytes; now and then with a part overwritten."""
    data = draw(mostly(tables(), st.binary(max_size=20)) | DOCUMENTS)
    if draw(st.integers(0, 4)) == 4:
        place = draw(st.integers(0, len(data)))
        data = data[:place] + draw(st.binary(max_size=2)) + data[place + 2 :]
    return data


def assert_worded(refusal):
    assert Voice("pt").say(refusal.reason).encode() != Voice("en").say(refusal.reason).encode()


@many_cases
@given(files())
def test_any_file_is_a_history_that_can_be_used_or_a_refusal(tmp_path, data):
    (tmp_path / "orders").write_bytes(data)
    try:
        orders = read_history(tmp_path / "orders", Voice("pt").say)
    except BadInput as refusal:
        assert_worded(refusal)
    else:
        predict(orders, date(2025, 1, 1))
        write_history(orders, tmp_path / "out.json")
        assert read_history(tmp_path / "out.json") == orders


@many_cases
@given(files(), words("-", "a.csv", "a.json", "a.zip"))
def test_any_file_is_a_list_that_can_be_stored_or_a_refusal(data, name):
    try:
        shopping = list_in(data, name)
    except BadInput as refusal:
        assert_worded(refusal)
    else:
        assert shopping.model_validate_json(shopping.model_dump_json()) == shopping
