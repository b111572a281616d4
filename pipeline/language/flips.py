"""Catches a conclusion that repeats a source's words but turns their sense around."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from thence.pipeline.language.english import NEGATIONS
from thence.pipeline.language.opposites import opposites
from thence.pipeline.language.roots import FUNCTION_WORDS, meaning, parts, plain, stem

_BREAK = re.compile(
    r"([.!?;:,](?:\s|$)|[\n()。]|(?<=[^\x00-\x7f])[,;!?]|\s(?:and|but|because|so|while|although|though|whereas|since)\s)"
)
_CONDITION = re.compile(r"(?i)\b(?:if|unless|until|when|whenever|only|without)\b")
_EITHER_WAY = frozenset(
    map(stem, ["with", "or", "met", "married", "friend", "sibling", "same", "like", "near"])
)
_ASIDE = re.compile(r" ?\(([^()]*)\)")
_FAILED_TO = re.compile(r"\b(?:fail(?:s|ed)?|refuse[sd]?|unable) to\b")
_NAME = re.compile(r"(?!(?:The|An?) )\w*[A-Z\d][\w-]*(?: [A-Z][\w-]*)*")
_HAN_NEGATION = re.compile("没有|[不没未]")

MIN_SHARED_WORDS = 2
"""One word in common does not show that two clauses are about the same thing."""


class _Clause(NamedTuple):
    text: str
    roots: list[str]
    """Of the words that carry its sense, negations included, in order."""


def flipped(text: str, sources: Iterable[str]) -> str | None:
    """The first clause of `text` that every source on the same matter negates or reverses."""
    stated = [clause for source in sources for clause in _clauses(source)]
    for clause in _clauses(text):
        if _denies_in_han(clause, stated):
            return clause.text
        said = set(clause.roots) - NEGATIONS
        if len(said) < MIN_SHARED_WORDS or not meaning(_NAME.sub("", clause.text)) - NEGATIONS:
            continue
        alike = [other for other in stated if said.issubset(other.roots)]
        if alike and all(_denies(clause, each, said) or _swaps(clause, each) for each in alike):
            return clause.text
        if not alike and any(_opposes(clause, each, said) for each in stated):
            return clause.text
    return None


def negates(text: str, subject: str, predicate: str) -> bool:
    """Whether `text` says that `subject` does not do `predicate`, and nowhere that it does."""
    said = meaning(f"{subject} {predicate}") - NEGATIONS
    alike = [clause for clause in _clauses(text) if said.issubset(clause.roots)]
    return bool(meaning(predicate) & said and alike) and all(
        _negated(clause, said) and not _CONDITION.search(clause.text) for clause in alike
    )


def _clauses(text: str) -> Iterator[_Clause]:
    text = _FAILED_TO.sub("did not", plain(text))
    pieces = _BREAK.split("\n".join([_ASIDE.sub("", text), *_ASIDE.findall(text)]))
    subject = ""
    for joint, piece in zip(["", *pieces[1::2]], map(str.strip, pieces[::2]), strict=True):
        if name := _NAME.match(piece):
            subject = name[0]
        elif joint.strip() == "and" and piece.partition(" ")[0].endswith("ed"):
            piece = f"{subject} {piece}"  # "Ann renewed it and added an alert"
        else:
            subject = ""
        words = parts(piece)
        roots = [w if w in NEGATIONS else stem(w) for w in words if w not in FUNCTION_WORDS]
        yield _Clause(piece, roots)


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
    remaining = iter(source.roots)
    return all(
        any(other in opposites(root) if root == word else root == other for other in remaining)
        for root in clause.roots
    )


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
    """The same words between the same two names, which have changed places."""
    return any(
        (last, link, first) in set(_links(source.text))
        for first, link, last in set(_links(clause.text)) - set(_links(source.text))
    )


def _links(text: str) -> Iterator[tuple[str, tuple[str, ...], str]]:
    """Each two neighbouring names, with the words between them if those have a direction."""
    for first, last in pairwise(_NAME.finditer(text)):
        between = text[first.end() : last.start()]
        link = tuple(map(stem, parts(between)))
        route = between == " to " and text.endswith("from ", 0, first.start())
        if route or (meaning(between) and _EITHER_WAY.isdisjoint(link)):
            yield first[0], link, last[0]
