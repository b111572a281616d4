"""Whose each run is, and the ids that keep one user's events apart from another's.

Senders choose ids, so two users may both send `chat-1`. The first keeps the plain id. The other's
is stored under `own_id`, and that user's reads find it by either.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from thence.pipeline.store import audiences, journal, keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.part import Part, page
from thence.schemas import limits
from thence.schemas.audience import sees
from thence.schemas.base import digest

_GENERATED = re.compile(r"(~u[0-9a-f]{16}|~\d+[0-9a-f]{6}|^d-[0-9a-f]{16})$")
"""What `own_id`, `memory_id` and `derived_id` make."""
_STEM_CHARS = limits.NAME_CHARS - 64

Company = Literal["open", "private", "disputed"]
"""What becomes of an event that has the id of a user's run, and names no user.

- open: the operator named the user for this run, so the event is that user's too.
- private: the user's own client began it. That names the user every time, so this is another's.
- disputed: a second user was named for the id, so the event may be either's.
"""
_LETTERS: dict[Company, str] = {"open": "u", "private": "p", "disputed": "d"}
_COMPANIES = {letter: company for company, letter in _LETTERS.items()}


class Owner(NamedTuple):
    """The default is an agent's run with no user, which only the operator sees."""

    user_id: str | None = None
    shared: bool = False
    """It has no user, and holds only notes and messages."""
    company: Company = "open"

    def encode(self) -> str:
        return ("s" if self.shared else _LETTERS[self.company]) + (self.user_id or "")

    @classmethod
    def decode(cls, stored: str) -> "Owner":
        return cls(stored[1:] or None, stored[0] == "s", _COMPANIES.get(stored[0], "open"))


def own_id(name: str, user_id: str | None) -> str:
    """The form of an event's or a run's id that only this user's can have."""
    ending = f"~u{audiences.user_tag(user_id or '')}"
    if name.endswith(ending):
        return name
    stem = name if len(name) <= _STEM_CHARS else name[:_STEM_CHARS] + digest(name)
    return stem + ending


def looks_generated(name: str) -> bool:
    """A user who could store such an id as it is might take the place of another's data."""
    return _GENERATED.search(name) is not None


def plain_id(name: str) -> str:
    """An `own_id` as its sender wrote it."""
    return name.rpartition("~u")[0] if "~u" in name and looks_generated(name) else name


class Owners(Part):
    def of(self, run_ids: Sequence[str], change: Change | None = None) -> dict[str, Owner]:
        """The owners of those runs that exist. A `change` then commits only while that holds."""
        watch = (change or self.change()).watch_each
        started = watch("ZMSCORE", self.keys.all_runs, run_ids)
        stored = watch("HMGET", self.keys.owners, run_ids)
        return {
            run_id: Owner.decode(text) if text else Owner()
            for run_id, time, text in zip(run_ids, started, stored, strict=True)
            if time is not None
        }

    def put(self, change: Change, run_id: str, owner: Owner) -> None:
        if owner == Owner():
            change.do("HDEL", self.keys.owners, run_id)
        else:
            change.do("HSET", self.keys.owners, run_id, owner.encode())
            self.release_if_empty(change, run_id)

    def release_if_empty(self, change: Change, run_id: str) -> None:
        change.finally_once(
            "unless_exists", self.keys.run(run_id), "HDEL", self.keys.owners, run_id
        )

    def run_named(self, run_id: str) -> str:
        """The run that this reader means. For another user's, it is an id that has no events."""
        if self.user_id is None:
            return run_id
        own = own_id(run_id, self.user_id)
        found = self.of([own, run_id])
        owner = found.get(run_id, Owner())
        seen = sees(self.user_id, owner.user_id, owner.shared, run_id)
        return run_id if seen and own not in found else own

    def forget_runs(self, change: Change, run_ids: Sequence[str]) -> None:
        """Have the late events of these runs dropped."""
        change.add(("SADD", self.keys.forgotten_runs), *run_ids)
        journal.note(self, change, "runs", *run_ids)

    def drop_the_unnamed(self, change: Change, run_ids: Collection[str]) -> None:
        """Have late events of a forgotten user's runs dropped, though they do not name the user.

        But not if the operator has a run of that id too, whose they would be.
        """
        names = [own_id(run_id, None) for run_id in run_ids]
        self.forget_runs(change, sorted(set(names) - self.of(names, change).keys()))

    def guarded(self) -> Iterator[tuple[str, Company]]:
        """The runs that an event with no user does not join."""
        for run_id, stored in self.redis.hscan_iter(self.keys.owners, count=1_000):
            if (company := Owner.decode(stored).company) != "open":
                yield run_id, company

    def forgotten_among(self, change: Change, run_ids: Sequence[str]) -> set[str]:
        found = change.watch_each("SMISMEMBER", self.keys.forgotten_runs, run_ids)
        return {run_id for run_id, gone in zip(run_ids, found, strict=True) if gone}

    def forgotten_runs(self) -> Iterator[str]:
        yield from self.redis.sscan_iter(self.keys.forgotten_runs)

    def marks_among(self, change: Change, run_id: str, marks: Sequence[str]) -> set[str]:
        """Those of these marks that a `Sighting` has left on the run."""
        found = change.watch_each("SMISMEMBER", self.keys.marks(run_id), marks)
        return {mark for mark, left in zip(marks, found, strict=True) if left}

    def leave_marks(self, change: Change, run_id: str, marks: Sequence[str]) -> None:
        change.add(("SADD", self.keys.marks(run_id)), *marks)
        self.drop_marks_if_empty(change, run_id)

    def drop_marks_if_empty(self, change: Change, run_id: str) -> None:
        change.finally_once("unless_exists", self.keys.run(run_id), "DEL", self.keys.marks(run_id))

    def users(self, limit: int | None, offset: int) -> list[tuple[str, int, int]]:
        """The most active first: each user's id, and numbers of events and of runs."""
        found = self.redis.zrevrange(self.keys.users, *page(limit, offset), withscores=True)
        runs = self._batch([("ZCARD", keys.Keys(self.namespace, user).runs) for user, _ in found])
        return [(user, int(events), n) for (user, events), n in zip(found, runs, strict=True)]
