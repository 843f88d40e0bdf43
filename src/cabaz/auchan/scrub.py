"""Takes the person out of a page or a text, so that it can go in a bug report.

A page keeps only what is known to be safe: its structure, products, prices and dates, which is
enough to parse it. Free text has no structure to go by, so there we remove what we recognise.
"""

import json
import re
from collections.abc import Iterable
from html import escape
from urllib.parse import quote, quote_plus

from selectolax.lexbor import LexborHTMLParser, LexborNode

from cabaz.auchan.pages.notation import json_object

HIDDEN = "…"

_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}|\d{8,}", re.I)
_SAFE_TEXT = re.compile(
    r"[-+]? ?[\d.,]{1,9} ?€(?: ?/ ?(?:kg|lt|un|dose))?|x\d{1,3}|[\d.,]{1,6} ?kg|/kg|-\d\d?%"
    r"|\d{1,3} produtos?|(?:\d+ - \d+ de )?[\d,]{1,6} resultados(?: para:)?"
    r"|\d\d:\d\d - \d\d:\d\d|quant\. mínima = [\d.,]{1,6} ?k?g|valor mínimo de €\d+ para encomendar"
    r"|entregue|cancelada|em expedição|produto indisponível|indisponível online",
    re.I,
)
_SAFE_VALUE = re.compile(
    r"true|false|null|UN|KG|[\d.,]{1,7} ?€|\d\d:\d\d - \d\d:\d\d|\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?"
)
_STRUCTURE = {"class", "id", "for", "name", "type", "role", "method", "itemprop", "data-slot-id"}
_PRODUCT_NUMBERS = re.compile(r"content|step|data-(?:pid|(?:min|step)-quantity)")
_ACTION = re.compile(r"(?:^|/)([A-Z][A-Za-z]+-[A-Z][A-Za-z]+(?:-Site)?)(?:$|\?)")
_PRODUCT_LINK = re.compile(r"/pt/[^?#\s]+/\d+\.html$")
_PRODUCT_KEYS = re.compile(
    r"@type|ecommerce|items|item_(?:id|name|brand|category\d?)|id|sku|name|brand|category|price"
    r"|quantity|discount|dimension[67]|offers|availability|productUrl"
)
_DROPPED = {"script", "style", "noscript", "svg", "template", "meta", "link"}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "source", "track", "wbr"}

_PRIVATE_TEXT = re.compile(
    "|".join(
        (
            r"(?:cookie|authorization)[\"']? ?[:=][^\n]+",
            r"(?:token|password\w{0,9}|pwd|secret|key|dwsid|sid|code|state|orderID|uuid)"
            r"(?:[\"']?=|[\"'] ?:|(?<!code)(?<!state):) ?(?:\"[^\"\n]*\"|'[^'\n]*'|[^\s&\"']+)",
            r"(?<![\w.+-])[\w.+-]+(?:@|%40)[\w-]+(?:\.[\w-]+)+",
            r"\b(?:rua|r\.|avenida|av\.?|travessa|praça|praceta|largo|estrada|alameda|calçada"
            r"|beco|urbanização|bairro|olá,?) [^\n\"<]+",
            r"\b\d{4}-\d{3}\b[^\n\"<]*",
            _ID.pattern,
            r"(?:\+\d{1,3} ?)?\b(?:\d{3}[ .-]\d{3}[ .-]\d{3}|\d{2} \d{3} \d{2} ?\d{2})\b",
            r"(?<![\w+=-])(?=[\w+=-]*\d)[\w+=-]{28,}",
            r"(?:(?<=/home/)|(?<=[/\\]Users[/\\]))[^/\\\n]+",
        )
    ),
    re.I,
)


