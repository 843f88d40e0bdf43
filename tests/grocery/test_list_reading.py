"""Lists as they really arrive: chats, dictation and recipes."""

import json
import re
from contextlib import suppress
from decimal import Decimal
from random import Random

import pytest

from cabaz.grocery.language import lists
from cabaz.grocery.lists import ShoppingList, parse_line, parse_list
from cabaz.grocery.values import BadInput


def items(text):
    return [line.item for line in parse_list(text).open_lines if line.quantity != 0]


def test_the_lines_that_were_once_misread(shared):
    cases = json.loads((shared / "cases/words/list-lines.json").read_text("utf-8"))["lines"]
    read = parse_list("\n".join(case["text"] for case in cases)).as_written()
    for case, line in zip(cases, read, strict=True):
        fields = ("item", "quantity", "unit", "ticked")
        assert [line[name] for name in fields] == [case[name] for name in fields]
        assert [thing["item"] for thing in line["also"]] == case.get("also", [])


@pytest.mark.parametrize(
    ("text", "things"),
    [
        ("arroz massa atum grão azeite", "arroz|massa|atum|grão|azeite"),
        ("batata doce alho francês couve flor", "batata doce|alho francês|couve flor"),
        (
            "peito de frango bifes de peru carne picada",
            "peito de frango|bifes de peru|carne picada",
        ),
        ("fraldas tamanho 3 toalhitas gel de banho", "fraldas tamanho 3|toalhitas|gel de banho"),
        ("iogurte morango feijão manteiga pão", "iogurte morango|feijão manteiga|pão"),
        ("falta sal e também vinagre ah e alface", "sal|vinagre|alface"),
        ("mel vírgula canela", "mel|canela"),
        ("2 leites 6 ovos", "leites|ovos"),
        ("mel + canela / chá", "mel|canela|chá"),
        ("1 chávena e meia de leite", "leite"),
        ("leite, kombucha", "leite|kombucha"),
        ("Para o bolo: farinha, ovos", "farinha|ovos"),
        ("já temos arroz e azeite, mas falta massa", "massa"),
        ("milk, eggs and bread", "milk|eggs|bread"),
    ],
)
def test_several_things_on_a_line(text, things):
    assert items(text) == things.split("|")


@pytest.mark.parametrize(
    "text",
    [
        "iogurte de morango e banana",
        "pizza fiambre e queijo",
        "pão com passas e nozes",
        "ravioli de ricota e espinafres",
        "bolachas de água e sal",
        "pizza 4 queijos",
        "leite sem lactose e sem glúten",
        "guardanapos suaves e resistentes",
        "ovos m/l",
    ],
)
def test_one_thing_stays_whole(text):
    assert items(text) == [text]


def test_dictated_amounts_stay_with_their_things():
    lines = parse_list("dois litros de leite seis ovos quilo e meio de batatas").lines
    assert [(line.item, line.quantity) for line in lines][:2] == [("leite", 2), ("ovos", 6)]
    lines = parse_list("2 quilos e meio de peras e meia dúzia de ovos").lines
    assert [line.quantity for line in lines] == [Decimal("2.5"), 6]


CHAT = """\
03/01/27, 09:10 - As mensagens e chamadas são encriptadas ponto a ponto.
[03/01/27, 09:12:03] Ana Silva: Bom dia! podes trazer leite?
[03/01/27, 09:13:00] Rui: a que horas chegas?
[09:14, 03/01/2027] +351 900 000 000: o azeite acabou <Esta mensagem foi editada>
1/3/27, 9:15 PM - Ana: vou sair tarde, traz pão e kiwis
1/3/27, 9:16 PM - Rui: \u200eimagem ocultada
1/3/27, 9:17 PM - Rui: kombucha
1/3/27, 9:18 PM - Rui: comi o último iogurte
1/3/27, 9:19 PM - Rui: já comprei o pão
ok, obrigada
Mãe: manteiga
"""


def test_a_chat_gives_its_shopping_and_names_the_rest():
    shopping = parse_list(CHAT)
    assert items(CHAT) == ["leite", "azeite", "kiwis", "kombucha", "iogurte", "manteiga"]
    assert [line.item for line in shopping.lines if line.ask] == ["iogurte"]
    assert shopping.conversation[1:] == [
        "a que horas chegas?",
        "vou sair tarde",
        "imagem ocultada",
        "ok, obrigada",
    ]


@pytest.mark.parametrize(
    ("messages", "wanted"),
    [
        ("traz natas|esquece as natas", []),
        ("não se esqueçam das natas", [("natas", None)]),
        ("falta azeite|já comprei azeite no mercado", []),
        ("traz 4 robalos|afinal são 6 robalos", [("robalos", 6)]),
        ("leite 6|leite afinal 12", [("leite", 12)]),
        ("esquece isso, mel e sal", [("mel", None), ("sal", None)]),
        ("6 ovos|afinal mais 6 ovos", [("ovos", 6), ("ovos", 6)]),
        ("o arroz está quase no fim|não, é amanhã", [("arroz", None)]),
    ],
)
def test_second_thoughts_in_a_chat(messages, wanted):
    chat = "\n".join(f"03/01/27, 09:10 - Ana: {message}" for message in messages.split("|"))
    lines = parse_list(chat).open_lines
    assert [(line.item, line.quantity) for line in lines if line.quantity != 0] == wanted


def test_the_title_of_a_recipe_is_not_bought():
    recipe = "Tarte de maçã\nIngredientes:\n3 maçãs"
    assert (items(recipe), parse_list(recipe).conversation) == (["maçãs"], ["Tarte de maçã"])
    assert items("leite\npão\nIngredientes:\n3 maçãs") == ["leite", "pão", "maçãs"]


