"""Takes one turn: text in, events and questions out. It knows no terminal."""

from cabaz.shell.harness.commands import COMMANDS, take_turn
from cabaz.shell.harness.opening import open_shell
from cabaz.shell.harness.turn import ShellSession, Turn

__all__ = ["COMMANDS", "ShellSession", "Turn", "open_shell", "take_turn"]
