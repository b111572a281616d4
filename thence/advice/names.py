"""Answers a wrong name that no rule knows yet, from the names that have worked."""

from collections.abc import Iterable
from difflib import get_close_matches

from thence.advice.parts import CallPart
from thence.schemas.lessons import Rule

NEAR = 0.75
"""How alike two names must be for one to be offered in the other's place."""
MOST_PLACES = 3

_LEAST_HELD = 3
"""Letters of a name, for a longer one that holds it to be offered."""


def nearest(word: str, known: Iterable[str]) -> list[str]:
    """Nearly the same name, or the only one that holds it, as `user_name` does "name"."""
    names = sorted(set(known) - {word})
    holding = [name for name in names if word in name and len(word) >= _LEAST_HELD]
    return get_close_matches(word, names, 1, NEAR) or holding * (len(holding) == 1)


def right_names(wrong: CallPart, rules: Iterable[Rule]) -> Rule | None:
    """One of a tool's rules of kind `names`, reworded for this wrong name."""
    name = None if wrong.role == "argument" else wrong.argument
    alike = [
        r for r in rules if (r.condition[0].field, r.condition[0].argument) == (wrong.role, name)
    ]
    places = wrong.within.split(", ")
    here = [rule for rule in alike if (rule.condition[0].other or "") in places]
    known = [word for rule in here for word in rule.condition[0].values]
    if wrong.word in known:  # it has worked here, so these names are out of date
        return None
    if close := nearest(wrong.word, known):
        return _saying(here[0], f"Use `{close[0]}`, not `{wrong.word}`.")
    owners = [r for r in alike if wrong.role == "column" and wrong.word in r.condition[0].values]
    if owners:
        tables = " and ".join(
            dict.fromkeys(r.condition[0].other or "" for r in owners[:MOST_PLACES])
        )
        where = f"of {tables}, not of {' or '.join(places)}"
        return _saying(owners[0], f"`{wrong.word}` is a column {where}.")
    lists = {rule.condition[0].other: rule.advice for rule in here if rule.advice}
    return _saying(here[0], " ".join(list(lists.values())[:MOST_PLACES])) if lists else None


def _saying(rule: Rule, text: str) -> Rule:
    return rule.model_copy(update={"text": text, "advice": text})
