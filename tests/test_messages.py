import ast
import re
from pathlib import Path
from string import Formatter
from typing import get_args, get_type_hints

import pytest

import cabaz
from cabaz.agents.coordinator import shopping
from cabaz.agents.follow_ups import approval, undo
from cabaz.app.alerts.watches import Watch
from cabaz.app.doctor.findings import Finding
from cabaz.app.settings import KNOWN
from cabaz.basket.status import Status
from cabaz.grocery.language.rules import DIETS
from cabaz.grocery.lists import ListLine
from cabaz.grocery.review.edits import Why
from cabaz.grocery.rules import RuleKind
from cabaz.messages import Voice, plain
from cabaz.messages.voice import catalog
from cabaz.runtime import Alert, TaskInfo
from cabaz.shell.harness.commands import COMMANDS
from cabaz.web.start import Start

SOURCE = Path(cabaz.__file__).parent
TOPICS = sorted(path.stem for path in (SOURCE / "messages" / "catalog").glob("*.toml"))
FILE_SUFFIXES = (".html", ".toml", ".json", ".txt", ".db", ".css", ".js", ".lock", ".log", ".xml")


def fields(template):
    return {field for _, field, _, _ in Formatter().parse(template) if field}


@pytest.mark.parametrize("topic", TOPICS)
def test_every_sentence_exists_in_both_languages_with_the_same_fields(topic):
    for name, entry in catalog(topic).items():
        assert entry.keys() == {"en", "pt"}, name
        assert fields(entry["en"]) == fields(entry["pt"]), name


def written_codes():
    """Every quoted `topic.name` in the Python and the templates, wherever it is passed."""
    quoted = re.compile(rf"""["']((?:{"|".join(TOPICS)})\.[a-z_-]*[a-z])["']""")
    for path in (*SOURCE.rglob("*.py"), *SOURCE.rglob("*.html")):
        parts = path.relative_to(SOURCE).parts
        for code in quoted.findall(path.read_text("utf-8")) if parts[0] != "runtime" else ():
            is_selector = parts[0] == "auchan" and code.startswith("page.")
            if not (is_selector or code.endswith(FILE_SUFFIXES)):
                yield code


def computed_codes():
    """Codes made from a value, with every value that its type or its table allows."""
    tasks = [task for graph in (shopping, approval, undo) for task in graph.record().tasks]
    families = {
        "gap.{}": tasks,
        "step.{}": tasks,
        "status.{}": Status,
        "settings.about_{}": KNOWN,
        "shell.about_{}": COMMANDS,
        "diet.{}": DIETS,
        "rule.{}": set(get_args(RuleKind)) - {"not_this_time"},
        "web.did_{}": get_args(Why),
        "watch.{}": allowed(Alert, "kind") + allowed(Watch, "kind"),
        "watch.kind_{}": allowed(Watch, "kind"),
        "trace.alert_{}": allowed(Alert, "kind"),
        "trace.state_{}": allowed(TaskInfo, "state"),
        "doctor.status_{}": allowed(Finding, "status"),
        "list.is_{}": set(allowed(ListLine, "kind")) - {"product", "conversation"},
        "period.kind_{}": allowed(Start, "shop"),
    }
    return [code.format(value) for code, values in families.items() for value in values]


def allowed(owner, field):
    return get_args(get_type_hints(owner)[field])


@pytest.mark.parametrize(("codes", "at_least"), [(written_codes, 500), (computed_codes, 100)])
def test_every_code_that_can_be_produced_has_a_sentence(codes, at_least):
    found = set(codes())
    assert len(found) > at_least
    assert sorted(code for code in found if not Voice("pt").knows(code)) == []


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
