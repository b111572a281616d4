"""What a point says about its memory. Apart from the id, nothing here is the user's text."""

from functools import lru_cache
from typing import Any

from thence.pipeline.language.subjects import facets, subjects
from thence.pipeline.values.labels import labels
from thence.pipeline.values.normal import name_key
from thence.schemas.audience import NOBODY
from thence.schemas.base import digest, to_micros
from thence.schemas.memories import Memory

DENSE, KEYWORDS = "dense", "keywords"
"""The names of a point's two vectors."""

NAMESPACE, TAGS, TWIN = "ns", "tags", "twin"
TIME, UNTIL, CONFIDENCE = "time", "until", "confidence"
MEMORY, SPAN = "id", "span"

KEYWORD_FIELDS = (NAMESPACE, TAGS, TWIN)
NUMBER_FIELDS = (TIME, UNTIL, CONFIDENCE)
RETURNED_FIELDS = [MEMORY, SPAN, TWIN]

WORK = "work"
"""Tags what describes a run's work: its task, or a call where there is no task."""

SHARED = "shared"
"""Tags what every user may find."""

CONTINUATION = "more"
"""Tags every passage of a memory but the first."""


def point_id(namespace: str, memory_id: str, start: int = 0) -> str:
    """The UUID of the point for the passage that begins at `start`."""
    h = digest(namespace, memory_id, str(start), size=16)
    return f"{h[:8]}-{h[8:12]}-{h[12:16]}-{h[16:20]}-{h[20:]}"


@lru_cache(maxsize=1_024)
def namespace_tag(namespace: str) -> str:
    return digest(namespace, size=12)


def tag(field: str, value: str) -> str:
    return digest(field, value)


def name_tag(field: str, name: str) -> str:
    return tag(field, name_key(name))


def metadata_tags(metadata: dict[str, Any] | None) -> list[str]:
    return [tag("metadata", label) for label in labels(metadata)]


def continuation_tag(memory_id: str) -> str:
    return digest("memory", memory_id, size=12)


def describe(namespace: str, memory: Memory, span: tuple[int, int] | None) -> dict[str, Any]:
    """The payload of one passage. `span` is None when the passage is the whole memory."""
    payload: dict[str, Any] = {
        NAMESPACE: namespace_tag(namespace),
        MEMORY: memory.id,
        TAGS: _tags(memory),
        TWIN: _twin(memory, span),
        TIME: float(to_micros(memory.time)),
    }
    passage = memory.content[slice(*span)] if span else memory.content
    payload[TAGS] += [tag(*facet) for facet in facets(memory, passage)]
    if ends := [time for time in (memory.expires_at, memory.replaced_at) if time]:
        payload[UNTIL] = float(to_micros(min(ends)))
    if memory.confidence < 1:
        payload[CONFIDENCE] = memory.confidence
    if span:
        payload[SPAN] = list(span)
        if span[0]:
            payload[TAGS] += [CONTINUATION, continuation_tag(memory.id)]
    return payload


def _tags(memory: Memory) -> list[str]:
    tags = [tag("kind", memory.kind), tag("type", memory.memory_type)]
    if memory.kind == "task" or (memory.kind == "call" and not memory.task):
        tags.append(WORK)
    if memory.shared:
        tags.append(SHARED if memory.run_id is None else tag("user", NOBODY))
    if memory.user_id:
        tags.append(tag("user", memory.user_id))
    if memory.run_id:
        tags.append(tag("run", memory.run_id))
    if memory.actor:
        tags.append(name_tag("actor", memory.actor))
    if memory.speaker:
        tags.append(name_tag("speaker", memory.speaker))
    tags += [tag("about", key) for key in subjects(memory)]
    return tags + metadata_tags(memory.metadata)


def _twin(memory: Memory, span: tuple[int, int] | None) -> str:
    """The same for points that repeat each other, so that a search can look past them."""
    if memory.kind == "call":
        return digest(memory.tool or "", memory.call_status or "", memory.error_kind or "")
    text = memory.content[slice(*span)] if span else memory.content
    return digest(memory.kind, memory.speaker or "", " ".join(text.casefold().split()))
