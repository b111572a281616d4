"""Tells a text about room 12 from one about room 14, which embeddings and keywords hardly do."""

import re

from thence.pipeline.language.words import terms

_WORD = re.compile(r"\w+(?:[-.]\w+)*")
_DIGITS = re.compile(r"\d+")
_SNAKE_CASE = re.compile(r"\b[^\W\d_]+(?:_[^\W_]+)+\b")
_DEFINITE = re.compile(r"\bthe (\w+ \w+)\b", re.IGNORECASE)
_VAGUE = frozenset(terms("service system app application platform software tool project"))
"""People use one of these for another."""


def identifiers(text: str) -> list[str]:
    """Names such as `get_user`, which no capital marks."""
    return _SNAKE_CASE.findall(text)


def has_another_number(goal: str, text: str) -> bool:
    """Whether `text` lacks a numbered thing that `goal` names, and has another of its kind."""
    asked = _labels(goal)
    held = _labels(text) if asked and _DIGITS.search(text) else set()
    missing = {kind for word, kind in asked if kind and (word, "") not in held}
    return any(kind in missing for word, kind in held if (word, "") not in asked)


def descriptions(goal: str) -> list[list[str]]:
    """The terms of each phrase such as "the payroll service"."""
    return [phrase for phrase in map(terms, _DEFINITE.findall(goal)) if len(phrase) == 2]


def has_another_modifier(goal: str, text: str) -> bool:
    """Whether `goal` says "the payroll service", and `text` speaks only of a ledger service."""
    asked, words = set(terms(goal)), terms(text)
    for modifier, head in descriptions(goal):
        before = [words[at - 1] for at, word in enumerate(words) if at and word == head]
        if before and modifier not in words and asked.isdisjoint(before):
            return True
    return False


def has_another_head(goal: str, text: str) -> bool:
    """Whether `goal` says "the billing dashboard", and `text` only "the billing service"."""
    asked, words = set(terms(goal)), set(terms(text))
    return any(
        modifier == other and head not in words and noun not in asked and not {head, noun} <= _VAGUE
        for modifier, head in descriptions(goal)
        for other, noun in descriptions(text)
    )


def _labels(text: str) -> set[tuple[str, str]]:
    """Each numbered word, with what its siblings would share: `shard-#`, or "room #"."""
    words, labels = ["", *_WORD.findall(text.casefold()), ""], set[tuple[str, str]]()
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        if (shape := _DIGITS.sub("#", word)) != word:
            beside = [*(f"{t} #" for t in terms(before)), *(f"# {t}" for t in terms(after))]
            kinds = [shape] if any(map(str.isalpha, word)) else beside
            labels.update((word, kind) for kind in ("", *kinds))
    return labels
