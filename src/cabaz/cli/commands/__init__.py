"""One module for each family of commands; each offers a Typer named `commands`."""
