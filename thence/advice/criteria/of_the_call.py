"""The kinds of test that look only at the call."""

import glob
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import combinations, permutations

from thence.advice.arguments import SHORT_CHARS
from thence.advice.criteria.kind import Kind, Sketch, Templates, Test, is_above, is_listed
from thence.advice.parts import is_absolute
from thence.advice.situation import Situation

MOST_COMPARED = 8
"""Arguments of one call that are compared with each other."""

CLASSES = {"*[a-z]*": "letters", "*[0-9]*": "digits"}
_MARK = re.compile(r"[^\w]|_")


def numbers(call: Situation) -> list[str]:
    return [name for name in call.amounts if name in call.spelt][:MOST_COMPARED]


def _matches(text: str, test: Test) -> bool:
    return any(fnmatchcase(text.casefold(), pattern.casefold()) for pattern in test.values)


def _plain(call: Situation) -> Iterator[tuple[str, str]]:
    """Each short text that is not code, with its argument."""
    for name in call.spelt.keys() - call.code:
        for text in call.values[name]:
            if isinstance(text, str) and len(text) <= SHORT_CHARS:
                yield name, text


def _marks(call: Situation) -> Iterator[Sketch]:
    for name, text in _plain(call):
        patterns = (f"*{glob.escape(mark)}*" for mark in set(_MARK.findall(text)))
        yield from (Sketch("like", name, (each,)) for each in (*patterns, *CLASSES))


def _uses(test: Test, name: str, call: Situation) -> bool:
    return any(
        part.word in test.values
        and test.field in (None, part.role)
        and test.other in (None, part.within)
        and name in ("", part.argument)
        for part in call.parts
    )


def _bounded(name: str, sign: int, call: Situation) -> float | None:
    return max((sign * each for each in call.magnitudes(name)), default=None)


