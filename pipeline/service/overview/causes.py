"""Failed calls grouped by their cause, the most wasteful first, each with what would prevent it."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from thence.pipeline.outcomes.census import CountedCall, CountedRun
from thence.pipeline.service import playbook
from thence.pipeline.service.calls import with_arguments
from thence.pipeline.store import Store
from thence.schemas.base import digest
from thence.schemas.lessons import Rule
from thence.schemas.overview import FailureCause, SuggestedFix

MOST_EXAMPLES = 3
MOST_FIXES = 3

_Key = tuple[str, str]
"""A tool, and a kind of error."""


class _Failure(NamedTuple):
    run: CountedRun
    call: CountedCall


def ranked(
    runs: Sequence[CountedRun], previous: Sequence[CountedRun] | None, store: Store, limit: int
) -> tuple[list[FailureCause], int]:
    """The first `limit` causes in `runs`, which come latest first, and how many there are."""
    groups, earlier = _grouped(runs), _grouped(previous or [])
    recorded = [each.call.tokens for group in groups.values() for each in group if each.call.tokens]
    usual = statistics.fmean(recorded) if recorded else 1
    rules = [each.rule for each in playbook.in_force(store) if each.rule]

    def waste(key: _Key) -> float:
        """Calls and tokens count alike. A call with no record of its tokens took the usual."""
        return sum(1 + (each.call.tokens or usual) / usual for each in groups[key])

    def cause(key: _Key) -> FailureCause:
        (tool, error), failures = key, groups[key]
        firsts = {each.run.id: each for each in reversed(failures)}
        shown = sorted(firsts.values(), key=lambda each: -each.call.time)[:MOST_EXAMPLES]
        examples = store.memories.get(each.call.id for each in shown).values()
        return FailureCause(
            tool=tool,
            error=error,
            calls=len(failures),
            runs=len(firsts),
            failed_runs=sum(each.run.success is False for each in firsts.values()),
            tokens=sum(each.call.tokens or 0 for each in failures) or None,
            previous_calls=None if previous is None else len(earlier.get(key, ())),
            fixes=_fixes(r for r in rules if (r.tool, r.error_digest) == (tool, digest(error))),
            examples=with_arguments(store, examples),
        )

    order = sorted(groups, key=lambda key: (-waste(key), key))
    return [cause(key) for key in order[:limit]], len(order)


def _grouped(runs: Iterable[CountedRun]) -> dict[_Key, list[_Failure]]:
    groups = defaultdict(list)
    for run in runs:
        for each in run.calls:
            if each.call.error_kind is not None:
                groups[each.call.tool, each.call.error_kind].append(_Failure(run, each))
    return groups


def _fixes(rules: Iterable[Rule]) -> list[SuggestedFix]:
    """What prevents the failure or, if nothing is known to, what mends it."""
    known = sorted(rules, key=lambda rule: (-rule.failures, rule.lesson_id))
    preventing = [rule for rule in known if rule.kind == "precondition"]
    chosen = preventing or [rule for rule in known if rule.kind == "remedy"]
    return [
        SuggestedFix(text=rule.advice or rule.brief, place="tool", lesson_id=rule.lesson_id)
        if all(test.kind != "always" for test in rule.condition)
        # A tool that never works may not exist, and then has no description.
        else SuggestedFix(text=rule.advice, place="prompt", lesson_id=rule.lesson_id)
        for rule in chosen[:MOST_FIXES]
    ]
