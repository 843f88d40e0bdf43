"""Tells the shopping in a pasted or exported chat from the rest of the conversation."""

import re

from cabaz.grocery.language.amounts import shadow
from cabaz.grocery.language.items import read_item
from cabaz.grocery.language.phrases import pattern
from cabaz.grocery.language.splitting import is_product
from cabaz.grocery.language.words import lexicon, read_words

_FEWEST_IN_A_SENTENCE = 4


def is_noise(words: str) -> bool:
    """Whether this is only a greeting, an "ok" or a line that the chat program wrote."""
    letters = shadow(words.lower())
    return bool(
        pattern(r"(?:<greeting>\b[ ,.!?]*)+").fullmatch(letters)
        or pattern(r"<system_message>").match(letters)
    )


def is_conversation(message: str) -> bool:
    """Whether a chat message is a sentence that asks for nothing and names nothing to buy."""
    read, letters = read_item(message), shadow(message.lower())
    if is_noise(read.item):  # "não, é peixe"
        return True
    if read.kind != "product" or read.quantity == 0 or is_product(message):
        return False
    if lexicon().things.intersection(read_words(read.item)):
        return False
    talks = bool(pattern(r"\b<talk>\b").search(shadow(read.item)))
    if read.wished or read.quantity:
        return talks
    return (
        talks
        or len(letters.split()) >= _FEWEST_IN_A_SENTENCE
        or ("?" in letters and " " in letters)
    )


def product_in_sentence(item: str) -> tuple[str, str] | None:
    """Parts "comi o último iogurte" into the talk and the thing that it mentions."""
    if is_product(item) or not pattern(r"\b<talk>\b").search(shadow(item)):
        return None
    for word in re.finditer(r"\S+", item):
        if word.start() and lexicon().things.intersection(read_words(word[0])[:1]):
            return item[: word.start()].strip(), item[word.start() :]
    return None
