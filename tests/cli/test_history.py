import pytest

HOSTILE = "[red]sal\x1b[2J"


@pytest.fixture
def orders(tmp_path):
    rows = [f"2024-03-{day:02},Leite  Meio Gordo,6" for day in (1, 8, 15, 22)]
    rows += [f"2024-03-15,{HOSTILE},1", "2024-03-29,gelado,1"]
    path = tmp_path / "orders.csv"
    path.write_text("\n".join(["date,name,quantity", *rows]), "utf-8")
    return path


def test_forecast_uses_earlier_days_only_and_leaves_the_home_alone(cabaz, orders, home):
    result = cabaz("forecast", orders, "--on", "2024-03-29", "--json").json
    (milk,) = result["draft"]
    assert (milk["name"], milk["quantity"]) == ("Leite  Meio Gordo", 6)
    assert milk["reason"] == "in 4 of your last 4 orders"
    assert [line["name"] for line in result["suggestions"]] == [HOSTILE]
    assert milk["probability"] > result["suggestions"][0]["probability"]
    assert not home.exists()


def test_names_stay_text_in_the_terminal(cabaz, orders):
    shown = cabaz("forecast", orders, "--on", "29/03/2024", CABAZ_LANGUAGE="pt").stdout
    assert "[red]sal" in shown and "\x1b" not in shown
    assert "sexta-feira, 29 de março" in shown


def test_a_bad_day_is_named(cabaz, orders):
    assert '"soon" is not a date' in cabaz("forecast", orders, "--on", "soon", expect=2).stderr


def test_import_twice_then_export_and_backtest(cabaz, orders, tmp_path):
    assert cabaz("history", "import", orders, "--json").json == {"orders": 5, "new": 5}
    assert "--force" in cabaz("history", "export", orders, expect=2).stderr
    cabaz("history", "export", tmp_path / "out.csv")
    assert "\x1b" not in (tmp_path / "out.csv").read_text("utf-8")
    assert "Read 5 orders; 0 were new" in cabaz("history", "import", tmp_path / "out.csv").stdout
    assert "Merge last 3" in cabaz("backtest").stdout
