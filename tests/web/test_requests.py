"""What the page says and refuses, where no browser is needed to tell."""

import asyncio
import re
from decimal import Decimal
from pathlib import Path

import pytest

from cabaz import web
from cabaz.demo.catalogue import pid_of
from cabaz.demo.server import practice_shop
from cabaz.grocery.period import Plan
from cabaz.grocery.products import Product
from cabaz.messages import Voice
from cabaz.runtime import Critical
from cabaz.web.photos import ShopHost
from cabaz.web.wording import Wording
from tests.households import HABITS

EGGS = pid_of("eggs")


async def page_saying(served, words):
    async with asyncio.timeout(30), served.client.stream("GET", "/events") as stream:
        async for line in stream.aiter_lines():
            if words in line:
                break
    return (await served.client.get("/")).text


async def test_bad_edits_are_explained_and_change_nothing(we, serve):
    await we.run()
    served = await serve(we)
    for action, fields, words in [
        ("amount", {"pid": EGGS, "quantity": "a few"}, "as a number"),
        ("amount", {"pid": EGGS, "quantity": "NaN"}, "as a number"),
        ("amount", {"pid": EGGS, "quantity": "-1"}, "between 0 and 99"),
        ("amount", {"pid": EGGS, "quantity": "2 kg"}, "not sold by weight"),
        ("amount", {"pid": EGGS, "quantity": "1,5"}, "whole packs"),
        ("amount", {"pid": pid_of("chocolate"), "quantity": "1"}, "not in the review"),
        ("amount", {"pid": EGGS, "run": "nothing"}, "There is no run"),
        ("pick", {"key": "list:x", "pid": EGGS}, "no longer on offer"),
        ("step", {"pid": [EGGS]}, "not understood"),
    ]:
        reply = await served.do(action, **fields)
        assert (reply.status_code, words in reply.text) == (400, True), reply.text
    assert served.shown.edits == ()


async def test_every_list_question_is_set_apart_and_counted(we, serve):
    items = ["leite", "ovos", "arroz", "café", "bananas", "atum", "água", "canela", "manteiga"]
    await we.run("\n".join(f"{item}?" for item in items))
    served = await serve(we)
    above, _, below = (await served.client.get("/")).text.partition('id="cart"')
    asked = [re.findall(r'data-key="list:(\w+)"', half) for half in (above, below)]
    assert (sorted(asked[0]), asked[1]) == (sorted(items), [])
    assert "9 things need you" in above

    await served.do("pick", key="list:ovos", pid=EGGS)
    above, _, below = (await served.client.get("/")).text.partition('id="cart"')
    assert ("8 things need you" in above, "Ovos" in above, "Ovos" in below) == (True, False, True)
    assert "On your list as “ovos" in (await served.do("details", pid=EGGS)).text


async def test_our_own_products_are_found_without_the_shop(we, serve):
    await we.run()
    we.store.faults.flaky = 1
    reply = await (await serve(we)).do("search", words="aroz", where="ours")
    assert re.findall(r'data-pid="(\w+)"', reply.text) == [pid_of("rice")]


async def test_never_words_become_rules_and_a_diet_is_told_apart(we, serve):
    served = await serve(we)
    await served.client.post("/do/start", json={"never": "café, sem lactose"})
    assert "Café" not in (await page_saying(served, "Approve cart")).partition('id="usual"')[2]
    rules = {(rule.kind, rule.subject) for rule in served.home.memory.rules()}
    assert rules == {("never", "café"), ("diet", "lactose-free")}


async def test_unread_slots_are_never_called_no_slots(we, serve):
    we.store.faults.slots_unreadable = True
    await we.run()
    page = (await (await serve(we)).client.get("/")).text
    assert "Could not read slots" in page
    assert "before delivery" in page
    assert "Approve cart" in page


async def test_an_old_review_offers_a_refresh(we, serve):
    await we.run()
    we.clock.advance(25 * 3600)
    served = await serve(we)
    assert "over a day old" in (await served.client.get("/")).text
    await served.do("refresh")
    assert "over a day old" not in await page_saying(served, "checked the cart with the shop")


async def test_a_failed_approval_leaves_a_checklist_and_a_way_back(we, serve):
    async def changed_site():
        raise Critical("wrong_page", "Not the cart.")

    await we.run()
    await we.set("eggs", 5)
    we.shop.read_cart = changed_site
    served = await serve(we)
    await served.do("approve", version=served.shown.version)

    page = await page_saying(served, "This step failed")
    assert "5 wanted, 2 in the cart" in page
    assert f'/{EGGS}.html"' in page
    await served.do("cancel")
    assert "Approve cart" in (await served.client.get("/")).text


