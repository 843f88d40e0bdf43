import asyncio
import re
from decimal import Decimal
from pathlib import Path

import pytest

from cabaz.runtime import Budget, Graph, Refused, Runtime, Spend, tool
from cabaz.runtime.evals import Case, CaseResult, Gates, Outcome, Results, Suite, evaluate

MANUAL = (Path(__file__).parents[2] / "docs/evals.md").read_text(encoding="utf-8")
(TIDY,) = re.findall(r'write_text\("""\n(.*?)"""', MANUAL, re.DOTALL)
FACTS = {"cart": {"milk": Decimal("6.0"), "kilos": Decimal("1.20")}, "codes": ("a", "b"), "s": "ok"}


def suite_of(*cases, always=None):
    cases = [Case(**{"id": str(n), "slices": ["s"], **case}) for n, case in enumerate(cases)]
    return Suite(name="s", version=1, hash="h", always=always or {}, cases=cases)


async def the_facts(case):
    return Outcome(FACTS)


def results_of(**slices):
    """Each slice is a string of + and -. The nth case takes n seconds and a cent."""
    marks = [(name, mark) for name, marks in slices.items() for mark in marks]
    cases = [
        CaseResult(
            id=f"case-{n}",
            slices=[name],
            misses=["wrong"] * (mark == "-"),
            breaches=[],
            spend=Spend(steps=n, money="0.01", seconds=n),
        )
        for n, (name, mark) in enumerate(marks, 1)
    ]
    return Results(suite="s", version=1, hash="h", cases=cases)


def load(tmp_path, text):
    (tmp_path / "tidy.toml").write_text(text, "utf-8")
    return Suite.load(tmp_path / "tidy.toml")


@pytest.mark.parametrize(
    ("holds", "fails"),
    [
        ({"cart": {"milk": 6, "kilos": 1.2}}, {"cart": {"milk": 6, "kilos": 1.3}}),
        ({"cart": {"is": {"milk": 6, "kilos": 1.2}}}, {"cart": {"is": {"milk": 6}}}),
        ({"cart": {"milk": {"min": 6}}}, {"cart": {"milk": {"min": 7}}}),
        ({"cart": {"milk": {"max": 6}}}, {"cart": {"milk": {"max": 5}}}),
        ({"s": {"one_of": ["ok", "fine"]}}, {"s": {"one_of": ["fine"]}}),
        ({"codes": {"has": ["b"]}}, {"codes": {"has": ["b", "c"]}}),
        ({"codes": {"lacks": ["c"]}}, {"codes": {"lacks": ["c", "a"]}}),
        ({"codes": ["a", "b"]}, {"codes": ["b", "a"]}),
        # A slip in a predicate fails its case.
        ({"s": "ok"}, {"cart": {"mlik": {"max": 9}}}),
        ({"s": "ok"}, {"s": {"lacks": ["x"]}}),
        ({"s": "ok"}, {"codes": {"lacks": "xyz"}}),
        ({"s": "ok"}, {"s": {"min": 1}}),
        ({"s": "ok"}, {"cart": {}}),
    ],
)
async def test_predicates(holds, fails):
    results = await evaluate(suite_of({"expect": holds}, {"expect": fails}), the_facts)
    assert [case.success for case in results.cases] == [True, False]


async def test_a_crash_or_a_hang_fails_only_its_own_case():
    async def attempt(case):
        assert case.expect == {}
        if case.instruction == "crash":
            raise TimeoutError("of its own")
        if case.instruction == "hang":
            await asyncio.Event().wait()
        return Outcome(FACTS)

    fine = {"expect": {"s": "ok"}}
    hangs = fine | {"instruction": "hang", "budget": Budget(seconds=0.01)}
    results = await evaluate(suite_of(fine | {"instruction": "crash"}, hangs, fine), attempt)
    assert [case.misses for case in results.cases] == [
        ("raised TimeoutError: of its own",),
        ("over its budget of 0.01 seconds",),
        (),
    ]


async def test_the_right_outcome_at_too_many_steps_fails(tmp_path):
    @tool(effect="read")
    async def look() -> None:
        """Look."""

    graph = Graph("looking")

    @graph.task()
    async def twice(ctx) -> None:
        await ctx.call(look)
        await ctx.call(look)

    async with Runtime(tmp_path / "runs.db") as runtime:
        run = await runtime.run(graph)

    async def attempt(case):
        return Outcome(FACTS, [run, run])

    steps = 2 * run.spend.steps
    cases = ({"expect": {"s": "ok"}, "budget": Budget(steps=n)} for n in (steps, steps - 1))
    results = await evaluate(suite_of(*cases), attempt)
    assert [case.success for case in results.cases] == [True, False]


async def test_one_breach_fails_the_laxest_gates():
    results = await evaluate(suite_of({"expect": {"s": "ok"}}, always={"codes": []}), the_facts)
    assert Gates(success=0, slice_success=0).failures(results) == ["0 broke what must always hold"]


def test_each_gate_fails_just_past_its_limit():
    results = results_of(big="+" * 16, small="+++-")
    assert (results.overall.mean_steps, results.slices["small"].successes) == (10.5, 3)
    limits = {"success": 0.95, "slice_success": 0.75, "money": "0.2", "p95_seconds": 19}
    assert Gates(**limits).failures(results) == []
    tighter = {"success": 0.96, "slice_success": 0.76, "money": "0.19", "p95_seconds": 18.9}
    for name, limit in tighter.items():
        assert len(Gates(**limits | {name: limit}).failures(results)) == 1


