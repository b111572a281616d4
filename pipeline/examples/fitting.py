"""Chooses the examples that are close to a task, and puts that task's values into them."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.examples.ways import SLOT, Way, any_of
from thence.pipeline.language import terms
from thence.pipeline.language.words import is_mostly_latin
from thence.schemas.examples import Example

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

MOST_SHOWN = 2
CLOSE = 0.7
"""The cosine from which an example helps more often than it misleads."""
NEARLY_AS_CLOSE = 0.1
"""How far a further example may lie behind the best. A model copies from all that it is shown."""
APPROVED_LEAD = 0.02
"""A run can succeed by luck, so of two that are about as close, a person's comes first."""

TASK_CHARS = 1_000
"""About as much as the embedding model reads. A longer task has no example, and gets none."""
_VALUE_WORDS = 4
_TOKEN = re.compile(r"""(?<!\w)(?:"[^"]+"|'[^']+'|“[^”]+”)(?!\w)|\S*[^\s,.;:!?]""")
_QUOTES = "\"'“”"


class Fitted(NamedTuple):
    example: Example
    way: Way
    """With the values of the task at hand."""
    closeness: float


def fitted(task: str, examples: Sequence[Example], embedder: "Embedder") -> list[Fitted]:
    """The closest first. Values are swapped before tasks are compared, or "the rivers of Ohio"
    would be closer to "the capital of Ohio" than to "the rivers of Utah"."""
    ways = [Way(each.task, each.calls) for each in examples]
    wording = {term for way in ways for term in terms(way.blanked().task)}
    ways = [way.swapped(dict(_counterparts(way, task, wording))) for way in ways]
    cosines = likeness([task], [way.task for way in ways], embedder)[0]
    fits = [
        Fitted(each, way, cosine + APPROVED_LEAD * (each.kind == "approved"))
        for each, way, cosine in zip(examples, ways, cosines, strict=True)
        if cosine >= CLOSE
    ]
    fits.sort(key=_rank)
    chosen: list[Fitted] = []
    for fit in (each for each in fits if each.closeness >= fits[0].closeness - NEARLY_AS_CLOSE):
        if not any(_repeats(fit.way, earlier.way) for earlier in chosen):
            chosen.append(fit)
    return chosen[:MOST_SHOWN]


def _rank(fit: Fitted) -> tuple[object, ...]:
    """Of two that are as close, the reader's own has fewer slots."""
    return -round(fit.closeness, 3), fit.example.user_id is None, -fit.example.runs, fit.example.id


def _repeats(way: Way, other: Way) -> bool:
    return way.task.lower() == other.task.lower() or way.steps().lower() == other.steps().lower()


def likeness(tasks: list[str], others: list[str], embedder: "Embedder") -> list[list[float]]:
    """For each task, its cosine with each of the others."""
    if not (tasks and others):
        return [[] for _ in tasks]
    rows: list[list[float]] = (embedder.embed(tasks) @ embedder.embed(others).T).tolist()
    for at, task in enumerate(tasks):
        if not (embedder.multilingual or is_mostly_latin(task)):  # it sees only unknown words
            own = set(terms(task))
            rows[at] = [_overlap(own, set(terms(other))) for other in others]
    return rows


def _overlap(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _counterparts(way: Way, task: str, wording: set[str]) -> Iterator[tuple[str, str]]:
    """Each value of the way, with what stands in its place in `task`, where that is clear.

    `wording` holds the terms that like tasks are phrased in. Those are no values.
    """
    values = list(way.values())
    if not values:
        return
    marks = {f"\0{at}": value for at, value in enumerate(values)}
    by_value = {value: mark for mark, value in marks.items()}
    marked = any_of(values).sub(lambda old: by_value.get(old[0].lower(), old[0]), way.task)
    old = [token.strip(_QUOTES).lower() for token in _TOKEN.findall(marked)]
    new = _TOKEN.findall(task)
    matcher = SequenceMatcher(None, old, [token.lower() for token in new], autojunk=False)
    for _, start, end, new_start, new_end in matcher.get_opcodes():
        here = [marks[token] for token in old[start:end] if token in marks]
        found = _values_among(words := new[new_start:new_end], wording)
        if here and len(here) == len(found):
            first = old[start] in marks and found[0].startswith(words[0].strip(_QUOTES))
            last = old[end - 1] in marks and found[-1].endswith(words[-1].strip(_QUOTES))
            if not (first or last):  # nothing that both tasks say stands beside it
                continue
            yield from (pair for pair in zip(here, found, strict=True) if _are_of_a_kind(*pair))


def _values_among(tokens: list[str], wording: set[str]) -> list[str]:
    """Whatever is in quotes, and each stretch of words that like tasks do not use."""
    stretches: list[list[str]] = [[]]
    for token in tokens:
        if token[0] in _QUOTES and token[-1] in _QUOTES:
            stretches += [[token[1:-1]], []]
        elif not token.isalpha():
            stretches += [[token], []]
        elif not wording.issuperset(terms(token)):
            stretches[-1].append(token)
        else:
            stretches.append([])
    return [" ".join(words) for words in stretches if 0 < len(words) <= _VALUE_WORDS]


def _are_of_a_kind(old: str, new: str) -> bool:
    """A number stands only for a number, and an address for an address."""
    if SLOT.fullmatch(old):
        return not old.endswith(":number}") or _is_number(new)
    return _is_number(old) == _is_number(new) and ("@" in old) == ("@" in new)


def _is_number(text: str) -> bool:
    return text.replace(".", "", 1).isdigit()
