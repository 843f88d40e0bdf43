"""A shell in which one talks to the copilot while it works. docs/shell.md names its parts."""

from cabaz.shell.bootstrap import ShellDependencies, converse, replay

__all__ = ["ShellDependencies", "converse", "replay"]
