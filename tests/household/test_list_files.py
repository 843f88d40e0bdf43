import json
from decimal import Decimal

import pytest
from openpyxl import Workbook

from cabaz.grocery.values import BadInput
from cabaz.household.importing.exports import as_xlsx
from cabaz.household.importing.lists import read_list

EXPECTED = [("pão", None, None, False), ("maçãs", Decimal("1.5"), "kg", False)]
EXPECTED += [("canela", None, None, True)]
FILES = {
    "windows.txt": "pão\r\n1,5 kg maçãs\r\n[x] canela\r\n".encode("cp1252"),
    "notes.md": "# Compras\n\n- [ ] pão\n- [ ] maçãs 1,5kg\n- [x] canela\n".encode(),
    "english.csv": "qty,unit,item,done\n,,pão,\n1.5,kg,maçãs,no\n,,canela,TRUE\n".encode(),
    "excel.csv": "Compras;;;\n\nArtigo;Qtd.;Unidade;Comprado\npão;;;\nmaçãs;1,5;kg;não\n"
    "canela;;;sim\n".encode("utf-16"),
    "bare.csv": "pão;;;\nmaçãs;1,5;kg;\ncanela;;;x\n".encode(),
    "column.csv": "pão\n1,5 kg maçãs\n☑ canela\n".encode(),
    "book.xlsx": as_xlsx([["pão"], ["maçãs", Decimal("1.5"), "kg"], ["canela", None, None, "x"]]),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_reads_alike(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    lines = [line for line in read_list(tmp_path / name).lines if line.item]
    assert [(line.item, line.quantity, line.unit, line.ticked) for line in lines] == EXPECTED


def test_an_unreadable_amount_is_asked_about_and_a_total_is_not_bought(tmp_path):
    (tmp_path / "a.csv").write_text("item,qty\nsal,#REF!\novos,6\nTotal,6\n")
    lines = read_list(tmp_path / "a.csv").lines
    assert [(line.item, line.ask) for line in lines if line.item] == [
        ("sal", True),
        ("ovos", False),
    ]


def test_the_list_may_come_after_a_sheet_of_notes(tmp_path):
    workbook = Workbook()
    workbook.active.append(["Atualizado em março"])
    workbook.create_sheet().append(["2 alfaces"])
    workbook.save(tmp_path / "a.xlsx")
    assert [line.item for line in read_list(tmp_path / "a.xlsx").lines] == ["alfaces"]


def test_a_keep_note_keeps_its_ticks(tmp_path):
    entries = [{"text": f"coisa {n}b", "isChecked": n >= 9} for n in range(409)]
    (tmp_path / "note.json").write_text(json.dumps({"title": "Compras", "listContent": entries}))
    shopping = read_list(tmp_path / "note.json")
    assert [line.ticked for line in shopping.lines] == [False] * 9 + [True] * 400
    assert not shopping.lost_ticks


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [
        ("a.json", '{"listContent": [', "file.broken_json"),
        ("a.json", '{"title": "Compras"}', "file.not_a_list"),
        ("a.json", '{"listContent": [{"text": "sal", "isChecked": "?"}]}', "file.not_a_list"),
        ("a.html", "<!DOCTYPE html><html>", "file.web_page"),
        ("a.csv", "item,done\nsal,perhaps", "file.unclear_tick"),
        ("a.csv", "item,qty\n,2\n,3", "file.no_items"),
    ],
)
def test_refusals_name_the_cause(tmp_path, name, content, code):
    (tmp_path / name).write_text(content)
    with pytest.raises(BadInput) as refusal:
        read_list(tmp_path / name)
    assert refusal.value.reason.code == code


def test_the_command(cabaz):
    typed = "☐ 1,5 kg frango\n☑ canela\nNÃO comprar arroz\n"
    first = cabaz("list", "-", "--json", input=typed).json["lines"][0]
    assert (first["item"], first["quantity"], first["unit"]) == ("frango", 1.5, "kg")
    assert "1 to buy, 1 to keep out, 1 ticked." in cabaz("list", "-", input=typed).stdout


def test_the_command_survives_an_ascii_terminal(cabaz, monkeypatch, tmp_path):
    (tmp_path / "a.txt").write_text("pão", "utf-8")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "p?o" in cabaz("list", str(tmp_path / "a.txt")).stdout
