"""What the household has told us, by word or by deed."""

from datetime import date
from typing import Literal

from cabaz.grocery.values import Value

RuleKind = Literal[
    "never",  # never choose this product, or anything that these words name
    "diet",  # every automatic choice must suit this diet
    "never_substitute",  # when it is out of stock, offer nothing
    "accepted",  # `other` is a good stand-in for it
    "refused",  # `other` is not
    "means",  # on the list, these words mean `other`
    "not_this_time",  # out of this draft; teaches nothing
    "still_have",  # it lasts longer than we thought
    "ran_out",  # it lasts less than we thought
]


class Rule(Value):
    kind: RuleKind
    subject: str
    """A product's name, a few words, or a diet."""
    on: date
    pid: str | None = None
    other: str | None = None
    other_pid: str | None = None
