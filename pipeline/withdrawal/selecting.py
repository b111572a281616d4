"""What a request to forget covers."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import Field

from thence.pipeline.store.records import Record
from thence.pipeline.text import mentions, terms
from thence.schemas.base import Model

_STRUCTURAL = frozenset(
    {"$type", "base64", "kind", "memory_type", "origin", "role", "status", "type"}
    | {"call_status", "inference_type", "reasoner", "stage"}
)
"""Fields whose values are Thence's own words: an entity called Note is not in every note."""
_SHORT = 2


def strings(value: Any) -> Iterator[str]:
    """Every piece of users' text in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif isinstance(value, dict):
        for key, item in value.items():
            if key not in _STRUCTURAL or not isinstance(item, str):
                yield from strings(item)


def names_any(value: Any, names: list[str]) -> bool:
    text = "\n".join(strings(value))
    return any(mentions(text, name) and _as_a_name(text, name) for name in names)


def _as_a_name(text: str, name: str) -> bool:
    """A name that is also an everyday word, such as Go or Will, counts only as it is written."""
    if not name.isascii() or (len(name) > _SHORT and terms(name)):
        return True
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


class Purge(Model):
    """A request to forget that is not finished. It has one of the three selectors."""

    run_id: str | None = None
    names: list[str] = Field(default_factory=list)
    """An entity's name and aliases."""
    metadata: dict[str, Any] = Field(default_factory=dict)
    through: str | None = None
    """The last stream position when it was asked for. What is published later is new."""
    before: int = 0
    """The time at which it was asked for."""
    cursor: int | None = 0
    """Where the scan of the ledger stands. None once every event is removed."""

    def covers(self, record: Record) -> bool:
        if record.entry.arrival > self.before:
            return False
        parts = [m.model_dump(mode="json", exclude_defaults=True) for m in record.memories]
        return any(map(self.covers_json, [*parts, record.step or {}, record.entry.actor]))

    def covers_json(self, event: Any) -> bool:
        if self.names:
            return names_any(event, self.names)
        if not isinstance(event, dict):
            return False
        if self.run_id is not None:
            return str(event.get("run_id")) == self.run_id
        found = event.get("metadata")
        return isinstance(found, dict) and all(
            key in found and found[key] == value for key, value in self.metadata.items()
        )