ALWAYS = Kind(
    "always",
    lambda test, name, call: True,
    Templates("Do the task without {this}, or say that it cannot be used", "it is called", ""),
)
UNKNOWN_TOOL = Kind(
    "unknown_tool",
    lambda test, name, call: not is_listed(call.tool, test),
    Templates("There is no such tool. Call one of {values}", "the tool is unknown", "for others"),
)
USES = Kind(
    "uses",
    _uses,
    Templates("Do not use {values} in {this}", "it uses {values}", "with it", "without it"),
)
RUNS = Kind(
    "runs",
    lambda test, name, call: not call.phrases.isdisjoint(test.values),
    Templates("Do not run {values} with {this}", "it runs {values}", "", "for other commands"),
    suggests=lambda call: (Sketch("runs", call.line, (phrase,)) for phrase in call.phrases),
)
GIVEN = Kind(
    "given",
    lambda test, name, call: name in call.values,
    Templates("Leave {name} out of {this}", "{name} is given", "with it", "without it"),
    suggests=lambda call: (Sketch("given", name) for name in call.values),
)
MISSING = Kind(
    "missing",
    lambda test, name, call: name not in call.values,
    Templates("Pass {name} to {this}", "{name} is missing", "without it", "with it", positive=True),
    opposite_of="given",
)
IS = Kind(
    "is",
    lambda test, name, call: any(is_listed(text, test) for text in call.texts(name)),
    Templates("Do not call {this} with {name} {values}", "{name} is {values}"),
    suggests=lambda call: (
        Sketch("is", name, (text,))
        for name, texts in call.spelt.items()
        if name not in call.code
        for text in texts
    ),
)
OUTSIDE = Kind(
    "outside",
    lambda test, name, call: not all(is_listed(text, test) for text in call.texts(name)),
    Templates(
        "Call {this} with {name} set to {values}",
        "{name} is not {values}",
        "with another value",
        positive=True,
    ),
    none_of="is",
)
HAS_WORD = Kind(
    "has_word",
    lambda test, name, call: any(each.casefold() in call.words(name) for each in test.values),
    Templates("Do not use {values} in the {name} of {this}", "the {name} has {values}"),
    suggests=lambda call: (
        Sketch("has_word", name, (word,))
        for name in call.values.keys() - call.code
        if isinstance(call.values[name][0], str)
        for word in call.words(name)
    ),
)
LIKE = Kind(
    "like",
    lambda test, name, call: any(_matches(text, test) for text in call.texts(name)),
    Templates("Call {this} with no {values} in {name}", "{name} has {values}", "with one"),
    suggests=_marks,
)
UNLIKE = Kind(
    "unlike",
    lambda test, name, call: not all(_matches(text, test) for text in call.texts(name)),
    Templates(
        "Call {this} with {values} in {name}", "{name} lacks {values}", "without it", positive=True
    ),
    opposite_of="like",
)
RELATIVE = Kind(
    "relative",
    lambda test, name, call: not all(map(is_absolute, call.texts(name))),
    Templates(
        "Give {this} an absolute path as {name}",
        "{name} is a relative path",
        "with a relative one",
        positive=True,
    ),
    suggests=lambda call: (Sketch("relative", name) for name, _ in _plain(call)),
)
SHAPED = Kind(
    "shaped",
    lambda test, name, call: any(
        not set(each).isdisjoint(test.values) for each in call.shapes.get(name, ())
    ),
    Templates("Do not give {this} its {name} as {values}", "{name} is given as {values}"),
    suggests=lambda call: (
        Sketch("shaped", name, (shape,), field=str(level))
        for name, found in call.shapes.items()
        if name not in call.code
        for each in found
        for level, shape in enumerate(each)
    ),
)
SHAPE = Kind(
    "shape",
    lambda test, name, call: any(
        set(each).isdisjoint(test.values) for each in call.shapes.get(name, ())
    ),
    Templates(
        "Call {this} with {name} shaped like {values}",
        "{name} is not shaped like {values}",
        "with another shape",
        positive=True,
    ),
    none_of="shaped",
)
SAME = Kind(
    "same",
    lambda test, name, call: (
        name in call.values and call.values[name] == call.values.get(test.other or "")
    ),
    Templates(
        "Call {this} only with a {other} that differs from {name}",
        "{name} equals {other}",
        "when they were equal",
        positive=True,
    ),
    suggests=lambda call: (
        Sketch("same", name, other=other)
        for name, other in combinations(sorted(call.values)[:MOST_COMPARED], 2)
    ),
)
EXCEEDS = Kind(
    "exceeds",
    lambda test, name, call: is_above(call.magnitudes(name), call.magnitudes(test.other)),
    Templates(
        "Keep the {name} of {this} at or below its {other}",
        "{name} exceeds {other}",
        "above it",
        positive=True,
    ),
    suggests=lambda call: (
        Sketch("exceeds", name, other=other) for name, other in permutations(numbers(call), 2)
    ),
)
ABOVE = Kind(
    "above",
    lambda test, name, call: is_above(call.magnitudes(name), [test.bound]),
    Templates(
        "Keep the {name} of {this} at or below {bound}",
        "{name} is above {bound}",
        "above that",
        positive=True,
    ),
    measure=lambda name, call: _bounded(name, 1, call),
)
BELOW = Kind(
    "below",
    lambda test, name, call: is_above([test.bound or 0], call.magnitudes(name)),
    Templates(
        "Keep the {name} of {this} at or above {bound}",
        "{name} is below {bound}",
        "below that",
        positive=True,
    ),
    measure=lambda name, call: _bounded(name, -1, call),
)
LONGER = Kind(
    "longer",
    lambda test, name, call: is_above(call.lengths(name), [test.bound]),
    Templates(
        "Keep the {name} of {this} to a length of {bound}",
        "{name} is longer than {bound}",
        "when longer",
        positive=True,
    ),
    measure=lambda name, call: max(call.lengths(name), default=None),
)
