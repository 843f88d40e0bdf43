"""Reads settings from the environment, then the household's table in the file, then the rest."""

import locale
import os
import re
import sys
import tomllib
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from cabaz.grocery.values import BadInput
from cabaz.messages import Language, Voice, pick_language, plain

FORMAT = 1
DEFAULT_HOUSEHOLD = "default"
MAX_KILOBYTES = 32


def euros(text: str) -> Decimal:
    """Parse an amount as people type it: `150`, `150,50` or `150 €`."""
    digits = re.sub(r"€|eur(os?)?|\s", "", text.lower()).replace(",", ".")
    if not re.fullmatch(r"\d{1,6}(\.\d{1,2})?", digits) or not Decimal(digits):
        raise BadInput("settings.not_money", text=text)
    return Decimal(digits)


_Text = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_Count = Annotated[int, Field(ge=1)]
_Money = Annotated[Decimal, BeforeValidator(euros)]
_Seconds = Annotated[float, Field(ge=0, le=60)]
_Language = Annotated[Language, BeforeValidator(lambda name: name[:2].lower())]
_Model = Annotated[str, Field(pattern=r"^(anthropic|openai|local):\S+$")]
_Price = Annotated[str, Field(pattern=r"^\d{1,5}([.,]\d{1,6})?/\d{1,5}([.,]\d{1,6})?$")]
_AlertTargets = Annotated[str, Field(pattern=r"^\s*((desktop|\S*://\S*)(\s+|$))*$")]
_HostAndPort = Annotated[str, Field(pattern=r"^([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}$")]


@dataclass(frozen=True)
class Settings:
    """A setting named `x` is `x` in the file and `CABAZ_X` in the environment.

    pydantic reads it from text by its type, and `about_x` in the catalogue describes it.
    """

    home: Path
    household: str = DEFAULT_HOUSEHOLD
    language: _Language = "en"
    slot: _Text = ""
    budget: _Money | None = None
    merge: _Count = 3
    list_file: _Text | None = None
    browser: _Text | None = None
    visible: bool = False
    shop_url: _Text | None = None
    pace: _Seconds = 1.0
    daily_steps: _Count = 20_000
    daily_tokens: _Count = 2_000_000
    daily_money: _Money = Decimal(2)
    model: _Model | None = None
    model_url: _Text | None = None
    model_price: _Price | None = None
    model_hosts: _Text = ""
    model_context: Annotated[int, Field(ge=1024)] | None = None
    notify: _AlertTargets | None = None
    database_url: _Text | None = None
    temporal: _HostAndPort = "127.0.0.1:7233"
    temporal_namespace: _Text = "default"
    temporal_tls: bool | None = None
    temporal_ca: _Text | None = None
    profile: str = "profile"
    """The browser's profile, within `shop_folder`. A worker uses a fresh one for each run."""

    @property
    def folder(self) -> Path:
        """The household's own files."""
        return self.home / "households" / self.household

    @property
    def shop_folder(self) -> Path:
        """The browser's profile, the sign-in, captures and selector overrides."""
        return self.folder / "auchan"


KNOWN: dict[str, Any] = {
    setting.name: setting.type
    for setting in fields(Settings)
    if setting.name not in ("home", "household", "profile")
}
"""The type of each setting that a person can change."""


def data_home() -> Path:
    return Path(os.environ.get("CABAZ_HOME") or user_data_path("cabaz")).expanduser().absolute()


def chosen_household(name: str | None = None) -> str:
    name = name or os.environ.get("CABAZ_HOUSEHOLD") or DEFAULT_HOUSEHOLD
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name.lower()):
        raise BadInput("settings.bad_household", name=name)
    return name.lower()


def load_settings(household: str | None = None) -> Settings:
    """Read the household's settings, and warn on standard error of any name that is misspelt."""
    household = chosen_household(household)
    stored = read_file()
    given = stored | stored.get("household", {}).get(household, {})
    given |= {name: text for name in KNOWN if (text := os.environ.get(f"CABAZ_{name.upper()}"))}
    values = {name: read_setting(name, str(given[name])) for name in KNOWN if name in given}
    language = values.setdefault("language", system_language())
    # A warning and no error, since earlier releases opened such a file.
    for name in sorted(given.keys() - KNOWN.keys() - {"format", "household"}):
        _warn_once(language, name, _nearest(name), str(settings_file()))
    for variable in os.environ:
        name = variable.removeprefix("CABAZ_").lower()
        unknown = variable.startswith("CABAZ_") and name not in (*KNOWN, "home", "household")
        if unknown and (meant := _nearest(name)):
            _warn_once(language, variable, f"CABAZ_{meant.upper()}", None)
    return Settings(data_home(), household, **values)


