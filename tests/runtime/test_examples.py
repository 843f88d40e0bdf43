import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
PRINTS = {
    "map_reduce": [
        "3 open: Accept this report?",
        "1 open: Run pay? It cannot be undone.",
        "success: paid 3080",
    ],
    "order_flow": ["A1: success", "B2: lapsed", "booked: ship-A1"],
}


@pytest.mark.parametrize("name", PRINTS)
def test_an_example_runs(name, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == PRINTS[name]
