"""How long `cabaz --help` takes, beside the help of an empty Typer program."""

import subprocess
import sys
import time

EMPTY = "import typer\ntyper.run(lambda: None)"
COMMANDS = {"cabaz": ["-m", "cabaz", "--help"], "empty": ["-c", EMPTY, "--help"]}
ROUNDS = 15


def seconds(arguments):
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    rounds = [{name: seconds(words) for name, words in COMMANDS.items()} for _ in range(ROUNDS)]
    ours, empty = (min(taken[name] for taken in rounds) for name in COMMANDS)
    print(
        f"cabaz --help: {ours:.3f} s, {ours / empty:.2f}× an empty program's (target: at most 1.5×)"
    )
