"""The events of each run, in order."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from thence.pipeline.store import audiences, bodies, inputs, keys, scripts
from thence.pipeline.store.change import Change, chunks
from thence.pipeline.store.ledger import Entry, memory_id
from thence.pipeline.store.owners import Owner, Owners
from thence.pipeline.store.part import Part, page
from thence.schemas.memories import Memory

Step = dict[str, Any]
"""An event as its sender supplied it, as plain JSON."""

INPUT = "model_input_messages"
_STEPS_AT_ONCE = 2_000
_RANKS = ("system_prompt", "task", "message", "planning", "action", "final_answer", "outcome")
_MESSAGE_RANK = str(_RANKS.index("message"))


def order(kind: str, step_number: int, arrival: int) -> str:
    """Sorts events that share a time as a run would have them.

    Only turns of a conversation fall back on arrival, for they have nothing else to go by.
    """
    kind = "action" if kind == "advice" else kind  # they share a run's step numbers
    rank = _RANKS.index(kind) if kind in _RANKS else len(_RANKS)
    place = f"{arrival if kind == 'message' else step_number:x}"
    return f"{rank}{len(place):x}{place}"


def is_only_said(member: str) -> bool:
    """Whether a member of a run's sorted set is a message."""
    return member[0] == _MESSAGE_RANK


def _recorded(run_id: str, user_id: str | None) -> str:
    return keys.join(audiences.layer_of(user_id), run_id)


