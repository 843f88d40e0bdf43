from decimal import Decimal

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from cabaz.app.settings import KNOWN, load_settings, save_setting, settings_file
from cabaz.grocery.values import BadInput
from cabaz.messages import Voice


@pytest.fixture(autouse=True)
def english_system(home, monkeypatch):
    home.mkdir()
    monkeypatch.delenv("CABAZ_LANGUAGE")
    monkeypatch.setenv("LC_ALL", "en_GB")


def loaded(text, household=None):
    settings_file().write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(household)


def test_a_file_of_the_first_format_reads_as_it_did(monkeypatch, capsys):
    monkeypatch.setenv("CABAZ_PACE", "2.5")
    text = (
        'format = 1\nlanguage = "pt_PT"\nbudget = "149,90 €"\nmerge = "4"\npace = 3\n'
        'notify = "desktop ntfy://casa"\n[household.praia]\nbudget = 60\nslot = "sábado"\n'
    )
    town, beach = loaded(text), loaded(text, "praia")
    assert (town.language, town.budget, town.merge, town.pace) == ("pt", Decimal("149.90"), 4, 2.5)
    assert (beach.budget, beach.slot, beach.notify) == (60, "sábado", "desktop ntfy://casa")
    assert capsys.readouterr().err == ""


def test_a_misspelt_setting_is_named_once_and_can_be_removed(monkeypatch, capsys):
    monkeypatch.setenv("CABAZ_LANGAUGE", "pt")
    assert loaded("bugdet = 100\nmerge = 2").merge == load_settings().merge == 2
    in_file, in_environment = capsys.readouterr().err.splitlines()
    assert "“bugdet”" in in_file and "Did you mean budget?" in in_file
    assert "CABAZ_LANGAUGE" in in_environment and "CABAZ_LANGUAGE?" in in_environment
    save_setting("bugdet", None)
    assert "bugdet" not in settings_file().read_text()


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "bad_shape"),
        ("[" + "slot." * 2000 + "a]", "bad_shape"),
        ("household = 3", "bad_shape"),
        ("merge = 2\nslot = sábado\n", "bad_line"),
        ('slot = "sábado"'.encode("cp1252"), "not_utf8"),
        ("#" * 40_000, "too_big"),
        ("merge = 0", "bad_value"),
        ("pace = nan", "bad_value"),
        ('notify = "desktopp"', "bad_value"),
        ('browser = "a\\u0000"', "bad_value"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(text, code):
    with pytest.raises(BadInput) as refusal:
        loaded(text)
    assert refusal.value.reason.code == f"settings.{code}"


def test_every_setting_is_described():
    assert [name for name in KNOWN if not Voice("pt").knows(f"settings.about_{name}")] == []


NAMES = st.sampled_from([*KNOWN, "format", "household", "household.default.merge", "slot.a", "x"])
VALUES = st.sampled_from(
    ["1", "-1", "1e400", "inf", "true", "[1]", "{a=1}", "2020-01-01", '""', '"pt"', '"\\ud800"']
) | st.text(max_size=12).map('"{}"'.format)
FILES = st.dictionaries(NAMES, VALUES, max_size=3).map(
    lambda table: "".join(f"{name} = {value}\n" for name, value in table.items())
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(FILES | st.binary(max_size=40))
@example("merge = 0x" + "f" * 5000)
def test_any_file_gives_settings_that_can_be_changed_or_a_refusal(text):
    try:
        loaded(text)
        save_setting("merge", "7")
    except BadInput as refusal:
        assert Voice("pt").say(refusal.reason) != Voice("en").say(refusal.reason)
    else:
        assert "7" in settings_file().read_text()
