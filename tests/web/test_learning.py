from tests.households import line


async def test_a_lesson_is_refused_and_confirmed_from_the_review(we, serve):
    await we.run()
    await we.set("milk", 4)
    await we.approve()
    order = we.store.place_order().id
    await we.run("leite")
    served = await serve(we)
    assert "4 from now on, not 6" in (await served.client.get("/")).text

    assert (await served.do("refuse_lesson", key="an older order", rule="1")).is_client_error
    await served.do("refuse_lesson", key=order, rule="1")
    assert line(served.shown, "milk").quantity == 6
    assert "4 was for that once" in (await served.client.get("/")).text

    await served.do("confirm_lesson", key=order, rule="1")
    assert line(served.shown, "milk").quantity == 4
