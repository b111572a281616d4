"""Ids for what a log does not name, the same however often and in whatever form it is read."""

from collections import Counter
from typing import Any

import orjson

from thence.schemas.base import digest
from thence.schemas.events import Event
from thence.schemas.refusals import is_refusal


def content_of(event: Event, *ignored: str) -> str:
    """A hash of what an event says. Layout, key order and the spelling of times do not count."""
    fields = event.model_dump(mode="json", exclude_defaults=True, exclude={"utc_offset", *ignored})
    for call in fields.get("tool_calls", ()):
        if is_refusal(call.get("error", "")):  # as the log has it: no verdict changes an id
            call["status"] = "error"
    return digest(event.type, _canonical(fields), size=12)


def _canonical(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


class Ids:
    """The ids of one file.

    A record's position is its place among identical records. So each of those counts, while a
    line that is mended, added or moved changes no other line's id.
    """

    def __init__(self, source: str | None) -> None:
        self._source = source
        self._seen: Counter[str] = Counter()
        self._named: set[str] = set()

    def by_content(self, content: str) -> str:
        self._seen[content] += 1
        return self._nth(content, self._seen[content])

    def has_seen(self, content: str) -> bool:
        return content in self._seen

    def first_run(self, content: str) -> str:
        """What `for_run` calls the first nameless run with this content."""
        return self.qualified(f"run-{self._nth(content, 1)}")

    def _nth(self, content: str, place: int) -> str:
        return digest(self._source or "", content, str(place), size=10)

    def for_run(self, named: str | None, content: str) -> str:
        """The log's own name for a run, unless an earlier run in the file had it."""
        if named is None:
            return self.qualified(f"run-{self.by_content(content)}")
        if named in self._named:
            return self.qualified(f"{named}-{self.by_content(named + content)}")
        self._named.add(named)
        return self.qualified(named)

    def qualified(self, name: str) -> str:
        return f"{self._source}:{name}" if self._source else name
