"""What a command has to work with."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from cabaz.app.conversations import Outcome
from cabaz.app.home import Home
from cabaz.basket.lookup import latest_run_id
from cabaz.basket.report import report
from cabaz.basket.text_edits import Changed, Wish
from cabaz.grocery.lists import ListLine, ShoppingList
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import Option
from cabaz.grocery.rules import Rule
from cabaz.grocery.values import Reason, reason
from cabaz.messages import Voice, plain
from cabaz.runtime import Event
from cabaz.shell.events import Offered, Said, Stepped, Tone, TurnEvent
from cabaz.shell.state import Question, Ticket, TurnState

BY = "shell"


@dataclass(frozen=True)
class LastChange:
    """What the last sentence did, so that the next can correct it, undo it or say "it"."""

    wish: Wish | None
    """Its last wish about one thing."""
    product: Product | None = None
    edits: tuple[str, ...] = ()
    """Those made for `wish`."""
    earlier_edits: tuple[str, ...] = ()
    """Those made for the rest of the sentence."""
    list_before: ShoppingList | None = None
    rules: tuple[Rule, ...] = ()
    by_assistant: bool = False


@dataclass
class ShellSession:
    """What lasts from turn to turn."""

    home: Home
    voice: Voice
    state: TurnState
    conversation: str
    leave: Callable[[], None]
    open_page: Callable[[], Awaitable[str]] | None = None
    """Serves the review page, and gives its link. None when nobody is there to look."""
    is_demo: bool = False
    last_change: LastChange | None = None
    asked_about: ListLine | None = None
    """The thing of a question since the last change, which "tira" or "põe 8" is then about."""
    seen: tuple[str, int] | None = None
    """The run and version of the review that was last shown."""


@dataclass
class Turn:
    session: ShellSession
    ticket: Ticket
    emit: Callable[[TurnEvent], None]
    tokens: int = 0
    money: Decimal = Decimal(0)
    outcome: Outcome = "done"
    run_id: str | None = None
    """The run that this turn is driving."""
    has_remembered: bool = False

    @property
    def home(self) -> Home:
        return self.session.home

    @property
    def has_draft(self) -> bool:
        return bool(latest_run_id(self.home)) and report(self.home).editable

    def say(self, code: str, tone: Tone = "plain", /, **args: str | int | Decimal | date) -> None:
        self.emit(Said(reason(code, **args), tone))

    def watch(self, event: Event) -> None:
        self.run_id = event.run
        self.tokens += event.tokens
        self.money += event.money
        self.emit(Stepped(event))

    async def confirm(self, code: str, /, **args: str | int | Decimal) -> bool:
        voice = self.session.voice
        question = Question(plain(f"{voice(code, **args)} {voice('show.yes_or_no')}"))
        return bool(await self.ask(question))

    async def choose(
        self, about: Reason, options: Sequence[Option | Reason], prompt: Reason
    ) -> int | None:
        """Return the option's number from 1, 0 for none of them, or None for no answer."""
        self.emit(Said(about, "title"))
        self.emit(Offered(tuple(options)))
        number = await self.ask(Question(self.session.voice.say(prompt), "number", len(options)))
        return None if number is None else int(number)

    async def pick(
        self, about: Reason, options: Sequence[Option], *, or_all: bool = False
    ) -> list[Option]:
        """Return the option that the person picks, all of them, or none."""
        offered: list[Option | Reason] = [*options]
        offered += [reason("wish.all_of_them")] if or_all else []
        if not (number := await self.choose(about, offered, reason("shell.which_number"))):
            self.say("shell.left_alone")
            return []
        return list(options) if number > len(options) else [options[number - 1]]

    def show_changes(self, changes: Sequence[Changed], wish: Wish | None = None) -> None:
        """Show changes to the draft, and remember them for "desfaz isso"."""
        for change in changes:
            self.emit(change)
        product = changes[0].product if len(changes) == 1 else None
        if product and not wish:
            wish = Wish(verb="set", line=ListLine(text=product.name, item=product.name.lower()))
        edits = tuple(change.edit_id for change in changes if change.edit_id)
        self.remember(LastChange(wish, product, edits))

    def remember(self, change: LastChange) -> None:
        """Make this the last change. Those that this turn made before are undone with it."""
        if (last := self.session.last_change) and self.has_remembered:
            change = replace(
                change,
                earlier_edits=last.earlier_edits + last.edits,
                list_before=last.list_before or change.list_before,
                rules=last.rules + change.rules,
            )
        self.session.last_change, self.has_remembered = change, True
        self.session.asked_about = None

    async def ask(self, question: Question) -> str | None:
        return await self.session.state.ask(self.ticket, question)
