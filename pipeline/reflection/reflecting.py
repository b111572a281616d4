"""One reflection pass over a namespace."""

from typing import TYPE_CHECKING

from thence.pipeline.lessons import verdicts
from thence.pipeline.reflection import tidying, verifying, watching
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store, keeping
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.upkeep import Upkeep
from thence.pipeline.withdrawal import barring
from thence.pipeline.withdrawal.settling import settle, settled_changes, still_stand
from thence.schemas.base import micros_from_now
from thence.schemas.reports import ReflectionReport

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

LEARNING_SHARE = 5
"""Unasked, learning takes at most one part in this many of a worker's time for a namespace."""


def reflect(
    store: Store, embedder: "Embedder", settings: Settings, *, on_demand: bool
) -> tuple[ReflectionReport, list[str]]:
    """Returns what was done, and the jobs that were started to finish it."""
    started = micros_from_now()
    settle(store)
    expired = Upkeep.of(store).expired_since(started)
    lessons = _refresh_lessons(store, embedder, settings, on_demand)
    verified, verifications = verifying.verify_due(store, settings, on_demand=on_demand)
    pruned = verifying.prune(store)
    questions = watching.ask_outdated(store, settings)
    tidying.tidy(store, settings, force=on_demand)
    settle(store)
    report = ReflectionReport(
        expired=expired, verified=verified, pruned=pruned, lessons=lessons, questions=len(questions)
    )
    return report, verifications + questions


def is_due(store: Store, settings: Settings) -> bool:
    """Whether a pass would have anything to do. One round trip."""
    waiting, tidied = Upkeep.of(store).waiting()
    return waiting or tidying.is_due(tidied, settings)


def _refresh_lessons(
    store: Store, embedder: "Embedder", settings: Settings, on_demand: bool
) -> int:
    """Store the lessons that hold now, and retract the others. Returns how many changed."""
    # Imported here, because the worker that only asks `is_due` has no use for numpy.
    from thence.pipeline.reasoners.choice import proposer_for
    from thence.pipeline.reflection.announcing import announce_changes
    from thence.pipeline.reflection.drawing import draw_lessons
    from thence.pipeline.reflection.examples import redraw_examples, store_examples

    born, seen = store.state.mark("born"), settle(store)
    if born is None or int(store.state.mark("reflected") or 0) == seen.revision:
        return 0
    started = micros_from_now()
    if started < store.lessons.resting_until() and not on_demand:
        return 0
    lessons = draw_lessons(store, embedder, proposer_for(store, settings))
    examples = redraw_examples(store, embedder)
    store.lessons.rest_until(started + (micros_from_now() - started) * LEARNING_SHARE)
    changed = 0
    for change, turn, counters in settled_changes(store):
        if Upkeep.of(store).born(change) != born:
            return 0  # the namespace was erased meanwhile
        sound = [
            lesson
            for lesson in lessons
            if still_stand(store, lesson.derived.source_memory_ids, seen.turn, counters, None)
            and not (lesson.basis and counters.uncounted > seen.turn)
        ]
        changed = _store_lessons(store, change, turn, sound, seen.revision)
        store_examples(store, change, turn, examples.standing(store, seen.turn, counters))
        if change.commit():
            break
    if settings.webhook_url:
        announce_changes(store)
    store.state.set_mark("reflected", seen.revision)
    return changed


def _store_lessons(
    store: Store, change: Change, turn: int, lessons: list[StoredConclusion], revision: int
) -> int:
    changed, drawn, muted = 0, set(), store.lessons.muted()
    by_id = {lesson.id: lesson for lesson in lessons}
    earlier, reviews = store.conclusions.get(by_id), store.rules.reviews()
    for lesson in by_id.values():
        derived, old = lesson.derived, earlier.get(lesson.id)
        own = store.for_user(lesson.user_id)  # what a user forgets is barred for them alone
        if derived.confidence_score < verifying.WEAK or barring.objection(own, derived):
            continue
        drawn.add(lesson.id)
        new = lesson.with_derived(created_at=(old or lesson).derived.created_at)
        withheld = verdicts.withheld(new, reviews, muted)
        new = new.model_copy(update={"revision": revision, "muted": withheld})
        if old is None or _substance(old) != _substance(new):
            keeping.keep(store, change, new, old, keeping.NEVER)
            changed += 1
    for old in store.conclusions.get(store.lessons.ids() - drawn).values():
        if old.derived.status in ("active", "stale"):
            keeping.retire(store, change, turn, old, "retracted", keeping.outdated(old))
    return changed


def _substance(conclusion: StoredConclusion) -> tuple[object, ...]:
    derived = conclusion.derived
    return (
        derived.status,
        derived.content,
        derived.source_memory_ids,
        conclusion.origin,
        conclusion.rule,
        conclusion.private,
        conclusion.muted,
    )
