import os
import sys

import pytest
from typer.testing import CliRunner

from cabaz.cli.main import build
from cabaz.grocery.values import BadInput
from cabaz.messages import Voice


def test_no_help_names_a_python_type_beside_a_flag():
    cli = build()
    for path in ("cabaz", "cabaz run", "cabaz history", "cabaz history export"):
        shown = CliRunner().invoke(cli, [*path.split()[1:], "--help"]).output
        assert "--help" in shown and "<bool>" not in shown


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("aprove", "Queria dizer approve?"),
        ("history zzz", "Não existe o comando «zzz»"),
        ("run --dry-rum", "Queria dizer --dry-run?"),
        ("run --list", "Falta o valor de --list"),
        ("history import", "Falta FILE"),
        ("list a b", "palavras a mais"),
        ("forecast --merge muitas", "não serve para --merge"),
        ("prune --days -1", "--days aceita um número de 0 a 36500"),
    ],
)
def test_a_wrong_command_line_is_explained_in_the_persons_language(typed, said):
    error = CliRunner().invoke(build(), typed).exception
    assert isinstance(error, BadInput) and said in Voice("pt").say(error.reason)


def test_a_huge_limit_lists_every_run(cabaz):
    assert cabaz("runs", "--limit", "9" * 30, "--json").json == {"runs": []}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has names that are not Unicode")
def test_an_argument_that_is_not_utf8_is_refused_unless_it_names_a_file(cabaz, tmp_path):
    latin = os.fsdecode("pão".encode("cp1252"))
    assert cabaz("config", "slot", latin, "--json", expect=2).json["error_code"] == "usage.not_utf8"
    (tmp_path / latin).write_text("<html>")
    assert "is a web page" in cabaz("list", tmp_path / latin, expect=2).stderr
