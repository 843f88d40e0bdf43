import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from cabaz.grocery.language.plans import Plan, read_plan
from cabaz.grocery.language.sentences import read_sentence
from cabaz.grocery.language.things import read_things
from cabaz.grocery.slots.preference import read_preference
from cabaz.grocery.values import BadInput

READINGS = """
Prepara as compras! → run()
podes preparar o carrinho para sábado de manhã? → run(para sábado de manhã)
please do the shopping → run()
junta 2 leites → add(2 leites)
Põe mais um pão no carrinho, por favor → more(um pão)
add 3 eggs to the cart → add(3 eggs)
põe ovos na lista → put(ovos)
não te esqueças do sal → add(sal)
o João quer gelado → add(gelado)
ah, e manteiga → likewise(manteiga)
junta tira nódoas → add(tira nódoas)
junta iogurtes sem lactose e sem açúcar → add(iogurtes sem lactose e sem açúcar)
tira o Skip → remove(Skip)
take out the rice from my cart → remove(rice)
afinal não quero o atum → remove(atum)
no need for bananas this week → remove(bananas)
sem ovos → remove(ovos)
sem ovos mas com 2 massas → remove(ovos) set(2 massas)
sem ovos e com cerveja → remove(ovos) add(cerveja)
tira os ovos, cerveja 3 → remove(ovos) set(3 cerveja)
tira os iogurtes, menos o grego → remove_all(iogurtes|grego)
muda os ovos para 12 → set(12 ovos)
leite só 4 → set(4 leite)
em vez de 6 leites põe 8 → set(8 leites)
afinal quero 12 cogumelos → set(12 cogumelos)
one fewer tuna → less(one tuna)
cut the cream in half → halve(cream)
o dobro das bananas → double(bananas)
o mel não tires → keep(mel)
put the cheese back → keep(cheese)
não é preciso tanto leite → too_much(leite)
ainda temos azeite em casa → still_have(azeite)
ainda não acabou o arroz → still_have(arroz)
estamos sem leite → ran_out(leite)
there's no butter left → ran_out(butter)
ainda temos café, podes tirar → still_have(café)
o leite é muito, põe só 4 → set(4 leite)
tira o arroz e junta massa → remove(arroz) add(massa)
sim, mas tira o arroz → remove(arroz)
get sardines instead of the tuna → swap(tuna|sardines)
o leite tem de ser sem lactose → swap(leite|sem lactose)
em vez do sumo de maçã traz de laranja → swap(sumo de maçã|de laranja)
seis vinhos é um exagero, deixa dois → set(dois vinhos)
prefiro azeite Gallo → swap(|azeite Gallo)
troca o azeite por um mais barato → cheaper(azeite)
não, eram 3 → correct(3)
não, era leite magro → correct(leite magro)
no, I meant 4 → correct(4)
não, dois → correct(dois)
nunca mais compres atum → never(atum)
o Rui é celíaco → never(o Rui é celíaco)
os miúdos não gostam de brócolos → stop(brócolos)
nobody eats the jam, take it off → remove(jam)
aumenta no leite → more(leite)
não mexas no fiambre → keep(fiambre)
estamos a ficar sem arroz → ran_out(arroz)
o vinho é tinto, não branco → swap(vinho|tinto)
não gosto deste iogurte → stop_this(iogurte)
nunca mais compres este iogurte → never_this(iogurte)
não compres mais salsichas → stop(salsichas)
compra sempre 6 leites → always(6 leites)
quando digo pão quero dizer broa → means(pão|broa)
remind me to get batteries next time → note(batteries)
deixa o detergente para a próxima → postpone(detergente)
temos que comprar sal → add(sal)
quando foi a última vez que comprámos arroz? → last_bought(arroz)
temos ovos? → has(ovos)
did you add eggs? → has(eggs)
quanto é que vai ficar? → total()
a quanto está o bacalhau? → price(bacalhau)
how much did we spend last month? → spent(|last_month)
há quanto tempo não compramos azeite? → last_bought(azeite)
porque é que puseste tanto leite? → why(leite)
why is there no rice? → why(rice)
há vaga amanhã de manhã? → slots(amanhã de manhã)
não passes dos 150 euros → budget(150)
para 4 semanas → for_weeks(para 4 semanas)
só a lista → top_up(só a lista)
desfaz isso → take_back()
desfaz tudo → undo()
faz a encomenda → checkout()
avisa-me quando o atum voltar → watch_product(o atum)
tira o arroz, o basmati não → unclear(tira o arroz, o basmati não)
adciona bananas pf → add(bananas)
tamos sem café → ran_out(café)
+1 mel → more(1 mel)
ovos, se faz favor → add(ovos)
preciso de mais natas → more(natas)
preciso de leite, de ovos e de pão → add(leite, ovos e pão)
junta leite, sem lactose → add(leite sem lactose)
junta leite, 2 pacotes → add(2 pacotes leite)
o gato precisa de areia → add(areia)
tira a massa mete esparguete → remove(massa) put(esparguete)
tira o espumante, os crepes e os doritos → remove(espumante e o crepes e o doritos)
das salsichas tira as de frango → remove(salsichas de frango)
tira uma das massas → remove(uma massas)
tira só um fiambre → remove(um fiambre)
tens uma sopa a mais → less(uma sopa)
cogumelos passa de 3 para 5 → set(5 cogumelos)
leite põe 4 → set(4 leite)
tira um bongo → remove(1 bongo)
por mim a cerveja saía → remove(cerveja)
4 natas não, 2 → set(2 natas)
junta 2 leites, aliás 3 → add(3 leites)
o arroz não, obrigada, prefiro massa → swap(arroz|massa)
quero o leite da Mimosa e não o da Auchan → swap(leite Auchan|leite da Mimosa)
daqui para a frente não compres atum → never(atum)
pelo menos 8 leites → set(8 leites)
sempre quero o gin → add(gin)
vais tirar o caril? → has(caril)
aumenta as fraldas em 2 → more(2 fraldas)
quatro molhos de soja é demais, mete um → set(um molhos de soja)
não era para pôr a sidra → remove(sidra)
enganei-me, são 4 leites e não 8 → set(4 leites)
o vaca que ri é para tirar → remove(vaca que ri)
ainda temos dois frascos de mel por abrir → still_have(mel)
a canela ainda vai a meio → still_have(canela)
o peixe compro eu na praça → remove(peixe)
adia o carregador → postpone(carregador)
pepsi não, coca cola → swap(pepsi|coca cola)
leite magro não, quero gordo → swap(leite magro|gordo)
prefiro chá ao café → swap(café|chá)
troca a raia por pescada e as peras por maçãs → swap(raia|pescada) swap(peras|maçãs)
fica com o arroz basmati e tira os outros → keep(arroz basmati) remove_all(arroz|arroz basmati)
o azeite já lá está, certo? → has(azeite)
quando é que isto chega? → slots()
já passámos dos 100 euros? → total()
"""

