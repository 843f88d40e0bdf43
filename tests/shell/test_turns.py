from decimal import Decimal

import pytest

from cabaz.basket.standing_list import standing_list
from cabaz.demo.catalogue import pid_of
from cabaz.messages.voice import catalog
from cabaz.shell.harness import COMMANDS
from tests.households import line
from tests.shell.seat import seated


@pytest.fixture
async def seat(we):
    async with seated(we) as seat:
        await seat.say("prepara as compras")
        yield seat


def drafted(seat, key):
    return line(seat.report, key).quantity


async def test_a_correction_replaces_the_last_wish_and_can_be_taken_back(seat):
    for text, milk in [("junta 2 leites", 8), ("não, eram 3", 9), ("afinal 1", 7)]:
        await seat.say(text)
        assert drafted(seat, "milk") == milk
    await seat.say("no, I meant tuna")
    assert (drafted(seat, "milk"), drafted(seat, "tuna")) == (6, 5)
    await seat.say("mais 2")
    assert drafted(seat, "tuna") == 7
    await seat.say("desfaz isso")
    assert drafted(seat, "tuna") == 5
    assert "nothing to correct" in await seat.say("não, eram 3")


async def test_wishes_change_the_draft_and_only_approval_changes_the_cart(seat, we):
    await seat.say("tira o arroz e o atum", "change milk to 2", "junta leite de coco")
    assert (we.has("rice"), we.has("tuna"), we.has("milk")) == (1, 4, 6)
    assert "awaits your" not in await seat.say("/approve")  # every change was shown as it was made
    await seat.say("sim")
    assert (we.has("rice"), we.has("tuna"), we.has("milk")) == (0, 0, 2)
    assert any("LEITE DE COCO" in product.name for product, _ in seat.report.cart)


async def test_several_things_in_english(seat):
    assert "Already in the draft: 4 × ATUM" in await seat.say("add 2 milks, tuna and 1 coffee")
    assert [drafted(seat, key) for key in ("milk", "tuna", "coffee")] == [8, 4, 3]


async def test_a_doubt_is_asked_and_no_answer_changes_nothing(seat):
    for text in ("junta queijo", "junta 60 leites"):
        await seat.say(text)
        assert seat.state.question.expects == "number"
        await seat.say("")
    assert "Nothing in stock fits" in await seat.say("junta parafusos")
    assert seat.report.edits == ()
    assert "Added 1 × QUEIJO" in await seat.say("junta queijo", "1")


async def test_what_is_said_of_stock_is_learned(seat):
    await seat.say("ainda temos café")
    assert drafted(seat, "coffee") == 0
    assert "you still had CAFÉ" in await seat.say("/rules")
    assert "shell set it to 0" in await seat.say("porquê o café?")


async def test_someone_elses_edit_is_shown_before_asking_and_refused_after(seat, we):
    await we.set("milk", 9)
    assert "changed by phone" in await seat.say("/approve")
    await we.set("milk", 20)
    assert "has changed since you saw it" in await seat.say("y")
    assert we.has("milk") == 6


async def test_the_pages_link_is_shown_whole_and_never_stored(seat):
    link = f"http://127.0.0.1:1/?token={'x' * 200}"

    async def open_page():
        return link

    seat.host.session.open_page = open_page
    assert link in await seat.say("/review")
    assert "token" not in seat.exchanges[-1].summary


async def test_escape_codes_in_a_products_name_stay_out_of_every_line(we):
    for pid, product in we.store.products.items():
        we.store.products[pid] = product.but(name=f"{product.name} \x1b[2J\x9b[red]")
    async with seated(we) as seat:
        turns = ("/run", "junta queijo", "1", "porquê o queijo?", "desfaz isso", "/trace")
        said = [await seat.say(text) for text in turns]
    assert all("[red]" in text for text in said[1:5])
    assert not {"\x1b", "\x9b"} & set("".join(said))


