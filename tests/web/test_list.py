"""The standing list and the start form, in a real browser."""

import asyncio

from playwright.async_api import expect

from cabaz.demo.catalogue import pid_of
from tests.web.screens import PHONE


async def test_two_people_write_one_list_and_a_top_up_buys_it(we, serve, look):
    await we.run()
    await we.undo()
    served = await serve(we)
    laptop, phone = await look(served.link), await look(served.link, PHONE)
    for screen in laptop, phone:
        await screen.follow("List")
    field = phone.page.get_by_label("Something to buy")

    await field.fill("2 lei")
    await phone.page.locator("[data-suggestion]").first.tap()
    await laptop.page.get_by_label("Something to buy").fill("pilhas <img")
    await laptop.button("Add").click()
    for screen in laptop, phone:
        await expect(screen.page.locator("#lines li")).to_have_count(2)
        await expect(screen.page.locator("#lines")).to_contain_text("pilhas <img")
    assert await phone.is_usable()
    await phone.page.locator("#lines li", has_text="pilhas").get_by_role("button").tap()
    await expect(laptop.page.locator("#lines li")).to_have_count(1)

    await laptop.follow("Start a new shop")
    await laptop.page.get_by_label("A top-up").check()
    await laptop.page.locator("#start .primary").click()
    await expect(laptop.page.locator("[data-do=approve]")).to_be_enabled()
    assert we.store.cart == {pid_of("milk"): 2}
    await laptop.page.locator("[data-do=approve]").click()
    await expect(phone.page.locator("#lines li")).to_have_count(0)


async def test_what_is_typed_before_the_script_loads_gets_suggestions(we, serve, look):
    await we.run()
    served = await serve(we)
    page, typed = (await look(served.link, PHONE)).page, asyncio.Event()

    async def hold(route):
        await typed.wait()
        await route.continue_()

    await page.route("**/list.js", hold)
    await page.goto(f"{served.origin}/list", wait_until="commit")
    await page.get_by_label("Something to buy").fill("lei")
    typed.set()
    await expect(page.locator("[data-suggestion]").first).to_contain_text("Leite")


async def test_the_start_form_keeps_what_was_typed_until_a_cart_is_approved(we, serve, look):
    await we.run()
    served = await serve(we)
    screen = await look(served.link, PHONE)
    page, pasted = screen.page, screen.page.locator("[name=list]")
    await page.goto(f"{served.origin}/new")
    await expect(page.locator("#start")).to_contain_text("A new shop replaces it")
    await pasted.fill("2 ovos")
    await page.locator("[name=weeks]").select_option("3")
    photo = {
        "name": "lista.png",
        "mimeType": "image/png",
        "buffer": b"\x89PNG\r\n\x1a\n" + bytes(40),
    }
    await page.locator("[name=file]").set_input_files(photo)
    await expect(page.locator("#list-count")).to_contain_text("picture")

    await page.reload()
    await expect(pasted).to_have_value("2 ovos")
    await expect(page.locator("[value=longer]")).to_be_checked()
    await expect(page.locator("#list-count")).to_contain_text("lista.png")
    assert await screen.is_usable()
    await screen.button("Remove the file").tap()
    await expect(page.locator("#list-count")).to_contain_text("1 to buy")

    await we.approve()
    await page.reload()
    await expect(pasted).to_have_value("")
