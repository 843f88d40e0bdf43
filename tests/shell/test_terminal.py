"""The real command, in a pseudo-terminal and through a pipe."""

import os
import sys
import time

import pexpect
import pyte
import pytest

from cabaz.app.settings import load_settings
from cabaz.demo.catalogue import pid_of
from cabaz.demo.session import start_afresh
from cabaz.demo.store import Store
from cabaz.shell import ShellDependencies, replay

TRICK = "\x1b]0;retitled\x07\x1b[2J[bold]"


class Terminal:
    def __init__(self, *args):
        if os.name != "posix":
            pytest.skip("pexpect has no pseudo-terminal on Windows")
        self.screen = pyte.Screen(80, 400)
        self.stream, self.raw = pyte.Stream(self.screen), ""
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "cabaz", *args],
            env=os.environ | {"TERM": "xterm", "DISPLAY": "", "BROWSER": "true"},
            dimensions=(400, 80),
            encoding="utf-8",
        )
        self.child.delaybeforesend = None

    @property
    def text(self):
        return " ".join(" ".join(self.screen.display).split())

    def type(self, keys, *, until):
        self.child.send(keys)
        deadline = time.monotonic() + 90
        while until not in self.text:
            assert time.monotonic() < deadline, self.text
            while True:
                try:
                    chunk = self.child.read_nonblocking(65536, timeout=0.05)
                except (pexpect.TIMEOUT, pexpect.EOF):
                    break
                self.raw += chunk
                self.stream.feed(chunk)
            assert self.child.isalive() or until in self.text, self.text


def test_a_whole_demo_shop_at_the_terminal(home):
    start_afresh(load_settings())
    saved, coconut = home / "demo" / "shop.json", pid_of("coconut-milk")
    store = Store.load(saved)
    store.orders = store.orders[:4]
    product = store.products[coconut]
    store.products[coconut] = product.but(name=f"{product.name} {TRICK}")
    store.save(saved)

    shell = Terminal("--demo")
    with shell.child:
        shell.type("", until="paste your list")
        shell.type("/li\t", until="› /list")
        shell.type(" cle\x1b[7;1Rar\r", until="The list is empty")
        shell.type("\x1b[200~8 leites\rleite de coco\x1b[201~\r", until="with it now? [y/N]")
        shell.type("y\rjunta 2 leites\r", until="↳ junta 2 leites")
        shell.type("não, er", until="8 → 10")
        shell.type("am 3\r", until="8 → 11")
        shell.type("/approve\r", until="delivery? [y/N]")
        shell.type("\x1b", until="Cancelled.")
        shell.type("\x1b[A\r", until="Cancelled. › /approve Approve")
        shell.type("yes\r", until="The cart is yours")
        shell.type("\x04", until="cabaz --demo --resume")
        assert shell.child.wait() == 0

    assert "[bold]" in shell.text and shell.screen.title == "" and "\x1b[2J" not in shell.raw
    store = Store.load(saved)
    assert (store.quantity(pid_of("milk")), store.quantity(coconut)) == (11, 1)
    assert store.violations == []


async def test_without_a_terminal_an_unanswered_question_is_a_refusal(we, capsys):
    dependencies = ShellDependencies(we.open, page=None)
    await replay(dependencies, "/run &", resume=False)
    await replay(dependencies, "junta 2 leites\n/approve\n/cost\ny\n/approve", resume=False)
    said = capsys.readouterr().out
    assert said.count("Not approved") == 2 and "2 turns" in said and we.has("milk") == 6
    assert await replay(dependencies, "/approve\nsim\n/exit\n/undo\nsim", resume=False) == "done"
    assert we.has("milk") == 8


def test_piped_lines_are_turns_and_the_last_gives_the_exit_code(cabaz):
    said = cabaz(input="\ufeffjunta 2 pães\r\n/list\rbla bla", expect=2).stdout
    assert "1 open line" in said and "I did not understand" in said and "\x1b" not in said
    assert "3 turns" in cabaz("--resume", "-c", "/cost", PYTHONIOENCODING="ascii").stdout


def test_the_goodbye_keeps_the_household():
    load_settings("praia").shop_folder.mkdir(parents=True)  # so that no sign-in is offered
    shell = Terminal("--household", "praia")
    with shell.child:
        shell.type("", until="paste your list")
        shell.type("/list\r", until="The list is empty")
        shell.type("\x04", until="cabaz --household praia --resume")
