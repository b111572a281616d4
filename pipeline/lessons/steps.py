"""Learns a step that an error asks for by name: "Read it first", where there is a tool `Read`.

The search for correlations tries two tests at most, so it misses a step for which another will
also do, as writing a file does for reading it.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from thence.pipeline.lessons.agreement import speaks_of
from thence.pipeline.lessons.attempts import Attempt, by_kind, tasks_of
from thence.pipeline.lessons.candidates import LEAST_TASKS
from thence.pipeline.lessons.findings import Finding, Mend, finding
from thence.pipeline.lessons.induction import RIGHT_TASKS
from thence.pipeline.lessons.witnesses import Audience
from thence.pipeline.values.chance import log_chance
from thence.schemas.lessons import Criterion

LUCK = math.log(0.001)
MOST_STAND_INS = 2


def asked_steps(
    failures: Sequence[Attempt], attempts: Sequence[Attempt], audience: Audience
) -> Iterator[Finding]:
    """Judged by tasks, since a rule stops no more calls in a run once one has worked."""
    worked = [each for each in attempts if each.error is None]
    for kind, some in by_kind(failures).items():
        if tasks_of(some) < LEAST_TASKS:
            continue
        usual = [step for step, count in _steps(worked).most_common(3) if 2 * count > len(worked)]
        for name, tool in (step for step in usual if speaks_of(kind, step[1], some[0].tool)):
            found = finding([Criterion(kind="before", argument=name, tool=tool)], attempts, kind)
            found = _without_stand_ins(found, name, attempts)
            doers = (each for each in worked if tool in each.situation.used_by.get(name, ()))
            if _is_sound(found) and audience.may_hear(doers):
                advice = f"Call {tool} for the same {name} before {some[0].tool}"
                yield found._replace(mend=Mend(advice, f"{advice}.", met="without it"))
                break


def _steps(attempts: Sequence[Attempt]) -> Counter[tuple[str, str]]:
    """How many of these calls came after each tool had been given the value of each argument."""
    pairs = (each.situation.used_by.items() for each in attempts)
    return Counter((name, tool) for own in pairs for name, tools in own for tool in tools)


def _without_stand_ins(found: Finding, name: str, attempts: Sequence[Attempt]) -> Finding:
    for _ in range(MOST_STAND_INS):
        gains = _steps([each for each in found.met if not each.error])
        gains.subtract(_steps(found.failures))
        better = [tool for (of, tool), gain in gains.most_common() if of == name and gain > 1]
        if better:
            spared = Criterion(kind="before", argument=name, tool=better[0])
            found = finding([*found.condition, spared], attempts, found.error)
    return found


def _is_sound(found: Finding) -> bool:
    cells = [
        tasks_of(each for each in side if each.error == ending)
        for side in (found.met, found.others)
        for ending in (found.error, None)
    ]
    right, wrong = cells[:2]
    return right >= max(RIGHT_TASKS * (right + wrong), LEAST_TASKS) and log_chance(*cells) <= LUCK
