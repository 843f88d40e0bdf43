"""Workbooks of several sheets and columns, and the exports of list apps."""

import io
import json
import zipfile

import pytest
from openpyxl import Workbook

from cabaz.grocery.values import BadInput
from cabaz.household.importing.lists import list_in, read_list
from cabaz.messages import Voice


def workbook(hidden=(), **sheets):
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name.replace("_", " "))
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def takeout(*notes):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("Takeout/archive_browser.html", "<html>")
        archive.writestr("Takeout/Perfil/perfil.json", '{"name": "Casa"}')
        for number, note in enumerate(notes):
            archive.writestr(f"Takeout/Keep/{number}.json", json.dumps(note))
    return data.getvalue()


def note(title, *items, **more):
    return {"title": title, "listContent": [{"text": t, "isChecked": False} for t in items]} | more


def wanted(shopping):
    return [(line.item, line.quantity) for line in shopping.open_lines]


def skipped(shopping):
    return " ".join(map(Voice("en").say, shopping.skipped))


def test_every_sheet_is_read_or_named():
    data = workbook(
        Leia=[["Atualizado em março"]],
        Frescos=[["2 alfaces"]],
        Vazia=[],
        Despensa=[["Artigo", "Qtd", "Corredor"], ["arroz", 3, "B7", "sem título"]],
        Não_comprar=[["açúcar"]],
        Antiga=[["sal"]],
        hidden=["Antiga"],
    )
    shopping = list_in(data, "a.xlsx")
    assert wanted(shopping) == [("alfaces", 2), ("arroz", 3), ("açúcar", 0)]
    assert all(name in skipped(shopping) for name in ("Leia", "Antiga", "Corredor, D"))
    assert "Vazia" not in skipped(shopping)


@pytest.mark.parametrize(
    "rows",
    [
        [["Fruta", "Mercearia", "Limpeza"], ["2 maçãs", "3 arroz", "lixívia"], ["limões"]],
        [["maçãs", 2, None, "arroz", 3], ["limões", None, None, "lixívia"]],
        [[2, "maçãs", 3, "arroz"], [None, "limões", None, "lixívia"]],
        [["Artigo", "Qtd"] * 2, ["maçãs", 2, "arroz", 3], ["limões", None, "lixívia"]],
        [["Qtd", "Artigo"] * 2, [2, "maçãs", 3, "arroz"], [None, "limões", None, "lixívia"]],
        [["Fruta", "maçãs", 2], [None, "limões"], ["Mercearia", "arroz", 3], [None, "lixívia"]],
    ],
    ids=range(6),
)
def test_lists_side_by_side_are_all_read(rows):
    shopping = list_in(workbook(Folha1=rows), "a.xlsx")
    assert wanted(shopping) == [("maçãs", 2), ("limões", None), ("arroz", 3), ("lixívia", None)]
    assert not shopping.skipped


def test_a_brand_joins_the_item_and_further_cells_are_remarks():
    titled = list_in("Produto;Marca;Descrição\nleite;Mimosa;para o bebé".encode(), "a.csv")
    assert [(x.item, x.remark) for x in titled.open_lines] == [("leite mimosa", "para o bebé")]
    bare = list_in(b"bananas;verdes;pequenas\nsal;;", "a.csv")
    assert "verdes" in bare.lines[0].remark and "pequenas" in bare.lines[0].remark


TODOIST = """TYPE,CONTENT,DESCRIPTION,PRIORITY,INDENT
meta,view_style=list,,,
section,Horta,,,
task,4 cenouras @feira,,4,1
note,das grandes,,,
task,"sal, grosso",,4,1
"""
TODO_ITEMS = [
    {"summary": "4 cenouras", "uid": "1", "status": "needs_action"},
    {"summary": "chá", "uid": "2", "status": "completed"},
    {"summary": "sal", "uid": "3", "status": "needs_action", "description": "grosso"},
]
APPS = {
    "todoist.csv": TODOIST,
    "shopping_list.json": json.dumps(
        [{"name": x["summary"], "complete": x["status"] == "completed"} for x in TODO_ITEMS]
    ),
    "get_items.json": json.dumps({"todo.compras": {"items": TODO_ITEMS}}),
    "rest.json": json.dumps(
        {"changed_states": [], "service_response": {"todo.compras": {"items": TODO_ITEMS}}}
    ),
}


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("name", APPS)
def test_an_apps_export_reads_by_name_or_piped(name, piped):
    shopping = list_in(APPS[name].encode("utf-8-sig"), "-" if piped else name)
    assert wanted(shopping) == [("cenouras", 4), ("sal", None)]


def test_text_that_opens_with_a_bracket_is_not_json():
    assert wanted(list_in(b"[ ] sal\n[x] ovos", "-")) == [("sal", None)]


def test_a_takeout_zip_gives_the_latest_shopping_note_and_names_the_rest():
    data = takeout(
        note("Compras de Natal", "bacalhau", userEditedTimestampUsec=1),
        note("Lista de compras", "6 ovos", userEditedTimestampUsec=2),
        note("Compras", "sal", userEditedTimestampUsec=3, isTrashed=True),
        note("Filmes", "Tabu", userEditedTimestampUsec=4),
    )
    shopping = list_in(data, "takeout.zip")
    assert wanted(shopping) == [("ovos", 6)]
    assert "only “Lista de compras”" in skipped(shopping) and "de Natal" in skipped(shopping)
    assert wanted(list_in(takeout(note("", "sal")), "-")) == [("sal", None)]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (takeout(note("Filmes", "Tabu"), note("Livros", "Os Maias")), "which_note"),
        (takeout(), "no_notes"),
        (takeout(note("Compras", "sal"))[:-30], "bad_zip"),
    ],
    ids=range(3),
)
def test_a_zip_without_one_clear_list_is_refused(data, code):
    with pytest.raises(BadInput) as refusal:
        list_in(data, "takeout.zip")
    assert refusal.value.reason.code == f"file.{code}"


def test_the_shared_cases(shared):
    todoist = read_list(shared / "cases/words/todoist.csv")
    assert wanted(todoist) == [("pepinos", 3), ("azeite", None)]
    home = list_in((shared / "cases/words/home-assistant.json").read_bytes(), "-")
    assert [(x.item, x.quantity, x.ticked) for x in home.lines] == [
        ("canela", None, True),
        ("alfaces", 2, False),
    ]