def _nearest(name: str) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name.lower(), KNOWN, cutoff=0.75)), None)


@cache
def _warn_once(language: Language, name: str, meant: str | None, path: str | None) -> None:
    say = Voice(language)
    ignored = say("settings.ignored" if path else "settings.ignored_variable", name=name, path=path)
    advice = say("settings.did_you_mean", name=meant) if meant else say("settings.see_config")
    print(plain(f"{ignored} {advice}"), file=sys.stderr)


def system_language() -> Language:
    names = [os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG")]
    name = next(filter(None, names), None) or locale.getlocale()[0] or ""
    return pick_language(name.replace("Portuguese", "pt"))


def _known(name: str) -> str:
    if name not in KNOWN:
        raise BadInput("settings.unknown", name=name, known=", ".join(KNOWN))
    return name


def read_setting(name: str, text: str) -> Any:
    """Validate one setting. Only those that are given are built, which keeps start-up quick."""
    try:
        return TypeAdapter(KNOWN[name]).validate_python(text)
    except ValidationError:
        about = f"settings.about_{name}"
        raise BadInput("settings.bad_value", name=name, text=text[:80], about=about) from None


def settings_file() -> Path:
    return data_home() / "settings.toml"


def read_file() -> dict[str, Any]:
    path = settings_file()
    try:
        if path.stat().st_size > MAX_KILOBYTES * 1024:
            raise BadInput("settings.too_big", path=str(path), limit=MAX_KILOBYTES)
        stored = tomllib.loads(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise BadInput("file.unreadable", path=str(path), cause=error.strerror or "") from None
    except UnicodeDecodeError:
        raise BadInput("settings.not_utf8", path=str(path)) from None
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        code = "settings.bad_line" if line else "settings.bad_shape"
        raise BadInput(code, path=str(path), line=line[1] if line else "") from None
    if stored.get("format", FORMAT) != FORMAT:
        raise BadInput("settings.newer", path=str(path))
    try:
        TypeAdapter(dict[str, dict[str, Any]]).validate_python(stored.get("household", {}))
        repr(stored)  # fails for what is too deep or too long to be shown or written back
    except (ValueError, RecursionError):
        raise BadInput("settings.bad_shape", path=str(path)) from None
    return stored


def shown(settings: Settings, name: str | None = None) -> dict[str, object]:
    """Return every setting, or the one named, with passwords and notification addresses hidden."""
    values = {key: getattr(settings, key) for key in ([_known(name)] if name else KNOWN)}
    if url := values.get("database_url"):
        values["database_url"] = re.sub(r"(://[^:/@]*:|password=)[^@&\s]*", r"\1***", url)
    if targets := values.get("notify"):
        values["notify"] = re.sub(r"://\S+", "://***", targets)
    return values


def save_setting(name: str, text: str | None) -> None:
    """Store one setting of the chosen household, or with None remove it."""
    stored = table = read_file()
    if (household := chosen_household()) != DEFAULT_HOUSEHOLD:
        table = stored.setdefault("household", {}).setdefault(household, {})
    if text is not None or name not in table or name in ("format", "household"):
        _known(name)  # a misspelt name can be removed, but not set
    table.pop(name, None)
    if text is not None:
        read_setting(name, text)
        table[name] = text
    _write_file(stored)


def forget_settings(household: str) -> None:
    stored = read_file()
    if stored.get("household", {}).pop(household, None):
        _write_file(stored)


def _write_file(stored: dict[str, Any]) -> None:
    import tomli_w

    private_folder(data_home())
    draft = settings_file().with_suffix(".new")
    try:
        data = tomli_w.dumps({"format": FORMAT} | stored).encode()
    except RecursionError:
        raise BadInput("settings.bad_shape", path=str(settings_file())) from None
    if len(data) > MAX_KILOBYTES * 1024:
        raise BadInput("settings.too_big", path=str(settings_file()), limit=MAX_KILOBYTES)
    draft.touch(0o600)
    draft.write_bytes(data)
    draft.replace(settings_file())


def private_folder(path: Path) -> Path:
    """Make a folder, and any missing parent, readable by its owner alone."""
    try:
        for folder in reversed([path, *path.parents]):
            if not folder.is_dir():
                folder.mkdir(0o700, exist_ok=True)
    except OSError as error:
        raise BadInput("settings.no_home", path=str(path), cause=error.strerror or "") from None
    return path
