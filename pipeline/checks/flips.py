"""Catches a conclusion that repeats a source's words but turns their sense around."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from thence.pipeline.checks.words import FUNCTION_WORDS, NEGATIONS, parts, plain, stem

_BREAK = re.compile(
    r"[.!?;:,](?:\s|$)|[\n()。]|(?<=[^\x00-\x7f])[,;!?]|\s(?:and|but|because|so|while|although|though|whereas|since)\s"
)
_CONDITION = re.compile(r"(?i)\b(?:if|unless|until|when|whenever|only|without)\b")
_CAPITALISED = re.compile(r"\w*[A-Z\d]\w*")
_EITHER_WAY = frozenset(
    map(stem, ["with", "or", "met", "married", "friend", "sibling", "same", "like", "near"])
)
_OPPOSITES = {
    stem(word): stem(opposite)
    for pair in re.findall(
        r"(\w+)/(\w+)",
        """succeed/fail success/failure fix/break increase/decrease rise/fall enable/disable
        start/stop open/close add/remove join/leave approve/reject allow/forbid like/dislike
        love/hate win/lose buy/sell before/after above/below more/less most/least best/worst
        better/worse faster/slower higher/lower valid/invalid available/unavailable safe/unsafe""",
    )
    for word, opposite in (pair, pair[::-1])
}
_HAN_NEGATION = re.compile("没有|[不没未]")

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
        if _denies_in_han(clause, stated):
            return clause.text
        said = set(clause.roots) - NEGATIONS
        if len(said) < MIN_SHARED_WORDS:
            continue
        alike = [other for other in stated if said.issubset(other.roots)]
        if alike and all(_denies(clause, each, said) or _swaps(clause, each) for each in alike):
            return clause.text
        if not alike and any(_opposes(clause, each, said) for each in stated):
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


def _opposes(clause: _Clause, source: _Clause, said: set[str]) -> bool:
    """The source's words, but for one that has become its opposite."""
    new = said.difference(source.roots)
    others = [word for word in clause.text.casefold().split() if word not in FUNCTION_WORDS]
    if (
        len(new) != 1
        or len(others) <= MIN_SHARED_WORDS
        or not NEGATIONS.isdisjoint(clause.roots + source.roots)
    ):
        return False
    word = new.pop()
    # With the opposite, the order of the rest may rightly turn: "A after B" is "B before A".
    turned = [_OPPOSITES.get(root, root) if root == word else root for root in clause.roots]
    remaining = iter(source.roots)
    return all(root in remaining for root in turned)


def _denies_in_han(clause: _Clause, stated: list[_Clause]) -> bool:
    if clause.text.isascii() or any(clause.text in other.text for other in stated):
        return False
    bare = _HAN_NEGATION.sub("", clause.text)
    return bool(bare) and any(bare in _HAN_NEGATION.sub("", other.text) for other in stated)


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
