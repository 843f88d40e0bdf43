"""The namespace, TLS and the API key, against a real Temporal."""

import asyncio
import logging
import os
import ssl
import subprocess
from contextlib import asynccontextmanager, suppress

import pytest

from cabaz.app.cluster.workers import connect
from cabaz.app.settings import load_settings
from cabaz.runtime import Critical

pytestmark = pytest.mark.cluster
KEY = "key-0123456789"


async def copy(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()


@asynccontextmanager
async def behind_tls(folder):
    """Gives the address of a TLS front to Temporal, whose certificate is in `cert.pem`."""
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    make += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    subprocess.run(make.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    context.set_alpn_protocols(["h2"])

    async def relay(reader, writer):
        back, onward = await asyncio.open_connection(*os.environ["TEST_TEMPORAL"].split(":"))
        await asyncio.gather(copy(reader, onward), copy(back, writer))

    server = await asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
    yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    server.close()


async def test_a_missing_namespace_is_named(url, monkeypatch):
    monkeypatch.setenv("CABAZ_TEMPORAL_NAMESPACE", "elsewhere")
    with pytest.raises(Critical, match="no namespace elsewhere"):
        await connect(load_settings())


async def test_a_key_travels_over_tls_and_is_never_logged(
    url, monkeypatch, tmp_path, caplog, capfd
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("CABAZ_TEMPORAL_API_KEY", KEY)
    with pytest.raises(Critical) as plain:
        await connect(load_settings())
    async with behind_tls(tmp_path) as address:
        monkeypatch.setenv("CABAZ_TEMPORAL", address)
        with pytest.raises(Critical) as untrusted:
            await connect(load_settings())
        monkeypatch.setenv("CABAZ_TEMPORAL_CA", str(tmp_path / "cert.pem"))
        assert (await connect(load_settings()))._client.api_key == KEY
    printed = capfd.readouterr()
    assert "CABAZ_TEMPORAL_API_KEY" not in printed.err
    assert KEY not in f"{plain.value} {untrusted.value} {caplog.text} {printed} {load_settings()}"