def scrub_text(text: str, known: Iterable[str] = ()) -> str:
    """No pattern tells a name or a password from other words, so pass them in `known`."""
    spellings = {spell(secret) for secret in known if secret for spell in (str, quote, quote_plus)}
    for secret in sorted(spellings, key=len, reverse=True):
        text = re.sub(re.escape(secret), HIDDEN, text, flags=re.I)
    return _PRIVATE_TEXT.sub(HIDDEN, text)


def scrub_page(html: str) -> str:
    """A new page built from the safe parts. Each id becomes a stand-in, the same throughout."""
    stand_ins: dict[str, str] = {}
    root = LexborHTMLParser(html).root
    # A stack, since a page may nest deeper than Python recurses. Text on it is ready to write.
    pending: list[LexborNode | str] = [root] if root else []
    written = ["<!DOCTYPE html>"]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            written.append(node)
        elif node.is_text_node:
            written.append(_text(node))
        elif node.tag == "script" and (data := json_object(node.text())).get("@type") == "Product":
            kept = json.dumps(_product_facts(data)).replace("<", "\\u003c")
            written.append(f'<script type="application/ld+json">{kept}</script>')
        elif node.is_element_node and node.tag not in _DROPPED:
            written.append(f"<{node.tag}{_attributes(node, stand_ins)}>")
            if node.tag not in _VOID:
                pending += [f"</{node.tag}>", *reversed(list(node.iter(include_text=True)))]
    return "".join(written)


def _text(node: LexborNode) -> str:
    text = " ".join((node.text_content or "").split())
    if not text:
        return "\n"
    return escape(text) if _SAFE_TEXT.fullmatch(text) else HIDDEN


def _attributes(node: LexborNode, stand_ins: dict[str, str]) -> str:
    return "".join(
        f' {name}="{escape(_value(node, name, (value or "").strip(), stand_ins))}"'
        for name, value in node.attributes.items()
        if re.fullmatch(r"[a-z][a-z-]*", name) and name != "style" and not name.startswith("on")
    )


def _value(node: LexborNode, name: str, value: str, stand_ins: dict[str, str]) -> str:
    def stand_in(private: str) -> str:
        return stand_ins.setdefault(private, f"id{len(stand_ins) + 1}")

    if name in ("data-gtm", "data-gtm-new", "data-urls") or (
        name == "value" and node.attrs.get("name") == "gtmOnLoad"
    ):
        return json.dumps(_product_facts(json_object(value)), ensure_ascii=False)
    if name == "value":
        is_quantity = node.attrs.get("type") == "number" and "data-uuid" in node.attrs
        return value if is_quantity and re.fullmatch(r"[\d.]{1,6}", value) else ""
    if name in _STRUCTURE:
        return _ID.sub(lambda found: stand_in(found[0]), value)
    if name == "data-uuid":
        return value and stand_in(value)
    if order := re.search(r"orderID=([\w-]+)", value):
        return f"?orderID={stand_in(order[1])}"
    if link := _ACTION.search(value):
        return link[1]
    if name == "href" and (link := _PRODUCT_LINK.search(value)):
        return link[0]
    if name == "alt":
        return value if _pictures_a_product(node) else ""
    is_number = _PRODUCT_NUMBERS.fullmatch(name) and re.fullmatch(r"[\d.]{1,8}", value)
    return value if is_number or _SAFE_VALUE.fullmatch(value) else ""


def _pictures_a_product(image: LexborNode) -> bool:
    holder = image.parent
    if holder and holder.tag == "picture":
        holder = holder.parent
    if holder is None:
        return False
    return "data-has-labels" in holder.attrs or bool(
        _PRODUCT_LINK.search(holder.attrs.get("href") or "")
    )


def _product_facts(data: object, depth: int = 5) -> object:
    if not depth:
        return None
    if isinstance(data, list):
        return [_product_facts(item, depth - 1) for item in data]
    if isinstance(data, dict):
        safe = filter(_PRODUCT_KEYS.fullmatch, data)
        return {key: _product_facts(data[key], depth - 1) for key in safe}
    return data