async def test_undo_asks_first(seat, we):
    await seat.say("/undo", "")
    assert we.has("milk") == 6
    await seat.say("/undo", "y")
    assert we.store.cart == {}


async def test_decide_records_the_substitute_that_is_picked(we):
    we.sells_out("tuna")
    async with seated(we) as seat:
        await seat.say("/run", "/decide", "")
        assert seat.report.edits == ()
        await seat.say("/decide", "1")
        choice = seat.report.pack.choice(f"substitute:{pid_of('tuna')}")
        assert (choice.decided_by, choice.pick) == ("shell", choice.options[0].product.pid)


async def test_before_a_draft_wishes_gather_in_a_list_that_approval_shortens(we):
    async with seated(we) as seat:
        assert "2 open lines" in await seat.say("8 leites\nleite de coco")
        await seat.say("n", "junta 2 leites", "não, eram 3", "tira o arroz")
        await seat.say("prepara as compras para sábado de manhã, até 150 €")
        assert (we.has("milk"), we.has("rice")) == (11, 0)
        request = seat.report.request
        assert (request.slot, request.budget) == ("sábado de manhã", Decimal(150))
        assert len(standing_list(seat.home).lines) == 3
        await seat.say("/approve", "y")
        assert standing_list(seat.home).lines == ()


async def test_a_lapsed_session_is_mended_at_the_prompt(we):
    we.store.lapsed = True
    async with seated(we) as seat:
        await seat.say("/run")
        assert "sign in" in seat.state.question.text
        await seat.say("y")
        assert we.has("milk") == 6


async def test_the_first_launch_offers_a_sign_in_that_can_be_skipped(we):
    async with seated(we, greet=True, language="pt") as seat:
        await seat.settled()
        assert "Iniciar sessão" in seat.state.question.text
        assert "cabaz demo --shell" in await seat.say("")


async def test_a_conversation_is_resumed_only_when_asked(we):
    async with seated(we) as seat:
        await seat.say("junta 2 leites", "bla bla")
    async with seated(we, greet=True, resume=True) as seat:
        assert "junta 2 leites On the list for the next run" in await seat.settled()
        assert [each.outcome for each in seat.exchanges] == ["done", "not understood"]
        assert "2 turns" in await seat.say("/cost")
    async with seated(we) as seat:
        assert "0 turns" in await seat.say("/cost")


@pytest.mark.parametrize("language", ["en", "pt"])
async def test_every_command_answers_in_words_when_there_is_nothing_yet(we, language):
    async with seated(we, language=language) as seat:
        for name in COMMANDS.keys() - {"run", "exit"} | {"aprove", "list /no/such/file", "run xyz"}:
            await seat.say(f"/{name}")
        assert all(each.summary or each.text == "/help" for each in seat.exchanges)
        assert not any("cabaz run" in each.summary for each in seat.exchanges)
        assert not (we.settings.folder / "shell-error.txt").exists()
    assert {f"about_{name}" for name in COMMANDS} <= catalog("shell").keys()


async def test_a_bug_in_one_turn_is_logged_and_the_next_turn_runs(we, monkeypatch):
    monkeypatch.setitem(COMMANDS, "cost", None)
    async with seated(we) as seat:
        assert "a fault in cabaz itself" in await seat.say("/cost")
        assert "TypeError" in (we.settings.folder / "shell-error.txt").read_text()
        assert "Nothing has run yet" in await seat.say("/tasks")


async def test_a_longer_shop_redrafts_and_a_forgotten_item_joins_the_approved_cart(we):
    async with seated(we) as seat:
        await seat.say("/run", "para 4 semanas", "y")
        assert (we.has("milk"), we.has("bananas")) == (12, Decimal("1.2"))
        await seat.say("/approve", "y", "junta pilhas", "n", "junta 1 manteiga sem sal", "y")
        await seat.say("/approve", "y")
        assert (seat.report.status, we.has("butter-unsalted")) == ("approved", 1)
        assert [line.item for line in standing_list(seat.home).lines] == ["pilhas"]
