"""Chooses the earlier statements that the model may mark as outdated by a new text."""

from collections.abc import Sequence

from thence.pipeline.language.questions.sentences import states_edges
from thence.pipeline.language.voices import is_personal, is_statement, surely_same_voice
from thence.pipeline.ranking.updates import lapsing_sentences
from thence.pipeline.store import Store
from thence.schemas.memories import Memory
from thence.schemas.users import NOBODY

_LONGEST = 400
"""Characters. A longer text is a document, and not someone's word on how things stand."""

_READ = 100
"""Of a person's latest statements, and as many of their standing ones."""


def replaceable(memories: Sequence[Memory], store: Store, most: int) -> dict[str, list[Memory]]:
    """By the id of each new text, what the same person said before it, the latest first."""
    said = [each for each in memories if is_statement(each)]
    held = {user: _held(store, user) for user in {each.user_id for each in said}}
    return {
        new.id: [
            old for old in held[new.user_id] if old.time < new.time and surely_same_voice(old, new)
        ][:most]
        for new in said
    }


def _held(store: Store, user_id: str | None) -> list[Memory]:
    view = store.for_user(user_id or NOBODY).memories
    if user_id is None:
        found = view.latest(["event", "profile", "behavior"], _READ)
    else:
        found = [
            *view.latest(["standing"], _READ, own=True),
            *view.latest(["said"], _READ, own=True),
        ]
    return [
        memory
        for memory in {each.id: each for each in found}.values()
        if memory.kind != "task" and is_statement(memory) and len(memory.content) <= _LONGEST
        if any(is_personal(memory, each) for each in lapsing_sentences(memory))
        if not states_edges(memory)
    ]
