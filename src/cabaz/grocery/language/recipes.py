"""Reads the lines of a recipe, whose measures say what is used and not what is bought."""

import re
from typing import NamedTuple

from cabaz.grocery.language.amounts import shadow, split_amount
from cabaz.grocery.language.phrases import pattern
from cabaz.grocery.language.words import lexicon, read_words

_NUMBER = r"(?:\d[\d/.,]*(?:(?:-| a | ou | e | )\d[\d/]*)?|<few>)"
_SPOONFUL = r"<kitchen_measure>\.?(?:(?: de)? ?<spoon_size>\b\.?)?(?: <heaped>)?(?: e meia)?"


class Ingredient(NamedTuple):
    words: str
    """What to buy, with any amount that counts for buying."""
    remarks: list[str]


def read_ingredient(words: str) -> Ingredient:
    """Takes spoons, cloves, "q.b." and "picada" off lower-case words, and keeps them as remarks."""
    remarks: list[str] = []

    def take(template: str) -> bool:
        nonlocal words
        if found := pattern(template).search(shadow(words)):
            start, end = found.span("said")
            remarks.append(words[start:end].strip())
            words = f"{words[: found.start()]} {words[found.end() :]}".strip(" ,")
        return bool(found)

    measured = take(r"^(?P<said><to_taste>)\.? (?:de )?(?=\w)") | take(r" (?P<said><to_taste>)\.?$")
    measured |= (
        take(rf"^(?P<said>{_NUMBER} ?{_SPOONFUL}) (?:d[eoa]s? )?(?!<utensil>|de\b|<spoon_size> d)")
        or take(r"^(?P<said><portion>) de ")
        or take(rf" (?P<said>{_NUMBER} {_SPOONFUL})$")
    )
    if measured and "folha" in remarks[-1] and pattern("<in_sheets>").match(words):
        words = f"folhas de {words}"
    take(rf"^(?P<said><part_of_fruit>) de (?={_NUMBER} )")
    take(rf"(?<=\w) (?P<said>ou {_NUMBER} ?(?:k?g|gr|[mcd]?l))(?= de )")
    words = re.sub(r"^(\d+) (?:gemas?|claras?)(?: de ovos?)?$", r"\1 ovos", " ".join(words.split()))
    if measured or _is_counted_produce(words):
        take(r" (?P<said><prepared>(?: .*)?)$")
    return Ingredient(words, remarks)


def _is_counted_produce(words: str) -> bool:
    """Whether the cook does the chopping: "1 cebola picada", but not "cebola picada"."""
    item, _, unit = split_amount(words)
    return unit in ("un", "cabeça", "molho", "ramo") and (
        unit != "un" or tuple(read_words(item)[:1]) in lexicon().piece_grams
    )
