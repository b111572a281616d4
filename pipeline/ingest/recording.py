"""Works out what an event adds to the store. It depends on the event alone, so order is moot."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import orjson

from thence.advice.errors import error_kind, failure_text, gist
from thence.pipeline.language.facts import find_relations
from thence.pipeline.language.names import find_names
from thence.pipeline.language.standing import standing_sentences
from thence.pipeline.language.voices import is_statement
from thence.pipeline.store import timelines
from thence.pipeline.store.ledger import MILLIONTHS, Call, Entry, memory_id
from thence.pipeline.store.owners import Owner
from thence.pipeline.store.records import Record
from thence.pipeline.values.labels import labels
from thence.pipeline.values.normal import is_self, name_key
from thence.schemas import limits
from thence.schemas.base import from_micros, to_micros
from thence.schemas.events import Entity, Event, Note, Outcome, Relation
from thence.schemas.memories import Fact, Memory
from thence.schemas.steps import (
    ActionStep,
    FinalAnswerStep,
    Message,
    PlanningStep,
    TaskStep,
    ToolCall,
)

RESULT_CHARS = 1_000
"""How much of a tool's result its memory holds. The timeline has all of it."""

_STANDING_CHARS = 4_000
"""How far a long text is read for a standing fact."""

_VERBS = {"success": "succeeded", "error": "failed", "unknown": "was called"}
_Fields = dict[str, Any]


def to_record(
    event: Event, event_id: str, fingerprint: str, arrival: int, step: timelines.Step
) -> Record:
    calls = event.tool_calls if isinstance(event, ActionStep) else []
    loose = isinstance(event, Note | Message)
    entry = Entry(
        id=event_id,
        fingerprint=fingerprint,
        type=event.type,
        time=arrival if event.time is None else to_micros(event.time),
        arrival=arrival,
        order=timelines.order(event.type, getattr(event, "step_number", 0), arrival),
        # A step that names no run is a run of its own.
        run_id=event.run_id or (None if loose else f"event:{event_id}"[: limits.NAME_CHARS]),
        actor=event.actor or event.agent_id,
        calls=[_counted(call, event) for call in calls],
        entities=sorted({name_key(e.name) for e in event.entities if event.type == "task"}),
        success=event.success if isinstance(event, Outcome) else None,
        user_id=event.user_id,
        shared=loose and event.user_id is None,
        labels=labels(event.metadata),
        tokens=usage.total_tokens if (usage := getattr(event, "token_usage", None)) else None,
    )
    common = {
        "event_id": event_id,
        "time": from_micros(entry.time),
        "utc_offset": event.utc_offset or 0,
        "run_id": entry.run_id,
        "agent_id": event.agent_id,
        "actor": entry.actor,
        "user_id": entry.user_id,
        "shared": entry.shared,
        "metadata": event.metadata,
        "entities": event.entities,
        "memory_type": "event",
        "mentions": _participants(event),
    }
    memories = [
        Memory.model_validate(common | fields | {"id": memory_id(event_id, index)})
        for index, fields in enumerate(_memories(event, entry))
    ]
    return Record(entry, list(map(read_words, memories)), None if event.type == "note" else step)


def owned_by(owner: Owner, record: Record) -> Record:
    """The record as it would be if the event itself had named its run's owner."""
    entry, stamp = record.entry, {"user_id": owner.user_id, "shared": owner.shared}
    if (entry.user_id, entry.shared) == (owner.user_id, owner.shared):
        return record
    memories = [memory.model_copy(update=stamp) for memory in record.memories]
    if owner.user_id != entry.user_id:
        memories = list(map(read_words, memories))
    return Record(entry._replace(user_id=owner.user_id, shared=owner.shared), memories, record.step)


def renamed(record: Record, event_id: str, run_id: str | None) -> Record:
    if (event_id, run_id) == (record.entry.id, record.entry.run_id):
        return record
    memories = [
        memory.model_copy(
            update={"id": memory_id(event_id, index), "event_id": event_id, "run_id": run_id}
        )
        for index, memory in enumerate(record.memories)
    ]
    return Record(record.entry._replace(id=event_id, run_id=run_id), memories, record.step)


def read_words(memory: Memory) -> Memory:
    """The memory with what its words state. It may be read again, by a later version too."""
    if memory.corrected:
        return memory
    own = memory.user_id is not None and is_statement(memory)
    standing = own and bool(standing_sentences(memory.content[:_STANDING_CHARS]))
    if standing != memory.standing:
        memory = memory.model_copy(update={"standing": standing})
    return _with_relations(memory)


