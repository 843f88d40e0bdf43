import ast
from pathlib import Path
from string import Formatter

import pytest

import cabaz
from cabaz.messages import Voice, plain
from cabaz.messages.voice import catalog

SOURCE = Path(cabaz.__file__).parent
TOPICS = sorted(path.stem for path in (SOURCE / "messages" / "catalog").glob("*.toml"))


def fields(template):
    return {field for _, field, _, _ in Formatter().parse(template) if field}


@pytest.mark.parametrize("topic", TOPICS)
def test_every_sentence_exists_in_both_languages_with_the_same_fields(topic):
    for name, entry in catalog(topic).items():
        assert entry.keys() == {"en", "pt"}, name
        assert fields(entry["en"]) == fields(entry["pt"]), name


def test_every_code_that_the_source_names_has_a_sentence():
    speakers = {"reason", "say", "voice", "BadInput", "Declined", "confirmed"}
    calls = (
        node
        for path in SOURCE.rglob("*.py")
        if "runtime" not in path.relative_to(SOURCE).parts
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in speakers and node.args
    )
    codes = {call.args[0].value for call in calls if isinstance(call.args[0], ast.Constant)}
    assert len(codes) > 100
    assert [code for code in codes if not Voice("pt").knows(code)] == []


def test_money_dates_and_plurals_are_portuguese():
    said = Voice("pt").format(
        "{a:money} {d:day} {n:# dia|# dias}", a="1234.5", d="2026-07-03T23:30Z", n=1.5
    )
    assert " ".join(said.split()) in (
        "1234,50 € sábado, 4 de julho 1,5 dias",
        "1 234,50 € sábado, 4 de julho 1,5 dias",
    )


def test_outside_text_cannot_steer_the_terminal():
    assert plain("a\x1b[2Jb\x1b]0;title\x07c\r\nd\u202ee") == "abc d e"


def test_every_failure_of_the_shop_or_the_storage_is_translated():
    paths = [*(SOURCE / "auchan").rglob("*.py"), *(SOURCE / "runtime").glob("*base.py")]
    codes = {
        node.args[0].value
        for path in paths
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) in ("Critical", "Degraded", "Transient", "NeedsUser")
        and isinstance(node.args[0], ast.Constant)
    }
    assert "no_browser" in codes
    assert [code for code in codes if Voice("pt").failure(code, "English") == "English"] == []


def test_a_translated_failure_keeps_its_detail():
    message = "Cannot use /casa/journal.db (database is locked). Close that and try again."
    assert "bloqueados (/casa/journal.db)." in Voice("pt").failure("storage_busy", message)
    assert Voice("en").failure("storage_busy", message) == message
    assert "limit" in Voice("en").format("{error:cause}", error="daily_cap")
