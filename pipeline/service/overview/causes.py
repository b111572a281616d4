"""Failed calls grouped by their cause, the most wasteful first."""

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from thence.pipeline.lessons.attempts import Attempt, read_attempts
from thence.pipeline.lessons.episodes import stored_episodes
from thence.pipeline.lessons.natures import judge_natures
from thence.pipeline.outcomes.runs import CountedCall, CountedRun
from thence.pipeline.service import playbook
from thence.pipeline.service.calls import with_arguments
from thence.pipeline.service.overview import fixes
from thence.pipeline.store import Store
from thence.schemas.overview import FailureCause, FailureNature

MOST_EXAMPLES = 3
RUNS_REPLAYED = 200
"""To see which lessons cover each cause. The causes take turns to name their latest runs."""
_SPARE_CAUSES = 30
"""Looked at beyond those asked for, since some will turn out to be reports."""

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
    order = _by_waste(groups)
    replayed = _replayed({key: groups[key] for key in order[: limit + _SPARE_CAUSES]}, store)
    attempts = {
        key: [replayed[each.call.id] for each in failures if each.call.id in replayed]
        for key, failures in groups.items()
    }
    natures = {key: _nature(some) for key, some in attempts.items()}
    order.sort(key=lambda key: natures[key] == "report")
    rules = [each.rule for each in playbook.in_force(store) if each.rule]

    def cause(key: _Key) -> FailureCause:
        failures = groups[key]
        suggested, covered = fixes.suggest(attempts[key], rules)
        firsts: dict[str, _Failure] = {}
        for each in sorted(failures, key=lambda each: each.call.id not in covered):
            firsts.setdefault(each.run.id, each)
        shown = [each.call.id for each in firsts.values()][:MOST_EXAMPLES]
        return FailureCause(
            tool=key[0],
            error=key[1],
            nature=natures[key],
            calls=len(failures),
            runs=len(firsts),
            failed_runs=sum(each.run.success is False for each in firsts.values()),
            tokens=sum(each.call.tokens or 0 for each in failures) or None,
            previous_calls=None if previous is None else len(earlier.get(key, ())),
            fixes=suggested,
            examples=with_arguments(store, store.memories.get(shown).values()),
        )

    return list(map(cause, order[:limit])), len(groups)


def _grouped(runs: Iterable[CountedRun]) -> dict[_Key, list[_Failure]]:
    groups = defaultdict(list)
    for run in runs:
        for each in run.calls:
            if each.call.error_kind is not None:
                groups[each.call.tool, each.call.error_kind].append(_Failure(run, each))
    return groups


def _by_waste(groups: Mapping[_Key, list[_Failure]]) -> list[_Key]:
    """Calls and tokens count alike. A call with no record of its tokens took the usual."""
    recorded = [each.call.tokens for group in groups.values() for each in group if each.call.tokens]
    usual = statistics.fmean(recorded) if recorded else 1

    def waste(key: _Key) -> float:
        return sum(1 + (each.call.tokens or usual) / usual for each in groups[key])

    return sorted(groups, key=lambda key: (-waste(key), key))


def _nature(attempts: Sequence[Attempt]) -> FailureNature:
    return statistics.mode([each.nature for each in attempts if each.nature] or ["mistake"])


def _replayed(groups: Mapping[_Key, list[_Failure]], store: Store) -> dict[str, Attempt]:
    """Calls as their agents saw them, by the id of their memory."""
    turns = zip_longest(*({each.run.id: None for each in group} for group in groups.values()))
    run_ids = list({run_id: None for turn in turns for run_id in turn if run_id})[:RUNS_REPLAYED]
    attempts = read_attempts(stored_episodes(store, run_ids), {tool for tool, _ in groups})
    for of_tool in attempts.values():
        judge_natures(of_tool)
    return {each.id: each for of_tool in attempts.values() for each in of_tool}
