"""`cabaz mcp`."""

import typer

from cabaz.cli.terminal import SETUP

commands = typer.Typer()


@commands.command(rich_help_panel=SETUP)
def mcp() -> None:
    """Let a desktop assistant prepare and edit the draft, over MCP. It cannot approve."""
    import asyncio
    from contextlib import suppress

    with suppress(KeyboardInterrupt):
        asyncio.run(_serve())


async def _serve() -> None:
    from contextlib import AsyncExitStack

    from cabaz.cli.opening import opened
    from cabaz.mcp.server import serve

    async with opened() as home, AsyncExitStack() as pages:

        async def open_page() -> str:
            from cabaz.web.server import serving

            return (await pages.enter_async_context(serving(home))).link

        await serve(home, open_page)
