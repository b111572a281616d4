"""Cuts text into sentences, and a long text into passages that an embedding model can read."""

import re
from collections.abc import Iterator
from itertools import pairwise

LONGEST_STATEMENT = 400
"""Characters. A longer sentence is seldom a plain statement."""

_OVERLAP_SHARE = 0.1
"""When a cut falls inside a sentence, the next passage repeats this much, to keep phrases whole."""

_HEADING_CHARS = 120

_END = re.compile(r"""(?<![.!?…])[.!?…]++["'”’)\]]*+(?=\s)|[。！？؟।]++[」』”]*|\n""")
_ABBREVIATION = re.compile(
    r"(?:(?<![\w-])[A-Z]|\b(?:Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|Mt|No|vs|e\.g|i\.e|approx))\Z"
)
_LONGEST_ABBREVIATION = 7


def sentences(text: str) -> list[str]:
    """The sentences of `text`, each with its closing punctuation. A line break ends one too."""
    spans = pairwise([0, *_sentence_ends(text, 0, len(text)), len(text)])
    return [sentence for start, end in spans if (sentence := text[start:end].strip())]


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？"))


def assertions(text: str) -> list[str]:
    """The sentences of `text` that are not questions."""
    return [each for each in sentences(text) if not is_question(each)]


def cut_passage(text: str, start: int, room: int) -> tuple[int, int | None]:
    """Where a passage of at most `room` characters ends, and where the next starts, if any does.

    It ends with a sentence if one ends in its second half, and otherwise with a word.
    """
    limit = start + room
    if limit >= len(text):
        return len(text), None
    middle = (start + limit) // 2
    if end := max(_sentence_ends(text, middle, limit), default=0):
        return end, end
    end = _word_start(text, middle, limit)
    return end, _word_start(text, middle, end - int((end - start) * _OVERLAP_SHARE))


def heading(text: str) -> str:
    """The first line of a text of several lines, if it reads as a title; else nothing."""
    line, newline, _ = text[:_HEADING_CHARS].partition("\n")
    line = line.strip("#*= \r\t")
    return line if newline and not line.endswith((",", ":", ";", "{", "[")) else ""


def _sentence_ends(text: str, start: int, stop: int) -> Iterator[int]:
    for match in _END.finditer(text, start, stop):
        at = match.start()
        if match[0] != "." or not _ABBREVIATION.search(text, at - _LONGEST_ABBREVIATION, at):
            yield match.end()


def _word_start(text: str, earliest: int, latest: int) -> int:
    return text.rfind(" ", earliest, latest) + 1 or latest
