"""`correct`: puts other words in the place of a note or a message, in one step.

The correction is a new event with all else of the old one: its kind, speaker, time and expiry. The
old memory keeps its words for `get` and `explain`, but no longer states anything, at any time.
"""

from typing import Any

import orjson

from thence.pipeline.ingest.applying import add_fresh
from thence.pipeline.ingest.recording import owned_by, to_record
from thence.pipeline.language.matching import mentions
from thence.pipeline.service import reading
from thence.pipeline.service.operations import apply_backlog
from thence.pipeline.store import Store, journal, records
from thence.pipeline.store.change import Change
from thence.pipeline.store.owners import Owner
from thence.pipeline.store.policy import Policy
from thence.pipeline.store.records import Record
from thence.pipeline.values.deadline import Deadline
from thence.pipeline.values.normal import name_key
from thence.pipeline.withdrawal.settling import settle, settled_changes
from thence.schemas.batches import seal
from thence.schemas.errors import ForbiddenError, InvalidInputError
from thence.schemas.memories import Memory
from thence.schemas.parsing import parse_event

_CATCH_UP_SECONDS = 60
_ASSERTIONS = 500
"""Of one subject, among which to look for what the old words had ended."""
_ENVELOPE = {"time", "utc_offset", "run_id", "agent_id", "actor", "user_id", "metadata"}
_KEPT = {
    "note": _ENVELOPE | {"memory_type", "confidence", "expires_at"},
    "message": _ENVELOPE | {"speaker", "role"},
}


def correct(store: Store, memory_id: str, content: str) -> str:
    """The id of the memory that now stands.

    If `memory_id` has been corrected already, that correction is the one to be corrected. So of two
    people's the later stands, and one that is sent again changes nothing.
    """
    whole = store.for_user(None)
    apply_backlog(whole, Deadline(_CATCH_UP_SECONDS))  # it may be only just published
    for change, turn, _ in settled_changes(whole):
        try:
            standing = _standing(store, reading.memory(store, memory_id))
        except InvalidInputError:
            if change.commit():
                raise
            continue  # another correction was half applied when it was read
        if standing.content == content:
            break
        found = records.load(whole, list(whole.ledger.get([standing.id]).values()))
        if not found:
            continue  # it was forgotten just now, which the next try reports
        new = _reworded(whole, found[0], content)
        strike(whole, change, turn, found[0])
        add_fresh(whole, change, [new], Policy.read(store.redis))
        if change.commit():
            standing = new.memories[0]
            break
    settle(whole)
    return standing.id


def strike(store: Store, change: Change, turn: int, old: Record) -> None:
    """Mark an event's words as wrong, and take away all that was read from them."""
    (memory,) = old.memories
    stated: dict[str, Any] = {"relations": [], "entities": [], "mentions": [], "supersedes": []}
    ended = {"corrected": True, "replaced_at": memory.time, "standing": False}
    struck = old._replace(memories=[memory.model_copy(update=stated | ended)])
    records.hand_over(store, change, [old], [struck])
    store.timelines.drop_step(change, old.entry)
    store.memories.skip_extraction(change, memory.id)
    store.state.doubt(change, "replaced", memory.id)
    store.state.note_withdrawal(change, turn)
    journal.note(store, change, "events", memory.id)  # an older backup has the words unmarked


def _standing(store: Store, memory: Memory) -> Memory:
    if memory.kind not in _KEPT:
        raise InvalidInputError(
            f"id: only a note or a message can be corrected, and {memory.id!r} is a "
            f"{memory.kind.replace('_', ' ')}. It can be forgotten."
        )
    if not store.owns(memory.user_id):
        raise ForbiddenError("A client or API key for one user may not correct what is shared.")
    if memory.corrected and memory.replaced_by:
        later = store.memories.get([memory.replaced_by]).get(memory.replaced_by)
        memory = later if later and later.time == memory.time else memory
    if memory.corrected or memory.lapse() == "replaced":
        by = memory.replaced_by
        raise InvalidInputError(
            f"id: {memory.id!r} has been replaced by {by!r}. Correct that one instead."
            if by
            else f"id: the correction of {memory.id!r} was forgotten. Publish a new note instead."
        )
    return memory


def _reworded(store: Store, old: Record, content: str) -> Record:
    (memory,), entry = old.memories, old.entry
    entities = [
        entity
        for entity in memory.entities
        if mentions(content, entity.name) or not mentions(memory.content, entity.name)
    ]
    fields = {"type": memory.kind, "content": content, "entities": entities}
    fields |= {"corrects": memory.id} if memory.kind == "message" else {}
    event = parse_event(memory.model_dump(include=_KEPT[memory.kind]) | fields)
    sealed = seal(event, redacting=False)
    arrival, step = store.removals.server_time(), orjson.loads(sealed.body)
    new = to_record(event, sealed.id, sealed.fingerprint, arrival, step)
    new = owned_by(Owner(entry.user_id, entry.shared), new)
    ended = list(dict.fromkeys([memory.id, *memory.supersedes, *_ended_by(store, memory)]))
    return Record(
        new.entry._replace(order=entry.order),
        [new.memories[0].model_copy(update={"supersedes": ended})],
        old.step and new.step,
    )


def _ended_by(store: Store, memory: Memory) -> list[str]:
    """What its exclusive relations had replaced, which other words must not bring back."""
    view = store.for_user(memory.user_id)
    subjects = {name_key(fact.subject) for fact in memory.relations if fact.exclusive}
    spellings = {key for node in view.graph.nodes(subjects).values() for key in node.spellings}
    rivals = view.memories.get(view.graph.asserting(spellings, _ASSERTIONS)).values()
    return sorted(each.id for each in rivals if each.replaced_by == memory.id)
