"""Settings: the environment first, then the household's table of the one file, then its top."""

import locale
import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from decimal import Decimal
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from cabaz.grocery.values import BadInput
from cabaz.messages import Language, pick_language

FORMAT = 1
DEFAULT_HOUSEHOLD = "default"


def euros(text: str) -> Decimal:
    """An amount as people type it: `150`, `150,50` or `150 €`."""
    digits = re.sub(r"€|eur(os?)?|\s", "", text.lower()).replace(",", ".")
    if not re.fullmatch(r"\d{1,6}(\.\d{1,2})?", digits) or not Decimal(digits):
        raise BadInput("settings.not_money", text=text)
    return Decimal(digits)


def _count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _seconds(text: str) -> float:
    if not 0 <= float(text) <= 60:
        raise ValueError(text)
    return float(text)


def _language(text: str) -> Language:
    if not text.lower().startswith(("pt", "en")):
        raise ValueError(text)
    return pick_language(text)


def _targets(text: str) -> str:
    if not all(each == "desktop" or "://" in each for each in text.split()):
        raise ValueError(text)
    return text


def _address(text: str) -> str:
    if not re.fullmatch(r"([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", text):
        raise ValueError(text)
    return text


def _model(text: str) -> str:
    if not re.fullmatch(r"(anthropic|openai|local):\S+", text):
        raise ValueError(text)
    return text


def _price(text: str) -> str:
    if not re.fullmatch(r"\d{1,5}([.,]\d{1,6})?/\d{1,5}([.,]\d{1,6})?", text):
        raise ValueError(text)
    return text


def _setting(default: Any, read: Callable[[str], object], about: str) -> Any:
    return field(default=default, metadata={"read": read, "about": about})


@dataclass(frozen=True)
class Settings:
    """A setting named `x` is `x` in the file and `CABAZ_X` in the environment."""

    home: Path
    household: str = DEFAULT_HOUSEHOLD
    language: Language = _setting("en", _language, "pt or en; by default the system's")
    slot: str = _setting("", str, 'when you like deliveries, such as "sábado de manhã"')
    budget: Decimal | None = _setting(None, euros, "euros for one shop, with delivery")
    merge: int = _setting(3, _count, "how many recent orders are accounted for line by line")
    browser: str | None = _setting(None, str, "the Chrome, Edge or Chromium program to use")
    shop_url: str | None = _setting(None, str, "a stand-in shop, on loopback only")
    pace: float = _setting(1.0, _seconds, "seconds between requests; below 1 on loopback only")
    daily_steps: int = _setting(20_000, _count, "steps that all runs together may take in a day")
    daily_tokens: int = _setting(2_000_000, _count, "model tokens that they may use in a day")
    daily_money: Decimal = _setting(Decimal(2), euros, "what they may spend on models in a day")
    model: str | None = _setting(None, _model, "anthropic:NAME, openai:NAME or local:NAME")
    model_url: str | None = _setting(None, str, "the model's address, if not its usual one")
    model_price: str | None = _setting(None, _price, "for a million tokens in and out, as 3/15")
    model_hosts: str = _setting("", str, "other hosts that model_url may name")
    notify: str | None = _setting(None, _targets, "where alerts go: desktop, or an apprise address")
    database_url: str | None = _setting(None, str, "a PostgreSQL database to use instead of files")
    temporal: str = _setting("127.0.0.1:7233", _address, "the Temporal server, as HOST:PORT")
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


KNOWN = {setting.name: setting for setting in fields(Settings) if setting.metadata}


def data_home() -> Path:
    return Path(os.environ.get("CABAZ_HOME") or user_data_path("cabaz")).expanduser().absolute()


def chosen_household(name: str | None = None) -> str:
    name = name or os.environ.get("CABAZ_HOUSEHOLD") or DEFAULT_HOUSEHOLD
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name.lower()):
        raise BadInput("settings.bad_household", name=name)
    return name.lower()


def load_settings(household: str | None = None) -> Settings:
    household = chosen_household(household)
    stored = read_file()
    given = stored | stored.get("household", {}).get(household, {})
    given |= {name: text for name in KNOWN if (text := os.environ.get(f"CABAZ_{name.upper()}"))}
    values = {name: read_setting(name, str(given[name])) for name in KNOWN if name in given}
    values.setdefault("language", system_language())
    return Settings(data_home(), household, **values)


def system_language() -> Language:
    names = [os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG")]
    name = next(filter(None, names), None) or locale.getlocale()[0] or ""
    return pick_language(name.replace("Portuguese", "pt"))


def _known(name: str) -> str:
    if name not in KNOWN:
        raise BadInput("settings.unknown", name=name, known=", ".join(KNOWN))
    return name


def read_setting(name: str, text: str) -> Any:
    try:
        return KNOWN[name].metadata["read"](text)
    except ValueError:
        about = KNOWN[name].metadata["about"]
        raise BadInput("settings.bad_value", name=name, text=text, about=about) from None


def settings_file() -> Path:
    return data_home() / "settings.toml"


def read_file() -> dict[str, Any]:
    path = settings_file()
    try:
        stored = tomllib.loads(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError) as error:
        raise BadInput("settings.unreadable", path=str(path), cause=str(error)) from None
    if stored.get("format", FORMAT) != FORMAT:
        raise BadInput("settings.newer", path=str(path))
    tables = stored.get("household", {})
    if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
        raise BadInput("settings.unreadable", path=str(path), cause="[household.NAME]")
    return stored


def shown(settings: Settings, name: str | None = None) -> dict[str, object]:
    """Every setting, or the one named, without the password in a database's address."""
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
    table.pop(_known(name), None)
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
    draft.touch(0o600)
    draft.write_text(tomli_w.dumps({"format": FORMAT} | stored), "utf-8")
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
