"""A third party's MCP tools as runtime tools. What the server says about them is not trusted."""

import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from pydantic_core import from_json, to_json

from cabaz.runtime._errors import Critical, Failure, Transient
from cabaz.runtime._tools import Tool
from cabaz.runtime._values import Effect
from cabaz.runtime.agents._hosts import check_host, http_client

if TYPE_CHECKING:
    import mcp

TIMEOUT = 60
MAX_PAGES = 20
MAX_DESCRIPTION = 1000


@asynccontextmanager
async def mcp_tools(
    server: str | Sequence[str],
    *,
    effects: Mapping[str, Effect] | None = None,
    hosts: Sequence[str] = (),
    headers: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
) -> AsyncIterator[dict[str, Tool[Any]]]:
    """Connect to an MCP server, and give its tools by name for as long as the block lasts.

    Args:
        server: The server's URL, or the command that starts it.
        effects: The effect of each tool, by name. One that is not named is irreversible, so each
            call to it waits for approval.
        hosts: The hosts, other than this machine, that the URL may name.
        headers: Sent to a server at a URL.
        env: Environment variables for a command.
    """
    if isinstance(server, str):
        check_host(server, hosts)
    if not find_spec("mcp"):
        raise Critical("missing_extra", 'MCP needs an extra: pip install ".[mcp]"')
    effects = effects or {}
    # Closed by hand: the SDK would wrap the caller's own exceptions in groups.
    stack = AsyncExitStack()
    try:
        try:
            client = await _connect(stack, server, dict(headers or {}), dict(env or {}))
            listed = await _list(client)
        except Exception as error:
            raise _unavailable(error) from None
        if unknown := effects.keys() - {each.name for each in listed}:
            raise Critical("unknown_tool", f"The MCP server has no tool {min(unknown)}.")
        yield {t.name: McpTool(client, t, effects.get(t.name, "irreversible")) for t in listed}
    finally:
        await stack.aclose()


class McpTool(Tool[Any]):
    """Its contract is the server's JSON Schema, where other tools have a signature."""

    def __init__(self, client: "mcp.Client", listed: "mcp.Tool", effect: Effect) -> None:
        self._client, self._listed = client, listed
        name = re.sub(r"[^A-Za-z0-9_-]", "_", listed.name)[:64]
        super().__init__(self._send, name=name, effect=effect, cost="network")
        self.description = (listed.description or "")[:MAX_DESCRIPTION]

    @property
    def schema(self) -> dict[str, Any]:
        return self._listed.input_schema

    def validate(self, args: Mapping[str, object]) -> tuple[dict[str, Any], str]:
        from jsonschema import Draft202012Validator, validators  # type: ignore[import-untyped]
        from referencing import Registry

        text = to_json(args).decode()
        kind = validators.validator_for(self.schema, Draft202012Validator)
        try:
            # With its default registry, jsonschema would fetch any address in a `$ref`.
            problem = next(
                kind(self.schema, registry=Registry()).iter_errors(from_json(text)), None
            )
        except Exception:
            raise ValueError("the server's schema for this tool cannot be used") from None
        if problem:
            raise ValueError(f"{problem.json_path}: {problem.message}")
        return self.parse(text), text

    def parse(self, text: str) -> dict[str, Any]:
        return {"arguments": from_json(text)}

    async def _send(self, arguments: dict[str, Any]) -> Any:
        from mcp import MCPError, types

        try:
            result = await self._client.call_tool(self._listed.name, arguments)
        except Exception as error:
            lost = (types.CONNECTION_CLOSED, types.REQUEST_TIMEOUT)
            if isinstance(error, MCPError) and error.code not in lost:
                raise Failure("mcp_error", f"{self.name}: {error}", fixer="shop") from None
            raise _unavailable(error) from None
        text = "\n".join(
            part.text if part.type == "text" else f"[{part.type} left out]"
            for part in result.content
        )
        if result.is_error:
            raise Failure("mcp_error", f"{self.name}: {text[:MAX_DESCRIPTION]}", fixer="shop")
        return text if result.structured_content is None else result.structured_content


async def _connect(
    stack: AsyncExitStack, server: str | Sequence[str], headers: dict[str, str], env: dict[str, str]
) -> "mcp.Client":
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.client.streamable_http import streamable_http_client

    if isinstance(server, str):
        http = await stack.enter_async_context(
            http_client(server, headers=headers, timeout=TIMEOUT)
        )
        transport = streamable_http_client(server, http_client=http)
    else:
        command = StdioServerParameters(command=server[0], args=list(server[1:]), env=env)
        transport = stdio_client(command)
    return await stack.enter_async_context(Client(transport, read_timeout_seconds=TIMEOUT))


async def _list(client: "mcp.Client") -> "list[mcp.Tool]":
    tools, cursor = [], None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if (cursor := page.next_cursor) is None:
            return tools
    raise ValueError(f"it lists more than {MAX_PAGES} pages of tools")


def _unavailable(error: BaseException) -> Transient:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return Transient("mcp_unavailable", f"The MCP server gave no usable answer: {error}")
