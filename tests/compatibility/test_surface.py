import json
import re
from pathlib import Path

import jsonschema
import pytest

from cabaz.app.journal.schemas import RECORDS, schema
from cabaz.basket.lookup import review_of
from cabaz.display.json_report import report_as_json
from tests.compatibility import surface
from tests.households import english

HERE = Path(__file__).parent
DOCS = HERE.parents[1] / "docs"


def read(path):
    return json.loads(path.read_text("utf-8"))


def still_accepts(now, released):
    """Every released parameter is there, in its place, and none has become required."""
    required = {word for word in now.split() if word.endswith("!")}
    now_order, now_all = (part.replace("!", "").split() for part in (now.partition("*")[0], now))
    order, every = (
        part.replace("!", "").split() for part in (released.partition("*")[0], released)
    )
    positional = [word for word in order if not word.startswith("-")]
    return (
        required <= set(released.split())
        and set(every) - {"*"} <= set(now_all)
        and [word for word in now_order if not word.startswith("-")][: len(positional)]
        == positional
    )


@pytest.mark.parametrize("kind", ["python", "commands"])
def test_nothing_public_is_lost_or_added_unawares(kind):
    released, now = read(HERE / f"{kind}.json"), getattr(surface, kind)()
    broken = [
        name for name in released if name not in now or not still_accepts(now[name], released[name])
    ]
    assert broken == []
    assert now == released, (
        "The surface grew. If that is meant: python -m tests.compatibility.record"
    )


@pytest.mark.parametrize("record", RECORDS)
def test_the_published_schemas_are_current(record):
    assert read(DOCS / "schemas" / f"{record}.json") == schema(record)


async def test_real_records_fit_the_published_schemas(we, cabaz):
    we.sells_out("tuna")
    shown = await we.run("2 ovos")
    await we.set("milk", 4)
    described = cabaz("describe").json
    async with we.open() as home:
        records = {
            "graph": described["graphs"],
            "tool": described["tools"],
            "state": [review_of(home, shown.run_id).model_dump(mode="json")],
            "trace": [event.model_dump(mode="json") for event in home.runtime.trace()],
        }
    for name, found in records.items():
        validator = jsonschema.Draft202012Validator(read(DOCS / "schemas" / f"{name}.json"))
        assert found and all(map(validator.is_valid, found))
        assert not validator.is_valid({"name": 1, "pack": 1, "run": 1})


async def test_the_json_of_a_run_keeps_its_names(we):
    we.sells_out("tuna")
    printed = report_as_json(await we.run("2 ovos\nleite?", slot="sábado"), english)
    line = "pid name quantity unit price source reason"
    choice = "key name reason pick options"
    assert printed.keys() >= {
        *("run_id", "status", "version", "cart_read", "cart_url", "total", "warnings", "notes"),
        *("savings", "questions", "error_code"),
    }
    for part, names in {
        "lines": "pid name quantity",
        "draft": line,
        "left_out": line,
        "list": "text outcome pid reason",
        "substitutions": f"pid {choice}",
        "decisions": choice,
        "slots": "start end price fits reason",
    }.items():
        assert printed[part][0].keys() >= set(names.split()), part


def test_the_manual_names_every_command_and_setting():
    manual = (DOCS / "commands.md").read_text("utf-8")
    commands = surface.commands()
    settings = commands.pop("settings").split()
    assert [name for name in commands if not re.search(rf"`{name}[ `]", manual)] == []
    assert [name for name in settings if f"`{name}`" not in manual] == []
