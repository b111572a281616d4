"""What an operator has laid down: rules, and decisions on lessons. None of it cites evidence."""

from collections.abc import Sequence
from typing import NamedTuple

from thence.pipeline.store.change import Change
from thence.pipeline.store.part import Part
from thence.schemas.rules import RulesFile, Verdict, WrittenRule


class StoredVerdict(Verdict):
    seen: str = ""
    """A digest of the words that the operator saw. Only those may reach other users."""


class Reviews(NamedTuple):
    since: int | None
    """Lessons that were first drawn after this wait for approval. None if they need none."""
    verdicts: dict[str, StoredVerdict]


class Rules(Part):
    def applied(self, change: Change | None = None) -> list[WrittenRule]:
        """In the order of their file. With a `change`, that commits only if they are the same."""
        read = change.watch if change else self.redis.execute_command
        text = read("HGET", self.keys.rules, "file")
        return RulesFile.model_validate_json(text).rules if text else []

    def apply(self, change: Change, rules: Sequence[WrittenRule]) -> None:
        change.do("HSET", self.keys.rules, "file", RulesFile(rules=list(rules)).compact())
        change.do("DEL", self.keys.carried)
        change.add(("SADD", self.keys.carried), *(each.id for each in rules if each.learned))
        self.note_namespace(change)

    def reviews(self) -> Reviews:
        pipe = self.redis.pipeline(transaction=False)
        since, stored = pipe.hget(self.keys.rules, "since").hgetall(self.keys.verdicts).execute()
        verdicts = {id_: StoredVerdict.model_validate_json(text) for id_, text in stored.items()}
        return Reviews(None if since is None else int(since), verdicts)

    def hold_from(self, change: Change, time: int | None) -> None:
        if time is None:
            change.do("HDEL", self.keys.rules, "since")
        else:
            change.do("HSETNX", self.keys.rules, "since", time)
            self.note_namespace(change)

    def decide(self, change: Change, lesson_id: str, verdict: StoredVerdict) -> None:
        if verdict.decision == "undecided":
            change.do("HDEL", self.keys.verdicts, lesson_id)
        else:
            change.do("HSET", self.keys.verdicts, lesson_id, verdict.compact())
