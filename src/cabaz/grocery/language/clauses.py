"""Groups the pieces of a sentence into clauses, and finds the things and amounts of each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from cabaz.grocery.language.cues import Piece, count_in, cue_set, letters, scan
from cabaz.grocery.language.words import lexicon, read_words

_JOINTS = ("comma", "asked", "and", "but", "because", "that", "except")
_NOUNS = ("name", "word")
_OF_A_THING = ("article", "amount", "chatter", "who", "this", *_NOUNS)
_OF_A_PERSON = ("want", "need", "dislike")


class Thing(NamedTuple):
    at: int
    """Its place among the pieces of its clause."""
    name: str
    words: str
    """The name, with the amount that stands right before it."""
    link: str
    """The "de" or "sem" before it, if any."""
    is_known: bool

    @property
    def is_a_kind(self) -> bool:
        """Whether it only says which kind of something: "magro", "sem lactose"."""
        known = lexicon()
        stems = set(read_words(self.name))
        return stems <= known.spelling.keys() and stems.isdisjoint(known.starters)


@dataclass(frozen=True)
class Clause:
    sentence: str
    pieces: tuple[Piece, ...]
    joint: str = ""
    """What parts it from the clause before: `comma`, `and`, `but`, `because`, `that`, `except`."""
    asked: bool = False

    @property
    def text(self) -> str:
        return self.between(0, len(self.pieces) - 1)

    def between(self, first: int, last: int) -> str:
        return self.sentence[self.pieces[first].start : self.pieces[last].end]

    @cached_property
    def kinds(self) -> list[str]:
        return [piece.kind for piece in self.pieces]

    @cached_property
    def nouns(self) -> list[Thing]:
        """All that may be a product."""
        return [self._thing(at) for at, kind in enumerate(self.kinds) if kind in _NOUNS]

    @cached_property
    def things(self) -> list[Thing]:
        """The known products, or failing that, the first noun that stands where one would."""
        if len(self.nouns) == 2 and self._narrows(*self.nouns):
            kind, which = self.nouns
            name = f"{kind.name} {which.link} {which.name}"
            return [kind._replace(name=name, words=name)]
        if known := {noun.name.lower(): noun for noun in self.nouns[::-1] if noun.is_known}:
            return sorted(known.values())
        if len(self.nouns) > 1 and cue_set("orders").isdisjoint(self.kinds):
            return []  # "o Pedro acabou o curso"
        misplaced = ("chatter", "are", "word", "not", "doubt", "who")
        return [noun for noun in self.nouns if self.before(noun.at) not in misplaced][:1]

    @property
    def name(self) -> str:
        return " ".join(thing.name for thing in self.things)

    @cached_property
    def amounts(self) -> list[str]:
        """The amounts that stand apart from a thing. Of "de 8 para 4", only the second."""
        attached = {at for thing in self.things for at in range(self._opening(thing.at), thing.at)}
        places = [at for at, kind in enumerate(self.kinds) if kind == "amount"]
        places = [at for at in places if at not in attached and self.before(at) != "instead_of"]
        targets = [at for at in places if self.before(at) == "to"]
        return [self.between(at, at) for at in targets or places]

    @property
    def words(self) -> str:
        """The thing, with its amount first."""
        if self.amounts:
            return f"{self.amounts[0]} {self.name}".strip()
        return " ".join(thing.words for thing in self.things)

    @cached_property
    def chatter(self) -> list[int]:
        """The places of the pieces that say nothing about the shopping."""
        used = {thing.at for thing in self.things}
        idle = ("chatter", "purpose", "doubt", *_NOUNS)
        return [at for at, kind in enumerate(self.kinds) if kind in idle and at not in used]

    @cached_property
    def cues(self) -> frozenset[str]:
        """The cues, with those that tell how the clause is built. `sentences.toml` lists them."""
        cues = set(self.kinds) - {"amount", "chatter", *_NOUNS}
        telling = [
            at
            for at, kind in enumerate(self.kinds)
            if at not in self.chatter and kind not in cue_set("neutral")
        ]
        idle = [at for at in self.chatter if self.kinds[at] != "purpose"]
        cues |= {"chatter" if telling and at < telling[-1] else "tail" for at in idle}
        verb = next((at for at in telling if self.kinds[at] not in ("amount", *_NOUNS)), None)
        if self.things and verb is not None and any(verb < n < self.things[0].at for n in idle):
            cues.add("apart")
        if self.amounts or (self.words and count_in(self.words) is not None):
            cues.add("counted")
        if self.amounts and self.things and self.things[0].at == min(telling):
            cues.add("topic")
        return frozenset(cues | ({"asked"} if self.asked and "polite" not in cues else set()))

    @property
    def telling(self) -> frozenset[str]:
        """The cues that say what to do, without those that may stand beside any."""
        return self.cues - cue_set("neutral")

    @property
    def opens_with_its_thing(self) -> bool:
        return bool(self.things) and self.part(0, self.things[0].at).telling <= {"asked"}

    def before(self, at: int) -> str:
        """Return the kind of the piece before one, passing over articles and fillers."""
        return next((k for k in reversed(self.kinds[:at]) if k not in ("article", "filler")), "")

    def part(self, start: int, stop: int | None = None) -> "Clause":
        return replace(self, pieces=self.pieces[start:stop])

    def _narrows(self, kind: Thing, which: Thing) -> bool:
        """Whether one noun picks among the other: "das salsichas tira as de frango"."""
        is_picked = which.link and self.kinds[which.at - 2 : which.at] == ["article"] * 2
        return bool(is_picked and cue_set("neutral").issuperset(self.kinds[: kind.at]))

    def _opening(self, at: int) -> int:
        """Return where "2 caixas de 6 ovos" begins, given the place of its name."""
        start = at
        for place in range(at - 1, -1, -1):
            if self.kinds[place] == "amount":
                start = place
            elif self.kinds[place] not in ("article", "this"):
                break
        return start

    def _thing(self, at: int) -> Thing:
        name, start = self.between(at, at), self._opening(at)
        amounts = (self.between(n, n) for n in range(start, at) if self.kinds[n] == "amount")
        counted = self.between(start, at)
        if re.search(r"\b(?:d[oa]s|de(?:ss|st)[ea]s?|the|those|these)\b", letters(counted)):
            counted = " ".join([*amounts, name])  # "uma das massas"
        if start < at and count_in(counted) is None:  # a list takes "um bongo" for the brand
            counted = f"{count_in(self.between(start, start)) or ''} {name}".strip()
        link = self.between(at - 1, at - 1).lower() if at else ""
        is_a_link = re.fullmatch("d[eoa]s?|em|sem|com", link)
        return Thing(at, name, counted, link if is_a_link else "", self.kinds[at] == "name")


def read_clauses(text: str, products: Iterable[str]) -> list[Clause]:
    """Split at commas and conjunctions, and where a new verb shows that one was left out."""
    clauses: list[Clause] = []
    run: list[Piece] = []
    joint = ""
    for piece in [*_in_context(text, scan(text, products)), Piece("comma", 0, 0)]:
        if piece.kind not in _JOINTS:
            run.append(piece)
            continue
        if run:
            clauses += _split(Clause(text, tuple(run), joint, asked=piece.kind == "asked"))
        elif piece.kind == "asked" and clauses:
            clauses[-1] = replace(clauses[-1], asked=True)
        if run or piece.kind not in ("comma", "asked"):
            joint = "comma" if piece.kind == "asked" else piece.kind
        run = []
    return [replace(clause, pieces=tuple(_with_chatter(clause))) for clause in clauses]


def _in_context(text: str, pieces: Sequence[Piece]) -> Iterator[Piece]:
    """Settle the words that have two meanings, by what stands beside them."""
    kinds = ["comma", *(piece.kind for piece in pieces), "comma"]
    for at, piece in enumerate(pieces, start=1):
        kind, before, after = piece.kind, kinds[at - 1], kinds[at + 1]
        said = letters(text[piece.start : piece.end])
        is_first = set(kinds[1:at]) <= cue_set("neutral") | {"and", "but", "comma"}
        if kind == "because" and said in ("porque", "pq"):
            is_asked = next(k for k in kinds[at:] if k in ("comma", "asked")) == "asked"
            kind = "why" if is_first or is_asked or after == "comma" else kind
        elif kind == "that" and (is_first or before in ("article", *cue_set("asking"))):
            kind = "what"
        elif kind == "if" and before in ("not", "already", "still", "never", "that", "show"):
            kind = "filler"  # "já se acabou"
        elif kind == "article" and said in ("a", "em") and after == "amount" and not is_first:
            is_a_step = said == "em" and {"more", "less", "remove"}.intersection(kinds[:at])
            kind = "by" if is_a_step else "to"  # "aumenta em 2", "põe os ovos a 12"
        elif said == "a" and before == "set" and after in _NOUNS and "name" in kinds[:at]:
            kind = "for"  # "o branco passa a tinto"
        elif said == "to" and before in _NOUNS and "prefer" in kinds[:at]:
            kind = "instead_of"
        elif kind == "polite" and said.endswith(" para") and before in _JOINTS and not is_first:
            kind = "for" if after in _OF_A_THING else kind  # "junta natas, são para o bacalhau"
        elif kind == "to" and after not in ("amount", "only"):
            kind = "for"
        elif said == "por" and before in ("polite", "need", "want", "not", "again", "comma"):
            kind = "put"  # "pôr" without its accent
        elif said == "no" and is_first and after in ("comma", *_NOUNS) and len(pieces) == 2:
            kind = "not"  # "no bananas"
        elif said == "one" and before in _NOUNS and after in _JOINTS:
            kind = "filler"  # "the Greek one"
        elif kind in _NOUNS and (
            after in _OF_A_PERSON or kinds[at + 1 : at + 3] == ["not", "want"]
        ):
            is_someone = kind == "word" or (text[piece.start].isupper() and before == "article")
            has_object = not set(_NOUNS).isdisjoint(kinds[at + 1 :])
            kind = "who" if is_someone and has_object else kind  # "o João quer gelado"
        elif said == "de mais" and after in ("amount", *_NOUNS):
            kind = "more"  # "preciso de mais natas"
        elif kind == "others" and after in _NOUNS:
            kind = "article"
        elif said == "sempre" and is_first and after in ("want", "need"):
            kind = "actually"  # "sempre quero o gin" is "after all"
        elif kind == "word" and before in ("want", "need") and re.fullmatch(r"\w+[aei]r", said):
            kind = "chatter"  # "quero dormir"
        elif kind == "nor":
            yield piece._replace(kind="and")
            kind = "not" if is_first or after not in ("article", *_NOUNS) else "filler"
        yield piece._replace(kind=kind)


def _split(clause: Clause) -> list[Clause]:
    """Part "tira o gin ninguém o bebe", and "ainda temos arroz tira"."""
    kinds = clause.kinds
    noun = next((at for at, kind in enumerate(kinds) if kind in _NOUNS), len(kinds))
    if cue_set("asking").intersection(kinds[:noun]) or "instead_of" in kinds:
        return [clause]
    for at in range(noun + 1, len(kinds)):
        has_verb = not cue_set("verbs").isdisjoint(kinds[:noun])
        has_ended = not cue_set("statements").isdisjoint(kinds[:at]) and _is_an_order(clause, at)
        after_order = not cue_set("orders").isdisjoint(kinds[noun:at]) and kinds[at - 1] != "to"
        if has_ended or ((has_verb or after_order) and kinds[at] in cue_set("openers")):
            while at - 1 > noun and kinds[at - 1] in (
                "filler",
                "still",
                "already",
                "amount",
                "only",
            ):
                if kinds[at - 1] in ("amount", "only") and after_order:
                    break
                at -= 1
            rest = replace(clause.part(at), joint="comma")
            return [replace(clause.part(0, at), asked=False), *_split(rest)]
    return [clause]


def _is_an_order(clause: Clause, at: int) -> bool:
    """Whether a piece is an imperative. "Não convém tirar" and "a avó traz" hold none."""
    is_infinitive = re.search(r"(?:r|[ae]s|-l[oa]s?)$", letters(clause.between(at, at)))
    is_governed = clause.before(at) in ("who", "not", "never", "polite", "need", "want", "to")
    return clause.kinds[at] in cue_set("orders") and not (is_infinitive or is_governed)


def _with_chatter(clause: Clause) -> Iterator[Piece]:
    """Mark as chatter what only looks telling: "para o bolo", "2 dias", "não presta"."""
    kinds, at = [*clause.kinds, "", ""], 0
    while at < len(clause.pieces):
        kind, end = kinds[at], at + 1
        following = next(k for k in kinds[end:] if k != "filler")
        if kind in ("to", "for") and _is_a_purpose(kinds, at):
            while kinds[end] in _OF_A_THING or (
                end == at + 1 and kinds[end] in ("set", "have", "put")
            ):
                end += 1
            kind = "purpose"
        elif kind == "amount" and kinds[end] == "chatter":
            kind = "chatter"
        elif kind in ("not", "never") and following == "chatter":
            kind = "doubt"
        yield Piece(kind, clause.pieces[at].start, clause.pieces[end - 1].end)
        at = end


def _is_a_purpose(kinds: list[str], at: int) -> bool:
    if kinds[at + 1] == "amount" and kinds[at + 2] not in ("chatter", "who"):
        return False
    has_thing = not set(_NOUNS).isdisjoint(kinds[:at])
    if {"swap", "set"}.intersection(kinds[:at]) and not {"to", "for", "by"} & set(kinds[:at]):
        return False
    if kinds[at + 1] in ("set", "have", "put"):  # "para fazer um bolo"
        return has_thing and not cue_set("verbs").isdisjoint(kinds[:at])
    is_followed = kinds[at + 1] in _OF_A_THING
    nouns = sum(kind == "name" for kind in kinds)
    return is_followed and (has_thing or nouns != 1 or at == 0)
