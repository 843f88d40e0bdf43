from dataclasses import replace

from playwright.async_api import expect

from cabaz.demo.catalogue import pid_of
from cabaz.runtime.agents import Model
from cabaz.runtime.testing import ScriptedModel, call
from tests.households import line


async def test_there_is_no_box_without_a_model(we, serve):
    await we.run()
    served = await serve(we)
    assert 'id="assistant"' not in (await served.client.get("/")).text
    assert "No model is set" in (await served.do("ask", text="olá")).text


async def test_asking_edits_the_review_and_can_be_taken_back(we, serve, look, monkeypatch):
    edit = call("set_amounts", amounts=[{"pid": pid_of("milk"), "quantity": 2}], confidence=1)
    model = ScriptedModel([call("ask", question="How many?"), edit, "<b>Done</b>"])
    monkeypatch.setattr(Model, "named", lambda *_, **__: model)
    await we.run()
    we.settings = replace(we.settings, model="local:scripted")
    served = await serve(we)
    screen = await look(served.link)
    box = screen.page.locator("#assistant")
    for said, answered in (("less milk", "How many?"), ("two", "<b>Done</b>")):
        await box.get_by_label("Ask the assistant").fill(said)
        await box.get_by_role("button", name="Ask").click()
        await expect(box).to_contain_text(answered)
    assert [message.text for message in model.requests[1].messages][1] == "less milk"
    assert line(served.shown, "milk").quantity == 2
    await box.get_by_role("button", name="Undo these changes").click()
    await expect(box).to_contain_text("were undone")
    assert line(served.shown, "milk").quantity == 6
