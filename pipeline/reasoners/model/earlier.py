"""Chooses the earlier statements that the model may mark as replaced by a new text."""

from collections.abc import Sequence

from thence.pipeline.language.passages import sentences
from thence.pipeline.language.questions.sentences import states_edges
from thence.pipeline.language.revisions import may_lapse
from thence.pipeline.language.voices import is_personal, is_statement, surely_same_voice
from thence.pipeline.store import Store
from thence.schemas.memories import Memory
from thence.schemas.users import NOBODY

MOST_EARLIER = 30
"""For one new text. Those of one person are sent once for the whole batch."""

_READ = 100
"""Of a person's latest statements, and as many of their standing ones."""


def replaceable(memories: Sequence[Memory], store: Store) -> dict[str, list[Memory]]:
    """By the id of each new text, what the same person said before it, the latest first."""
    said = [each for each in memories if is_statement(each)]
    held = {user: _held(store, user) for user in {each.user_id for each in said}}
    return {
        new.id: [
            old for old in held[new.user_id] if old.time < new.time and surely_same_voice(old, new)
        ][:MOST_EARLIER]
        for new in said
    }


def _held(store: Store, user_id: str | None) -> list[Memory]:
    """Only single sentences: to replace a longer text would hide the rest of what it says."""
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
        if memory.kind != "task" and is_statement(memory) and len(sentences(memory.content)) == 1
        if is_personal(memory, memory.content) and may_lapse(memory, memory.content)
        if not states_edges(memory)
    ]
