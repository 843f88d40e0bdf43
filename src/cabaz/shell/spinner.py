"""A frame and a label. It knows nothing of turns or tasks."""

import time

FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
FRAME_SECONDS = 0.1


class Spinner:
    def __init__(self) -> None:
        self.label = ""
        self._since = time.monotonic()

    def restart(self, label: str) -> None:
        self.label, self._since = label, time.monotonic()

    def line(self) -> str:
        seconds = time.monotonic() - self._since
        frame = FRAMES[int(seconds / FRAME_SECONDS) % len(FRAMES)]
        return f"{frame} {self.label}" + (f" · {seconds:.0f} s" if seconds >= 2 else "")
