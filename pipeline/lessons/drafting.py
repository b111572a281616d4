"""Makes a lesson, which is a conclusion like any other, with a rule if it checks calls."""

from collections import Counter
from collections.abc import Mapping, Sequence

from thence.pipeline.checks.confidence import ceiling
from thence.pipeline.lessons.attempts import Attempt
from thence.pipeline.lessons.witnesses import Audience
from thence.pipeline.store.audiences import user_tag
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.values.evidence import Source
from thence.pipeline.values.proposals import tool_basis
from thence.schemas.base import now
from thence.schemas.lessons import Rule
from thence.schemas.memories import DerivedMemory, InferenceType, derived_id

MOST_CITED = 25
"""Of a lesson's failing calls, and as many of its succeeding ones."""


def lesson(
    claim: Sequence[str],
    content: str,
    runs_by_source: Mapping[str, str],
    *,
    entities: list[str],
    basis: list[str],
    inference_type: InferenceType = "induction",
    strength: float = 1.0,
    user_id: str | None = None,
    private: bool = False,
) -> StoredConclusion:
    """`claim` identifies it, and holds no figure. Each run that it cites adds to its confidence.

    It is for everyone, unless it is one user's, or is `private` and so reaches no user.
    """
    witnesses = [Source(witness=run_id) for run_id in set(runs_by_source.values())]
    derived = DerivedMemory(
        id=lesson_id(claim, user_id),
        content=content,
        inference_type=inference_type,
        source_memory_ids=list(runs_by_source),
        source_entities=entities,
        confidence_score=int(ceiling(witnesses) * strength * 1_000) / 1_000,
        last_verified_at=now(),
    )
    return StoredConclusion(
        derived=derived, origin="lesson", basis=basis, user_id=user_id, private=private
    )


def ruled(
    claim: Sequence[str],
    rule: Rule,
    runs_by_source: Mapping[str, str],
    audience: Audience,
    *,
    strength: float = 1.0,
) -> StoredConclusion:
    """A lesson that calls are checked against."""
    drawn = lesson(
        claim,
        rule.text,
        runs_by_source,
        entities=[rule.tool],
        basis=[tool_basis(rule.tool)],
        strength=strength,
        user_id=audience.user_id,
        private=audience.private,
    )
    return drawn.model_copy(update={"rule": rule.model_copy(update={"lesson_id": drawn.id})})


def cite(earliest_first: Sequence[Attempt]) -> dict[str, str]:
    """The run of each call to cite: the latest, from as many tasks as there are."""
    earlier: Counter[str] = Counter()
    ranked = []
    for attempt in reversed(earliest_first):
        ranked.append((earlier[attempt.task], attempt))
        earlier[attempt.task] += 1
    ranked.sort(key=lambda pair: pair[0])
    return {attempt.id: attempt.run_id for _, attempt in ranked[:MOST_CITED]}


def lesson_id(claim: Sequence[str], user_id: str | None = None) -> str:
    own = [] if user_id is None else [user_tag(user_id)]
    return derived_id("\x1f".join(["lesson", *claim, *own]))
