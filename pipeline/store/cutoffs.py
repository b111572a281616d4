"""Tombstones for a user, some metadata or an entity, whose events cannot all be known by id.

An event may be waiting in an agent's spool when its user is forgotten. A cutoff says what was
forgotten and when, in hashes alone, so that such an event is dropped when it arrives.
"""

from collections.abc import Iterator, Sequence

from pydantic import Field

from thence.pipeline.store import audiences, journal, keys
from thence.pipeline.store.change import Change, attempts
from thence.pipeline.store.ledger import Entry
from thence.pipeline.store.part import Part
from thence.schemas.base import Model

_LATEST = "cutoff"


class Cutoff(Model):
    """It covers what meets all of its fields."""

    before: int
    user: str | None = None
    """A `user_tag`."""
    labels: list[str] = Field(default_factory=list)
    names: list[str] = Field(default_factory=list)
    """Each a `name_hash`."""
    unsure: bool = False
    """Whether it also covers what only may name the entity."""

    @property
    def of_a_whole_user(self) -> bool:
        return not (self.labels or self.names)

    def admits(self, entry: Entry) -> bool:
        """Whether it covers the event, as far as can be told without reading its words."""
        return _came_about(entry) <= self.before and self.reaches(entry.user_id, entry.labels)

    def reaches(self, user_id: str | None, labels: Sequence[str]) -> bool:
        user = user_id and audiences.user_tag(user_id)
        return self.user in (None, user) and set(self.labels).issubset(labels)


def _came_about(entry: Entry) -> int:
    """A step is dated when it happens. A note may be written today about any time."""
    return entry.arrival if entry.type == "note" else min(entry.time, entry.arrival)


class Cutoffs(Part):
    def add(self, change: Change, cutoff: Cutoff) -> None:
        change.do("ZADD", self.keys.cutoffs, 0, _encode(cutoff))
        change.do("HSET", self.keys.state, _LATEST, max(self._latest(change), cutoff.before))
        journal.note(self, change, "cutoffs", cutoff.compact())

    def keep(self, cutoffs: Sequence[Cutoff]) -> None:
        """`add` those that are not here yet."""
        for _ in attempts():
            change = self.change()
            for cutoff in sorted(cutoffs, key=lambda each: each.before):
                if self.redis.zscore(self.keys.cutoffs, _encode(cutoff)) is None:
                    self.add(change, cutoff)
            self.note_namespace(change)
            if change.commit():
                return

    def bearing_on(self, change: Change, entries: Sequence[Entry]) -> list[Cutoff]:
        """Those that may cover some of these events. `change` fails if another is added."""
        latest = self._latest(change)
        late = [entry for entry in entries if latest and _came_about(entry) <= latest]
        labels = {label for entry in late for label in ("", *entry.all_labels)}
        found = self._batch([("ZRANGEBYLEX", self.keys.cutoffs, *keys.under(n)) for n in labels])
        return [_decode(member) for members in found for member in members]

    def all(self) -> Iterator[Cutoff]:
        return (_decode(member) for member, _ in self.redis.zscan_iter(self.keys.cutoffs))

    def _latest(self, change: Change) -> int:
        return int(change.watch("HGET", self.keys.state, _LATEST) or 0)


def _encode(cutoff: Cutoff) -> str:
    return keys.join(cutoff.user or min(cutoff.labels, default=""), cutoff.compact())


def _decode(member: str) -> Cutoff:
    return Cutoff.model_validate_json(member.partition(keys.SEP)[2])
