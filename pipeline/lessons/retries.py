"""What changed between a failed call and the next try at the same thing."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from thence.advice.arguments import is_date
from thence.advice.situation import Situation
from thence.advice.trail import PASSED
from thence.pipeline.lessons.attempts import Attempt
from thence.pipeline.lessons.natures import is_waiting, step_names
from thence.pipeline.lessons.prefixes import prefix_of
from thence.pipeline.lessons.witnesses import Audience, is_personal, is_redacted

REACH = 15
"""A call further on is new work, and no retry."""
NEARLY_ALWAYS = 0.85
MOSTLY = 0.6
"""Of the recoveries, for one way of changing an argument to be the way."""

_FORM = re.compile(r"(?i)format|valid|pars(?:e|ing)|malformed|pattern|must (?:be|match)")


class Difference(NamedTuple):
    kind: Literal["argument", "program", "flag", "prefix", "step"]
    name: str


class How(NamedTuple):
    verb: Literal["set", "add", "drop", "take", "form", "lower", "raise", "shorten", "another"]
    detail: str = ""


@dataclass(eq=False)
class Retry:
    call: Attempt
    identical: bool
    changes: dict[Difference, list[How]]
    before: set[Difference]
    """The step that came just before the failure."""
    seconds: float
    """Since the failure."""

    @property
    def worked(self) -> bool:
        return self.call.error is None


def retries(failure: Attempt) -> Iterator[Retry]:
    """The next tries, up to the first that works or fails in the same way."""
    before = {step for each in failure.run[: failure.index][-1:] for step in _steps(each)}
    steps: dict[Difference, list[How]] = {}
    for later in failure.run[failure.index + 1 : failure.index + 1 + REACH]:
        if _is_retry(failure, later):
            changes = steps | dict(_differences(failure, later))
            typed = failure.situation.typed
            identical = (
                typed == later.situation.typed if typed else later.identity == failure.identity
            )
            yield Retry(later, identical, changes, before, (later.when[0] - failure.when[0]) / 1e6)
            if later.error in (None, failure.error):
                return
        else:
            steps = steps | {step: [] for step in _steps(later)}


def describe(changes: Sequence[Difference], followed: Sequence[Retry], audience: Audience) -> str:
    """As an instruction: "call sign_in first, and lower amount". Empty if none can be given."""
    worked = [each for each in followed if each.worked]
    return ", and ".join(filter(None, (_instruction(c, worked, audience) for c in changes)))


def usual_shape(
    name: str, failed: Sequence[Attempt], worked: Sequence[Attempt], audience: Audience
) -> str | None:
    """The type, or else the most exact shape, that the calls which worked mostly had for an
    argument, and that those which failed had not."""
    had = {
        shape for each in failed for found in each.situation.shapes.get(name, ()) for shape in found
    }
    having = [each for each in worked if name in each.situation.shapes]
    for level in zip(*(each.situation.shapes[name][0] for each in having), strict=True):
        shape, count = Counter(level).most_common(1)[0]
        is_telling = shape.startswith("<") or not shape.isalpha()
        if count >= NEARLY_ALWAYS * len(having) and shape not in had and is_telling:
            same = (each for each, own in zip(having, level, strict=True) if own == shape)
            return shape if audience.may_hear(same) else None
    return None


def shape_in_words(shape: str) -> str:
    if shape.startswith("<"):
        return f"as {shape.strip('<>')}"
    digit = next((mark for mark in "0#" if mark in shape), "")
    return f"shaped like “{shape}”" + f" ({digit} is a digit)" * bool(digit)


def _is_retry(failure: Attempt, later: Attempt) -> bool:
    """One tool runs every command, so a command is retried only if it acts on the same thing."""
    if later.tool != failure.tool:
        return False
    old, new = failure.situation.commands[-1:], later.situation.commands[-1:]
    if not (old and new) or later.identity == failure.identity or prefix_of(failure, later):
        return True
    if not old[0].operands or old[0].program == new[0].program:
        return old[0].head == new[0].head and old[0].operands[-1:] == new[0].operands[-1:]
    return old[0].operands[-1:] == new[0].operands[-1:] and later.index == _next_try(failure, later)


def _next_try(failure: Attempt, later: Attempt) -> int:
    """Another program stands in for the one that failed only if nothing has worked in between."""
    between = failure.run[failure.index + 1 : later.index]
    return later.index if sum(each.error is None for each in between) <= 2 else -1


def _steps(attempt: Attempt) -> list[Difference]:
    done = not (attempt.error or is_waiting(attempt))
    return [Difference("step", name) for name in step_names(attempt)] if done else []


def _differences(failure: Attempt, later: Attempt) -> Iterator[tuple[Difference, list[How]]]:
    old, new = failure.situation, later.situation
    if prefix := prefix_of(failure, later):
        yield Difference("prefix", prefix), []
    elif old.commands and new.commands:
        was, now = old.commands[-1], new.commands[-1]
        if was.program != now.program:
            yield Difference("program", now.head), []
        else:
            yield from ((Difference("flag", flag), []) for flag in set(now.flags) - set(was.flags))
    else:
        for name in sorted({*old.values, *new.values}):
            if "." not in name and "[" not in name and old.values.get(name) != new.values.get(name):
                yield Difference("argument", name), list(_ways(name, failure, new))


def _ways(name: str, failure: Attempt, new: Situation) -> Iterator[How]:
    """The most telling first."""
    old = failure.situation
    if name not in new.values:
        yield How("drop")
        return
    if name in old.code | new.code:  # its words are compared in `replacements`
        return
    if name in new.spelt and not is_redacted(new.spelt[name][0]):
        yield How("set", new.spelt[name][0])
        if (source := new.sources[name][0]) and source != PASSED:
            yield How("take", source)
    if name not in old.values:
        yield How("add")
        return
    (was,), (now,) = old.shapes[name][:1], new.shapes[name][:1]
    amounts = old.magnitudes(name), new.magnitudes(name)
    if was[0] != now[0] or (
        was[2] != now[2] and not now[3].isalpha() and _FORM.search(failure.cause)
    ):
        yield How("form", now[0] if was[0] != now[0] else now[1])
    elif all(amounts) and not (is_personal(name) or is_date(new.values[name][0])):
        yield How("lower" if amounts[1] < amounts[0] else "raise")
    elif name not in new.spelt and 4 * sum(new.lengths(name)) < 3 * sum(old.lengths(name)):
        yield How("shorten")
    if name in new.spelt and " " not in new.spelt[name][0] and len(new.values) > 1:
        yield How("another")


def _instruction(change: Difference, worked: Sequence[Retry], audience: Audience) -> str:
    kind, name = change
    calls = [each.call for each in worked]
    is_typed = kind not in ("argument", "step") or name.startswith("`")
    if not (audience._replace(private=False) if is_typed else audience).may_hear_name(name, calls):
        return ""
    if kind == "step":
        return f"{'run' if name.startswith('`') else 'call'} {name} first"
    if kind != "argument":
        return _COMMANDS[kind].format(name)
    ways = Counter(how for each in worked for how in each.changes[change])
    usual = [how for how, count in ways.items() if count >= MOSTLY * len(worked)]
    for how in sorted(usual, key=lambda how: list(_INSTRUCTIONS).index(how.verb)):
        having = [each.call for each in worked if how in each.changes[change]]
        if how.verb == "set":
            is_told = audience.may_hear_value(name, how.detail, having)
        else:
            is_told = not how.detail or audience.may_hear(having)
        if is_told:
            detail = shape_in_words(how.detail) if how.verb == "form" else how.detail
            return _INSTRUCTIONS[how.verb].format(name=name, detail=detail)
    return ""


_COMMANDS = {"program": "run `{}` instead", "flag": "add `{}`", "prefix": "begin with `{}`"}
_INSTRUCTIONS = {
    "drop": "leave out {name}",
    "take": "take {name} from a result of {detail}",
    "add": "add {name}",
    "set": "set {name} to “{detail}”",
    "form": "send {name} {detail}",
    "lower": "lower {name}",
    "raise": "raise {name}",
    "shorten": "shorten {name}",
    "another": "use another {name}",
}
