"""The commands that look things up: rules, tasks, traces, costs and alerts."""

from decimal import Decimal

from cabaz.app import alerts, conversations
from cabaz.app.alerts import watches
from cabaz.basket import control
from cabaz.basket.status import UNFINISHED
from cabaz.grocery.values import BadInput, reason
from cabaz.runtime import Event
from cabaz.shell.events import Listed, Said
from cabaz.shell.harness.turn import Turn

SHOWN_TASKS = 8
SHOWN_STEPS = 25
SHOWN_ALERTS = 10


async def tasks(turn: Turn, _: str) -> None:
    """The latest runs of any process, and every older one that is unfinished."""
    voice = turn.session.voice
    runs = [
        r for r in turn.home.runtime.runs() if r.driven or voice.knows(f"shell.graph_{r.graph}")
    ]
    rows = []
    for run in (r for n, r in enumerate(runs) if n < SHOWN_TASKS or r.status in UNFINISHED):
        code, done = f"shell.graph_{run.graph}", sum(t.state == "success" for t in run.tasks)
        about = reason(
            "shell.task_going" if run.status in UNFINISHED else "shell.task",
            what=voice(code) if voice.knows(code) else run.graph,
            status=f"status.{run.status}",
            at=run.created_at.isoformat(),
            done=done,
            steps=len(run.tasks),
        )
        rows.append((run.id, about))
    turn.emit(Listed([*reversed(rows)]) if rows else Said(reason("shell.no_tasks")))


async def trace(turn: Turn, words: str) -> None:
    """The latest run's last calls, or those that mention the words."""
    run = control.active_run(turn.home, None)
    events = turn.home.runtime.trace(run.id, containing=words or None)
    calls = [event for event in events if event.tool and (event.seconds or event.error)]
    turn.emit(Listed([(str(event.step), _call(event)) for event in calls[-SHOWN_STEPS:]]))
    shown = min(len(calls), SHOWN_STEPS)
    turn.say("shell.traced", "hint", shown=shown, calls=len(calls), run=run.id)


async def cost(turn: Turn, _: str) -> None:
    everything = conversations.exchanges(turn.home)
    here = [each for each in everything if each.conversation == turn.session.conversation]
    tokens, money = sum(each.tokens for each in here), sum((x.money for x in here), Decimal(0))
    turn.say("shell.cost", turns=len(here), tokens=tokens, money=money)
    settings = turn.home.settings
    turn.say("shell.cost_limits", "hint", tokens=settings.daily_tokens, money=settings.daily_money)


async def show_alerts(turn: Turn, words: str) -> None:
    verb, _, rest = words.partition(" ")
    if verb in ("slot", "vaga"):
        return await watch_slot(turn, rest)
    if verb in ("product", "produto"):
        return await watch_product(turn, rest)
    if words == "off":
        watches.stop_watching(turn.home)
    elif words:
        raise BadInput("shell.alerts_usage")
    elif raised := alerts.notices(turn.home)[-SHOWN_ALERTS:]:
        turn.emit(Listed([(turn.session.voice.date(n.at), n.reason) for n in raised]))
    for each in alerts.outlook(turn.home):
        turn.emit(Said(each))
    return turn.say("shell.alerts_usage", "hint")


async def watch_slot(turn: Turn, words: str) -> None:
    turn.emit(Said(watches.watch_slot(turn.home, words).in_words))
    turn.say("shell.while_open", "hint")


async def watch_product(turn: Turn, words: str) -> None:
    turn.emit(Said(watches.watch_product(turn.home, words).in_words))
    turn.say("shell.while_open", "hint")


def _call(event: Event) -> str:
    given = event.input if isinstance(event.input, dict) else {}
    change = given.get("change")
    about = f"{change['product']['name']} → {change['quantity']}" if change else given.get("query")
    failure = f"✗ {event.error.code}" if event.error else None
    return " · ".join(filter(None, (event.tool, about, f"{event.seconds:.2f}\xa0s", failure)))
