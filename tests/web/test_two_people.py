import asyncio
import json

from playwright.async_api import expect

from cabaz.demo.catalogue import pid_of
from tests.web.screens import PHONE


async def test_both_screens_show_both_edits_and_who_made_them(we, serve, look):
    await we.run()
    link = (await serve(we)).link
    laptop, phone = await look(link), await look(link, PHONE)

    await asyncio.gather(phone.one_more("eggs"), laptop.drop("rice").click())

    for screen in laptop, phone:
        await expect(screen.amount("eggs")).to_have_text("3×")
        await expect(screen.line("eggs")).to_contain_text("Phone")
        await expect(screen.amount("rice")).to_have_count(0)
        await expect(screen.line("rice")).to_contain_text("Laptop")
    await expect(laptop.drop("rice")).to_be_focused()

    await phone.drop("rice").tap()
    await expect(laptop.amount("rice")).to_have_text("1×")
    await we.set("milk", 9)  # as another process would
    await expect(laptop.amount("milk")).to_have_text("9×")

    patched = await laptop.page.evaluate_handle("document.getElementById('root').cloneNode(true)")
    fresh = await (await laptop.page.request.get(link)).text()
    assert await patched.evaluate(
        "(root, html) => root.isEqualNode("
        "new DOMParser().parseFromString(html, 'text/html').getElementById('root'))",
        fresh,
    )


async def test_approval_from_an_outdated_screen_shows_the_change_first(we, serve, look):
    await we.run()
    served = await serve(we)
    laptop = await look(served.link)
    await laptop.page.route("**/events*", lambda route: route.abort())
    await laptop.page.reload()
    await expect(laptop.page.get_by_role("alert")).to_contain_text("No connection")
    await we.set("eggs", 4)

    await laptop.button("Approve cart").click()
    await expect(laptop.page.get_by_role("dialog")).to_contain_text("phone set Ovos")
    assert (served.shown.status, we.has("eggs")) == ("awaiting-user-approval", 2)

    await laptop.page.unroute("**/events*")
    await laptop.button("Approve with these changes").click()
    await expect(laptop.title).to_contain_text("7 of 7 confirmed")
    assert we.has("eggs") == 4


async def test_an_edit_sends_only_what_changed(we, serve):
    await we.run()
    served = await serve(we)
    async with served.client.stream("GET", "/events") as stream:
        lines = stream.aiter_lines()
        messages = (json.loads(line[5:]) async for line in lines if line.startswith("data: {"))
        everything = "".join((await anext(messages))["parts"].values())
        await served.do("step", pid=pid_of("eggs"), step="more")
        change = "".join((await anext(messages))["parts"].values())

    assert "Ovos" in change
    assert "Arroz" in everything
    assert "Arroz" not in change


async def test_taps_made_at_once_add_up(we, serve):
    await we.run()
    served = await serve(we)
    await asyncio.gather(*(served.do("step", pid=pid_of("eggs"), step="more") for _ in range(3)))
    assert served.shown.pack.line(pid_of("eggs")).quantity == 5
