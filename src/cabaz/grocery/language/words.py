"""Reduces a line or a product's name to words that can be compared."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from cabaz.grocery.text import fold
from cabaz.grocery.vocabulary import vocabulary
from cabaz.grocery.words import stem, unabbreviated

_WORD = re.compile(r"\d+(?:[.,x]\d+)*(?:%|[a-z]*)|[a-z_]+")
_SPACE_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:k?g|gr|[mc]?l|lt|un)\b)")
_LITRES = re.compile(r"(?<=\d) ?(?:litros?|lts?)\b")


def stems(text: str) -> list[str]:
    return [stem(word) for word in _WORD.findall(fold(text))]


def _phrase(text: str) -> str:
    return " ".join(stems(text))


def _stem_set(text: str) -> frozenset[str]:
    return frozenset(stems(text))


class Lexicon:
    """`list_words.toml` as stems. That file explains each group."""

    def __init__(self) -> None:
        source, terms = vocabulary("list_words"), vocabulary("terms")

        def group(name: str) -> frozenset[str]:
            return _stem_set(source[name])

        def table(name: str) -> dict[str, frozenset[str]]:
            return {_phrase(key): _stem_set(words) for key, words in source[name].items()}

        self.things, self.ignored, self.links = group("things"), group("ignored"), group("links")
        self.wrappers, self.forms = group("wrappers"), group("forms")
        self.families, self.vague, self.broad = group("families"), group("vague"), group("broad")
        self.special, self.variants, self.pets = group("special"), group("variants"), group("pets")
        self.counted, self.occasions, self.uses = (
            group("counted"),
            group("occasions"),
            group("uses"),
        )
        self.flavoured, self.flavours = group("flavoured"), group("flavours")
        self.fillings, self.qualifiers = group("fillings"), group("qualifiers")
        self.filled, self.staples, self.soft = group("filled"), group("staples"), group("soft")
        self.compounds = frozenset(map(_phrase, source["compounds"].split(",")))
        self.starters = self.things | self.forms | group("varieties")
        self.other_things, self.plain_kinds = table("other_things"), table("plain_kinds")
        self.departments, self.shelves = table("departments"), table("shelves")
        self.filler = _stem_set(f"{terms['filler']} {terms['packaging']}".replace("/a", ""))
        self.store_brands = _stem_set(terms["store_brands"])
        self.brands = frozenset(map(_phrase, terms["brands"].split(",")))
        self.also, self.produce, self.cooking = table("also"), group("produce"), group("cooking")
        self.brand_nouns = {
            brand: thing for thing, names in source["brand_nouns"].items() for brand in stems(names)
        }
        self.piece_grams: dict[tuple[str, ...], int] = {
            tuple(stems(name)): grams for name, grams in source["piece_grams"].items()
        }
        self.synonyms = {
            _phrase(other): _phrase(shops)
            for shops, others in source["synonyms"].items()
            for other in (shops, *others)
        }
        longest_first = sorted(self.synonyms, key=len, reverse=True)
        self.synonym = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, longest_first))})(?!\S)")
        self.other_wordings: dict[str, str] = {
            _phrase(ours): others.split()[0] for ours, others in source["also"].items()
        } | {_phrase(shops): others[0] for shops, others in source["synonyms"].items()}

        spelled = [
            *(brand for brand in terms["brands"].split(",") if len(brand.split()) == 1),
            *source["brand_nouns"].values(),
            *source["synonyms"],
            *source["other_things"].values(),
            *(
                source[name]
                for name in ("variants", "varieties", "things", "words", "forms", "special", "pets")
            ),
            *terms["same_words"],
        ]
        self.spelling = {
            stem(fold(word)): word for word in re.findall(r"[^\W\d]+", " ".join(spelled))
        }
        self.masculine = {
            feminine: word
            for word in (self.spelling.keys() | self.filler) - self.things - self.forms
            if word.endswith("o") and (feminine := word[:-1] + "a") not in self.spelling
        }


lexicon = cache(Lexicon)


def with_other_names(words: Iterable[str]) -> frozenset[str]:
    """The shop's words, and what people call them as well: a "néctar" is a "sumo" too."""
    own = frozenset(words)
    return own.union(ours for ours, shops in lexicon().also.items() if shops & own)


def read_words(text: str) -> list[str]:
    """Stems in the shop's terms, in order, with the little words still in place."""
    return list(_read_words(text))


@lru_cache(maxsize=16384)
def _read_words(text: str) -> tuple[str, ...]:
    known = lexicon()
    text = _phrase(_SPACE_BEFORE_UNIT.sub("", _LITRES.sub("l", unabbreviated(text))))
    text = known.synonym.sub(lambda found: known.synonyms[found[0]], text)
    return tuple(known.masculine.get(word, word) for word in text.split())


def join_without(words: list[str]) -> list[str]:
    """Make one word of "sem sal", so that it never counts as "sal"."""
    return re.sub(r"\bsem (?=\S)", "sem_", " ".join(words)).split()


def starts_with_product(item: str) -> bool:
    """Whether the first word is a thing that one buys, as far as the vocabulary knows."""
    return any(word in lexicon().things for word in read_words(item)[:1])
