"""Conditions on a call that works, which go with the failure of its run.

The search is that for preconditions, with each call given its run's outcome. No error says that
the condition is the cause, so such a lesson always waits for a person's approval.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from thence.pipeline.lessons.attempts import Attempt, read_attempts, runs_of, tasks_of
from thence.pipeline.lessons.candidates import LEAST_TASKS
from thence.pipeline.lessons.drafting import cite, ruled
from thence.pipeline.lessons.episodes import Episode
from thence.pipeline.lessons.findings import RIGHT_CALLS, Finding
from thence.pipeline.lessons.induction import Search
from thence.pipeline.lessons.names import Usage
from thence.pipeline.lessons.witnesses import ANYONE, is_shared
from thence.pipeline.lessons.wording import claim_of, precondition
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.lessons import Counts, Rule
from thence.schemas.steps import ActionStep

RUNS_READ = 500
"""The latest. Those among them that have an outcome are searched."""
MOST_TOOLS = 40
_FAILED = "#"
"""Stands for the error, and has no word that could seem to name an argument."""
_SAME_RUNS = 0.8
"""A cause shows again in each later call of its runs. So much overlap is taken for that."""


def is_worth_searching(outcomes: Mapping[str, bool]) -> bool:
    ended = Counter(outcomes.values())
    return min(ended[True], ended[False]) >= LEAST_TASKS


def correlations(runs: Iterable[Episode], outcomes: Mapping[str, bool]) -> list[StoredConclusion]:
    """`outcomes` says whether each run succeeded."""
    judged = [run for run in runs if run.run_id in outcomes]
    failed = (run for run in judged if not outcomes[run.run_id])
    used = Counter(tool for run in failed for tool in _tools(run))
    tools = {tool for tool, count in used.most_common(MOST_TOOLS) if count >= LEAST_TASKS}
    calls = {t: _judged(some, outcomes) for t, some in read_attempts(judged, tools).items()}
    searches = {
        tool: Search(some, ANYONE)
        for tool, some in calls.items()
        if tasks_of(each for each in some if not each.error) >= LEAST_TASKS
    }
    found = [
        (tool, finding)
        for tool, search in searches.items()
        for finding in search.induce([each for each in calls[tool] if each.error])
        if is_shared(finding.failures) and _is_right_of_runs(finding)
        if search.judge(finding.condition, _FAILED, len(searches))  # each tool is a try at luck
    ]
    return [_lesson(tool, finding) for tool, finding in _without_echoes(found)]


def _tools(run: Episode) -> list[str]:
    steps = (event for event in run.events if isinstance(event, ActionStep))
    return sorted({call.name for step in steps for call in step.tool_calls})


def _judged(attempts: Sequence[Attempt], outcomes: Mapping[str, bool]) -> list[Attempt]:
    """The calls that worked. A run that ended on a failed call has its explanation already."""
    return [
        replace(each, error=None if outcomes[each.run_id] else _FAILED, repeated=False)
        for each in attempts
        if each.error is None and (outcomes[each.run_id] or each.run[-1].error is None)
    ]


def _is_right_of_runs(found: Finding) -> bool:
    return runs_of(found.failures) >= RIGHT_CALLS * runs_of(found.met)


def _without_echoes(found: list[tuple[str, Finding]]) -> Iterator[tuple[str, Finding]]:
    """Of findings about the same runs: the one that explains most, and then the earliest call."""

    def rank(pair: tuple[str, Finding]) -> tuple[int, float]:
        return -runs_of(pair[1].failures), fmean(each.index for each in pair[1].failures)

    explained: set[str] = set()
    for tool, finding in sorted(found, key=rank):
        runs = {each.run_id for each in finding.failures}
        if len(runs & explained) < _SAME_RUNS * len(runs):
            explained |= runs
            yield tool, finding


def _lesson(tool: str, found: Finding) -> StoredConclusion:
    met = {each.run_id for each in found.met}
    others = [each for each in found.others if each.run_id not in met]
    counts = Counts(
        failures=runs_of(found.failures),
        calls=len(met),
        other_failures=runs_of(each for each in others if each.error),
        other_calls=runs_of(others),
    )
    worded = precondition(tool, found, Usage([], ANYONE)).rule
    assert worded is not None
    rule = Rule(
        kind="correlation",
        tool=tool,
        text=f"{worded.advice.removesuffix('.')}: {'lately ' * found.lately}{counts.failures} of "
        f"{counts.calls} runs that went against this failed, and {counts.other_failures} of "
        f"{counts.other_calls} others. The call itself gives no error.",
        advice=worded.advice,
        brief=worded.brief,
        condition=found.condition,
        **dict(counts),
    )
    sources = cite(found.failures) | cite([each for each in others if not each.error])
    claim = ("correlation", *claim_of(tool, found.condition)[1:])
    return ruled(claim, rule, sources, ANYONE, strength=counts.failures / counts.calls)
