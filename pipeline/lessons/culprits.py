"""Bans the word that an error blames, in its role: a table, a column of it, a program, a flag.

The error is the evidence, so no search is needed, and a few runs are enough.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from thence.advice.causes import rejects
from thence.advice.parts import Part
from thence.pipeline.lessons.attempts import Attempt, by_kind, runs_of
from thence.pipeline.lessons.findings import Finding
from thence.pipeline.lessons.names import Usage, criterion_of
from thence.pipeline.lessons.replacements import mend_of, replacement
from thence.pipeline.lessons.witnesses import is_redacted
from thence.pipeline.values.chance import log_chance

LEAST_RUNS = 3
"""In which the word was blamed. One is enough for a role whose errors have proved reliable."""
RELIABLE, RELIABLE_RUNS = 0.9, 5
"""They have, if words that they once blamed went on failing so often, in so many other runs."""
HARDLY_EVER = 0.1
"""The share of the calls with the word that may have worked."""
CHANGED = math.log(0.001)
"""A word that used to work has stopped, if its failures since are this unlikely to be chance."""
MOST_CULPRITS = 1_000
"""Of one tool."""

_OF_A_SCHEMA = ("table", "column", "function", "database", "argument", "flag", "word")


def culprits(failures: Sequence[Attempt], usage: Usage) -> Iterator[Finding]:
    """For those `failures` whose error blames a word. The most often blamed comes first."""
    blaming = _blaming(failures)
    ranked = sorted(blaming, key=lambda part: (-runs_of(blaming[part]), -len(part.within), part))
    covered, reliable = set[Attempt](), _reliable_roles(usage)
    for part in ranked[:MOST_CULPRITS]:
        blamed = blaming[part]
        if runs_of(blamed) < LEAST_RUNS and part.role not in reliable:
            continue
        if part.role != "column" and covered.issuperset(blamed):
            continue
        if found := _banned(part, blamed, usage):
            covered.update(blamed)
            yield found


def _reliable_roles(usage: Usage) -> set[str]:
    """A table that did not exist once will not the next time. A file or a record may well, so
    only the names that a schema fixes are considered."""
    first: dict[Part, Attempt] = {}
    for failure in usage.attempts:
        for part in failure.blamed:
            first.setdefault(part, failure)
    later: defaultdict[str, list[Attempt]] = defaultdict(list)
    for part, failure in first.items():
        again = (each for each in usage.having(part) if each.when > failure.when)
        later[part.role] += {a.run_id: a for a in again if a.run_id != failure.run_id}.values()
    return {
        role
        for role, again in later.items()
        if role in _OF_A_SCHEMA
        if sum(bool(each.error) for each in again) >= max(RELIABLE * len(again), RELIABLE_RUNS)
    }


def _blaming(failures: Sequence[Attempt]) -> dict[Part, list[Attempt]]:
    blaming: defaultdict[Part, list[Attempt]] = defaultdict(list)
    for some in by_kind(failures).values():
        # An error that is also given for one table says that none of several has the column.
        of_each = any(p.role == "column" and ", " not in p.within for a in some for p in a.blamed)
        for failure, part in ((each, part) for each in some for part in each.blamed):
            if not is_redacted(part.word) and (
                rejects(failure.cause, part) or replacement(failure, part)
            ):
                places = part.within.split(", ") if part.role == "column" and of_each else []
                for within in {part.within, *places}:
                    blaming[part._replace(within=within)].append(failure)
    return blaming


def _banned(part: Part, blamed: list[Attempt], usage: Usage) -> Finding | None:
    met = sorted({*usage.having(part), *blamed}, key=lambda each: each.when)
    worked = sum(each.error is None for each in met)
    lately = worked > HARDLY_EVER * len(met)
    if lately and part.role == "program":  # it is on some machines, and not on others
        return None
    if lately:
        since = list(takewhile(lambda each: each.error, reversed(met)))[::-1]
        runs = runs_of(set(since).intersection(blamed))
        failed_before = len(met) - len(since) - worked
        if runs < LEAST_RUNS or not _has_changed(runs, failed_before, worked):
            return None
        met = since
    kind = next(iter(by_kind(blamed)))
    mend = mend_of(part, blamed, usage)
    return Finding([criterion_of(part)], met, [], kind, lately, mend)


def _has_changed(runs: int, failed_before: int, worked_before: int) -> bool:
    """A word that had never failed, and is now unknown each time, has been renamed."""
    return not failed_before or log_chance(runs, 0, failed_before, worked_before) <= CHANGED
