"""Lessons as agents fetch them, and as an operator lists and mutes them."""

from collections.abc import Iterable

from thence.pipeline.lessons import effects, verdicts
from thence.pipeline.store import Store, keeping
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.rules import Reviews
from thence.pipeline.withdrawal.settling import settled_changes
from thence.schemas.base import digest
from thence.schemas.errors import NotFoundError
from thence.schemas.lessons import Counts, Effect, Lesson, Playbook, Rule
from thence.schemas.rules import WrittenRule

_ORDER = ("precondition", "correlation", "remedy", "names", "failure", "observation")


def playbook(store: Store, known: str | None) -> Playbook | None:
    """The rules in force, or None if `known` is still their revision. That is one round trip.

    An agent is never made to wait for a withdrawal: until that has finished, there are no lessons.
    """
    revision = store.lessons.revision()
    if revision is None:
        rules = written_rules(store)
        revision = digest("withdrawing", *(rule.compact() for rule in rules))
        return None if revision == known else Playbook(revision=revision, rules=rules)
    if revision == known:
        return None
    return Playbook(revision=revision, rules=rules_in_force(store, in_force(store)))


def written_rules(store: Store) -> list[Rule]:
    return [rule for each in store.rules.applied() if (rule := each.as_rule()).kind == "written"]


def rules_in_force(store: Store, drawn: Iterable[StoredConclusion]) -> list[Rule]:
    """Those that were applied, and those of the lessons whose place none of them takes."""
    rules = {each.id: each.rule for each in drawn if each.rule}
    return list((rules | {each.id: each.as_rule() for each in applied_in_force(store)}).values())


def applied_in_force(store: Store) -> list[WrittenRule]:
    """A lesson from a file goes once this namespace has retracted, muted or rejected the same."""
    applied = store.rules.applied()
    carried = [each.id for each in applied if each.learned and each.action != "block"]
    if not carried:
        return applied
    own = store.for_user(None).conclusions.get(carried).values()
    gone = {each.id for each in own if each.derived.status != "active"} | store.lessons.muted()
    gone |= {id_ for id_, v in store.rules.reviews().verdicts.items() if v.decision == "rejected"}
    gone.intersection_update(carried)
    return [each for each in applied if each.id not in gone]


def in_force(store: Store) -> list[StoredConclusion]:
    """The lessons for this reader's agent: those for everyone, and their own."""
    reviews = store.rules.reviews()
    approved = store.for_user(None).conclusions.get(reviews.verdicts).values()
    stored = {each.id: each for each in [*_active(store), *filter(_is_active, approved)]}
    reviewed = (verdicts.as_reviewed(each, reviews) for each in stored.values())
    return [each for each in reviewed if each.is_for(store.user_id)]


def lessons(store: Store) -> list[Lesson]:
    """Preconditions first, then remedies; within each, the most failures first. Settle first."""
    followed = effects.effects(store) if store.user_id is None else {}
    reviews, muted = store.rules.reviews(), store.lessons.muted()
    found = [listed(each, reviews, muted, followed.get(each.id)) for each in _active(store)]
    return sorted(found, key=lambda each: (_ORDER.index(each.kind), -each.failures, each.id))


def mute(store: Store, lesson_id: str, muted: bool) -> None:
    """A lesson keeps its id as its figures move, so it stays muted when it is drawn again."""
    if lesson_id not in store.lessons.ids() | store.lessons.muted():
        raise NotFoundError(
            f"There is no lesson {lesson_id!r} in {store.namespace!r}. `thence lessons` lists them."
        )
    for change, turn, _ in settled_changes(store):
        store.lessons.mute(change, lesson_id, muted)
        serve(
            store, change, turn, [lesson_id], store.rules.reviews(), {lesson_id} if muted else set()
        )
        if change.commit():
            return


def serve(
    store: Store, change: Change, turn: int, ids: Iterable[str], reviews: Reviews, muted: set[str]
) -> None:
    """Withhold or serve these lessons, as muting and review will stand after the change."""
    store.lessons.note_change(change)
    for old in filter(_is_active, store.conclusions.get(ids).values()):
        if (withheld := verdicts.withheld(old, reviews, muted)) != old.muted:
            keeping.mute(store, change, turn, old, withheld)


def _active(store: Store) -> list[StoredConclusion]:
    """A user's are found by index, however many lessons the others have."""
    ids = store.lessons.ids() if store.user_id is None else store.conclusions.ids(["active"])
    return list(filter(_is_active, store.conclusions.get(ids).values()))


def _is_active(stored: StoredConclusion) -> bool:
    return stored.origin == "lesson" and stored.derived.status == "active"


def listed(
    drawn: StoredConclusion, reviews: Reviews, muted: set[str], effect: Effect | None = None
) -> Lesson:
    stored = verdicts.as_reviewed(drawn, reviews)
    rule, derived = stored.rule, stored.derived
    return Lesson(
        id=stored.id,
        kind=rule.kind if rule else "observation",
        text=derived.content,
        tool=rule.tool if rule else None,
        condition=rule.condition if rule else [],
        confidence=derived.confidence_score,
        muted=stored.id in muted,
        review=verdicts.state_of(drawn, reviews),
        audience="everyone"
        if not (stored.user_id or stored.private)
        else "one user"
        if stored.user_id
        else "no user",
        user_id=stored.user_id,
        advice=rule.advice if rule else "",
        effect=effect or Effect(),
        **(rule.model_dump(include=set(Counts.model_fields)) if rule else {}),
    )
