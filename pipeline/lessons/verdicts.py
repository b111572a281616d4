"""What an operator's review makes of a lesson. The lesson is stored as it was drawn, and the
decision is laid over it each time, so that learning it again undoes nothing."""

import re

from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.rules import Reviews
from thence.schemas.base import digest, to_micros
from thence.schemas.lessons import ReviewState
from thence.schemas.rules import instruction_and_evidence

_FIGURES = re.compile(r"\d[\d,.]*")


def state_of(lesson: StoredConclusion, reviews: Reviews) -> ReviewState | None:
    if verdict := reviews.verdicts.get(lesson.id):
        return "approved" if verdict.decision == "approved" else "rejected"
    is_new = reviews.since is not None and to_micros(lesson.derived.created_at) >= reviews.since
    return "pending" if is_new or (lesson.rule and lesson.rule.kind == "correlation") else None


def withheld(lesson: StoredConclusion, reviews: Reviews, muted: set[str]) -> bool:
    """Whether no agent, search or question is to be given it."""
    return lesson.id in muted or state_of(lesson, reviews) in ("pending", "rejected")


def words_seen(lesson: StoredConclusion, reworded: bool) -> str:
    """A digest of all that approving it lets other users be told, apart from its counts."""
    if (rule := lesson.rule) is None:
        return "" if reworded else digest(_FIGURES.sub("#", lesson.derived.content))
    tests = [test.compact() for test in [*rule.condition, rule.instead] if test]
    counted = _FIGURES.sub("#", f"{rule.text} {rule.repeats.text if rule.repeats else ''}")
    return digest(*tests, *([] if reworded else [rule.advice, rule.brief, counted]))


def as_reviewed(lesson: StoredConclusion, reviews: Reviews) -> StoredConclusion:
    """Reworded, narrowed and widened to everyone, as far as its approval says.

    If a user's lesson has since gained words that the operator never saw, it is theirs alone again.
    """
    verdict, rule = reviews.verdicts.get(lesson.id), lesson.rule
    if verdict is None or verdict.decision != "approved":
        return lesson
    widened = verdict.everyone and verdict.seen == words_seen(lesson, bool(verdict.text))
    if rule and verdict.text:
        evidence = (
            ""
            if widened and (lesson.user_id or lesson.private)
            else instruction_and_evidence(rule)[1]
        )
        words = {"advice": verdict.text, "brief": verdict.text, "repeats": None}
        rule = rule.model_copy(update=words | {"text": f"{verdict.text} {evidence}".strip()})
    if rule and verdict.when:  # its own words no longer say when it holds, so stay out of prompts
        narrowed = {"condition": [*rule.condition, *verdict.when], "brief": verdict.text or ""}
        rule = rule.model_copy(update=narrowed)
    lesson = lesson.with_derived(
        content=rule.text if rule else verdict.text or lesson.derived.content
    )
    audience = {"user_id": None, "private": False} if widened else {}
    return lesson.model_copy(update={"rule": rule, **audience})
