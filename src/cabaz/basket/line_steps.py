"""Finds a product in past runs, and tells in words which steps decided its line.

It reads the recorded JSON, not today's classes, so that it also explains runs of older releases.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from cabaz.agents import tools
from cabaz.agents.coordinator import shopping
from cabaz.basket.basket import Basket
from cabaz.basket.lookup import find_run_id, follow_ups_of, skipping_damage
from cabaz.basket.report import report
from cabaz.grocery.review.pack import Line
from cabaz.grocery.text import fold
from cabaz.grocery.values import Reason, reason
from cabaz.runtime import Event, Run

RUNS_SEARCHED = 20

Record = dict[str, Any]


@dataclass(frozen=True)
class Decision:
    """What one step decided or did about one product."""

    pid: str
    name: str
    what: Reason
    because: Reason | None = None


def lines_named(basket: Basket, run_id: str, words: str) -> list[Line]:
    """Return a review's lines with this pid or with all these words, drafted ones first."""
    pack, wanted = report(basket, run_id).pack, fold(words).split()
    lines = [
        line
        for line in (pack.lines if pack else ())
        if line.pid == words.strip() or all(word in fold(line.product.name) for word in wanted)
    ]
    return sorted(lines, key=lambda line: not line.quantity)


def search_runs(basket: Basket, words: str) -> list[tuple[Run, list[Line]]]:
    """Return the recent shopping runs that considered such a product, newest first."""
    found = []
    for run in basket.runtime.runs(graph=shopping.name, limit=RUNS_SEARCHED):
        with skipping_damage(basket):
            if lines := lines_named(basket, run.id, words):
                found.append((run, lines))
    return found


def steps_of_line(basket: Basket, run_id: str, pid: str) -> list[tuple[Event, Decision]]:
    """Return the steps of a run and its approval that changed this product's line, in order."""
    run_id = find_run_id(basket, run_id)
    steps, last_said = [], dict[str, Decision]()
    for id in [run_id, *(run.id for run in follow_ups_of(basket, run_id))]:
        for event in basket.runtime.events(id):
            for (topic, about), decision in _decisions_by_topic(event).items():
                if about == pid and last_said.get(topic) != decision:
                    last_said[topic] = decision
                    steps.append((event, decision))
            for edit in event.output.get("edits", ()) if event.kind == "state" else ():
                if undone := last_said.get(f"edit {edit.get('edit')}"):
                    taken_back = reason("why.step_taken_back", by=edit["by"])
                    last_said[f"edit {edit['id']}"] = Decision(pid, undone.name, taken_back)
                    steps.append((event, last_said[f"edit {edit['id']}"]))
    return sorted(steps, key=lambda step: step[0].at)


def decisions_in(event: Event) -> list[Decision]:
    """Return what one step's result says about each product, without repeats."""
    return list(_decisions_by_topic(event).values())


def _decisions_by_topic(event: Event) -> dict[tuple[str, str], Decision]:
    """Return a step's decisions by topic and pid, so that a later repeat can be recognised."""
    found: dict[tuple[str, str], Decision] = {}
    for topic, decision in _read_decisions(event):
        # After its pack, a result may list sold-out lines as they were wanted.
        found.setdefault((topic, decision.pid), decision)
    return found


def _read_decisions(event: Event) -> Iterator[tuple[str, Decision]]:
    if event.kind == "call" and event.tool == tools.set_quantity.name:
        yield f"write {event.run} {event.step}", _write(event)
    if event.kind not in ("task", "state"):
        return
    for record in _records(event.output):
        if _has(record, "line", "probability", "reason") and record["line"].get("pid"):
            chance = reason("why.step_forecast", probability=record["probability"])
            yield "forecast", _about(record["line"], chance, record["reason"])
        elif _has(record, "product", "source", "quantity", "reason"):
            what = _amount("why.step_drafted", record) or reason("why.step_left_out")
            if not record.get("edited_by"):  # The edit is a step of its own.
                yield "line", _about(record["product"], what, record["reason"])
        elif _has(record, "product", "quantity", "by"):
            by = record["by"]
            what = _amount("why.step_edited", record, by=by) or reason("why.step_removed", by=by)
            yield f"edit {record['id']}", _about(record["product"], what)
        elif record.get("kind") == "substitute" and _has(record, "about", "options"):
            yield from _substitution(record)
        elif _has(record, "key", "by") and record["key"].startswith("substitute:"):
            code = "why.step_picked" if record["pid"] else "why.step_refused"
            for pid in filter(None, (record["key"].partition(":")[2], record["pid"])):
                yield f"edit {record['id']}", Decision(pid, "", reason(code, by=record["by"]))


def _write(event: Event) -> Decision:
    change = event.input["change"]
    if not event.output:
        what = reason("why.step_write_failed", asked=change["quantity"])
    elif event.output["outcome"] == "unavailable":
        what = reason("why.step_sold_out", asked=change["quantity"])
    else:
        what = reason("why.step_written", asked=change["quantity"], found=event.output["quantity"])
    return _about(change["product"], what)


def _substitution(choice: Record) -> Iterator[tuple[str, Decision]]:
    missing = choice["about"]["product"]
    pick = next((o for o in choice["options"] if o["product"]["pid"] == choice["pick"]), None)
    if not pick:
        yield "substitute", _about(missing, reason("why.step_no_substitute"))
        return
    replaced = reason("why.replaced", name=pick["product"]["name"])
    yield "substitute", _about(missing, replaced, pick["reason"])
    stands_in = reason("why.step_stands_in", name=missing["name"])
    yield f"substitute {missing['pid']}", _about(pick["product"], stands_in, pick["reason"])


def _amount(code: str, record: Record, **args: str) -> Reason | None:
    """Return a reason that gives the record's amount, or None if that is zero."""
    quantity, unit = Decimal(record["quantity"]), " kg" if record["product"]["weighed"] else ""
    return reason(code, quantity=quantity, unit=unit, **args) if quantity else None


def _about(product: Record, what: Reason, because: Record | None = None) -> Decision:
    why = Reason.model_validate(because) if because else None
    return Decision(product["pid"], product["name"], what, why)


def _has(record: Record, *fields: str) -> bool:
    return all(record.get(field) is not None for field in fields)


def _records(value: object) -> Iterator[Record]:
    """Yield every JSON object in a value, at any depth."""
    inner: Sequence[object] = value if isinstance(value, list) else ()
    if isinstance(value, dict):
        yield value
        inner = list(value.values())
    for each in inner:
        yield from _records(each)
