"""Every sentence that a shopper reads, in Portuguese and English.

`catalog/*.toml` gives each code an `en` and a `pt` template. A field may name a format:
`{x:money}`, `{x:number}`, `{x:percent}`, `{x:date}`, `{x:day}` (with the weekday), `{x:time}`,
`{x:say}` (other codes), `{x:cause}` (an error code), or a singular and a plural, as in
`{x:# day|# days}`.
"""

from cabaz.messages.plain import plain
from cabaz.messages.voice import Language, Voice, pick_language

__all__ = ["Language", "Voice", "pick_language", "plain"]