# After the second arrow come the words that are named as not used.
WITH_CHATTER = """
junta natas, são para o bacalhau → add(natas) → são para o bacalhau
tira o queijo, era para a pizza → remove(queijo) → era para a pizza
junta ovos porque vou fazer um bolo → add(ovos) → vou fazer um bolo
preciso de pão de forma para as sandes → add(pão de forma) → para as sandes
o gin não sei de quem é, fora → remove(gin) → o gin não sei de quem é
seis vinhos é de loucos, põe 2 → set(2 vinhos) → seis vinhos é de loucos
tira o leite que vamos de férias → remove(leite) → vamos de férias
dobra a cerveja, vamos ter convidados → double(cerveja) → vamos ter convidados
tira a cerveja, ainda temos vinho → remove(cerveja) → ainda temos vinho
junta fiambre, os miúdos querem tostas → add(fiambre) → os miúdos querem tostas
vinho só duas garrafas, estamos a cortar → set(duas garrafas vinho) → estamos a cortar
"""

NO_WISH = """
o Rui disse que talvez nem queira atum
o meu marido queria tirar a cerveja mas eu não deixo
se a corvina for de viveiro tira
não sei se tiro o gin
tira os ovos mas 2 cervejas
não acho que seja para tirar o arroz
tenho de tirar o frango do congelador
tenho de levar o gato ao veterinário
a minha irmã traz o vinho
vou comprar pão
o arroz não presta
o Pedro acabou o curso
ainda temos tempo
junta leite, espera
o caril leva leite de coco
o Rui já não é alérgico a ovos
tenho muita pena das bolachas
I never said to remove the rice
"""


