"""Takes tick marks, bullets and decoration off a line, and tells what they meant."""

import html
import re
import unicodedata
from typing import NamedTuple

_TICKS, _BOXES, _CROSSES = "☑✓✔✅☒🗹🗸√✗✘⊠", "☐□▢◻⬜❏❑🔲○◯", "❌🚫⛔✖❎"
_INVISIBLE = re.compile("[\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0e\ufe0f\ufeff\u00ad\u20e3]")
_STYLING = re.compile(r"\x1b\[[0-9;]*m|</?(?:b|i|u|p|em|strong|span|li|br)/?>")
_TIME = r"\d{1,2}[:h]\d\d(?::\d\d)?(?: ?[ap]\.? ?m\.?| da (?:manhã|tarde|noite))?"
_DAY = r"\d{1,4}[/.-]\d{1,2}(?:[/.-]\d{2,4})?"
_MOMENT = rf"(?:{_DAY},? (?:às )?{_TIME}|{_TIME},? {_DAY}|{_TIME})"
_CHAT_STAMP = re.compile(
    rf"^(?:\[{_MOMENT}\]|{_MOMENT} -) (?:[^:]{{1,40}}:(?: |$))?"  # WhatsApp
    rf"|^[^:,]{{1,40}}, \[{_MOMENT}\]:?$",  # Telegram
    re.IGNORECASE,
)
_EDITED = re.compile(r" ?<(?:esta )?(?:mensagem|this message)[^<>]*>$", re.IGNORECASE)
_BULLET = re.compile(r"^(?:(?:[-•·‣◦▪●■►▸➤→>+|]|\*(?= |[^*]*$)|\d{1,4}[.)º°]+(?!\d)|[a-z]\))\s*)+")
_BOX = re.compile(r"^(?:\[\s*([xv✓✔]?)\s*\]|\(\s*([xv✓✔]?)\s*\)|(x) (?!\d))", re.IGNORECASE)
_STRUCK = re.compile(r"^(?:~~?(?!\d )(.+?)~~?|<(?:s|del|strike)>(.+?)</\w+>)")
_LINK = re.compile(r"\[([^\[\]]+)\]\(\w+://[^()\s]*\)")
_FRAMED = re.compile(r"#+ ?\D.*|([-=_*~]{2,}).*[-=_*~]{2,}|\[[^\[\]]{2,}\]")
_ROUGHLY = re.compile(r" (?:\+/?-|[~±≈]|cerca de|aprox\.?|uns|umas) ?(?=\d)")
_FRACTION = re.compile("[½¼¾⅓⅔]")
_TYPOGRAPHY = str.maketrans({"×": "x", "–": "-", "—": "-", "−": "-", "’": "'", "❓": "?"})


class Marked(NamedTuple):
    words: str
    """In the case that they were typed in."""
    ticked: bool
    boxed: bool
    """It had a box or a tick, so the list kept its marks."""
    crossed: bool
    framed: bool
    """Set like a heading: `# Frescos`, `== Frescos ==`."""
    in_chat: bool = False
    """It had a chat's date and sender before it."""


def read_marks(text: str) -> Marked:
    text = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), _STYLING.sub("", text))
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).translate(_TYPOGRAPHY)
    text, stamps = _CHAT_STAMP.subn("", " ".join(text.split()))
    text = _LINK.sub(r"\1", _EDITED.sub("", text))
    ticked = "\u0336" in text or any(tick in text for tick in _TICKS)
    boxed = any(box in text for box in _BOXES)
    crossed = any(cross in text for cross in _CROSSES)

    text = _FRACTION.sub(lambda found: " " + unicodedata.normalize("NFKC", found[0]), text)
    text = "".join(map(_without_pictures, text.replace("⁄", "/").replace("\u0336", ""))).strip()
    text = re.sub(r"^\[(\d+ [^\[\]]+)\]$", r"\1", text)  # an amount makes it no heading
    framed = bool(_FRAMED.fullmatch(text))
    text = _BULLET.sub("", text)
    if box := _BOX.match(text):
        boxed, ticked = True, ticked or any(box.groups())
        text = _BULLET.sub("", text[box.end() :].strip())
    if struck := _STRUCK.match(text):
        rest = text[struck.end() :]
        # "~~arroz~~ massa" is a change of mind, and what follows is still wanted.
        replaced = bool(re.match(r" \w\w", rest))
        text = rest if replaced else (struck[1] or struck[2]) + rest
        ticked, framed = ticked or not replaced, False
    text = _ROUGHLY.sub(" ", text)
    text = re.sub(r"\*\*|__|`|^[*_\"“«~]|[*_\"”»]$", "", text.strip(" |")).replace("|", " - ")
    words = " ".join(text.split())
    return Marked(words, ticked, boxed or ticked, crossed, framed and not boxed, bool(stamps))


def _without_pictures(letter: str) -> str:
    picture = unicodedata.category(letter) in ("So", "Cc", "Cs", "Co", "Cn") and letter != "°"
    # Unicode files some boxes and ticks under mathematics, and skin tones under modifiers.
    unfiled = letter in _TICKS + _BOXES or "\U0001f3fb" <= letter <= "\U0001f3ff"
    return " " if picture or unfiled else letter
