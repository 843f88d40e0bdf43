"""The fallbacks that were used, for the review to show."""

from cabaz.grocery.values import Reason, reason


class Notices:
    def __init__(self) -> None:
        self._waiting: list[Reason] = []

    def add(self, code: str, /, **args: str) -> None:
        if (notice := reason(code, **args)) not in self._waiting:
            self._waiting.append(notice)

    def add_selectors(self, names: set[str]) -> None:
        for name in sorted(names):
            self.add("shop.other_selector", name=name)

    def take(self) -> list[Reason]:
        taken, self._waiting = self._waiting, []
        return taken
