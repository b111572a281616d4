"""Tells a name from the English word that is spelt like it: Mark from "Mark the invoice"."""

from thence.pipeline.language.english import ADVERBS, AUXILIARIES, CALENDAR, DETERMINERS, IRREGULAR
from thence.pipeline.language.names import is_verb_form, run_end, tokenize
from thence.pipeline.language.passages import sentences
from thence.pipeline.language.verbs import is_habit, is_lasting

_LOOK_AHEAD = 5
_OBJECTS = DETERMINERS | {"me", "us", "him", "her", "them", "it", "you", "that", "to", "at"}
"""After a word that may be a verb or a noun, these show it to be a verb."""


def is_surely_named(text: str, name: str) -> bool:
    """Whether `name`, which is one word with a capital, stands where only a name could."""
    for sentence in sentences(text) if name in text else ():
        tokens = tokenize(sentence)
        if any(token == name and _is_a_name(tokens, at) for at, token in enumerate(tokens)):
            return True
    return False


def _is_a_name(tokens: list[str], at: int) -> bool:
    end = max(run_end(tokens, at), at + 1)
    after = [token for token in tokens[end : end + _LOOK_AHEAD] if token not in ADVERBS]
    if _is_a_subject(after):
        return True
    before, following = tokens[at - 1] if at else "", after[0] if after else ""
    if not (before[:1].isalnum() or before == ",") or tokens[at].lower() in CALENDAR:
        return False  # it would have had its capital anyway
    # So has the label of a button, or a word of a heading.
    return following != "as" and not (before.istitle() and following in DETERMINERS)


def _is_a_subject(after: list[str]) -> bool:
    verb, following, *_ = [*after, "", ""]
    if verb in ("'s", "’s") or (verb == "and" and following.istitle()):
        return True
    if verb in AUXILIARIES or verb.endswith(("n't", "n’t")):
        return True
    if not is_verb_form(verb) or "as" in after[:3]:  # "Mark reports as read"
        return False
    known = is_lasting(verb) or is_habit(verb) or verb in IRREGULAR
    return known or following in _OBJECTS or following.istitle()
