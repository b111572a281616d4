"""Bans the word that an error blames, in its role: a table, a column of it, a program, a flag.

The error is the evidence, so no search is needed, and a few runs are enough.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from thence.advice.causes import rejects
from thence.advice.doubt import may_be_installed
from thence.advice.parts import CallPart
from thence.pipeline.lessons.attempts import Attempt, by_kind, runs_of, tasks_of
from thence.pipeline.lessons.findings import Finding, finding
from thence.pipeline.lessons.names import OF_A_SCHEMA, Usage, criterion_of
from thence.pipeline.lessons.replacements import mend_of, replacement
from thence.pipeline.lessons.witnesses import is_redacted
from thence.pipeline.values.chance import log_chance
from thence.schemas.lessons import Criterion

LEAST_RUNS = 3
"""In which a program, a path or a value was blamed. Such a thing may be there the next time."""
LEAST_RUNS_OF_A_SCHEMA = 2
"""For a name that a schema fixes. One is enough once such errors have proved reliable."""
RELIABLE, RELIABLE_RUNS = 0.9, 5
"""They have, if words that they once blamed went on failing so often, in so many other runs."""
HARDLY_EVER = 0.1
"""The share of the calls with the word that may have worked."""
CHANGED = math.log(0.001)
"""A word that used to work has stopped, if its failures since are this unlikely to be chance."""
MOST_CULPRITS = 1_000
"""Of one tool."""

_FOLDER = re.compile(r" ([\w-]+)/")


def culprits(failures: Sequence[Attempt], usage: Usage) -> Iterator[Finding]:
    """For those `failures` whose error blames a word. The most often blamed comes first."""
    blaming = _blaming(failures)
    ranked = sorted(blaming, key=lambda part: (-runs_of(blaming[part]), -len(part.within), part))
    covered, reliable = set[Attempt](), _reliable_roles(usage)
    for part in ranked[:MOST_CULPRITS]:
        blamed = blaming[part]
        least = LEAST_RUNS_OF_A_SCHEMA if part.role in OF_A_SCHEMA else LEAST_RUNS
        if runs_of(blamed) < least and part.role not in reliable:
            continue
        if part.role != "column" and covered.issuperset(blamed):
            continue
        if found := _banned(part, blamed, usage):
            covered.update(blamed)
            yield found


def _reliable_roles(usage: Usage) -> set[str]:
    """Those of a schema's roles in which a word that was blamed once went on failing."""
    failed, worked = Counter[str](), Counter[str]()
    for part in {p for each in usage.attempts for p in each.blamed if p.role in OF_A_SCHEMA}:
        having = usage.having(part)
        # A ban would have begun with the first failure, and ended with the first success.
        if before := list(takewhile(lambda each: each.error, having)):
            failed[part.role] += runs_of(before) - 1
            worked[part.role] += len(before) < len(having)
    return {
        role
        for role, count in failed.items()
        if count >= max(RELIABLE * (count + worked[role]), RELIABLE_RUNS)
    }


def _blaming(failures: Sequence[Attempt]) -> dict[CallPart, list[Attempt]]:
    blaming: defaultdict[CallPart, list[Attempt]] = defaultdict(list)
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


def _banned(part: CallPart, blamed: list[Attempt], usage: Usage) -> Finding | None:
    met = sorted({*usage.having(part), *blamed}, key=lambda each: each.when)
    # A run that installs it is not stopped. The latest call stays, since it may suspend the rule.
    test = criterion_of(part)
    met = [a for a in met[:-1] if a.error or not may_be_installed(test, a.situation)] + met[-1:]
    worked = sum(each.error is None for each in met)
    lately = worked > HARDLY_EVER * len(met)
    if lately and (narrowed := _in_one_folder(part, blamed, met, usage)):
        return narrowed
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
    return Finding([test], met, [], kind, lately, mend)


def _in_one_folder(
    part: CallPart, blamed: list[Attempt], met: list[Attempt], usage: Usage
) -> Finding | None:
    """A program may be missing from one project of several, which a command's paths tell apart."""
    folders = Counter(
        name for each in blamed for name in set(_FOLDER.findall(each.situation.typed))
    )
    for folder, _ in folders.most_common(1):
        inside = Criterion(kind="like", argument=part.argument, values=[f"* {folder}/*"])
        found = finding([criterion_of(part), inside], met, next(iter(by_kind(blamed))))
        there = [each for each in blamed if each in found.met]
        cells = [
            tasks_of(each for each in side if bool(each.error) == fails)
            for side in (found.met, found.others)
            for fails in (True, False)
        ]
        is_told = usage.audience.may_hear_value("", folder, there, listed=True)
        if is_told and not cells[1] and log_chance(*cells) <= CHANGED:
            mend, where = mend_of(part, there, usage), f", under {folder}/"
            brief = mend.brief and f"{mend.brief.removesuffix('.')}{where}."
            mend = mend._replace(advice=mend.advice + where, brief=brief)
            return found._replace(others=[], mend=mend)
    return None


def _has_changed(runs: int, failed_before: int, worked_before: int) -> bool:
    """A word that had never failed, and is now unknown each time, has been renamed."""
    return not failed_before or log_chance(runs, 0, failed_before, worked_before) <= CHANGED
