"""What makes an answer right, and the selections of the desk's rows that labels are made from."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sized
from statistics import fmean
from typing import Any

from benchmarks.figures.desk import CALLS, RUNS, Call, Run

Label = Callable[[str, list[str]], bool] | None
"""Tests an answer and its names. None where the desk holds no answer."""

_SCOPE = re.compile(r"^Of the latest .*?: ")
_NUMBER = re.compile(r"(?<![\w.-])\d[\d,]*(?:\.\d+)?|(?<=There were )no")


def verdict(label: Label, answer: str | None, names: list[str]) -> str:
    if answer is None:
        return "unanswered" if label else "right"
    return "right" if label and label(answer, names) else "wrong"


def _numbers(answer: str) -> list[float]:
    return [
        0 if n == "no" else float(n.replace(",", ""))
        for n in _NUMBER.findall(_SCOPE.sub("", answer))
    ]


def count(rows: Sized) -> Label:
    """The answer's first number."""
    return lambda answer, _: _numbers(answer)[:1] == [len(rows)]


def share(part: Sized, whole: Sized) -> Label:
    pattern = rf"(?<![\d,]){len(part):,} of (?:its )?{len(whole):,}\b"
    return lambda answer, _: bool(re.search(pattern, answer))


def amounts(*wanted: float) -> Label:
    """Each is in the answer, to half a per cent."""
    return lambda answer, _: all(
        any(abs(given - each) <= each / 200 for given in _numbers(answer)) for each in wanted
    )


def first(name: str) -> Label:
    """The first name, or for a kind of error, the first that is quoted."""
    return lambda answer, names: (names or re.findall("“(.*?)”", answer))[:1] == [name]


def named(wanted: Iterable[str]) -> Label:
    everyone = set(wanted)
    return lambda _, names: set(names) == everyone


def says(words: str) -> Label:
    return lambda answer, _: words in answer


def runs(test: Callable[[Run], object] = bool, **fields: Any) -> list[Run]:
    return [r for r in RUNS if test(r) and all(getattr(r, k) == v for k, v in fields.items())]


def judged(test: Callable[[Run], object] = bool, **fields: Any) -> list[Run]:
    return [run for run in runs(test, **fields) if run.success is not None]


def calls(test: Callable[[Call], object] = bool, **fields: Any) -> list[Call]:
    return [c for c in CALLS if test(c) and all(getattr(c, k) == v for k, v in fields.items())]


def having(**fields: Any) -> Callable[[Run], bool]:
    """A test for runs that have such a call."""
    ids = {call.run.id for call in calls(**fields)}
    return lambda run: run.id in ids


def commonest(names: Iterable[str]) -> str:
    return Counter(names).most_common(1)[0][0]


def best(names: Iterable[str], score: Callable[[str], float]) -> str:
    """The name with the highest score, which must not be shared."""
    winner, second, *_ = sorted(names, key=score, reverse=True)
    assert score(winner) > score(second), f"{winner} ties with {second}"
    return winner


def top(names: Iterable[str], score: Callable[[str], float]) -> Label:
    return first(best(names, score))


def made(rows: Iterable[Run], **fields: Any) -> list[Call]:
    """The calls that these runs made."""
    ids = {run.id for run in rows}
    return calls(lambda call: call.run.id in ids, **fields)


def success_rate(rows: Iterable[Run]) -> float:
    return fmean(r.success for r in rows if r.success is not None)


def ended(rows: list[Run], *, success: bool) -> Label:
    """The share with this outcome, of the runs that have one."""
    known = [r for r in rows if r.success is not None]
    return share([r for r in known if r.success is success], known)


def erred(rows: list[Call]) -> Label:
    return share([c for c in rows if c.failed], rows)