def _with_relations(memory: Memory) -> Memory:
    """Add the facts that a note or a message states. In a user's own, "I" and "user" are they."""
    if memory.kind not in ("note", "message") or not memory.independent:
        return memory
    facts = [fact for fact in memory.relations if fact.origin != "text"]
    # Where the sender states the relations, the text is not second-guessed.
    if not any(fact.origin == "stated" for fact in facts):
        said = find_relations(memory.content, memory.speaker or memory.user_id)
        facts = as_facts(said, "text") + facts
    if user_id := memory.user_id:
        facts = [_about_the_user(fact, user_id) for fact in facts]
    return memory if facts == memory.relations else memory.model_copy(update={"relations": facts})


def _about_the_user(fact: Fact, user_id: str) -> Fact:
    ends = [end for end in ("subject", "object") if is_self(getattr(fact, end))]
    return fact.model_copy(update=dict.fromkeys(ends, user_id)) if ends else fact


def _memories(event: Event, entry: Entry) -> Iterator[_Fields]:
    match event:
        case ActionStep():
            for call, counted in zip(event.tool_calls, entry.calls, strict=True):
                yield _call(call, counted, event)
        case Note():
            yield {
                "kind": "note",
                "memory_type": event.memory_type,
                "confidence": event.confidence,
                "supersedes": event.supersedes,
                "expires_at": event.expires_at,
                **_read(event, event.content),
                "relations": as_facts(event.relations, "stated"),
            }
        case Message():
            yield {
                "kind": "message",
                "speaker": event.speaker,
                "role": event.role,
                **_read(event, event.content),
            }
        case TaskStep():
            yield {"kind": "task", **_read(event, event.task)}
        case PlanningStep() if event.plan.strip():
            yield {"kind": "plan", "content": event.plan[: limits.CONTENT_CHARS]}
        case FinalAnswerStep() if text := _as_text(event.output):
            yield {"kind": "final_answer", "content": text[: limits.CONTENT_CHARS]}
        case Outcome():
            score = "" if event.score is None else f" with a score of {event.score:g}"
            verb = "succeeded" if event.success else "failed"
            yield {"kind": "outcome", "content": f"The run {verb}{score}"}


def as_facts(relations: list[Relation], origin: str) -> list[Fact]:
    return [Fact.model_validate({**dict(relation), "origin": origin}) for relation in relations]


def _read(event: Event, text: str) -> _Fields:
    return {"content": text, "mentions": _participants(event) + find_names(text)}


def _participants(event: Event) -> list[Entity]:
    people = []
    if event.actor and event.actor != event.agent_id:
        people.append(_participant(event.actor, "Person"))
    elif event.agent_id:
        people.append(_participant(event.agent_id, "Agent"))
    if isinstance(event, Message) and event.speaker:
        kind = "Agent" if event.role == "assistant" else "Person"
        people.append(_participant(event.speaker, kind))
    return people


@lru_cache(maxsize=1_024)
def _participant(name: str, kind: str) -> Entity:
    return Entity(name=name, type=kind)


def _call(call: ToolCall, counted: Call, step: Event) -> _Fields:
    result = _error(call, step) if call.status == "error" else _as_text(call.output)
    detail = f": {gist(result, RESULT_CHARS)}" if result else ""
    return {
        "kind": "call",
        "memory_type": "tool",
        "content": f"{call.name} {_VERBS[call.status]}{detail}",
        "tool": call.name,
        "call_status": call.status,
        "error_kind": counted.error_kind,
    }


def _counted(call: ToolCall, step: Event) -> Call:
    kind = error_kind(_error(call, step), call.arguments) if call.status == "error" else None
    duration, tokens, score = (
        None if amount is None else round(amount * MILLIONTHS)
        for amount in (call.duration, call.token_cost, call.score)
    )
    return Call(call.name, call.status, kind, duration, tokens, score)


def _error(call: ToolCall, step: Event) -> str:
    return failure_text(call, getattr(step, "error", None))


def _as_text(value: Any) -> str:
    """A value as text to search. Encoded bytes are not worth searching."""
    if value is None or isinstance(value, str):
        return (value or "").strip()
    if isinstance(value, dict) and "base64" in value and "$type" in value:
        return f"[{value['$type']}]"
    return orjson.dumps(value).decode()
