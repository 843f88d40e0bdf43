"""What is particular to a database on a server."""

import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier
from urllib.parse import urlsplit

import pytest

from cabaz.runtime import Critical
from cabaz.runtime.database import Database

pytestmark = pytest.mark.cluster
V1 = ["CREATE TABLE t (a TEXT); INSERT INTO t VALUES ('100%')"]
V2 = [*V1, "ALTER TABLE t ADD COLUMN b TEXT"]


def test_migrations_are_whole_and_a_newer_format_is_left_untouched(url):
    Database(url, "s", V1).close()
    with pytest.raises(Critical):
        Database(url, "s", [*V1, "DELETE FROM t; nonsense"])
    with closing(Database(url, "s", V2)) as database:
        assert database.query("SELECT * FROM t WHERE a LIKE '%' || ?", ("0%",)) == [("100%", None)]
    with pytest.raises(Critical, match="Upgrade"):
        Database(url, "s", V1)


def test_first_starts_may_meet(url):
    together = Barrier(6)

    def start(number):
        together.wait()
        with closing(Database(url, "s", V1, scope=str(number))) as database:
            return database.query("SELECT a FROM t")

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(start, range(6))) == [[("100%",)]] * 6


def test_a_transaction_keeps_out_its_own_scope_and_no_other(url):
    beach, also_beach, town = (
        Database(url, "s", V1, scope=name) for name in ("beach", "beach", "town")
    )
    with closing(beach), closing(also_beach), closing(town), beach.transaction():
        with town.transaction():
            assert town.execute("INSERT INTO t VALUES (?)", ("town",)) == 1
        also_beach.execute("SET lock_timeout = 10")
        with pytest.raises(Critical, match="keeps it locked"), also_beach.transaction():
            pass
        assert also_beach.is_connected()


def test_a_lock_has_one_holder_and_goes_with_its_connection_for_good(url):
    with closing(Database(url, "s", V1)) as one, closing(Database(url, "s", V1)) as other:
        release = one.try_lock("cart")
        assert one.try_lock("cart") is other.try_lock("cart") is None
        other.query("SELECT pg_terminate_backend(?, 5000)", one.query("SELECT pg_backend_pid()")[0])
        assert other.try_lock("cart")
        for _ in range(2):
            with pytest.raises(Critical, match="Check the server"):
                one.execute("DELETE FROM t")
        release()
        assert (one.is_connected(), other.is_connected()) == (False, True)


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://cabaz:xyzzy@{place}",
        "postgresql://cabaz@{place}?password=xyzzy",
        "postgresql://cabaz:xyzzy@{place}?nonsense=1",
        "postgresql://cabaz:xy%zzy@{place}",
        "postgresql://cabaz:xy zzy@{place}",
        "postgresql://cabaz:xy@zzy@{place}",
        "postgresql://cabaz:xyzzy/@{place}",
        "mysql://cabaz:xyzzy@{place}",
    ],
)
def test_no_error_shows_the_password(url, form):
    with pytest.raises(Critical) as refusal:
        Database(form.format(place=url.partition("@")[2]), "s", V1)
    assert "zzy" not in "".join(traceback.format_exception(refusal.value))


def test_a_wrong_database_is_named_with_the_next_step(cabaz, url):
    said = cabaz("review", expect=1, CABAZ_DATABASE_URL=f"{url}_missing").stderr
    assert "does not exist" in said and "Check the server" in said
    assert urlsplit(url).password not in said
