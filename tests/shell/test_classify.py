import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabaz.shell.classify import Action, classify, without_cursor_replies
from cabaz.shell.state import Phase, Question

ASKING = Phase.AWAITING_CONFIRMATION


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("y", Action("answer", "yes")),
        (" Sim. ", Action("answer", "yes")),
        ("", Action("answer", None)),
        ("não", Action("answer", None)),
        ("Cancela!", Action("cancel")),
        ("/cancel", Action("cancel")),
        ("/exit", Action("leave")),
        ("sim?", Action("hint")),
        ("ok", Action("hint")),
        ("pode ser, força", Action("hint")),
        ("sim, mas tira o arroz", Action("queue")),
        ("não, eram 3", Action("queue")),
        ("cancela o leite", Action("queue")),
        ("/approve", Action("queue")),
        ("1", Action("queue")),
    ],
)
def test_only_a_plain_yes_confirms(text, action):
    assert classify(text, ASKING, Question("Approve?")) == action


def test_a_number_must_be_one_of_the_options():
    which = Question("Which?", "number", 2)
    kinds = [classify(text, ASKING, which).kind for text in ("2", "3", "yes")]
    assert kinds == ["answer", "ignore", "queue"]


def test_cancel_interrupts_a_turn_and_is_otherwise_a_command():
    assert classify("cancel", Phase.DISPATCHING, None).kind == "cancel"
    assert classify("cancel", Phase.IDLE, None).kind == "queue"


def test_cursor_replies_go_with_or_without_their_escape():
    assert without_cursor_replies("ju\x1b[12;1Rnta[3;80R [2] leites") == "junta [2] leites"


@given(st.text(max_size=400))
def test_any_text_answers_nothing_unasked(text):
    assert classify(text, Phase.DISPATCHING, None).kind != "answer"
