"""Settings."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from cabaz.messages import Language, pick_language


@dataclass(frozen=True)
class Settings:
    home: Path
    language: Language


def load_settings() -> Settings:
    home = Path(os.environ.get("CABAZ_HOME") or user_data_path("cabaz"))
    return Settings(
        home, pick_language(os.environ.get("CABAZ_LANGUAGE") or os.environ.get("LANG", ""))
    )
