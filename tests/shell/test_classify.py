import pytest
from hypothesis import given
from hypothesis import strategies as st

from cabaz.shell.classify import Action, Intent, classify, understand, without_cursor_replies
from cabaz.shell.state import Phase, Question

ASKING = Phase.AWAITING_CONFIRMATION


@pytest.mark.parametrize(
    ("text", "name", "words"),
    [
        ("Prepara as compras!", "run", ""),
        ("podes preparar o carrinho para sábado de manhã?", "run", "para sábado de manhã"),
        ("please do the shopping", "run", ""),
        ("junta 2 leites", "add", "2 leites"),
        ("Põe mais um pão no carrinho, por favor", "add", "um pão"),
        ("junta pa\u0303o", "add", "pão"),
        ("add 3 eggs to the cart", "add", "3 eggs"),
        ("tira o arroz", "remove", "o arroz"),
        ("take out the rice from my cart", "remove", "the rice"),
        ("muda os ovos para 12", "set", "12 ovos"),
        ("porquê o detergente?", "why", "detergente"),
        ("porque é que puseste tanto leite?", "why", "leite"),
        ("why is there no rice?", "why", "rice"),
        ("ainda temos azeite em casa", "still_have", "azeite"),
        ("acabou o café", "ran_out", "o café"),
        ("nunca mais compres atum", "never", "atum"),
        ("não, eram 3", "correct", "3"),
        ("não, era leite magro", "correct", "leite magro"),
        ("no, I meant 4", "correct", "4"),
        ("não, dois", "correct", "dois"),
        ("não quero atum", "remove", "atum"),
        ("afinal não quero o atum", "remove", "o atum"),
        ("não é preciso arroz", "remove", "arroz"),
        ("afinal junta mel", "add", "mel"),
        ("quanto é que vai ficar?", "total", ""),
        ("afinal 2", "correct", "2"),
        ("desfaz isso", "take_back", ""),
        ("desfaz tudo", "undo", ""),
        ("faz a encomenda", "checkout", ""),
        ("avisa-me quando houver vaga no sábado", "watch_slot", "no sábado"),
        ("avisa-me quando o atum voltar", "watch_product", "o atum"),
        ("/LIST  ~/a lista.txt", "list", "~/a lista.txt"),
        ("leite\novos", "paste", "leite\novos"),
        ("troca tudo por marca própria", "unknown", "troca tudo por marca própria"),
    ],
)
def test_everyday_phrases(text, name, words):
    assert understand(text) == Intent(name, words)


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
        ("sim?", Action("queue")),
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
def test_any_text_means_something_and_answers_nothing_unasked(text):
    assert isinstance(understand(text), Intent)
    assert classify(text, Phase.DISPATCHING, None).kind != "answer"
