"""Learns from some runs and replays others, with no store: what would `check` have said?"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import compress

from thence.advice import Rulebook, Trail
from thence.advice.arguments import identity
from thence.pipeline.lessons import correlations, learner
from thence.pipeline.lessons.attempts import read_attempts
from thence.pipeline.lessons.episodes import Episode
from thence.pipeline.store.conclusions import StoredConclusion
from thence.schemas.events import Event, Outcome
from thence.schemas.lessons import Advice, Rule
from thence.schemas.rules import WrittenRule
from thence.schemas.steps import ActionStep, ToolCall

FOLDS = 4


@dataclass(frozen=True)
class Warned:
    run_id: str
    call: ToolCall
    advice: Advice


@dataclass
class Replay:
    """A call that repeats one that had failed in its run is left out: a loop would flatter."""

    calls: int = 0
    failures: int = 0
    stopped: list[Warned] = field(default_factory=list)
    false_alarms: list[Warned] = field(default_factory=list)
    advised: list[Warned] = field(default_factory=list)
    """These would have run, with a note."""


def episodes(events: Iterable[Event]) -> list[Episode]:
    """The runs that made a call. Each run's events must be in order."""
    runs: defaultdict[str, list[Event]] = defaultdict(list)
    for position, event in enumerate(events):
        runs[event.run_id or f"event {position}"].append(event)
    return [
        Episode(run_id, next((event.user_id for event in own if event.user_id), None), own)
        for run_id, own in runs.items()
        if any(_calls(own))
    ]


def in_turns(runs: Sequence[Episode]) -> Replay:
    """Replay each share of the tasks with the lessons of the others."""
    tasks = [run.task for run in runs]
    fold_of = {task: at % FOLDS for at, task in enumerate(sorted(set(tasks)))}
    result = Replay()
    for fold in range(FOLDS):
        held = [fold_of[task] == fold for task in tasks]
        lessons = learn([run for run, out in zip(runs, held, strict=True) if not out])
        replay(compress(runs, held), lessons, result)
    return result


def learn(runs: Sequence[Episode]) -> list[StoredConclusion]:
    calls = [call for run in runs for call in _calls(run.events)]
    attempts = read_attempts(runs, {call.name for call in calls if call.status == "error"})
    return learner.learn(attempts, {call.name for call in calls})


def correlated(runs: Sequence[Episode]) -> list[StoredConclusion]:
    """The lessons about calls that go with a failed run. They are not among those of `learn`."""
    outcomes = {r.run_id: e.success for r in runs for e in r.events if isinstance(e, Outcome)}
    return (
        correlations.correlations(runs, outcomes)
        if correlations.is_worth_searching(outcomes)
        else []
    )


def rules_for(lessons: Iterable[StoredConclusion], user_id: str | None = None) -> list[Rule]:
    """Those that bind this user's runs; by default, runs with no user."""
    return [each.rule for each in lessons if each.rule and each.is_for(user_id)]


def portable(lessons: Iterable[StoredConclusion]) -> list[WrittenRule]:
    """Those that anyone may be told and that have something to say, as a rules file holds them."""
    rules = (each.rule for each in lessons if each.rule and each.shared)
    useful = (rule for rule in rules if rule.advice or rule.repeats or rule.brief)
    return [WrittenRule.of(r) for r in sorted(useful, key=lambda r: (r.tool, r.kind, r.lesson_id))]


def replay(
    runs: Iterable[Episode],
    lessons: Sequence[StoredConclusion],
    onto: Replay | None = None,
    *,
    rules: Sequence[Rule] = (),
) -> Replay:
    rulebook_of = cache(lambda user_id: Rulebook([*rules, *rules_for(lessons, user_id)]))
    result = onto or Replay()
    for run in runs:
        rulebook = rulebook_of(run.user_id)
        for call, trail in first_tries(run):
            result.calls += 1
            result.failures += call.status == "error"
            if advice := rulebook.check(call, trail):
                side = result.stopped if call.status == "error" else result.false_alarms
                side = result.advised if advice.action == "advise" else side
                side.append(Warned(run.run_id, call, advice))
    return result


def first_tries(run: Episode) -> Iterator[tuple[ToolCall, Trail]]:
    """Each call with a known result that had not already failed, and its run so far."""
    trail, failed = Trail.of(run.earlier), set()
    for event in run.events:
        if not isinstance(event, ActionStep):
            trail.add(event)
            continue
        for call in event.tool_calls:
            same = identity(call.name, call.arguments)
            if call.status != "unknown" and same not in failed:
                yield call, trail
            if call.status == "error":
                failed.add(same)
            trail.add_call(call, event)


def _calls(events: Iterable[Event]) -> Iterator[ToolCall]:
    return (call for event in events if isinstance(event, ActionStep) for call in event.tool_calls)
