"""From the pasted list to the hand-off, in a real browser."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from cabaz.demo.catalogue import pid_of
from cabaz.messages import Voice
from tests.web.screens import LAPTOP, PHONE

LIST = "☐ 8 leites\n☐ unicórnio\n☐ NÃO comprar arroz\n☑ canela"
MARKUP = '<img src=x onerror="alert(1)"><template data-part="bar"></template>'


@pytest.mark.parametrize(
    ("device", "language"), [(LAPTOP, "en"), (PHONE | {"locale": "pt-PT"}, "pt")], ids=[1280, 390]
)
async def test_from_paste_to_hand_off_and_back(we, serve, look, device, language):
    say = Voice(language)
    we.puts("chocolate", 2)
    we.sells_out("tuna")
    served = await serve(we)
    screen = await look(served.link, device)
    page = screen.page
    assert "token" not in page.url

    await page.locator("textarea[name=list]").fill(LIST)
    await expect(page.get_by_text(say("list.summary", open=2, refused=1, ticked=1))).to_be_visible()
    await page.get_by_label(say("web.budget")).fill("lots")
    await screen.button(say("web.start")).click()
    await expect(page.get_by_role("alert")).to_have_text(say("settings.not_money", text="lots"))
    assert await screen.is_usable()
    await page.get_by_label(say("web.budget")).fill("200")
    await screen.button(say("web.start")).click()

    await expect(screen.amount("milk")).to_have_text("8×")
    await expect(screen.button(say("web.approve"))).to_be_enabled()
    await expect(page.locator(".need")).to_have_text([re.compile("unicórnio")])
    await expect(page.locator(".tally")).to_have_text(say("web.needs", count=1))
    await expect(screen.line("chocolate")).to_contain_text(say("show.mark_yours"))
    await screen.open("eggs")
    await screen.button("3").click()
    await expect(screen.amount("eggs")).to_have_text("3×")
    await page.locator(".need .drop").click()
    await expect(page.locator(".tally")).to_have_text(say("web.no_needs"))
    await page.locator(".line", has_text=say("show.mark_stand_in")).locator(".open").click()
    other = screen.details.locator(".option[aria-pressed=false]").first
    substitute = await other.get_attribute("data-pid")
    assert await screen.is_usable()
    await other.click()
    await page.locator(".bar .search").click()
    await page.get_by_role("searchbox").fill("leite de coco")  # Not ours, so the shop is asked.
    found = page.locator("[data-found=shop] li", has_text="LEITE DE COCO").first
    added = await found.get_attribute("data-pid")
    await found.get_by_role("button").click()
    await expect(found).to_contain_text(say("web.added"))
    assert await screen.is_usable()
    await screen.button(say("web.done")).click()
    await expect(page.locator(f'.line[data-pid="{added}"]')).to_be_visible()
    assert await screen.is_usable()
    assert we.has("eggs") == 2

    await screen.button(say("web.approve")).click()
    await expect(page.locator(".seal")).to_be_visible()
    count, total = len(we.store.cart), we.store.read_cart().total + served.shown.pack.delivery_fee
    await expect(screen.title).to_have_text(
        say(
            "web.confirmed",
            confirmed=count,
            lines=count,
            total=total,
            delivery="review.with_delivery",
        )
    )
    assert (we.has("eggs"), we.has("milk"), we.has("rice")) == (3, 8, 0)
    assert {substitute, added} <= we.store.cart.keys()
    cart = page.get_by_role("link", name=say("web.open_cart"))
    await expect(cart).to_have_attribute("href", we.shop.cart_url)
    await expect(page.locator(".ticks label")).to_have_text(["8 leites"])
    await expect(page.locator("main")).not_to_contain_text(re.compile("ordered|encomendad"))
    assert await screen.is_usable()

    await screen.button(say("web.undo")).click()
    await screen.button(say("web.withdraw")).click()
    await expect(page.get_by_text(say("web.closed_undone"))).to_be_visible()
    assert we.store.cart == {pid_of("chocolate"): 2}


async def test_the_phone_is_told_that_signing_in_needs_the_laptop(we, serve, look):
    await we.run()
    await we.set("eggs", 5)
    served = await serve(we, lan=True)
    laptop, phone = await look(served.link), await look(served.lan_link, PHONE)
    we.store.lapsed = True

    await phone.button("Approve cart").click()
    await expect(phone.page.get_by_text("This needs the laptop")).to_be_visible()
    await expect(phone.button("Open the sign-in window")).to_have_count(0)
    await expect(phone.button("Carry on")).to_be_visible()
    assert await phone.is_usable()
    await laptop.button("Open the sign-in window").click()

    await expect(phone.title).to_contain_text("7 of 7 confirmed")
    assert we.has("eggs") == 5


async def test_a_run_asks_is_edited_while_it_writes_and_can_be_cancelled(we, serve, look):
    async def hang(change):
        await asyncio.Event().wait()

    we.shop.set_quantity = hang
    served = await serve(we)
    screen = await look(served.link)
    unticked = "\n".join(["café", *["canela"] * 120]).encode("utf-16")
    await screen.page.locator("[type=file]").set_input_files(
        {"name": "lista.txt", "mimeType": "text/plain", "buffer": unticked}
    )
    await screen.button("Prepare the cart").click()

    await screen.page.get_by_label("café").check()
    await screen.button("Carry on").click()
    await expect(screen.page.locator(".steps .now")).to_contain_text("Filling the cart")
    await screen.drop("rice").click()
    await expect(screen.amount("rice")).to_have_count(0)
    await expect(screen.button("Approve cart")).to_have_count(0)
    assert await screen.is_usable()
    await screen.button("Cancel").click()

    await expect(screen.page.get_by_text("The run was cancelled")).to_be_visible()
    assert served.shown.status == "cancelled"


async def test_names_that_hold_markup_stay_text(we, serve, look):
    eggs = pid_of("eggs")
    hostile = {"name": MARKUP, "url": "javascript:alert(1)", "image": "javascript:alert(1)"}
    we.store.products[eggs] = we.store.products[eggs].but(**hostile)
    we.puts("eggs", 1)
    await we.run(f"☐ {MARKUP}")
    screen = await look((await serve(we)).link)
    await screen.button("Your name: Laptop").click()
    await screen.page.locator("#naming input").fill("<u>Cozinha</u>")
    await screen.page.keyboard.press("Enter")
    await expect(screen.button("Your name: <u>Cozinha</u>")).to_be_visible()
    we.store.faults.stock_cap = 1

    await screen.one_more("eggs")
    await expect(screen.line("eggs")).to_contain_text("<u>Cozinha</u>")
    await expect(screen.line("eggs").locator(".name")).to_have_text(MARKUP)
    await expect(screen.page.locator("#toast")).to_contain_text(MARKUP)
    await expect(screen.page.locator("main img, u")).to_have_count(0)

    await screen.button("Approve cart").click()
    await expect(screen.title).to_contain_text("6 of 7 confirmed")
    await expect(screen.page.locator(".subject .name")).to_have_text(MARKUP)
    await expect(screen.page.locator("main img, [href^=javascript]")).to_have_count(0)


async def test_a_rule_from_the_review_can_be_deleted(we, serve, look):
    await we.run()
    served = await serve(we)
    screen = await look(served.link, PHONE)
    await screen.open("coffee")
    await screen.page.get_by_role("button", name="It will not be chosen again").click()
    await expect(screen.amount("coffee")).to_have_count(0)

    await screen.follow("Rules")
    await screen.page.get_by_label("Keep to a diet").select_option("vegan")
    await screen.page.locator("[data-kind=diet] button").click()
    await expect(screen.button("Delete")).to_have_count(2)
    assert await screen.is_usable()
    await screen.page.locator("li", has_text="Never choose Café").get_by_role("button").click()

    await expect(screen.button("Delete")).to_have_count(1)
    assert [rule.subject for rule in served.home.memory.rules()] == ["vegan"]


async def test_a_search_answers_its_list_line_and_a_forgotten_item_is_approved_alone(
    we, serve, look
):
    await we.run("☐ unicórnio")
    served = await serve(we)
    screen = await look(served.link, PHONE)
    page = screen.page

    async def add(words):
        await page.get_by_role("searchbox").fill(words)
        await page.get_by_role("searchbox").press("Enter")
        found = page.locator("[data-found=shop] li", has_text=words).first
        pid = await found.get_attribute("data-pid")
        await found.get_by_role("button", name="Add").tap()
        return pid

    await screen.button("Find it").tap()
    await add("leite de coco")
    await screen.button("Done").tap()
    await expect(page.locator(".tally")).to_have_text("Nothing needs you")
    await screen.button("Approve cart").tap()
    await expect(page.locator(".ticks label")).to_have_text(["unicórnio"])

    await screen.button("Forgot something? Add it").tap()
    forgotten = await add("chocolate")
    await expect(page.locator(".line")).to_have_text([re.compile("Chocolate")])
    assert forgotten not in we.store.cart
    assert await screen.is_usable()
    await screen.button("Approve").tap()
    await expect(page.locator(".seal")).to_be_visible()
    assert forgotten in we.store.cart
