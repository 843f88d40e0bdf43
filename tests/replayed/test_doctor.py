"""`cabaz doctor` on the installation and the shop."""

import json
import os
import re
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest

from cabaz.app.doctor import examine
from cabaz.app.doctor.bundle import save_bundle
from cabaz.auchan.folder import Folder
from cabaz.messages import Voice

pytestmark = pytest.mark.faults
in_one_loop = pytest.mark.asyncio(loop_scope="module")


async def troubles(trip, faults, write=False):
    """What is not well on the shop, by check."""
    trip.switch(faults)
    findings = await examine(trip.settings, trip.open, write=write)
    assert all(finding.in_words(Voice("pt")) for finding in findings)
    return {
        finding.check: f"{finding.status}: {finding.in_words(Voice('en'))}"
        for finding in findings
        if finding.status in ("failed", "warning") and finding.check not in ("password", "guard")
    }


@in_one_loop
@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ("late-header drift=october", {}),
        ("drift=broken", {"cart": "warning: .*its data was used"}),
        ("slots=login", {"slots": "failed: .*slots_unrecognised.*--report"}),
        ("no-delivery-context", {"delivery": "failed: .*Choose one on the shop"}),
        ("down", {"sign_in": "failed: .*Try again later"}),
        ("challenge", {"sign_in": "failed: .*cabaz login"}),
    ],
)
async def test_each_trouble_is_named_with_its_next_step(signed_in, faults, expected):
    found = await troubles(signed_in, faults)
    assert found.keys() == expected.keys()
    assert all(re.match(expected[check], said) for check, said in found.items()), found
    log = signed_in.replay.get("log")
    assert signed_in.replay.state["writes"] == 0
    assert sum(entry["status"] in (403, 503) for entry in log) <= 1


@in_one_loop
async def test_the_trial_write_leaves_nothing_behind_and_obeys_the_kill_switch(signed_in):
    trip = signed_in
    assert await troubles(trip, "lost-reply=1", write=True) == {}
    assert (trip.replay.state["writes"], trip.replay.state["cart"]) == (4, trip.theirs)
    async with trip.open() as home:
        assert home.memory.claims() == {}
        home.runtime.stop(by="test")
    assert "kill switch" in (await troubles(trip, "", write=True))["write"]
    assert trip.replay.state["writes"] == 4


def test_a_broken_installation_is_a_table_of_next_steps_and_asks_the_shop_nothing(trip, cabaz):
    trip.settings.shop_folder.mkdir(parents=True)
    (trip.settings.shop_folder / "selectors.toml").write_text('cart.lien = ".x"')
    shown = cabaz("doctor", expect=1, CABAZ_BROWSER="absent", COLUMNS="400").stdout
    assert re.search(r"Browser +failed .*CABAZ_BROWSER", shown)
    assert re.search(r"Selectors +failed .*cart\.line", shown)
    assert "2 checks failed" in shown
    assert "--yes" in cabaz("doctor", "--write", "--json", expect=2).stderr
    assert trip.replay.state["requests"] == {}


def test_without_a_yes_nothing_is_written_and_all_that_is_kept_is_private(trip, cabaz, home):
    trip.switch("slots=login")
    shown = cabaz("doctor", "--write", "--report", input="n\n", expect=1, COLUMNS="400").stdout
    assert re.search(r"Cart +ok +2 lines read", shown)
    assert trip.replay.state["writes"] == 0
    bundle = Path(re.search(r"The report is in (.*?\.zip)", shown)[1])
    assert any("slots" in name for name in ZipFile(bundle).namelist())

    shop = trip.settings.shop_folder
    kept = [home, *trip.settings.folder.iterdir(), *shop.iterdir(), *shop.glob("captures/*")]
    assert {"journal.db", "profile", "cookies.json", "captures"} <= {path.name for path in kept}
    if os.name == "posix":
        assert [path for path in kept if path.stat().st_mode & 0o077] == []


@in_one_loop
async def test_the_report_holds_none_of_the_shops_personal_data(signed_in):
    trip, replay = signed_in, signed_in.replay
    [order, *_] = orders = replay.get("orders")
    with httpx.Client(follow_redirects=True, trust_env=False, verify=False) as http:
        http.get(f"{replay.url}/pt/historico-encomendas")
        typed = {"uname1": replay.email, "passwordLogin": replay.password}
        http.post(f"{replay.login_url}/ARCD_CIAM_Login", data=typed)
        paths = ["conta", "historico-encomendas", f"detalhes-encomenda?orderID={order['id']}"]
        paths += ["carrinho-compras", "escolher-horario-entrega"]
        pages = [http.get(f"{replay.url}/pt/{path}").text for path in paths]
        cookies = [cookie.value for cookie in http.cookies.jar]
    for page in pages:
        Folder(trip.settings.shop_folder, replay.url).capture("step", page, b"a picture")

    raw = "".join(pages)
    private = {str(each[key]) for each in orders for key in ("id", "number")}
    for pattern in (
        r'name="csrf_token" value="([^"]{12,})"',
        r"(Rua d[\w ]+)",
        r"\b(\d{4}-\d{3}) [A-Z]",
        r"\d{4}-\d{3} ([A-Z][A-Z ]+)",
        r"\b(9\d{8})\b",
        r"Olá,\W*(?:nbsp;)?([A-Z]\w+)",
    ):
        found = re.findall(pattern, raw)
        assert found, pattern
        private |= set(found)
    private |= {replay.email, replay.password, *cookies, str(trip.settings.home)}

    findings = await examine(trip.settings, trip.open, write=False)
    with ZipFile(save_bundle(trip.settings, findings)) as bundle:
        files = {name: bundle.read(name).decode() for name in bundle.namelist()}
    assert sorted(Path(name).suffix for name in files) == [".html"] * len(pages) + [".json"]
    assert len(json.loads(files["doctor.json"])["checks"]) == len(findings)
    everything = "".join(files) + "".join(files.values())
    assert [secret for secret in private if secret in everything] == []
    assert trip.milk in everything
