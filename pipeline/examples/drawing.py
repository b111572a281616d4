"""Draws examples from the latest runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from thence.pipeline.checks.confidence import ceiling
from thence.pipeline.examples.conclusions import concluded
from thence.pipeline.examples.habits import Habit, habits
from thence.pipeline.examples.paths import Trip
from thence.pipeline.examples.slots import Lexicon, for_anyone, for_its_user
from thence.pipeline.examples.ways import Way
from thence.pipeline.lessons.witnesses import ANYONE
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.values.evidence import Source

MOST_CITED = 3
"""Runs. If one of them is forgotten, the example goes until it is drawn from the others."""
REQUEST_WORDS = 24
"""A longer task may be somebody's story, however common each of its words."""
WAY_CHARS = 1_500
"""A longer example would take half of a context."""


def draw_examples(
    latest_first: Sequence[Trip], successes: Mapping[str, str]
) -> Iterator[StoredConclusion]:
    """`successes` has the id of the outcome of each run that succeeded.

    A user's run gives two examples: one in their own words for them, and one for anyone.
    """
    won = [trip for trip in latest_first if trip.run_id in successes and trip.path]
    lexicon = Lexicon(latest_first if won else ())
    alike: defaultdict[tuple[str | None, str], list[tuple[Trip, Way]]] = defaultdict(list)
    for trip in won:
        own = for_its_user(trip)
        general = for_anyone(own, lexicon)
        for user_id, way in {trip.user_id: own, None: general}.items():
            if way and len(str(way)) <= WAY_CHARS:
                alike[user_id, str(way.blanked()).casefold()].append((trip, way))
    for (user_id, _), same in alike.items():
        is_story = len(same[-1][1].task.split()) > REQUEST_WORDS
        if user_id is None and is_story and not ANYONE.may_hear(trip for trip, _ in same):
            continue
        cited = [trip for trip, _ in same[-MOST_CITED:]]  # the earliest, which seldom change
        sources = [name for trip in cited for name in _evidence(trip, successes[trip.run_id])]
        yield concluded(
            "drawn", same[-1][1], user_id, sources, runs=len(same), confidence=_confidence(cited)
        )


def draw_habits(latest_first: Sequence[Trip]) -> Iterator[StoredConclusion]:
    """Those that enough witnesses share are for anyone, and a user's others are for that user."""
    shared = [h for h in habits(latest_first) if ANYONE.may_hear(use.trip for use in h.worked)]
    yield from (_concluded(habit, None) for habit in shared)
    by_user: defaultdict[str | None, list[Trip]] = defaultdict(list)
    for trip in latest_first:
        by_user[trip.user_id].append(trip)
    by_user.pop(None, None)
    lines = {habit.line for habit in shared}
    for user_id, own in by_user.items():
        yield from (_concluded(habit, user_id) for habit in habits(own) if habit.line not in lines)


def _concluded(habit: Habit, user_id: str | None) -> StoredConclusion:
    witnesses = {use.trip.user_id or use.trip.task: use for use in habit.worked}
    cited = list(witnesses.values() if user_id is None else habit.worked)[-MOST_CITED:]
    return concluded(
        "habit",
        Way(habit.purpose, [habit.call]),
        user_id,
        [use.step.id for use in cited],
        runs=len(habit.worked),
        confidence=_confidence([use.trip for use in cited]),
    )


def _evidence(trip: Trip, outcome_id: str) -> list[str]:
    task_id = trip.asked.id if trip.asked else None
    return [*filter(None, [task_id]), *(step.id for step in trip.path), outcome_id]


def _confidence(trips: Sequence[Trip]) -> float:
    return round(ceiling([Source(witness=trip.run_id) for trip in trips]), 3)