async def test_what_sold_out_comes_back_and_is_named_again_at_the_hand_off(we, serve):
    await we.run()
    we.sells_out("tuna")
    served = await serve(we)
    await served.do("approve", version=served.shown.version)
    assert "has sold out since you saw it" in await page_saying(served, "not approved yet")

    await served.do("pick", key=f"substitute:{pid_of('tuna')}")
    await served.do("approve", version=served.shown.version)
    page = await page_saying(served, "6 of 6 confirmed")
    assert "Atum" in page.partition("Out of stock, with no substitute")[2]


async def test_a_refusal_that_comes_late_is_shown(we, serve):
    await we.run()
    we.store.place_order()
    served = await serve(we)
    await served.do("approve", version=served.shown.version)
    assert "The last cart was bought" in await page_saying(served, "can no longer be approved")


async def test_only_the_photos_of_shown_products_are_relayed(we, serve):
    for key, image in ("eggs", f"/dw/image/{EGGS}.svg"), ("rice", "/pt/"):
        we.store.products[pid_of(key)] = we.store.products[pid_of(key)].but(image=image)
    await we.run()
    with practice_shop(we.store) as shop:
        we.shop.cart_url = f"{shop.url}/pt/carrinho-compras"
        client = (await serve(we)).client
        photo = await client.get(f"/photo/{EGGS}")
        assert photo.headers["content-type"].startswith("image/svg+xml")
        assert "sandbox" in photo.headers["content-security-policy"]
        assert (await client.get(f"/photo/{pid_of('rice')}")).status_code == 404
        assert (await client.get(f"/photo/{pid_of('chocolate')}")).status_code == 404


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("https://shop.example/a.jpg?w=1", "https://shop.example/a.jpg?w=1"),
        ("/a.jpg", "https://shop.example/a.jpg"),
        ("https://other.example/a.jpg", None),
        ("//other.example/a.jpg", None),
        ("https://shop.example@other.example/a.jpg", None),
        ("javascript:alert(1)", None),
        ("http://[", None),
    ],
)
def test_links_and_photos_lead_only_to_the_shop(given, shown):
    shop = ShopHost("https://shop.example/cart")
    assert shop.link(given) == shop.photo(Product(pid="1", name="x", image=given)) == shown


def test_every_sentence_that_the_page_names_exists():
    sources = [p for p in Path(web.__file__).parent.rglob("*") if p.suffix in (".py", ".html")]
    text = "".join(path.read_text("utf-8") for path in sources)
    codes = set(re.findall(r"""["'](web\.\w*[a-z])["']""", text)) - {"web.failure"}
    assert len(codes) > 100
    assert [code for code in codes if not Voice("pt").knows(code)] == []


async def test_a_weight_can_be_typed_in_grams(we, serve):
    await we.run()
    served = await serve(we)
    await served.do("amount", pid=pid_of("bananas"), quantity="600 g")
    assert served.shown.pack.line(pid_of("bananas")).quantity == Decimal("0.6")


async def test_a_sold_out_line_of_the_list_names_its_substitute_until_refused(we, serve):
    we.sells_out("tuna")
    await we.run("atum")
    served = await serve(we)
    stand_in = served.shown.pack.choice(f"substitute:{pid_of('tuna')}").pick
    assert "Instead of Atum" in (await served.do("details", pid=stand_in)).text

    await served.do("pick", key=f"substitute:{pid_of('tuna')}", never=True)
    assert f'data-pid="{stand_in}"' not in (await served.client.get("/")).text
    details = (await served.do("details", pid=pid_of("tuna"))).text
    assert 'aria-pressed="true">Never substitute' in details


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("LEITE UHT AUCHAN SEM LACTOSE 6X1L", "Leite UHT Auchan sem Lactose 6x1L"),
        ("ÁGUA C/GÁS DO JOE'S 500 ML", "Água c/Gás do Joe's 500 ml"),
        ("PROBIÃ\x93TICO DE MAÇÃ", "Probiótico de Maçã"),
        ("Already iMixed", "Already iMixed"),
    ],
)
def test_names_stop_shouting_and_brands_keep_a_capital(name, shown):
    assert Wording("pt").name(Product(pid="1", name=name)) == shown


async def test_search_opens_on_what_was_bought_before_and_is_not_drafted_or_ruled_out(we, serve):
    await we.run("ovos\nNÃO comprar arroz", plan=Plan(top_up=True))
    served = await serve(we)
    await served.client.post("/do/add_rule", json={"kind": "never", "words": "atum"})
    found = (await served.do("search", words="", where="ours")).text
    others = {pid_of(key) for key in HABITS.keys() - {"eggs", "rice", "tuna"}}
    assert set(re.findall(r'data-pid="(\w+)"', found)) == others
    assert "<summary>Rules out 1 product" in (await served.client.get("/rules")).text


async def test_a_dry_run_says_why_it_has_no_slots(we, serve):
    await we.run(dry_run=True)
    assert "only once its cart holds" in (await (await serve(we)).client.get("/")).text
