"""What a command has to work with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from cabaz.app.conversations import Outcome
from cabaz.app.home import Home
from cabaz.basket.text_edits import Wish
from cabaz.grocery.lists import ShoppingList
from cabaz.grocery.products import Product
from cabaz.grocery.review.pack import Option
from cabaz.grocery.values import Reason, reason
from cabaz.messages import Voice, plain
from cabaz.runtime import Event
from cabaz.shell.events import Offered, Said, Stepped, Tone, TurnEvent
from cabaz.shell.state import Question, Ticket, TurnState

BY = "shell"


@dataclass(frozen=True)
class Amendable:
    """The last wish, and what it did: an edit of the draft, or a line of the list."""

    wish: Wish | None
    """None when the assistant took it."""
    product: Product | None = None
    edits: tuple[str, ...] = ()
    list_before: ShoppingList | None = None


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
    last_wish: Amendable | None = None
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

    @property
    def home(self) -> Home:
        return self.session.home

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
        self, about: Reason, options: tuple[Option, ...], prompt: Reason
    ) -> int | None:
        """The option's number from 1, 0 for none of them, or None for no answer."""
        self.emit(Said(about, "title"))
        self.emit(Offered(options))
        number = await self.ask(Question(self.session.voice.say(prompt), "number", len(options)))
        return None if number is None else int(number)

    async def ask(self, question: Question) -> str | None:
        return await self.session.state.ask(self.ticket, question)
