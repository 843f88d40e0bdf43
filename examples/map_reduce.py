"""Map-reduce with an approval: audit many expense reports at once, then pay the total.

Each report has a branch of its own. The doubtful ones ask a person, all at the same time, and the
payment asks once more, since it cannot be undone. Run it with `python examples/map_reduce.py`.
"""

import asyncio
import tempfile
import time
from decimal import Decimal

from cabaz.runtime import Context, Graph, Runtime, tool

LIMIT = 300
Audit = Context[list[Decimal], list[str]]


@tool(effect="read", cost="network", timeout=5)
def read_report(report: str) -> Decimal:
    """Give a report's total. It stands for a blocking client, so it runs in a thread."""
    time.sleep(0.01)
    return Decimal(20 * int(report.removeprefix("R")))


@tool(effect="irreversible")
async def pay(ctx: Audit, amount: Decimal) -> None:
    """Make one bank transfer."""
    ctx.deps.append(amount)


async def audit(ctx: Audit, report: str) -> Decimal:
    total = await ctx.call(read_report, report=report)
    if total <= LIMIT:
        return total
    shown = {"report": report, "total": total}
    verdict = await ctx.ask("Accept this report?", options=["yes", "no"], context=shown)
    return total if verdict == "yes" else Decimal(0)


expenses = Graph("expenses", input=list[str])


@expenses.task()
async def audit_all(ctx: Audit) -> list[Decimal]:
    return await ctx.map(audit, ctx.input, concurrency=5)


@expenses.task(after=[audit_all])
async def pay_total(ctx: Audit) -> None:
    await ctx.call(pay, amount=sum(ctx.result(audit_all), Decimal(0)))


async def main() -> None:
    paid: list[Decimal] = []
    with tempfile.TemporaryDirectory() as folder:
        async with Runtime(f"{folder}/expenses.db") as runtime:
            run = await runtime.run(expenses, input=[f"R{n}" for n in range(1, 19)], deps=paid)
            while run.status == "waiting":  # Another process could do this, on another day.
                print(f"{len(run.questions)} open: {run.questions[0].text}")
                for question in run.questions:
                    refused = question.context.get("report") == "R17"
                    runtime.answer(run.id, question.id, "no" if refused else "yes")
                run = await runtime.resume(run.id, deps=paid)
    print(f"{run.status}: paid {', '.join(map(str, paid))}")


if __name__ == "__main__":
    asyncio.run(main())
