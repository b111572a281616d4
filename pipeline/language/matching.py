"""Finds known names in text. A name matches whole or not at all."""

import re
import unicodedata
from collections.abc import Iterator

from thence.pipeline.language.english import EVERYDAY, STOP_WORDS
from thence.pipeline.language.words import MARKS, UNSPACED, is_unspaced
from thence.pipeline.values.normal import name_key

_NAME_WORDS = 8
"""The longest name that is looked for: in words, or in characters where there are no spaces."""

_PLAIN_NAME_WORDS = 3

_MOST_SPANS = 2_000
"""Bounds the look-up for a very long question. Short names are listed first."""

_LETTER = rf"(?:[^\W{UNSPACED}]|[{MARKS}])"
_IS_LETTER = re.compile(_LETTER)
_UNIT = re.compile(rf"[{UNSPACED}]|{_LETTER}++(?>(?:[-.]{_LETTER}++)*)[+#]*")
_TRAILING = ".)!"
_LEADING = ".@#"


def tidy(text: str) -> str:
    """`text` with the width and spacing that names are compared in, but still with its case."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def aligned(text: str) -> str:
    """Tidy, and as long as its case-folded form, so that a position means the same in both."""
    text = tidy(text)
    if len(text.casefold()) == len(text):
        return text
    return "".join(each if len(each.casefold()) == 1 else each.casefold() for each in text)


def located_spans(text: str) -> list[tuple[str, int, int]]:
    """The key, start and end of every stretch of a tidy text that could be a name."""
    units = [(match.start(), match.end(), match[0]) for match in _UNIT.finditer(text)]
    spans = []
    for length in range(_NAME_WORDS):
        for (start, _, first), (_, end, last) in zip(units, units[length:], strict=False):
            if first in STOP_WORDS or (last in STOP_WORDS and not first[0].isupper()):
                continue
            spans.append((name_key(text[start:end]), start, end))
            if end < len(text) and text[end] in _TRAILING:  # "Acme Inc.", "Mercury (planet)"
                spans.append((name_key(text[start : end + 1]), start, end + 1))
            if start and text[start - 1] in _LEADING:  # ".NET", "#incidents"
                spans.append((name_key(text[start - 1 : end]), start - 1, end))
            if len(spans) >= _MOST_SPANS:
                return spans
    return spans


def plain_spans(folded: str) -> Iterator[str]:
    """Runs of a few content words in tidy, case-folded text: where a lower-case name could be."""
    run: list[str] = []
    last_end = 0
    for match in _UNIT.finditer(folded):
        word = match[0]
        if word in STOP_WORDS or folded[last_end : match.start()] not in ("", " "):
            run = []
        if word not in STOP_WORDS:
            spaced = folded[last_end : match.start()] + word
            run = [*(span + spaced for span in run[1 - _PLAIN_NAME_WORDS :]), word]
            yield from run
        last_end = match.end()


def mentions(text: str, name: str) -> bool:
    """Whether `text` holds the whole of `name`, and not merely a longer name that contains it."""
    return next(occurrences(tidy(text), name_key(name)), None) is not None


def occurrences(text: str, key: str) -> Iterator[tuple[int, int]]:
    """The start and end of each mention, in a tidy text, of the name with this key."""
    folded = text.casefold()
    if len(folded) != len(text):  # "ß" became "ss", so positions no longer agree
        text = folded
    needs_capital = key in EVERYDAY and text is not folded
    start = folded.find(key) if key else -1
    while start >= 0:
        end = start + len(key)
        if stands_alone(text, start, end) and not (needs_capital and text[start].islower()):
            yield start, end
        start = folded.find(key, start + 1)


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether this stretch of `text` is whole, rather than part of a longer word or name."""
    before, after = text[max(start - 2, 0) : start][::-1], text[end : end + 2]
    if after[:1] in ("+", "#") and not after[1:].isalnum():  # C is not C++
        return False
    if before[:1] == "-" and before[1:].isalpha() and text[start].isupper():
        word_start = text.rfind(" ", max(start - _NAME_WORDS * 4, 0), start) + 1
        if text[word_start].isupper():  # Luc is not Jean-Luc
            return False
    if after[:1] == "-" and after[1:].isupper():
        return False
    return not (_runs_on(text[start], before) or _runs_on(text[end - 1], after))


def _runs_on(edge: str, beyond: str) -> bool:
    """Whether the two characters beyond a name's first or last one continue it."""
    if not beyond or is_unspaced(edge) or not _IS_LETTER.match(edge):
        return False
    if _IS_LETTER.match(beyond):
        return True
    joined = beyond[0] in "-." and beyond[1:].isalnum()
    return joined and (beyond[1].isdigit() or (edge.isdigit() and beyond[0] == "-"))
