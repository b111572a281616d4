"""A way to do a task, and the values that its calls took from that task."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from thence.pipeline.language.phrasing import excerpt
from thence.pipeline.language.words import terms
from thence.schemas.examples import ExampleCall

BLANK = "…"
SLOT = re.compile(r"\{\w+(?::number)?\}")
QUOTED = re.compile(r"""(?<!\w)(?:'%?([^'\n]+?)%?'|["“]%?([^"”\n]+?)%?["”])(?!\w)""")
WORD = re.compile(r"[\w.+-]+(?:@|://)[^\s\"'<>(),;]*[\w/]|\w+(?:[-./:]\w+)*")
"""An address, a URL, a path or a version is one word."""

VALUE_CHARS = 80
"""Anything longer is content, and not a value that another task would simply swap."""
SHOWN_TASK_CHARS = 300

_CODE = re.compile(r".*[\d_./@-].*")


class Way(NamedTuple):
    task: str
    calls: Sequence[ExampleCall]

    def leaves(self) -> Iterator[tuple[str, str | float]]:
        """Every text and number in the calls, with the name that it stands under."""
        return (leaf for call in self.calls for leaf in _leaves("input", call.arguments))

    def values(self) -> dict[str, tuple[str, str | float]]:
        """What the calls took from the task, in lower case, each with the leaf that first holds it.

        A value is a whole argument, something in quotes, a slot, or a code such as `v2.1`. A bare
        word in a longer text is not: "population" is in both the question and the query. A task
        that would be nothing but values has none, or it would fit any other.
        """
        found: dict[str, tuple[str, str | float]] = {}
        for name, leaf in self.leaves():
            text = str(leaf)
            codes = filter(_CODE.fullmatch, WORD.findall(SLOT.sub(" ", text)))
            for part in (text, *_quoted(text), *SLOT.findall(text), *codes, *_quoted(self.task)):
                value = part.strip().lower()
                if 0 < len(value) <= VALUE_CHARS and holds(self.task, value) and holds(text, value):
                    found.setdefault(value, (name, leaf))
        whole = {v: found[v] for v in found if not any(v != w and holds(w, v) for w in found)}
        return whole if whole and terms(any_of(whole).sub(" ", self.task)) else {}

    def swapped(self, new: Mapping[str, str]) -> "Way":
        """With other values, in the task and the calls alike. The keys are in lower case."""
        if not new:
            return self
        pattern = any_of(new)
        swap = partial(pattern.sub, lambda old: new.get(old[0].lower(), old[0]))

        def in_leaf(_: str, leaf: str | float) -> str | float:
            return swap(leaf) if isinstance(leaf, str) else new.get(str(leaf), leaf)

        return Way(swap(self.task), self.rewritten(in_leaf))

    def rewritten(self, change: Callable[[str, str | float], Any]) -> list[ExampleCall]:
        """The calls, with each leaf changed."""
        return [
            ExampleCall(name=call.name, arguments=_rewritten("input", call.arguments, change))
            for call in self.calls
        ]

    def blanked(self) -> "Way":
        """The same for ways that differ only in their values."""
        return self.swapped(dict.fromkeys(self.values(), BLANK))

    def steps(self) -> str:
        return ", then ".join(map(str, self.calls))

    def __str__(self) -> str:
        return f"{excerpt(self.task, SHOWN_TASK_CHARS)} → {self.steps()}"


def any_of(values: Iterable[str]) -> re.Pattern[str]:
    """Finds these in any case, but not as a part of a longer word."""
    options = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?<!\w[-.])(?:{options})(?!\w|[-.]\w)", re.IGNORECASE)


def holds(text: str, value: str) -> bool:
    """`value` is in lower case."""
    return value in text.lower() and any_of([value]).search(text) is not None


def _quoted(text: str) -> list[str]:
    return [single or double for single, double in QUOTED.findall(text)]


def _leaves(name: str, value: Any) -> Iterator[tuple[str, str | float]]:
    if isinstance(value, dict):
        yield from (leaf for key, item in value.items() for leaf in _leaves(key, item))
    elif isinstance(value, list):
        yield from (leaf for item in value for leaf in _leaves(name, item))
    elif _is_leaf(value):
        yield name, value


def _rewritten(name: str, value: Any, change: Callable[[str, str | float], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _rewritten(key, item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_rewritten(name, item, change) for item in value]
    return change(name, value) if _is_leaf(value) else value


def _is_leaf(value: Any) -> bool:
    return type(value) in (str, int, float)
