"""Recognises what an agent said after Thence had told it something that is now withdrawn."""

from collections.abc import Sequence

from thence.pipeline.language.words import terms
from thence.pipeline.store import Store
from thence.pipeline.values.evidence import Found
from thence.schemas.memories import DerivedStatus

_LATEST = 200
"""Of the conclusions with each status, since this is read for a question."""

_SHARE = 0.66
_WITHDRAWN: list[DerivedStatus] = ["retracted", "expired"]


def echoes_of_the_withdrawn(found: Sequence[Found], store: Store) -> set[str]:
    """The ids of such memories. The answer's words may be gone, so they go by its question's."""
    said = [f.memory for f in found if not f.memory.independent and f.memory.kind != "conclusion"]
    if not said:
        return set()
    questions = [
        (each.derived.created_at, set(terms(each.query.goal)))
        for each in store.conclusions.latest(_WITHDRAWN, _LATEST)
        if each.query is not None
    ]
    return {
        memory.id
        for memory, words in ((each, set(terms(each.content))) for each in said if questions)
        for answered, asked in questions
        if answered <= memory.time and len(asked & words) >= max(_SHARE * len(asked), 1)
    }
