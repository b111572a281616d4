"""What WordNet knows of a word: its parts of speech, its sort, and which words mean the same."""

import gzip
from bisect import bisect_left
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

_ENDINGS = {
    "n": [("s", ""), ("es", ""), ("ies", "y"), ("men", "man")],
    "v": [("s", ""), ("es", ""), ("ies", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")],
}
_SORTS = {"18": "person"} | dict.fromkeys(("07", "21", "23", "24", "28"), "measure")
"""By the numbers of WordNet's files."""


class _Entry(NamedTuple):
    part: str
    file: str
    senses: frozenset[str]
    above: frozenset[str]


def parts_of_speech(word: str) -> set[str]:
    """Any of n, v, a (adjective) and r (adverb). Empty for a word that it does not know."""
    return {entry.part for entry in _entries(word)}


def sort_of(noun: str) -> str | None:
    """What a noun mostly names: a person, a measure such as a kilo or a salary, or a thing."""
    return next((_SORTS.get(e.file, "thing") for e in _entries(noun) if e.part == "n"), None)


def are_akin(one: str, other: str) -> bool:
    """Whether two words or phrases share a common sense, or one is a way of doing the other."""
    return any(
        mine.senses & (theirs.senses | theirs.above) or mine.above & theirs.senses
        for mine in _entries(one)
        for theirs in _entries(other)
    )


@lru_cache(maxsize=4_096)
def _entries(phrase: str) -> list[_Entry]:
    """Those of the phrase itself, and of whatever its first word may be a form of."""
    word, *rest = phrase.split() or [""]
    forms = [(word, part) for part in "nvar"]
    forms += [(row[1], row[0][1]) for row in _rows(word) if row[0].startswith("=")]
    forms += [
        (word.removesuffix(ending) + plain, part)
        for part, endings in _ENDINGS.items()
        for ending, plain in endings
        if word.endswith(ending)
    ]
    return [
        _Entry(part, row[1], frozenset(row[2].split()), frozenset(row[3].split()))
        for form, part in forms
        for row in _rows("_".join([form, *rest]))
        if row[0] == part
    ]


def _rows(word: str) -> list[list[str]]:
    """The lines of a word, found by bisecting the file's bytes: a dict would take 30 MB."""
    data, key = _data(), f"\n{word}\t".encode()

    def line_at(place: int) -> bytes:
        start = data.rfind(b"\n", 0, place + 1)
        return data[start : start + len(key)]

    at, rows = bisect_left(range(len(data)), key, key=line_at), []
    while data.startswith(key, at):
        end = data.index(b"\n", at + 1)
        rows.append(data[at + len(key) : end].decode().split("\t"))
        at = end
    return rows


@cache
def _data() -> bytes:
    packed = (files(__package__) / "wordnet" / "words.tsv.gz").read_bytes()
    return b"\n" + gzip.decompress(packed) + b"\n"
