"""Reads what a household must avoid, as in "celíaco" or "a Ana é alérgica a ovos e a kiwi"."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from cabaz.grocery.language.amounts import shadow
from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.spelling import correct
from cabaz.grocery.language.words import starts_with_product
from cabaz.grocery.products import Product
from cabaz.grocery.sizes import read_size
from cabaz.grocery.substances import contains, group_named, substance_named
from cabaz.grocery.terms import Terms, entries, terms
from cabaz.grocery.traits import read_traits
from cabaz.grocery.vocabulary import vocabulary

DIETS: tuple[str, ...] = tuple(vocabulary("diets")["diets"])
"""What `Rule.subject` opens with for a diet. The message `diet.<key>` names each."""

# There is none in "s/ lactose", "1,5l", "Dr. Oetker" or "M&M".
_SEPARATOR = re.compile(
    r" ?(?:[;():]|(?<!\d),|,(?!\d)|(?<=\w{3})\.(?: |$)|(?<!\b[scp])/) ?"
    r"(?:(?:e|and|mas|but(?! not)) )?"
    r"| (?:e|nem|ou|and|or|nor|mas|but(?! not)|[-+&]) "
)


class Diet(NamedTuple):
    key: str
    exceptions: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        """The words to store, which read back as this diet."""
        return _with_exceptions(self.key, self.exceptions)


class Ban(NamedTuple):
    """Whatever these words name, but for the exceptions."""

    words: str
    exceptions: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        """The words to store, which read back as this ban."""
        return _with_exceptions(self.words, self.exceptions)


class Restrictions(NamedTuple):
    parts: tuple[Diet | Ban, ...]
    unused: tuple[str, ...] = ()
    """Words that restrict nothing, such as the name of a second person."""


@lru_cache(maxsize=1024)
def read_restrictions(text: str, *, as_diet: bool = False) -> Restrictions:
    """Return each diet and each banned thing in a rule.

    With `as_diet`, a bare "ovos" means what "sem ovos" does.
    """
    text = " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split())
    if text in DIETS:
        return Restrictions((Diet(text),))
    parts: list[Diet | Ban] = []
    unused: list[str] = []
    strict = as_diet
    allowing: str | None = None  # while things are allowed, what they are kinds of, or ""
    stated = False  # whether those things follow a word like "exceto"
    everything = _pattern(r"(?:<allowed> )?(?:(?:de )?tudo|everything|anything),? <except> ")
    if but_for := everything.match(_letters(text)):
        text = text[but_for.end() :]
    for piece in _pieces(text):
        if allowing is not None and _is_one_more(piece, allowing):
            more = f"{allowing} {_bare(_allowed_in(piece) or piece)[0]}".strip()
            _allow(more, parts, unused, stated=stated or bool(allowing))
            continue
        stated = False
        if allowed := _allowed_in(piece):
            allowing = "" if _pattern("<allowed> ").match(_letters(piece)) else None
            _allow(allowed, parts, unused)
            continue
        piece, exception = _split_exception(piece)
        if person := _pattern(r"^(.*?)\b(?:(<allergy>)|<dislike>)(?: |$)").match(_letters(piece)):
            # In "egg allergy" the thing comes first.
            rest, strict = piece[person.end() :], bool(person[2]) or as_diet
            piece = rest or _pattern(r"^(?:.*\b)?<being> ").sub("", _letters(person[1]))
            if rest and _pattern(r"\b(?:sao|somos|tem|are|have|nao \w+m)\b").search(person[0]):
                unused += _take_other_people(parts)
        elif (being := _pattern(r"^(?:.*?\b)?<being> ").match(_letters(piece))) and _diets(
            *_bare(piece[being.end() :])
        ):
            piece = piece[being.end() :]
            unused += _take_other_people(parts) if re.search("sao|somos|are", being[0]) else []
        elif parts and (another := re.match(r"([oa] \w+) (?:aos?|as?) ", _letters(piece))):
            piece = piece[another.end() :] if _is_a_person(another[1]) else piece  # "a Ana a kiwi"
        words, without = _bare(piece)
        strict, allowing = strict or without, None
        if only := _only(words):
            allowing = _read_only(*only, parts, unused)
        elif words:
            parts += _read(words, strict=strict)
        if exception:
            allowing, stated = "", True
            _allow(exception, parts, unused, stated=True)
    return Restrictions(tuple(dict.fromkeys(parts)), tuple(unused))


def tells_of_an_allergy(text: str) -> bool:
    """Whether a sentence says that someone cannot have something, or does not like it."""
    marked = _pattern(r"\b(?:<allergy>|<dislike>)(?: |$)").search(_letters(text))
    return bool(marked and read_restrictions(text).parts)


def dislikes_in(text: str) -> list[str]:
    """Return what a sentence says is not liked or not eaten, unless it is stricter than that."""
    parts = read_restrictions(text).parts
    liked = [part.words for part in parts if isinstance(part, Ban) and not part.exceptions]
    is_allergy = _pattern(r"\b<allergy>\b").search(_letters(text))
    return [] if is_allergy or len(liked) < len(parts) else liked


def tells_of_a_diet(text: str) -> bool:
    """Whether a sentence names a diet outright, as "somos vegetarianos" and "sem glúten" do."""
    parts = read_restrictions(text).parts
    named = any(
        (word,) in _diet_words("names") for word in terms(_letters(text).replace("sem ", ""))
    )
    return named and bool(parts) and all(isinstance(part, Diet) for part in parts)


def read_diet(words: str) -> str | None:
    """Return the diet that the words name. None if they name none, or more than one."""
    diets = [p.key for p in read_restrictions(words, as_diet=True).parts if isinstance(p, Diet)]
    return diets[0] if len(diets) == 1 else None


def _with_exceptions(words: str, exceptions: tuple[str, ...]) -> str:
    return f"{words} exceto {', '.join(exceptions)}" if exceptions else words


def _joins_flavours(before: str) -> bool:
    """Whether an "e" after these words is part of a name, as in "pizza de queijo e fiambre"."""
    return bool(_pattern(r"\b<mixtures>s? (?:de|com) \w+$|\bpizza \w+$").search(_letters(before)))


def _pieces(text: str) -> Iterator[str]:
    if read_size(text) and "," not in re.sub(r"\d,\d", "", text):  # a product's full name
        yield text
        return
    start = 0
    for gap in _SEPARATOR.finditer(_letters(text)):
        before, after = _letters(text[start : gap.start()]), _letters(text[gap.end() :])
        typed = text[gap.start() : gap.end()].lower()
        if typed == " é " or (typed == " nem " and after.startswith("derivados")):
            continue
        if typed == " e " and (
            _joins_flavours(before)
            or after.startswith("derivados")
            or (_pattern("<condition>").match(after) and _is_a_person(before))  # "é" as "e"
        ):
            continue
        yield from filter(None, [text[start : gap.start()].strip(" !?")])
        if typed.strip() in (";", ".", ")"):
            yield ""  # ends a row of exceptions
        start = gap.end()
    yield from filter(None, [text[start:].strip(" !?")])


def _is_a_person(words: str) -> bool:
    found = re.fullmatch(r"[oa] (.+)|el[ea]", words)
    return bool(found and not starts_with_product(found[1] or ""))


def _split_exception(piece: str) -> tuple[str, str]:
    found = _pattern(r"(?:^| )<except> ").search(_letters(piece))
    return (
        (piece[: found.start()], _bare(piece[found.end() :], keep_without=True)[0])
        if found
        else (piece, "")
    )


def _bare(piece: str, *, keep_without: bool = False) -> tuple[str, bool]:
    """Return the thing that a piece names, and whether it was worded as "sem X" or "X-free"."""
    piece, without = re.sub(r"(?i)\bs/ ?", "sem ", piece).strip(" \"'«»“”"), False
    opening = "<filler>" if keep_without else "(?:<filler>|(<without>))"
    while found := _pattern(rf"{opening}(?:[ -]|$)").match(_letters(piece)):
        piece, without = piece[found.end() :], without or bool(found.lastindex)
    closing = _pattern(r"[ -](?:(<without_after>)|<filler_after>)$")
    while found := closing.search(_letters(piece)):
        piece, without = piece[: found.start()], without or bool(found[1])
    return piece.strip(), without


def _restricts(piece: str) -> bool:
    """Whether a piece opens a restriction of its own, and so ends a row of exceptions."""
    letters = _letters(piece)
    worded = _pattern(r"<marker>|\b<negation>\b|\w <only> ").search(letters)
    return bool(worded or _pattern(r"\b<condition>").search(letters) or _diets(*_bare(piece)))


def _is_one_more(piece: str, of: str) -> bool:
    """Whether a piece carries on a row of exceptions, as in "só café Delta ou Nicola"."""
    is_another_thing = of and not group_named(of) and starts_with_product(in_shop_words(piece))
    return bool(piece) and not is_another_thing and not _restricts(piece)


def _allowed_in(piece: str) -> str:
    """Return the thing in "comemos peixe" or "tuna is ok", which is not to be banned."""
    found = _pattern(r"<allowed> (.+)|(.+?) <allowed_after>").fullmatch(_letters(piece))
    if not found or _restricts(piece) or _pattern(r"\b<only>\b").search(found[0]):
        return ""
    return _bare(piece[slice(*found.span(found.lastindex or 0))])[0]


def _allow(words: str, parts: list[Diet | Ban], unused: list[str], *, stated: bool = False) -> None:
    """Make the words an exception to the last restriction, or name them as unused.

    Unless `stated` as one, they must be a thing that it rules out: "porco não, vaca sim" does not
    let in a mince of both.
    """
    if parts and words and (stated or _rules_out(parts[-1], in_shop_words(words))):
        parts[-1] = parts[-1]._replace(exceptions=(*parts[-1].exceptions, words))
    elif words:
        unused.append(words)


def _rules_out(part: Diet | Ban, words: str) -> bool:
    thing = Product(pid="", name=words)
    if isinstance(part, Diet):
        avoided = vocabulary("diets")["diets"][part.key]["avoids"]
    elif substance := substance_named(in_shop_words(part.words)):
        avoided = [substance]
    else:
        return (
            read_traits(thing).kind == read_traits(thing.but(name=in_shop_words(part.words))).kind
        )
    return substance_named(words) in avoided or any(contains(thing, each) for each in avoided)


def _only(words: str) -> tuple[str, str] | None:
    """Return the thing and its one allowed kind, in "só café Delta" or "azeite só Gallo"."""
    found = _pattern(r"(?:(.+?) )?<only> (?:<filler> )*(.+)").fullmatch(_letters(words))
    return (words[: max(0, found.end(1))], words[found.start(2) :]) if found else None


def _read_only(thing: str, kind: str, parts: list[Diet | Ban], unused: list[str]) -> str | None:
    """Ban all other kinds of the thing. Return the thing, as more of its kinds may follow."""
    if diets := _diets(*_bare(f"{thing} {kind}".strip())):
        parts += diets
        return None
    if diets := _diets(thing, False):  # "sem lactose só o leite"
        parts += diets
        unused.append(kind)
        return None
    wanted = f"{thing} {kind}" if thing else in_shop_words(kind)
    thing = thing or wanted.split()[0]
    if wanted != thing and (starts_with_product(in_shop_words(thing)) or substance_named(thing)):
        parts.append(Ban(thing, (wanted,)))
        return thing
    # "Sem carne, só frango" makes an exception, but "sem lactose, só o leite" may mean the
    # opposite. Alone, "só frango" does not say what to ban.
    if parts and isinstance(parts[-1], Diet) and parts[-1].key != "no-meat":
        unused.append(wanted)
        return None
    _allow(wanted, parts, unused)
    return ""


def _read(words: str, *, strict: bool) -> list[Diet | Ban]:
    letters = _letters(words)
    for_whom = re.search(r" (?:para|pra|p/|for) ", letters)  # "sem glúten para a Ana"
    for said in (words, *([words[: for_whom.start()]] if for_whom else [])):
        if diets := _diets(said, strict) or _diets(*_bare(said)):
            return [*diets]
    # "sem glúten sem lactose", as dictated
    if strict and len(more := re.split(r" (?=sem |no )", words)) > 1 and _diets(more[0], True):
        named = filter(None, (_bare(each)[0] for each in more))
        return [part for each in named for part in _read(each, strict=True)]
    if not starts_with_product(in_shop_words(words.split()[0])):
        # "filha celíaca", "para o Rui tudo sem glúten"
        for gap in re.finditer(" ", words):
            if diets := _diets(*_bare(words[gap.end() :])):
                return [*diets]
    if holding := _pattern(r"(.+) com (<removable>)").fullmatch(letters):
        return [Ban(words[: holding.end(1)], (f"sem {words[holding.start(2) :]}",))]
    return [Ban(words)]


def _diets(words: str, without: bool) -> list[Diet]:
    for spelling in (words, " ".join(_respelled(word) for word in _letters(words).split())):
        said = terms(spelling)
        if keys := _diet_words("names").get(said) or (without and _diet_words("without").get(said)):
            return [Diet(key) for key in keys.split()]
    return []


def _respelled(word: str) -> str:
    known = {term for phrase in _diet_words("names") for term in phrase}
    found = correct(word, known)
    return found.word if found.sure else word


def _take_other_people(parts: list[Diet | Ban]) -> list[str]:
    """Remove the "Ana" of "a Ana e o Rui são celíacos", which was read as a thing."""
    people = []
    while parts and isinstance(last := parts[-1], Ban):
        if starts_with_product(in_shop_words(last.words)):
            break
        people.append(last.words)
        parts.pop()
    return people


def _letters(text: str) -> str:
    return shadow(text).lower()


@cache
def _diet_words(field: str) -> dict[Terms, str]:
    source = vocabulary("diets")
    listed = {key: diet.get(field, "") for key, diet in source["diets"].items()}
    listed |= source["several"] if field == "names" else {}
    return {phrase: key for key, words in listed.items() for phrase in entries(words)}


@cache
def _pattern(template: str) -> re.Pattern[str]:
    """Compile a regular expression in which `<name>` stands for an entry of `rule_words.toml`."""
    words = vocabulary("rule_words")
    words = words | {
        "marker": "|".join(rf"\b(?:{words[k]})\b" for k in ("allergy", "dislike", "without"))
    }
    return re.compile(re.sub(r"<(\w+)>", lambda name: f"(?:{words[name[1]]})", template))
