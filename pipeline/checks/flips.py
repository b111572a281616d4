"""Catches a conclusion that repeats a source's words but turns their sense around."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from thence.pipeline.checks.words import FUNCTION_WORDS, NEGATIONS, parts, plain, stem

_BREAK = re.compile(
    r"[.!?;:,](?:\s|$)|[\n()]|\s(?:and|but|because|so|while|although|though|whereas|since)\s"
)
_CONDITION = re.compile(r"(?i)\b(?:if|unless|until|when|whenever|only|without)\b")
_CAPITALISED = re.compile(r"\w*[A-Z\d]\w*")
_EITHER_WAY = frozenset(
    map(stem, ["with", "or", "met", "married", "friend", "sibling", "same", "like", "near"])
)

MIN_SHARED_WORDS = 2
"""One word in common does not show that two clauses are about the same thing."""


class _Clause(NamedTuple):
    text: str
    words: list[str]
    roots: list[str]
    """Of the words that carry its sense, negations included, in order."""


def flipped(text: str, sources: Iterable[str]) -> str | None:
    """The first clause of `text` that every source on the same matter negates or reverses."""
    stated = [clause for source in sources for clause in _clauses(source)]
    for clause in _clauses(text):
        said = set(clause.roots) - NEGATIONS
        if len(said) < MIN_SHARED_WORDS:
            continue
        alike = [other for other in stated if said.issubset(other.roots)]
        if alike and all(_denies(clause, each, said) or _swaps(clause, each) for each in alike):
            return clause.text
    return None


def _clauses(text: str) -> Iterator[_Clause]:
    for piece in _BREAK.split(plain(text)):
        words = parts(piece)
        roots = [w if w in NEGATIONS else stem(w) for w in words if w not in FUNCTION_WORDS]
        yield _Clause(piece.strip(), words, roots)


def _denies(clause: _Clause, source: _Clause, said: set[str]) -> bool:
    if _CONDITION.search(clause.text) or _CONDITION.search(source.text):
        return False  # "not without X" and "only with X" agree
    return _negated(clause, said) != _negated(source, said)


def _negated(clause: _Clause, said: set[str]) -> bool:
    """A negation after the shared words, as in "fixed it with no downtime", is beside the point."""
    last = max(clause.roots.index(root) for root in said)
    return not NEGATIONS.isdisjoint(clause.roots[:last])


def _swaps(clause: _Clause, source: _Clause) -> bool:
    """The same words in the same order, except that two names have changed places."""
    mine, theirs = ([stem(word) for word in each.words] for each in (clause, source))
    names = {stem(word) for name in _CAPITALISED.findall(clause.text) for word in parts(name)}
    for start in range(len(theirs) - len(mine) + 1):
        span = theirs[start : start + len(mine)]
        moved = [place for place, root in enumerate(mine) if root != span[place]]
        if len(moved) == 2 and sorted(mine) == sorted(span):
            between = set(clause.words[moved[0] + 1 : moved[1]])
            directed = between - FUNCTION_WORDS and _EITHER_WAY.isdisjoint(map(stem, between))
            return bool(directed) and all(mine[place] in names for place in moved)
    return False
