"""Review: lessons that wait in shadow, and what an operator decides about them."""

from thence.pipeline.lessons import previews, verdicts
from thence.pipeline.service import playbook
from thence.pipeline.service.operations import apply_backlog
from thence.pipeline.service.rules import CATCH_UP_SECONDS
from thence.pipeline.store import Store
from thence.pipeline.store.rules import Reviews, StoredVerdict
from thence.pipeline.values.deadline import Deadline
from thence.pipeline.withdrawal.settling import settled_changes
from thence.schemas.base import micros_from_now, to_micros
from thence.schemas.errors import InvalidInputError, NotFoundError
from thence.schemas.lessons import Lesson
from thence.schemas.rules import PendingLesson, ReviewQueue, Verdict

_CHECK_CALLS = ("precondition", "correlation")


def queue(store: Store) -> ReviewQueue:
    """A pending lesson stops nothing, so the runs recorded since it was drawn are its shadow
    record. A run that is forgotten leaves that record too. Settle first."""
    apply_backlog(store, Deadline(CATCH_UP_SECONDS))
    pending = [each for each in playbook.lessons(store) if each.review == "pending"]
    stored = store.conclusions.get(e.id for e in pending if e.kind in _CHECK_CALLS).values()
    shadows = previews.preview(
        store,
        [each.rule for each in stored if each.rule],
        since={each.id: to_micros(each.derived.created_at) for each in stored},
        binds={each.id: each.user_id for each in stored if each.user_id or each.private},
    )
    by_id = {each.id: each for each in shadows}
    return ReviewQueue(
        holding=store.rules.reviews().since is not None,
        pending=[PendingLesson(lesson=each, shadow=by_id.get(each.id)) for each in pending],
    )


def hold(store: Store, holding: bool) -> None:
    """What is in force stays so. When holding ends, what was waiting comes into force."""
    for change, turn, _ in settled_changes(store):
        store.rules.hold_from(change, micros_from_now() if holding else None)
        if not holding:
            reviews = store.rules.reviews()._replace(since=None)
            playbook.serve(store, change, turn, store.lessons.ids(), reviews, store.lessons.muted())
        if change.commit():
            return


def restore(store: Store, exported: Reviews) -> None:
    """Add an export's decisions. One that was made here stays."""
    for change, turn, _ in settled_changes(store):
        own = store.rules.reviews()
        reviews = Reviews(own.since or exported.since, exported.verdicts | own.verdicts)
        store.rules.hold_from(change, reviews.since)
        for lesson_id, verdict in reviews.verdicts.items():
            store.rules.decide(change, lesson_id, verdict)
        playbook.serve(store, change, turn, store.lessons.ids(), reviews, store.lessons.muted())
        if change.commit():
            return


def decide(store: Store, lesson_id: str, verdict: Verdict) -> Lesson:
    for change, turn, _ in settled_changes(store):
        lesson = store.conclusions.get([lesson_id]).get(lesson_id)
        if not lesson or lesson.origin != "lesson" or lesson.derived.status != "active":
            raise NotFoundError(
                f"There is no lesson {lesson_id!r} in {store.namespace!r}. "
                "`thence lessons` lists them."
            )
        if verdict.when and not (lesson.rule and lesson.rule.kind in _CHECK_CALLS):
            raise InvalidInputError("when: only a lesson that stops calls can be narrowed")
        seen = verdicts.words_seen(lesson, bool(verdict.text))
        stored, reviews = StoredVerdict(**dict(verdict), seen=seen), store.rules.reviews()
        store.rules.decide(change, lesson_id, stored)
        reviews.verdicts[lesson_id] = stored
        if verdict.decision == "undecided":
            del reviews.verdicts[lesson_id]
        playbook.serve(store, change, turn, [lesson_id], reviews, store.lessons.muted())
        if change.commit():
            decided = playbook.listed(lesson, reviews, store.lessons.muted())
            break
    return decided
