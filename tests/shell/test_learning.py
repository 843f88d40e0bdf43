from tests.shell.seat import seated


async def test_the_last_order_is_compared_and_answered(we):
    await we.run()
    await we.set("milk", 4)
    await we.approve()
    we.store.place_order()
    async with seated(we) as seat:
        assert "No draft has been compared" in await seat.say("/learned")
        await seat.say("/run")
        shown = await seat.say("/learned")
        assert "you kept 7 of 7" in shown
        assert "4 from now on, not 6" in shown
        assert "/learned refuse 1" in await seat.say("/learned talvez")
        assert "from 1 to 1" in await seat.say("/learned recusar 2")
        assert "4 was for that once" in await seat.say("/learned recusar 1")
        assert seat.home.memory.rules() == []
