"""Tells mistakes from failures that were nobody's fault, by what it took for the call to work.

A red test passes after work that differs in every run, and a pending job after mere waiting. A
missing sign-in is mended by the same step each time.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from thence.advice.commands import Command
from thence.pipeline.lessons.agreement import speaks_of
from thence.pipeline.lessons.attempts import Attempt, Nature

REACH = 30
"""Calls after a failure, within which the same call is taken for another try."""
LEAST_RUNS = 2

_WAITS = re.compile(r"(?i)(?:^|[\W_])(?:sleep|wait|pause|delay)(?-i:(?![a-z]))")
_DEMANDS = re.compile(
    r"(?i)\b4\d\d\b|denied|forbidden|unauthori[sz]ed|authenticat|permission|session|token|log ?in"
    r"|required?\b|\bmust\b|\bfirst\b|\bbefore\b"
)


def judge_natures(attempts: Sequence[Attempt]) -> None:
    """Set the `nature` of one tool's failures. Those of one error and command share theirs."""
    groups: defaultdict[tuple[str, ...], list[Attempt]] = defaultdict(list)
    for attempt in (each for each in attempts if each.error):
        groups[attempt.error or "", *(each.program for each in _work(attempt)[-1:])].append(attempt)
    for (kind, *_), failures in groups.items():
        if nature := _shown_by_recovery(kind, failures):
            for failure in failures:
                failure.nature = nature


def is_wait(name: str) -> bool:
    """Whether a tool or a program only lets time pass."""
    return bool(_WAITS.search(name))


def is_waiting(attempt: Attempt) -> bool:
    return not _work(attempt) if attempt.situation.commands else is_wait(attempt.tool)


def step_names(attempt: Attempt) -> list[str]:
    """What a call did: its commands, or else its tool."""
    return [f"`{each.head}`" for each in _work(attempt)] or [attempt.tool]


def _shown_by_recovery(kind: str, failures: list[Attempt]) -> Nature | None:
    first = {each.run_id: each for each in reversed(failures)}.values()
    between = [work for each in first if (work := _work_until_it_passes(each)) is not None]
    if len(between) < LEAST_RUNS:
        return None
    tool, as_worded = failures[0].tool, failures[0].nature
    names = Counter(n for work in between for n in {n for each in work for n in step_names(each)})
    if 2 * sum(not work for work in between) > len(between):
        return "outage" if as_worded == "mistake" and 2 * len(between) > len(first) else None
    if any(2 * count > len(between) and speaks_of(kind, n, tool) for n, count in names.items()):
        # "The connection is closed", until `connect` is called.
        return "mistake" if as_worded == "outage" and not re.search(r"\d", kind) else None
    deeds = Counter(deed for work in between for deed in {_deed(each) for each in work})
    differs = max(deeds.values()) <= max(len(between) // 2, 1)
    return "report" if differs and as_worded == "mistake" and not _DEMANDS.search(kind) else None


def _work_until_it_passes(failure: Attempt) -> list[Attempt] | None:
    """What succeeded, other than waiting, before the same call did. None if it never did."""
    work: list[Attempt] = []
    for later in (each for each in failure.later(REACH) if each.error is None):
        if later.identity == failure.identity or (_work(later) and _work(later) == _work(failure)):
            has_prefix = len(later.situation.typed) > len(failure.situation.typed)
            is_bare = len(later.situation.commands) == len(failure.situation.commands)
            return None if has_prefix and is_bare else work  # as with `sudo`, it is another call
        if not is_waiting(later):
            work.append(later)
    return None


def _work(attempt: Attempt) -> list[Command]:
    return [each for each in attempt.situation.commands if not is_wait(each.program)]


def _deed(step: Attempt) -> tuple[object, ...]:
    """The same for two runs that took the same step, each for the thing that it was about."""
    if step.situation.line:
        return step.tool, step.situation.typed
    known = {
        text
        for other in step.run
        if other.error and other.tool != step.tool
        for texts in other.situation.spelt.values()
        for text in texts
    }
    call = step.situation
    own = ((name, text) for name in sorted(call.values) for text in call.texts(name))
    return step.tool, *(pair for pair in own if pair[1] not in known)
