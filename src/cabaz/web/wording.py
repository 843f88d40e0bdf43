"""The catalogue's voice, with what only a page needs to say."""

import re
from collections.abc import Sequence
from decimal import Decimal

from cabaz.app.spending import aisle_name
from cabaz.basket.rules import in_words
from cabaz.grocery.language.marks import read_marks
from cabaz.grocery.lists import ListLine
from cabaz.grocery.products import Product
from cabaz.grocery.review.edits import AddRule, Edit, Pick, Priced, SetAmount, TakeBack
from cabaz.grocery.review.pack import ListEntry, Pack
from cabaz.grocery.shop import Slot
from cabaz.grocery.sizes import unit_price, without_size
from cabaz.grocery.values import Reason
from cabaz.messages import Voice

_SMALL_WORD = re.compile("[aà]s?|aos?|[dn]?os?|[dn]as?|de|com|em?|ou|para|por|sem|[cpsx]")
_UNIT = re.compile(r"\d.*|[cm]l|cm|kg|gr?s?|lt?|un(id?)?")
_INITIALS = re.compile("aaa?|dha|do[cp]|igp|pet|uht|x+l")


class Wording(Voice):
    def __call__(self, code: str, /, **args: object) -> str:
        """Where the catalogue says to type a command, `web.toml` may name a button instead."""
        own = "web." + code.replace(".", "__")
        sentence = super().__call__(own if self.knows(own) else code, **_title_case_names(args))
        quoted = r"«\1»" if self.language == "pt" else r"“\1”"
        return re.sub("`(.+?)`", quoted, sentence) if code.startswith("error.") else sentence

    def name(self, product: Product) -> str:
        return _title_case(product.name)

    def title_case(self, name: str) -> str:
        return _title_case(name)

    def short_name(self, product: Product) -> str:
        return _title_case(without_size(product.name) or product.name)

    def slot(self, slot: Slot) -> str:
        day = self._calendar(slot.start, "EEE, d MMM")
        return f"{day[:1].upper()}{day[1:]}, {self.time(slot.start)}–{self.time(slot.end)}"

    def run_kind(self, graph: str) -> str:
        """Another program's graph keeps its own name."""
        return self(f"web.run_{graph}") if self.knows(f"web.run_{graph}") else graph

    def aisle(self, aisle: str) -> str:
        return aisle_name(aisle, self)

    def sentence(self, reason: Reason) -> str:
        text = self.say(reason)
        return text[:1].upper() + text[1:]

    def amount(self, quantity: Decimal, product: Product) -> str:
        return self.number(quantity) + ("\xa0kg" if product.weighed else "")

    def price(self, product: Product) -> str:
        """Of one pack, and then by the kilo or litre."""
        if product.price is None:
            return self("web.no_price")
        if product.weighed:
            return f"{self.money(product.price)}/kg"
        if not (by_unit := unit_price(product)):
            return self.money(product.price)
        return f"{self.money(product.price)} · {self.money(by_unit[0])}/{by_unit[1]}"

    def search_words(self, product: Product) -> str:
        return " ".join(without_size(product.name).lower().split()[:4])

    def as_written(self, entry: ListEntry | ListLine) -> str:
        """Without its tick box or bullet."""
        return read_marks(entry.text).words or entry.text

    def edit(self, edit: Edit, log: Sequence[Edit], pack: Pack | None) -> str:
        """What was done, without who did it."""
        match edit:
            case SetAmount(quantity=0):
                return self(f"web.did_{edit.why or 'not_this_time'}", name=edit.product.name)
            case SetAmount():
                amount = self.amount(edit.quantity, edit.product)
                return self("web.did_set", name=edit.product.name, amount=amount)
            case Pick():
                return self._pick(edit, pack)
            case AddRule():
                return self("web.did_rule", rule=self.say(in_words(edit.rule)))
            case Priced():
                return self("web.did_price")
            case TakeBack():
                undone = next(earlier for earlier in log if earlier.id == edit.edit)
                return self("web.did_take_back", what=self.edit(undone, log, pack))
            case _:
                return self("web.did_recheck")

    def _pick(self, edit: Pick, pack: Pack | None) -> str:
        choice = pack.choice(edit.key) if pack else None
        if not choice:
            kind, _, item = edit.key.partition(":")
            return self("web.did_skip", name=item) if kind == "list" else self("web.did_answer")
        if picked := choice.but(pick=edit.pid).picked:
            return self("web.did_pick", name=picked.product.name)
        name = choice.about.product.name if choice.about else choice.subject
        return self("web.did_never_substitute" if edit.never else "web.did_skip", name=name)


def _title_case_names(args: dict[str, object]) -> dict[str, object]:
    return {
        key: _title_case(value)
        if key in ("name", "names", "subject", "other") and isinstance(value, str)
        else value
        for key, value in args.items()
    }


def _title_case(name: str) -> str:
    """The shop's capitals would shout. Any word may be a brand, so each keeps its first."""

    def hush(found: re.Match[str]) -> str:
        word = found[0].lower()
        if not found[0].isupper() or _INITIALS.fullmatch(word):
            return found[0]
        if _UNIT.fullmatch(word) or (found.start() and _SMALL_WORD.fullmatch(word)):
            return re.sub(r"(?<![a-z])l$", "L", word)  # "1l" would look like eleven
        return word.capitalize()

    # Some of the shop's names are UTF-8 that was read as Latin-1.
    name = re.sub("Ã[\x80-\xbf]", lambda found: found[0].encode("latin-1").decode(), name)
    return re.sub(r"\w+(?:'S\b)?", hush, name)
