"""A namespace's counters, and the doubts that must be settled before anything is read."""

import os
from typing import Literal, NamedTuple

from thence.pipeline.store import keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.part import Part
from thence.schemas.base import now, to_micros

Doubt = Literal[
    "event",  # a note that supersedes it has come or gone
    "relation",  # an assertion about an exclusive subject and predicate has come or gone
    "forgotten",  # what rests on this source or tally is to be withdrawn, and its text removed
    "replaced",  # what rests on it is to be withdrawn
    "expired",
    "withdrawn",
    "weakened",  # a conclusion's confidence fell, and what rests on it must not exceed it
    "traces",  # stored answers and jobs may quote something forgotten
]


class Counters(NamedTuple):
    revision: int = 0
    """Moves when evidence is applied, indexed or removed. Answers are stamped with it."""
    turn: int = 0
    """Moves with every removal and every change to a conclusion, which makes those take turns."""
    withdrawn: int = 0
    """The last turn in which anything stopped holding."""
    forgotten_events: int = 0
    forgotten_memories: int = 0
    forgotten_conclusions: int = 0


class Snapshot(NamedTuple):
    counters: Counters
    unsettled: bool


class State(Part):
    def read(self) -> Snapshot:
        pipe = self.redis.pipeline(transaction=False)
        pipe.hmget(self.keys.state, Counters._fields)
        pipe.exists(self.keys.doubts, self.keys.purges)
        pipe.zcount(self.keys.expiring, "-inf", to_micros(now()))
        values, pending, expired = pipe.execute()
        return Snapshot(Counters(*(int(v or 0) for v in values)), bool(pending or expired))

    def take_turn(self, change: Change) -> int:
        """Make `change` fail if any other that takes a turn commits first. Returns its number."""
        turn = int(change.watch("HGET", self.keys.state, "turn") or 0) + 1
        change.do("HSET", self.keys.state, "turn", turn)
        return turn

    def require_settled(self, change: Change) -> None:
        change.expect(0, "EXISTS", self.keys.doubts, self.keys.purges)

    def revise(self, change: Change) -> None:
        change.finally_once("HINCRBY", self.keys.state, "revision", "1")

    def note_withdrawal(self, change: Change, turn: int) -> None:
        change.finally_once("HSET", self.keys.state, "withdrawn", str(turn))
        self.revise(change)

    def doubt(self, change: Change, kind: Doubt, subject: str = "") -> None:
        change.add(("HSET", self.keys.doubts), keys.join(kind, subject), os.urandom(6).hex())
        self.mark_busy(change)

    def take_doubts(self, change: Change, limit: int) -> dict[str, list[str]]:
        """Some doubts, by kind. `change` clears each, unless it is raised again meanwhile."""
        found = self.redis.hrandfield(self.keys.doubts, limit, withvalues=True) or []
        pairs = list(zip(found[::2], found[1::2], strict=True))
        # Traces are checked last and once, against what is left after everything else.
        others = [pair for pair in pairs if not pair[0].startswith("traces")]
        doubts: dict[str, list[str]] = {}
        for field, token in others or pairs:
            change.do("hdel_if", self.keys.doubts, field, token)
            kind, _, subject = field.partition(keys.SEP)
            doubts.setdefault(kind, []).append(subject)
        return doubts
