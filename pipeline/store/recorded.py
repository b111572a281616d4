"""The model inputs that timelines record, as forgetting searches and edits them."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import orjson

from thence.pipeline.store import inputs, keys, scripts
from thence.pipeline.store.change import Change
from thence.pipeline.store.part import Part
from thence.pipeline.store.timelines import INPUT, Step, Timelines

ModelMessage = dict[str, Any]


class RunInputs:
    """One run's raw steps and the pieces of their inputs, read once."""

    def __init__(self, steps: dict[str, Step], pieces: dict[str, str]) -> None:
        self.steps, self._pieces = steps, pieces

    def seen_by(self, event_ids: Iterable[str]) -> set[str]:
        """The names of the pieces that these steps' inputs are made of."""
        references = (self.steps[event_id].get(INPUT) for event_id in event_ids)
        return {n for each in references if each for n in inputs.names(each, self._pieces)}

    def unseen_by(self, event_ids: Iterable[str]) -> set[str]:
        return self._pieces.keys() - self.seen_by(event_ids)

    def messages(self) -> dict[str, ModelMessage]:
        found = self._pieces.items()
        return {name: orjson.loads(text) for name, text in found if text.startswith("{")}


class Recorded(Part):
    def runs(self, layer: str | None, after: str, count: int) -> tuple[list[str], str | None]:
        """Some runs that have inputs, in one layer or in any, and the `after` for the next."""
        start, end = ("-", "+") if layer is None else keys.under(layer)
        start = f"({after}" if after else start
        found = self.redis.zrangebylex(self.keys.recorded, start, end, 0, count)
        following = found[-1] if len(found) == count else None
        return [member.partition(keys.SEP)[2] for member in found], following

    def holding(
        self, run_ids: Sequence[str], clues: Collection[Sequence[str]]
    ) -> dict[str, dict[str, ModelMessage]]:
        """By run and name, the messages that hold all the words of any one clue.

        Redis does the looking, so that only those messages travel.
        """
        names, args = [self.keys.inputs(run_id) for run_id in run_ids], [orjson.dumps([*clues])]
        found: dict[str, dict[str, ModelMessage]] = {}
        for run, name, text in scripts.run(self.redis, "holding", names, args, flags="no-writes"):
            found.setdefault(run_ids[run - 1], {})[name] = orjson.loads(text)
        return found

    def metadata(self, run_id: str) -> list[dict[str, Any]]:
        """That of each of the run's steps."""
        return [step["metadata"] for step in self._steps(run_id).values() if "metadata" in step]

    def _steps(self, run_id: str) -> dict[str, Step]:
        return Timelines(self.redis, self.namespace, self.keys).of_runs([run_id])[run_id]

    def read(self, change: Change, run_id: str) -> RunInputs | None:
        """None if it has no inputs. `change` commits only if no step joins the run meanwhile."""
        change.watch("HLEN", self.keys.steps(run_id))
        if not (pieces := self.redis.hgetall(self.keys.inputs(run_id))):
            return None
        return RunInputs(self._steps(run_id), pieces)

    def remove(self, change: Change, run_id: str, names: Iterable[str]) -> None:
        change.add(("HDEL", self.keys.inputs(run_id)), *names)

    def replace(self, change: Change, run_id: str, name: str, message: ModelMessage) -> None:
        key = self.keys.inputs(run_id)
        change.expect(1, "HEXISTS", key, name)
        change.do("HSET", key, name, orjson.dumps(message).decode())