def in_short(sentence):
    return " ".join(
        f"{i.act}({i.words}{'|' if i.other else ''}{i.other})" for i in sentence.intents
    )


@pytest.mark.parametrize("case", READINGS.strip().splitlines())
def test_a_sentence_is_read_as_meant(case):
    text, expected = case.split(" → ")
    sentence = read_sentence(text)
    assert (in_short(sentence), sentence.unused) == (expected, ())


@pytest.mark.parametrize("case", WITH_CHATTER.strip().splitlines())
def test_chatter_and_reasons_are_named_and_change_nothing(case):
    text, expected, unused = case.split(" → ")
    sentence = read_sentence(text)
    assert (in_short(sentence), sentence.unused) == (expected, (unused,))


@pytest.mark.parametrize("text", NO_WISH.strip().splitlines())
def test_a_remark_or_a_doubt_is_no_wish(text):
    assert in_short(read_sentence(text)) == f"unclear({text})"


def test_the_products_at_hand_tell_a_brand_from_chatter():
    text = "o zorbito foi um fiasco, tira"
    assert in_short(read_sentence(text, ["BOLO ZORBITO 300G"])) == "remove(zorbito)"
    assert in_short(read_sentence(text)) == f"unclear({text})"


@pytest.mark.parametrize(
    ("words", "things"),
    [
        ("o leite de coco e os ovos", [("leite de coco", None), ("ovos", None)]),
        ("uma pizza de queijo e fiambre", [("pizza de queijo e fiambre", 1)]),
        ("papel de cozinha e guardanapos", [("papel de cozinha", None), ("guardanapos", None)]),
        ("2 kg de batatas e arroz", [("batatas", 2), ("arroz", None)]),
        ("arroz e os zorbitos", [("arroz", None), ("zorbitos", None)]),
        ("leite, o do costume", [("leite", None)]),
        ("a dozen eggs and three cans of tuna", [("ovos", 12), ("atum", 3)]),
        ("dois bacalhau espiritual", [("bacalhau espiritual", 2)]),
        ("2 more milks", [("leite", 2)]),
    ],
)
def test_words_are_split_only_between_things(words, things):
    assert [(line.item, line.quantity) for line in read_things(words)] == things


@pytest.mark.parametrize(
    ("text", "plan", "rest"),
    [
        ("para 4 semanas, sábado", Plan(days=28), "sábado"),
        ("for a month", Plan(days=30), ""),
        ("we are away for two weeks", Plan(away=True, days_away=14), ""),
        ("vamos de férias", Plan(away=True), ""),
        ("só a lista", Plan(top_up=True), ""),
        ("para a semana", Plan(), "para a semana"),
    ],
)
def test_a_plan_is_taken_out_of_the_words(text, plan, rest):
    assert read_plan(text) == (plan, rest)


def test_a_count_of_weeks_is_no_time_of_day():
    with pytest.raises(BadInput):
        read_preference("para 4 semanas")
    assert read_preference("sábado, 4 semanas").unread == "4 semanas"


def test_every_shared_sentence_is_understood_whole(shared):
    for text in (shared / "cases/words/sentences.txt").read_text("utf-8").splitlines():
        sentence = read_sentence(text)
        assert not sentence.unused and sentence.intents[0].act != "unclear", text


CUES = "junta tira não ainda temos troca por e , mais 2 o sem para quanto custa ? add don't only"


@given(st.lists(st.sampled_from([*CUES.split(), "leite", "zorbito", "quiabo"]), max_size=9))
def test_no_word_that_is_not_a_cue_is_lost(words):
    sentence = read_sentence(" ".join(words))
    kept = " ".join([*sentence.unused, *(f"{i.words} {i.other}" for i in sentence.intents)])
    assert {"leite", "zorbito", "quiabo"} & set(words) <= set(re.findall(r"\w+", kept))


@given(st.text(max_size=400))
@example("sem leite sem sem")
def test_any_text_has_a_reading(text):
    assert read_sentence(text).intents