@pytest.mark.parametrize(
    ("text", "item", "quantity"),
    [
        ("9 folhas de lasanha", "folhas de lasanha", None),
        ("8 euros de fiambre", "fiambre", None),
        ("leite 0,89 x6", "leite", 6),
        ("6 dentes de alho picados", "alho", None),
        ("dentes de alho", "alho", None),
        ("alho 3 dentes", "alho", None),
        ("2 c. de chá de fermento", "fermento", None),
        ("1 colher (sopa) de açúcar", "açúcar", None),
        ("2 colheres de café", "café", None),
        ("1/2 chávena de leite", "leite", None),
        ("um fio de azeite", "azeite", None),
        ("pimenta qb", "pimenta", None),
        ("2 cebolas picadas", "cebolas", 2),
        ("cebola picada", "cebola picada", None),
        ("raspa de 1 laranja", "laranja", 1),
        ("3 gemas", "ovos", 3),
        ("20 copos de plástico", "copos de plástico", 20),
        ("1 fio dental", "fio dental", 1),
        ("fraldas de noite 5", "fraldas de noite 5", None),
        ("1 mão-cheia de espinafres", "espinafres", None),
        ("3 raminhos de salsa", "salsa", None),
        ("leite 6 x 0,89", "leite", 6),
        ("[2 alfaces]", "alfaces", 2),
        ("azeite €5,49", "azeite", None),
        ("bananas 1,29/kg", "bananas", None),
        ("2 iogurtes - 1,99", "iogurtes", 2),
    ],
)
def test_kitchen_measures_and_prices_are_no_counts(text, item, quantity):
    line = parse_line(text)
    assert (line.item, line.quantity) == (item, quantity)


def test_the_steps_of_a_recipe_are_not_shopping():
    shopping = parse_list("Ingredientes\n2 ovos\nPreparação\nBata os ovos com o açúcar.")
    assert [line.item for line in shopping.open_lines] == ["ovos"]
    assert shopping.conversation == ["Bata os ovos com o açúcar."]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("carne à alentejana", "dish"),
        ("caril para 6 pessoas", "dish"),
        ("coisas para a sopa", "dish"),
        ("alguma coisa para o lanche", "unnamed"),
        ("o de sempre", "unnamed"),
        ("fraldas para 2 anos", "product"),
        ("café do costume", "product"),
    ],
)
def test_what_names_no_product(text, kind):
    assert parse_line(text).kind == kind


@pytest.mark.parametrize(
    ("between", "code", "most_read"), [(", ", "too_many_words", 0), (",", "too_many_things", 28)]
)
def test_a_huge_list_is_refused_before_the_rest_is_read(monkeypatch, between, code, most_read):
    read = set()
    monkeypatch.setattr(lists, "split_things", lambda words: read.add(words) or words.split(","))
    with pytest.raises(BadInput, match=code):
        parse_list("".join(f"sal {n}{f'{between}sal' * 179}\n" for n in range(4900)))
    assert len(read) == most_read


THINGS = [
    "leite",
    "ovos",
    "arroz",
    "iogurte",
    "morango",
    "fiambre",
    "queijo",
    "azeite",
    "cebolas",
    "detergente",
    "skip",
]
UNKNOWN = ["zimbrato", "kolvex", "trunfas"]
GLUE = [
    "2",
    "1,99",
    "meia dúzia de",
    "3 latas de",
    "500 g",
    "x2",
    "2 colheres de sopa de",
    "q.b.",
    "e",
    "e também",
    "ah e",
    "ou",
    "de",
    "sem",
    "para",
    "p/",
    "falta",
    "não comprar",
    "já comprei",
    "talvez",
    "do costume",
    ",",
    ",",
    ";",
    ":",
    "-",
    "(",
    ")",
    "/",
    "+",
    "?",
    "ok",
    "hoje",
    "picadas",
]
OPENINGS = ["", "", "", "- ", "[ ] ", "☑ ", "[03/01/27, 09:12] Ana: ", "Mãe: "]


def test_no_word_of_a_list_is_lost():
    """Each is in an item, a remark or a heading, or is named as conversation."""
    random = Random(14)
    for _ in range(600):
        named = random.sample(THINGS + UNKNOWN, random.randint(1, 5))
        words = named + random.choices(GLUE, k=random.randint(0, 4))
        random.shuffle(words)
        text = random.choice(OPENINGS) + " ".join(words)
        shopping = parse_list(text)
        kept = [f"{line.item} {line.remark} {line.heading}" for line in shopping.lines]
        if text.endswith(":"):  # a heading, which the lines below it carry
            kept = [line.heading for line in parse_list(f"{text}\nsal").lines[1:]]
        assert set(named) <= set(re.findall(r"\w+", " ".join(kept + shopping.conversation))), text


ODD = [
    *"²½٣İßﬁ\x00\u0301\u2028\t🍌~*_#[]<>€.",
    "1/0",
    "0/1",
    "1e400",
    "9" * 40,
    "x0",
    "0,00",
    "&#0;",
]


def test_any_text_gives_a_list_or_a_clear_refusal():
    random = Random(16)
    pieces = THINGS + GLUE + OPENINGS + ODD + ["\n"] * 6
    for _ in range(600):
        chosen = random.choices(pieces, k=random.randint(1, 12))
        text = "".join(piece + random.choice(["", " ", " "]) for piece in chosen)
        with suppress(BadInput):
            shopping = parse_list(text)
            assert len(shopping.as_written()) == len(text.splitlines()), text
            assert ShoppingList.model_validate_json(shopping.model_dump_json()) == shopping