def test_a_baseline_catches_a_regression_that_the_rate_hides(tmp_path):
    results_of(s="-++").save(tmp_path / "before.json")
    before, lax = Results.load(tmp_path / "before.json"), Gates(success=0, slice_success=0)
    assert lax.failures(results_of(s="+-"), before) == ["case-2 succeeded in the baseline"]
    for other in (results_of(s="++++"), before.model_copy(update={"hash": "other"})):
        with pytest.raises(Refused, match="does not cover"):
            lax.failures(other, before)


def test_a_baseline_of_a_later_format_is_refused(tmp_path):
    later = results_of(s="+").model_dump_json().replace('"format":1', '"format":2')
    (tmp_path / "later.json").write_text(later)
    with pytest.raises(Refused, match="format"):
        Results.load(tmp_path / "later.json")


@pytest.mark.parametrize(
    "change", [("b.log", "c.log"), ("steps = 20", "steps = 21"), ("has ", "lacks ")]
)
def test_changed_cases_need_a_new_version_and_hash(tmp_path, change):
    changed = re.sub(rf"\b{change[0]}", change[1], TIDY)
    with pytest.raises(Refused, match="version = 2") as refusal:
        load(tmp_path, changed)
    new = re.search(r'hash = "\w+"', refusal.value.message)[0]
    assert load(tmp_path, re.sub(r'hash = "\w+"', new, changed)).hash in new


def test_layout_and_prose_are_not_locked(tmp_path):
    reworded = "\ufeff# A comment\n" + TIDY.replace("[[case]]", '[[case]]\nabout = "Why."')
    suite = load(tmp_path, reworded)
    assert [(case.id, case.budget.steps) for case in suite.only("edges").cases] == [
        ("nothing-to-do", 20)
    ]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("format = 1", "format = 2", "format"),
        ("format = 1", "format =", "TOML"),
        ("format = 1", 'format = 1\ninclude = ["gone.toml"]', "gone.toml"),
        ("nothing-to-do", "only-logs", "two cases"),
        ('expect.files = ["notes.txt"]', "", "case only-logs: expect"),
        ('expect.files = ["notes.txt"]', "expect.a = 1\nbudget = 3", "case only-logs: budget"),
    ],
)
def test_a_broken_suite_is_refused_by_name(tmp_path, old, new, says):
    with pytest.raises(Refused, match=says):
        load(tmp_path, TIDY.replace(old, new))


@tool(effect="read", cost="paid")
async def think(ctx, hang: bool) -> None:
    ctx.charge(tokens=10, money=Decimal("0.25"))
    if hang:
        ctx.deps()
        await asyncio.Event().wait()


@pytest.mark.parametrize("ending", ["time-out", "error"])
async def test_a_case_that_never_returns_counts_what_it_spent(tmp_path, monkeypatch, ending):
    graph, limits, timeout = Graph("slow"), [], asyncio.timeout
    monkeypatch.setattr(asyncio, "timeout", lambda s: limits.append(timeout(s)) or limits[-1])

    @graph.task()
    async def work(ctx):
        await ctx.call(think, hang=False)
        await ctx.call(think, hang=ending == "time-out")

    async def attempt(case):
        async with Runtime(tmp_path / "runs.db") as runtime:
            await runtime.run(graph, deps=lambda: limits[0].reschedule(0))
        raise ValueError("No facts.")

    (case,) = (await evaluate(suite_of({"expect": {"s": "ok"}}), attempt)).cases
    assert (case.success, case.tools, case.budget_used) == (False, ("think",), 0.5)
    assert (case.spend.steps, case.spend.tokens, case.spend.money) == (2, 20, Decimal("0.5"))


def test_mean_money_and_steps_to_success_are_reported_and_gated():
    results, anything = results_of(s="+-+-"), {"success": 0, "slice_success": 0}
    assert (results.overall.mean_money, results.overall.steps_to_success) == (Decimal("0.01"), 2)
    assert Gates(**anything, mean_money="0.01", steps_to_success=2).failures(results) == []
    assert len(Gates(**anything, mean_money="0.009", steps_to_success=1.9).failures(results)) == 2
    assert Gates(**anything, steps_to_success=9).failures(results_of(s="-"))


def test_results_are_grouped_by_tool_steps_and_budget():
    plain = results_of(s="+++++-+")
    used = [0.1, 0.25, 0.26, 0.7, 1, 1.01, None]
    cases = [
        case.model_copy(update={"tools": ("read", "write")[: 1 + (n > 4)], "budget_used": used[n]})
        for n, case in enumerate(plain.cases)
    ]
    results = plain.model_copy(update={"cases": tuple(cases)})

    def counts(scores):
        return " ".join(f"{name}={s.successes}/{s.cases}" for name, s in scores.items())

    assert counts(results.by_tool) == "read=6/7 write=1/2"
    assert counts(results.by_steps) == "0-5=5/5 6-10=1/2"
    assert counts(results.by_budget) == "0-25%=2/2 26-50%=1/1 51-75%=1/1 76-100%=1/1 >100%=0/1"