class Timelines(Part):
    def add(
        self, change: Change, entry: Entry, step: Step | None, memories: Sequence[Memory]
    ) -> None:
        """`memories` are the event's own, which must be stored in the same change."""
        if entry.run_id is None:
            return
        change.add(("ZADD", self.keys.run(entry.run_id)), str(entry.time), entry.member)
        self._list(change, entry.run_id, entry.user_id)
        if step is None:
            return
        if INPUT in step and not isinstance(step[INPUT], str):  # an upgrade brings a reference
            reference, pieces = inputs.pack(step[INPUT])
            step = step | {INPUT: reference}
            for name, piece in pieces.items():
                change.put(self.keys.inputs(entry.run_id), name, piece)
        if INPUT in step:
            self.note_inputs(change, entry.run_id, entry.user_id)
        packed = bodies.pack_step(step, entry.run_id, [memory.content for memory in memories])
        change.add(("HSET", self.keys.steps(entry.run_id)), entry.id, packed)
        change.add(("ZADD", self.keys.timelines, "GT"), str(entry.arrival), entry.run_id)
        if entry.type == "advice" or step.get("held_out") is not None:
            change.add(("ZADD", self.keys.advised, "GT"), str(entry.time), entry.run_id)

    def remove(self, change: Change, entry: Entry) -> None:
        if entry.run_id is None:
            return
        change.do("ZREM", self.keys.run(entry.run_id), entry.member)
        self._list(change, entry.run_id, entry.user_id)
        steps = self.keys.steps(entry.run_id)
        change.do("HDEL", steps, entry.id)
        change.do("unless_exists", steps, "ZREM", self.keys.timelines, entry.run_id)
        change.do("unless_exists", steps, "ZREM", self.keys.advised, entry.run_id)
        change.do("unless_exists", steps, "DEL", self.keys.inputs(entry.run_id))
        recorded = _recorded(entry.run_id, entry.user_id)
        change.do("unless_exists", steps, "ZREM", self.keys.recorded, recorded)

    def hand_over(self, change: Change, old: Entry, new: Entry) -> None:
        if new.run_id is not None and old.user_id != new.user_id:
            self._list(change, new.run_id, new.user_id)
            change.do("ZREM", self.keys.recorded, _recorded(new.run_id, old.user_id))
            self.note_inputs(change, new.run_id, new.user_id)

    def _list(self, change: Change, run_id: str, user_id: str | None) -> None:
        """Keep a run's place among the operator's runs, and among its user's."""
        change.finally_once("follow", self.keys.all_runs, run_id, self.keys.run(run_id))
        if user_id is not None:
            own = keys.Keys(self.namespace, user_id).runs
            change.finally_once("follow", own, run_id, self.keys.run(run_id))

    def note_inputs(self, change: Change, run_id: str, user_id: str | None) -> None:
        """List the run among those in which a copy may lie, if it has model inputs."""
        member = _recorded(run_id, user_id)
        change.finally_once(
            "if_exists", self.keys.inputs(run_id), "ZADD", self.keys.recorded, "0", member
        )

    def kept(self, run_id: str) -> set[str]:
        """The ids of the run's events whose raw steps are still kept."""
        return set(self.redis.hkeys(self.keys.steps(run_id)))

    def event_ids(self, run_id: str, limit: int | None = None, offset: int = 0) -> list[str]:
        members = self.redis.zrange(self.keys.run(run_id), *page(limit, offset))
        return [member.partition(keys.SEP)[2] for member in members]

    def extents(self, run_ids: Sequence[str]) -> list[tuple[int, int, int]]:
        """For each run, its number of events and the times of its first and last."""
        pipe = self.redis.pipeline(transaction=False)  # a full Redis refuses MULTI
        for key in map(self.keys.run, run_ids):
            pipe.zcard(key).zrange(key, 0, 0, withscores=True).zrange(key, -1, -1, withscores=True)
        replies = pipe.execute()
        return [
            (count, int(first[0][1]), int(last[0][1])) if first and last else (0, 0, 0)
            for count, first, last in zip(replies[::3], replies[1::3], replies[2::3], strict=True)
        ]

    def steps(self, entries: Iterable[Entry], *, with_inputs: bool = True) -> dict[str, Step]:
        """The raw events that are still kept, by id."""
        placed: list[tuple[str, str]] = [
            (entry.run_id, entry.id) for entry in entries if entry.run_id is not None
        ]
        stored = self._batch([("HGET", self.keys.steps(run), name) for run, name in placed])
        pieces: dict[str, dict[str, str]] = {}
        steps = {}
        kept = [(*placed[at], text) for at, text in enumerate(stored) if text]
        for run_id, event_id, step in self._unpacked(kept):
            steps[event_id] = step
            reference = step.pop(INPUT, None)
            if reference is not None and with_inputs:
                if run_id not in pieces:
                    pieces[run_id] = self.redis.hgetall(self.keys.inputs(run_id))
                step[INPUT] = inputs.unpack(reference, pieces[run_id])
        return steps

    def of_runs(self, run_ids: Sequence[str]) -> dict[str, dict[str, Step]]:
        """By run and id, all the raw events that are kept, with references for model inputs."""
        stored = self._batch([("HGETALL", self.keys.steps(run_id)) for run_id in run_ids])
        runs = zip(run_ids, stored, strict=True)
        kept = [(run_id, name, text) for run_id, steps in runs for name, text in steps.items()]
        found: dict[str, dict[str, Step]] = {run_id: {} for run_id in run_ids}
        for run_id, event_id, step in self._unpacked(kept):
            found[run_id][event_id] = step
        return found

    def _unpacked(self, kept: Sequence[tuple[str, str, str]]) -> Iterator[tuple[str, str, Step]]:
        """Each run id, event id and stored step, but for any that was forgotten just now."""
        for part in chunks(kept, _STEPS_AT_ONCE):
            needed = [
                [memory_id(event_id, index) for index in range(bodies.texts_needed(stored))]
                for _, event_id, stored in part
            ]
            memories = self._fields(self.keys.memories, [name for ids in needed for name in ids])
            for (run_id, event_id, stored), ids in zip(part, needed, strict=True):
                if all(name in memories for name in ids):
                    texts = [bodies.content_of(name, memories[name]) for name in ids]
                    yield run_id, event_id, bodies.unpack_step(stored, run_id, texts)

    def drop_step(self, change: Change, entry: Entry) -> None:
        """The event stays in its run, which goes on without showing it."""
        if entry.run_id is not None:
            change.do("HDEL", self.keys.steps(entry.run_id), entry.id)

    def neighbours(self, memories: Iterable[Memory], reach: int) -> dict[str, dict[int, str]]:
        """For each message, the ids of those up to `reach` turns before (negative) and after."""
        turns = [(m.id, m.run_id) for m in memories if m.kind == "message" and m.run_id]
        if not turns:
            return {}
        args = [part for turn, run_id in turns for part in (turn, self.keys.run(run_id))]
        head = [reach, Entry._fields.index("order")]
        found = scripts.run(
            self.redis, "neighbours", [self.keys.ledger], [*head, *args], flags="no-writes"
        )
        return {
            turn: {-n: other for n, other in enumerate(before, 1)} | dict(enumerate(after, 1))
            for (turn, _), (before, after) in zip(turns, found, strict=True)
        }

    def trim(self, before: int, limit: int) -> int:
        """Drop the raw steps of up to `limit` runs that nothing has joined since `before`."""
        change = self.change()
        idle = self.redis.zrangebyscore(self.keys.timelines, "-inf", before, 0, limit, True)
        owners = Owners(self.redis, self.namespace, self.keys).of([run for run, _ in idle])
        for run_id, arrival in idle:
            user_id = owners.get(run_id, Owner()).user_id
            change.do("ZREM", self.keys.recorded, _recorded(run_id, user_id))
            change.expect(arrival, "ZSCORE", self.keys.timelines, run_id)
            change.do("UNLINK", self.keys.steps(run_id), self.keys.inputs(run_id))
            change.do("ZREM", self.keys.timelines, run_id)
            change.do("ZREM", self.keys.advised, run_id)
        return len(idle) if idle and change.commit() else 0
