"""What the terminal says of a run, beyond its lines."""

from rich.console import Console

from cabaz.display.review import review
from tests.households import english, small_store


def printed(shown, **options):
    console = Console(width=300)
    with console.capture() as capture:
        console.print(review(shown, english, **options))
    return capture.get()


async def test_the_hand_off_accounts_for_every_line_of_the_list(we):
    we.sells_out("tuna")
    we.sells_out("rice")
    await we.run("☐ atum\n☐ arroz\n☐ unicórnio\n☐ NÃO comprar café")
    await we.pick("substitute", "rice", None)
    said = printed(await we.approve())
    assert "To tick off your list: atum." in said
    assert "keep on your list: arroz, unicórnio." in said
    assert "with no substitute: ARROZ" in said


async def test_a_huge_amount_is_asked_about_in_so_many_words(we):
    assert "The list says “60 atum”, which is a lot." in printed(await we.run("☐ 60 atum"))


async def test_a_first_run_says_what_it_inferred_and_how_it_would_have_done(new_household):
    said = printed(await new_household(small_store(orders=6)).run())
    assert "you shop about every 14 days" in said
    assert "Store brands are" in said
    assert "last 3 orders, the draft had 21 of the 21 products that you bought, and 0" in said


async def test_the_review_names_each_product_once_and_keeps_reasons_for_all(we):
    we.sells_out("tuna")
    shown = await we.run("☐ 8 leites\n☐ unicórnio")
    short, long = printed(shown), printed(shown, everything=True)
    assert {short.count(line.product.name) for line in shown.pack.wanted} == {1}
    assert "1 thing needs you" in short
    for reason in ("instead of ATUM", "on the list as"):
        assert (reason in short, reason in long) == (False, True)
