"""Learns that a command needs something before it, such as `source .venv/bin/activate &&`."""

import glob
from collections import defaultdict
from collections.abc import Iterator, Sequence

from thence.advice.commands import read_line
from thence.advice.trail import RUNS
from thence.pipeline.lessons.attempts import Attempt, by_kind, runs_of
from thence.pipeline.lessons.findings import Finding, Mend, finding
from thence.pipeline.lessons.natures import is_wait
from thence.pipeline.lessons.witnesses import Audience
from thence.schemas.lessons import Criterion

LEAST_RUNS = 3
REACH = 8


def prefix_of(failure: Attempt, later: Attempt) -> str:
    """What a later call put before the very same command line, if that is all that it did."""
    old, new = failure.situation.typed, later.situation.typed
    prefix = new.removesuffix(old) if old and new.endswith(f" {old}") else ""
    waits = any(is_wait(each.program) for each in read_line(f"{prefix}true").commands)
    return "" if waits or "\n" in prefix else prefix.strip()


def prefixes(attempts: Sequence[Attempt], audience: Audience) -> Iterator[Finding]:
    """A red test counts here too: if it always passes with the prefix, it was no real one."""
    mended: defaultdict[str, list[tuple[Attempt, Attempt]]] = defaultdict(list)
    for failure in (each for each in attempts if each.error and each.situation.line):
        worked = (each for each in failure.later(REACH) if each.error is None)
        if pair := next(((p, each) for each in worked if (p := prefix_of(failure, each))), None):
            mended[pair[0]].append((failure, pair[1]))
    for prefix, pairs in sorted(mended.items()):
        failures, successes = (list(side) for side in zip(*pairs, strict=True))
        told = audience.may_hear_value("", prefix, successes, listed=True)
        if told and runs_of(failures) >= LEAST_RUNS:
            mend = Mend(f"Begin with `{prefix}`", sources=successes, met="without it")
            yield from _without(prefix, failures, attempts, mend, audience)


def _without(
    prefix: str,
    failures: list[Attempt],
    attempts: Sequence[Attempt],
    mend: Mend,
    audience: Audience,
) -> Iterator[Finding]:
    line, kind = failures[0].situation.line, next(iter(by_kind(failures)))
    # Its last word stands for it, so that `. .venv/bin/activate;` will do too.
    mark = glob.escape(prefix.strip("&; ").split()[-1])
    lacks = Criterion(kind="unlike", argument=line, values=[f"*{mark}*"])
    shell = [
        Criterion(kind="before", tool=failures[0].tool, field=RUNS, values=[command.head])
        for command in read_line(prefix).commands[-1:]
    ]
    for program in sorted(
        {each.situation.commands[0].program for each in failures if each.situation.commands}
    ):
        some = [each for each in failures if program in each.situation.phrases]
        common = set.intersection(*(each.situation.phrases for each in some))
        phrase = max((p for p in common if p.split()[0] == program), key=lambda p: (len(p), p))
        if runs_of(some) < LEAST_RUNS or not audience.may_hear_value("", phrase, some, listed=True):
            continue
        runs = Criterion(kind="runs", argument=line, values=[phrase])
        # Where the shell keeps its state, once in a run is enough.
        tried = [finding([runs, lacks, *more], attempts, kind) for more in ([], shell)]
        best = min(tried, key=lambda each: len(each.met) - len(each.failures))
        if best.is_right:
            advice = f"{mend.advice} to run `{phrase}`"
            yield best._replace(mend=mend._replace(advice=advice, brief=f"{advice}."))
