"""The public surface as it is now, in a form that can be compared with a release's."""

import inspect
from importlib import import_module

from pydantic import BaseModel
from typer.main import get_command

from cabaz.app.settings import KNOWN
from cabaz.cli.main import build

MODULES = [
    "cabaz.runtime",
    *(f"cabaz.runtime.{name}" for name in ("agents", "evals", "temporal", "testing")),
]


def parameters(function):
    """A required parameter ends in `!`; `*` stands before those that must be named."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    words = []
    for each in found:
        if each.kind is each.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        variadic = each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        if each.name != "self":
            words.append(each.name + ("!" if each.default is each.empty and not variadic else ""))
    return words


def python():
    surface = {}
    for module in map(import_module, MODULES):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value) and issubclass(value, BaseModel):
                value.model_rebuild()
                surface |= {f"{path}.{field}": "" for field in value.model_fields}
            elif name not in MADE_BY_THE_RUNTIME:
                surface[path] = " ".join(parameters(value))
            for owner in value.__mro__ if inspect.isclass(value) else ():
                members = vars(owner).items() if owner.__module__.startswith("cabaz") else ()
                for member, held in members:
                    if documented(name, member):
                        surface.setdefault(f"{path}.{member}", " ".join(parameters(held)))
    return dict(sorted(surface.items()))


# Programs are handed these, and use only the members named.
MADE_BY_THE_RUNTIME = {"Child": None, "Context": None, "Task": (), "Tool": ("schema", "record")}


def documented(owner, member):
    only = MADE_BY_THE_RUNTIME.get(owner)
    return not member.startswith(("_", "model_")) and (only is None or member in only)


def commands(command=None, path="cabaz"):
    command = command or get_command(build())
    words = [word + "!" * param.required for param in command.params for word in param.opts]
    surface = {path: " ".join(words)}
    for name, child in getattr(command, "commands", {}).items():
        surface |= commands(child, f"{path} {name}")
    return surface | ({"settings": " ".join(KNOWN)} if path == "cabaz" else {})
