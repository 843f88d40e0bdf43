import pytest


@pytest.mark.parametrize("command", ["worker", "cluster run", "cluster resume", "cluster move"])
def test_without_a_database_a_command_says_what_to_set(cabaz, command):
    assert "CABAZ_DATABASE_URL" in cabaz(*command.split(), expect=2).stderr


def test_only_the_cluster_needs_its_libraries(cabaz, tmp_path):
    for name in ("psycopg", "temporalio"):
        (tmp_path / f"{name}.py").write_text(f"raise ModuleNotFoundError(name={name!r})")
    without = {"PYTHONPATH": str(tmp_path)}
    assert "cabaz run" in cabaz("review", expect=2, **without).stderr
    assert "[cluster]" in cabaz("worker", expect=1, **without).stderr
    url = "postgresql://127.0.0.1:9/cabaz"
    assert "[cluster]" in cabaz("review", expect=1, CABAZ_DATABASE_URL=url, **without).stderr
