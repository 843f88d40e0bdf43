"""A shell in which one talks to the copilot while it works. docs/shell.md names its parts."""

from cabaz.shell.bootstrap import Doors, converse, replay

__all__ = ["Doors", "converse", "replay"]
