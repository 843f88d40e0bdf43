"""A real PostgreSQL and Temporal's development server, on loopback, for the length of a block."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

TEMPORAL_PREFIX = Path(sys.prefix) / "temporal"


def find_postgres():
    """The folder of the server's programs. Debian keeps them off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    initdb = next(iter(debian), None) or shutil.which("initdb")
    return initdb and Path(initdb).resolve().parent


def find_temporal():
    return shutil.which("temporal") or shutil.which("temporal", path=TEMPORAL_PREFIX / "bin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def postgres(*settings):
    """Gives the URL of an ordinary user who may create databases."""
    programs, port, password = find_postgres(), free_port(), secrets.token_hex(8)
    with TemporaryDirectory(prefix="cabaz-postgres-") as name:
        folder, how = Path(name), {"cwd": name}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "nobody")
            how |= {"user": "nobody", "extra_groups": []}
        (folder / "password").write_text(password)
        (folder / "password").chmod(0o644)
        initdb = [programs / "initdb", "-D", "data", "-U", "admin", "--pwfile=password"]
        initdb += ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **how)
        settings = (
            f"port={port}",
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            *settings,
        )
        server = [programs / "postgres", "-D", "data", *(f"--{each}" for each in settings)]
        place = f"{password}@127.0.0.1:{port}/postgres"
        with _serving(server, folder, [programs / "pg_isready", "-h127.0.0.1", f"-p{port}"], **how):
            with psycopg.connect(f"postgresql://admin:{place}", autocommit=True) as admin:
                admin.execute(f"CREATE ROLE cabaz LOGIN CREATEDB PASSWORD '{password}'")
            yield f"postgresql://cabaz:{place}"


@contextmanager
def temporal():
    """Gives its address."""
    program, port = find_temporal(), free_port()
    server = [program, "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}"]
    ready = [program, "operator", "namespace", "describe", "--namespace=default"]
    ready += [f"--address=127.0.0.1:{port}"]
    with TemporaryDirectory(prefix="cabaz-temporal-") as name, _serving(server, Path(name), ready):
        yield f"127.0.0.1:{port}"


@contextmanager
def fresh_database(server_url):
    name = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield f"{server_url.rpartition('/')[0]}/{name}"
        finally:
            # It may be held by a process of the server's own, which this user cannot end.
            with suppress(psycopg.Error):
                server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def _serving(command, folder, ready, **how):
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **how)
    try:
        deadline = time.monotonic() + 60
        while subprocess.run(ready, capture_output=True).returncode:
            if server.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{(folder / 'log').read_text()}")
            time.sleep(0.1)
        yield
    finally:
        server.send_signal(signal.SIGINT)
        try:
            server.wait(20)
        except subprocess.TimeoutExpired:
            os.killpg(server.pid, signal.SIGKILL)
            server.wait()
