"""Chooses the examples that are close to a task."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.examples.ways import SLOT, Way, any_of
from thence.pipeline.language.words import is_mostly_latin, terms
from thence.schemas.examples import Example

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

MOST_SHOWN = 2
CLOSE = 0.7
"""The cosine from which an example helps more often than it misleads."""
CLOSE_IF_COMPOSED = 0.9
"""For a drawn example that is all in what one tool was given, such as a query. Steps carry over to
a task that is only similar. A query is copied, and then answers the wrong question."""
NEARLY_AS_CLOSE = 0.1
"""How far a further example may lie behind the best. A model copies from all that it is shown."""
APPROVED_LEAD = 0.02
"""A run can succeed by luck, so of two that are about as close, a person's comes first."""

TASK_CHARS = 1_000
"""About as much as the embedding model reads. A longer task has no example, and gets none."""
_VALUE_WORDS = 4
_COMPOSED_WORDS = 6
_TOKEN = re.compile(r"""(?<!\w)(?:"[^"]+"|'[^']+'|“[^”]+”)(?!\w)|\S*[^\s,.;:!?]""")
_QUOTES = "\"'“”"


def closest(task: str, examples: Sequence[Example], embedder: "Embedder") -> list[Example]:
    """The closest first. Each is compared as if it had the values of `task`, or "the rivers of
    Ohio" would be closer to "the capital of Ohio" than to "the rivers of Utah"."""
    ways = [Way(each.task, each.calls) for each in examples]
    wording = {term for way in ways for term in terms(way.blanked().task)}
    ways = [way.swapped(dict(_counterparts(way, task, wording))) for way in ways]
    cosines = likeness([task], [way.task for way in ways], embedder)[0]
    close = [
        _Candidate(each, way, cosine + APPROVED_LEAD * (each.kind == "approved"))
        for each, way, cosine in zip(examples, ways, cosines, strict=True)
        if cosine >= (CLOSE_IF_COMPOSED if each.kind == "drawn" and _is_composed(way) else CLOSE)
    ]
    close.sort(key=_Candidate.rank)
    chosen: list[_Candidate] = []
    for each in close:
        near_the_best = each.closeness >= close[0].closeness - NEARLY_AS_CLOSE
        if near_the_best and not any(map(each.repeats, chosen)):
            chosen.append(each)
    return [each.example for each in chosen[:MOST_SHOWN]]


class _Candidate(NamedTuple):
    example: Example
    way: Way
    """With the values of the task at hand."""
    closeness: float

    def rank(self) -> tuple[object, ...]:
        """Of two that are as close, the reader's own has fewer slots."""
        example = self.example
        return -round(self.closeness, 3), example.user_id is None, -example.runs, example.id

    def repeats(self, other: "_Candidate") -> bool:
        same_task = self.way.task.lower() == other.way.task.lower()
        return same_task or self.way.steps().lower() == other.way.steps().lower()


def _is_composed(way: Way) -> bool:
    one_tool = len({call.name for call in way.calls}) == 1
    return one_tool and any(len(str(leaf).split()) >= _COMPOSED_WORDS for _, leaf in way.leaves())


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
