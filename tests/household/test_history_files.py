import unicodedata
from datetime import datetime
from decimal import Decimal

import pytest
from openpyxl import Workbook, load_workbook

from cabaz.grocery.orders import Order, OrderLine
from cabaz.grocery.values import LISBON, BadInput
from cabaz.household.importing.exports import write_history
from cabaz.household.importing.files import MAX_MEGABYTES, read_text
from cabaz.household.importing.history import read_history
from cabaz.household.importing.tables import MAX_ROWS, sheets_in
from cabaz.messages import Voice

CLEAN = """order_id,date,name,quantity,unit_price
1,2024-02-03,"pão, sem côdea",2,1.5
1,2024-02-03,maçã kg,0.5,1.99
2,2024-02-17,açúcar 1 kg,1,1.25
"""
PORTUGUESE = """As nossas compras;;;;
;;;;
Nº Encomenda;Data;Produto;Qtd.;Preço unitário (€)
1;03/02/2024;pão, sem côdea;2;1,50 €
;;maçã kg;0,5;1,99 €

2;17 de fevereiro de 2024;açúcar 1 kg;1;1,25 €
Total;;;3,5;
"""


@pytest.fixture
def saved(tmp_path):
    def save(content, name="orders.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def refusal(read, path):
    with pytest.raises(BadInput) as refused:
        read(path)
    assert str(path) in Voice("pt").say(refused.value.reason)
    return Voice("en").say(refused.value.reason)


def test_a_clean_file(saved):
    first, second = read_history(saved(CLEAN))
    assert first.placed_at == datetime(2024, 2, 3, 12, tzinfo=LISBON)
    assert first.total == Decimal("4.99")
    assert first.lines + second.lines == (
        OrderLine(name="pão, sem côdea", quantity=2, price=Decimal("1.5")),
        OrderLine(name="maçã kg", quantity=Decimal("0.5"), measure="kg"),
        OrderLine(name="açúcar 1 kg", quantity=1, price=Decimal("1.25")),
    )


@pytest.mark.parametrize(
    "content",
    [
        *(PORTUGUESE.encode(code) for code in ("utf-8-sig", "cp1252", "utf-16")),
        CLEAN.replace("\n", "\r"),
        "sep=;\r\n" + PORTUGUESE,
        PORTUGUESE.replace(";", "\t"),
        CLEAN + CLEAN,
        CLEAN.replace("2024-02-03", "2/3/24").replace("2024-02-17", "2/17/24"),
        CLEAN.replace("2024-02-03", "45325"),
        CLEAN.replace(" sem ", "\xa0sem\xa0"),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("\n1,", "\n1.0,"),
    ],
    ids=range(12),
)
def test_files_as_people_save_them_read_like_the_clean_one(saved, content):
    assert read_history(saved(content)) == read_history(saved(CLEAN))


def test_a_blank_quantity_is_the_usual_one(saved):
    rows = "date,name,qty\n1/2/24,leite,6\n8/2/24,leite,\n8/2/24,sal,\n"
    last = read_history(saved(rows))[-1]
    assert (last.placed_at.month, [line.quantity for line in last.lines]) == (2, [6, 1])


def test_a_workbook_with_real_dates_behind_a_cover_sheet(saved, tmp_path):
    book = Workbook()
    book.active.append(["Compras"])
    sheet = book.create_sheet()
    header, *rows = sheets_in(CLEAN.encode(), "orders.csv")[0].rows
    sheet.append(header)
    for number, day, name, *amounts in rows:
        sheet.append([int(number), datetime.fromisoformat(day), name, *map(float, amounts)])
    book.save(tmp_path / "orders.xlsx")
    assert read_history(tmp_path / "orders.xlsx") == read_history(saved(CLEAN))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "holds no orders"),
        ("a,b\n1,2", "no header"),
        (CLEAN.replace("2024-02-17", "31/02/2024"), 'row 4: "31/02/2024" is not a date'),
        ("date,name\n13/02/2024,a\n02/14/2024,b", 'row 3: "02/14/2024" is not a date'),
        (CLEAN.replace(",0.5,", ",-1,"), 'row 3: "-1" is not a quantity'),
        (CLEAN.replace(",0.5,", ",NaN,"), "not a quantity"),
        (CLEAN.replace("1.25", "1,25"), "row 4: there are more cells"),
        (CLEAN.replace("maçã kg", ""), "row 3: the product has no name"),
        (CLEAN.replace("maçã kg", '"maçã kg'), "row 3"),
        ("data;produto;estado\n1/2/2024;sal;talvez", "not a known status"),
        ('{"format": 2}', "newer cabaz"),
        ('{"format": 1, "orders": [{}]}', "orders.0.id"),
        ('{"format": 1,', "not valid JSON"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        (b"PK\x03\x04 cut short", "not an xlsx file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(saved, content, words):
    assert words in refusal(read_history, saved(content))


def test_missing_and_oversized_files(saved, tmp_path):
    assert "no file" in refusal(read_text, tmp_path / "absent")
    assert "is a folder" in refusal(read_text, tmp_path)
    assert "too big" in refusal(read_text, saved(b"x" * (MAX_MEGABYTES * 2**20 + 1)))
    assert "rows" in refusal(read_history, saved("x\n" * (MAX_ROWS + 1)))


NAMES = ["=1+1", "+351", "-5% café", "@casa", "'=já com plica", 'aspas " e; vírgula,', "Total"]
EXPORTED = Order(
    id="900123",
    placed_at=datetime(2024, 7, 1, 23, 45, tzinfo=LISBON),
    status="on_its_way",
    total=Decimal("12.30"),
    lines=[
        OrderLine(name=name, quantity=4, measure="piece", price=Decimal("1.99"), pid=f"00{n}")
        for n, name in enumerate(NAMES)
    ],
)


@pytest.mark.parametrize("ending", ["csv", "xlsx", "json"])
def test_an_export_reads_back_the_same(saved, tmp_path, ending):
    orders = [*read_history(saved(CLEAN)), EXPORTED]
    write_history(orders, tmp_path / f"out.{ending}")
    assert read_history(tmp_path / f"out.{ending}") == orders


def test_exported_text_is_never_a_formula(tmp_path):
    write_history([EXPORTED], tmp_path / "out.xlsx")
    cells = [cell for row in load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if cell.value in NAMES} == {"s"}
    write_history([EXPORTED], tmp_path / "out.csv")
    text = read_text(tmp_path / "out.csv")
    assert all(f",'{name}," in text for name in NAMES[:5])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["Kellogg’s, pão", "1,5€, pêra, pão", "água", "½", "maçã\n“x”"])
def test_even_a_short_text_keeps_its_letters(saved, text, encoding):
    assert read_text(saved(text.encode(encoding))) == text


def test_discounts_and_fees_are_skipped_and_named(saved):
    rows = ["sal;2;0,25", "Desconto Cartão;;0,10", "Oferta 3x2;1;-0,25", "Taxa de entrega;1;6,00"]
    text = "Data;Artigo;Qtd;Preço;Caixa\n" + "\n".join(f"3/4/2025;{row};7" for row in rows)
    skipped = []
    (order,) = read_history(saved(text), skipped.append)
    assert [(line.name, line.quantity) for line in order.lines] == [("sal", 2)]
    columns, adjustments = map(Voice("en").say, skipped)
    assert "Caixa" in columns and "3 rows" in adjustments and "Oferta 3x2" in adjustments


@pytest.mark.parametrize(("name", "pid"), [("sal Auchan", "77"), ("sal Pingo Doce", None)])
def test_another_shops_product_numbers_are_not_taken_for_auchans(saved, name, pid):
    (order,) = read_history(saved(f"data;produto;sku\n3/4/2025;{name};77"))
    assert order.lines[0].pid == pid


def test_the_shared_cases(shared):
    (order,) = read_history(shared / "cases/words/receipt.csv")
    assert [line.quantity for line in order.lines] == [2]
    orders = read_history(shared / "cases/words/other-shop-history.csv")
    assert [[line.quantity for line in order.lines] for order in orders] == [[6, 1, 1]] * 3
