"""Opens another program's journal, and loads its graphs and suites."""

import inspect
import pkgutil
import sqlite3
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, closing
from pathlib import Path
from typing import Any

from cabaz.grocery.values import BadInput
from cabaz.runtime import Runtime


def open_journal(path: Path, household: str) -> Runtime:
    """Open an existing journal. It is checked first, since `Runtime` would create one."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            found = database.execute("SELECT 1 FROM formats WHERE name = 'journal'").fetchone()
    except sqlite3.Error:
        found = None
    if not found:
        raise BadInput("trace.not_a_journal", path=str(path))
    return Runtime(path, household=household)


def load(given: str, kind: Any = object) -> Any:
    """Import the object of this `kind` at `module:name` or `path/to/module.py:name`."""
    module, _, name = given.rpartition(":")
    if not (module and name):
        raise BadInput("program.bad_name", given=given)
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).absolute().parent, Path(module).stem
    sys.path.insert(0, str(folder))
    try:
        found = pkgutil.resolve_name(f"{module}:{name}")
    except Exception as error:  # Importing runs the module, which may raise anything.
        raise BadInput("program.cannot_load", given=given, cause=_cause(error)) from None
    if not isinstance(found, kind):
        kinds = {"found": type(found).__name__, "wanted": kind.__name__}
        raise BadInput("program.wrong_kind", given=given, **kinds)
    return found


@asynccontextmanager
async def open_deps(source: object) -> AsyncIterator[object]:
    """Give `source`, or what it returns if it is a function: awaited or entered, as it needs."""
    async with AsyncExitStack() as stack:
        if inspect.isfunction(source):
            try:
                source = source()
                if isinstance(source, AbstractAsyncContextManager):
                    source = await stack.enter_async_context(source)
                elif inspect.isawaitable(source):
                    source = await source
            except Exception as error:
                raise BadInput("program.bad_deps", cause=_cause(error)) from None
        yield source


def _cause(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
