"""Reads a clause of two things: what goes, and what comes in its place."""

from cabaz.grocery.language.clauses import Clause, Thing
from cabaz.grocery.language.cues import cue_set
from cabaz.grocery.language.english import in_shop_words
from cabaz.grocery.language.intents import Intent
from cabaz.grocery.language.words import lexicon, read_words


def read_swap(clause: Clause) -> Intent | None:
    """Return the swap that a clause asks for, if it asks for nothing else."""
    nouns = clause.nouns
    if not nouns or not clause.telling <= cue_set("beside_a_swap"):
        return None
    if "instead_of" in clause.kinds:
        return _instead_of(clause, clause.kinds.index("instead_of"))
    if swap := _one_for_another(clause):
        return swap
    if len(nouns) == 2 and clause.before(nouns[0].at) == "prefer":  # "prefiro chá ao café"
        return Intent("swap", nouns[1].name, nouns[0].words)
    if len(nouns) == 2 and _is_a_kind(clause, *nouns):
        return Intent("swap", nouns[0].name, wanted_instead(clause, nouns[1]))
    return None


def wanted_instead(clause: Clause, new: Thing) -> str:
    """Return a replacement's words. The "de" of "traz de laranja" shows that it is a flavour."""
    describes = new.link and new.words == new.name and clause.before(new.at) != "need"
    return f"{new.link} {new.name}" if describes else new.words


def _instead_of(clause: Clause, at: int) -> Intent | None:
    nouns = clause.nouns
    old = next((noun for noun in nouns if noun.at > at), None)
    if not old:  # "6 leites em vez de 4" is no swap, but "massa em vez disso" is
        return None if "amount" in clause.kinds[at:] else Intent("swap", "", nouns[0].words)
    others = sorted((noun for noun in nouns if noun != old), key=lambda noun: not noun.is_known)
    if not others:
        return Intent("set", clause.words) if clause.amounts else Intent("swap", old.name)
    new = others[0]
    if old.link and " " in new.name:
        head = in_shop_words(new.name).split()[0]  # "bebida de aveia em vez da de soja"
        return Intent("swap", f"{head} {old.link} {old.name}", new.words)
    return Intent("swap", old.name, wanted_instead(clause, new))


def _one_for_another(clause: Clause) -> Intent | None:
    """Read "troca o atum por sardinhas", with or without its verb."""
    kinds = clause.kinds
    partings = ("by", "to", "for", *(["with"] if "swap" in kinds else []))
    at = next((at for at, kind in enumerate(kinds) if kind in partings), None)
    has_a_verb = clause.cues & {"swap", "set"}
    if at is None or not (has_a_verb or (kinds[at] == "by" and kinds.count("name") == 2)):
        return None
    before, after = clause.part(0, at), clause.part(at + 1)
    if not after.nouns or (new := after.nouns[0]).name == before.name:
        return None
    if "set" in kinds and not before.things and new.words != new.name:
        return None  # "passa para 3 leites"
    return Intent("swap", before.name, wanted_instead(after, new))


def _is_a_kind(clause: Clause, old: Thing, new: Thing) -> bool:
    """Whether the second noun says which kind of the first is wanted: "o vinho é tinto"."""
    verbs = set(clause.kinds[old.at : new.at])
    if not old.is_known or "chatter" in verbs or cue_set("verbs") & set(clause.kinds[: old.at]):
        return False
    if verbs & {"want", "prefer", "must_be"} or ("put" in verbs and (new.link or new.is_a_kind)):
        return True
    stems = read_words(in_shop_words(new.name))
    describes = " ".join(stems) in lexicon().brands or {"tamanho", *lexicon().spelling} & {*stems}
    return "are" in verbs and bool(describes) and not clause.asked
