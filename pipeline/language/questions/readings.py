"""The ways in which a question can be read: a name to start from, phrases, and further names."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from thence.pipeline.language.questions.chunks import Chunk
from thence.pipeline.language.questions.phrases import GOVERNING, Nest, Phrase


class Qualifier(NamedTuple):
    """A further name, with the phrases that lead from it to whatever it narrows down."""

    name: str
    phrases: list[Phrase]
    negated: bool
    of_answer: bool
    """It narrows the answer, and not the first thing on the way there."""


class Reading(NamedTuple):
    name: str
    phrases: list[Phrase]
    conditions: list[Qualifier]
    offered: str | None
    """The name that a question of yes or no offers as its answer."""


def alternatives(chunks: list[Chunk]) -> list[list[Chunk]]:
    """The questions that an "or" between names rolls into one."""
    for first, second in pairwise(_names(chunks)):
        between = [chunk.word for chunk in chunks[first:second]]
        if "or" in between or (between[1:] == [","] and "or" in (c.word for c in chunks[second:])):
            joint = first + between.index("or" if "or" in between else ",")
            own_verb = any(chunk.tag in GOVERNING for chunk in chunks[joint:second])
            governs = [at for at in range(first) if chunks[at].tag in GOVERNING]
            start = governs[-1] if own_verb and governs else first
            rests = chunks[:joint] + chunks[second + 1 :], chunks[:start] + chunks[joint + 1 :]
            return [each for rest in rests for each in alternatives(rest)]
    return [chunks]


def readings(chunks: list[Chunk]) -> Iterator[Reading]:
    """Where the words allow several, it is for the graph to bear one out."""
    names, offered = _names(chunks), None
    if len(names) == 2 and chunks[0].tag in ("be", "do", "have"):
        at = names[0] if _tags(chunks[names[1] + 1 :])[:1] == ["'s"] else names[1]
        offered, chunks = chunks[at].word, chunks[:at] + chunks[at + 1 :]
    chunks, conditions = _set_aside(chunks)
    if not names or "not" in _tags(chunks):
        return
    (at,) = _names(chunks)
    left, right = chunks[:at], chunks[at + 1 :]
    if conditions and _tags(left)[-1:] == ["wh"] and _tags(right)[:1] not in (["noun"], ["'s"]):
        right = [Chunk("noun", ("one",)), *right]  # "Which Thriller ...?"
    # A noun before the name describes it, or opens a clause: "the club Ana plays for".
    for described in {True, "verb" not in _tags(right) or _tags(left)[-1:] != ["noun"]}:
        phrases = Nest(left, right).unwound(described=described)
        # In "knows Go and SQL", the second name has the same verb.
        shared = [each._replace(phrases=each.phrases or phrases[:1]) for each in conditions]
        yield Reading(chunks[at].word, phrases, shared, offered)


def _names(chunks: Sequence[Chunk]) -> list[int]:
    return [at for at, chunk in enumerate(chunks) if chunk.tag == "name"]


def _tags(chunks: Sequence[Chunk]) -> list[str]:
    return [chunk.tag for chunk in chunks if chunk.tag != "the"]


def _set_aside(chunks: list[Chunk]) -> tuple[list[Chunk], list[Qualifier]]:
    """The question with only its first name, and a condition for each of the others."""
    conditions: list[Qualifier] = []
    while len(names := _names(chunks)) > 1:
        previous, at = names[-2:]
        start, end = min(_own_end(chunks, previous), at), _own_end(chunks, at)
        left, right = chunks[start:at], chunks[at + 1 : end]
        phrases = Nest(left, right).unwound(described=True)
        opening = left[0].tag if left else ""
        of_answer = bool(phrases) and opening in ("and", "verb", "be", "have")
        negated = "not" in _tags([*left, *right])
        conditions.insert(0, Qualifier(chunks[at].word, phrases, negated, of_answer))
        chunks = chunks[:start] + chunks[end:]
    return chunks, conditions


def _own_end(chunks: list[Chunk], at: int) -> int:
    """Where the words that follow a name stop being its own. A subject keeps its verb."""
    end = at + 1 + len([*takewhile(lambda chunk: chunk.tag in ("'s", "noun"), chunks[at + 1 :])])
    before = _tags(chunks[:at])
    subject = ("do" in before and "verb" not in before) or before[-1:] == ["that"]
    return end + (subject and _tags(chunks[end:])[:1] == ["verb"])
