"""Lessons as agents fetch them, and as an operator lists and mutes them."""

from thence.pipeline.lessons import effects
from thence.pipeline.store import Store, keeping
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.withdrawal.settling import settled_changes
from thence.schemas.errors import NotFoundError
from thence.schemas.lessons import Counts, Effect, Lesson, Playbook

_WITHDRAWING = "withdrawing"
_ORDER = ("precondition", "remedy", "names", "failure", "observation")


def playbook(store: Store, known: str | None) -> Playbook | None:
    """The rules in force, or None if `known` is still their revision. That is one round trip.

    An agent is never made to wait for a withdrawal: until that has finished, there are no rules.
    """
    revision = store.lessons.revision()
    if (_WITHDRAWING if revision is None else revision) == known:
        return None
    if revision is None:
        return Playbook(revision=_WITHDRAWING, rules=[])
    return Playbook(revision=revision, rules=[each.rule for each in in_force(store) if each.rule])


def in_force(store: Store) -> list[StoredConclusion]:
    """The lessons for this reader's agent: those for everyone, and their own."""
    return [each for each in _active(store) if each.is_for(store.user_id)]


def lessons(store: Store) -> list[Lesson]:
    """Preconditions first, then remedies; within each, the most failures first. Settle first."""
    followed = effects.effects(store) if store.user_id is None else {}
    listed = [_listed(each, followed.get(each.id, Effect())) for each in _active(store)]
    return sorted(listed, key=lambda each: (_ORDER.index(each.kind), -each.failures, each.id))


def mute(store: Store, lesson_id: str, muted: bool) -> None:
    """A lesson keeps its id as its figures move, so it stays muted when it is drawn again."""
    if lesson_id not in store.lessons.ids() | store.lessons.muted():
        raise NotFoundError(
            f"There is no lesson {lesson_id!r} in {store.namespace!r}. `thence lessons` lists them."
        )
    for change, turn, _ in settled_changes(store):
        store.lessons.mute(change, lesson_id, muted)
        for old in store.conclusions.get([lesson_id]).values():
            if old.derived.status == "active":
                keeping.mute(store, change, turn, old, muted)
        if change.commit():
            return


def _active(store: Store) -> list[StoredConclusion]:
    """A user's are found by index, however many lessons the others have."""
    ids = store.lessons.ids() if store.user_id is None else store.conclusions.ids(["active"])
    stored = store.conclusions.get(ids).values()
    return [each for each in stored if each.origin == "lesson" and each.derived.status == "active"]


def _listed(stored: StoredConclusion, effect: Effect) -> Lesson:
    rule, derived = stored.rule, stored.derived
    return Lesson(
        id=stored.id,
        kind=rule.kind if rule else "observation",
        text=derived.content,
        tool=rule.tool if rule else None,
        condition=rule.condition if rule else [],
        confidence=derived.confidence_score,
        muted=stored.muted,
        audience="everyone"
        if not (stored.user_id or stored.private)
        else "one user"
        if stored.user_id
        else "no user",
        user_id=stored.user_id,
        advice=rule.advice if rule else "",
        effect=effect,
        **(rule.model_dump(include=set(Counts.model_fields)) if rule else {}),
    )
