"""The last answer to each question, and what it was built from."""

from collections.abc import Iterator
from typing import Any

import orjson

from thence.pipeline.store import keys, scripts
from thence.pipeline.store.change import Change
from thence.pipeline.store.part import Part
from thence.pipeline.store.policy import Policy
from thence.pipeline.values.evidence import Statement
from thence.pipeline.values.proposals import Inference
from thence.schemas.base import Model, micros_from_now
from thence.schemas.queries import ReasoningQuery, ReasoningTrace

KEPT = 2_000
"""Answers kept in a namespace. Past that, the least recently given go."""
_FOOTING, _ASKED = "footing", "asked"


class Answer(Model):
    revision: int  # first, because answer.lua reads it without parsing the rest
    answerer: str
    until: int | None
    """When its time window moves past some of its evidence."""
    trace: ReasoningTrace


class Footing(Model):
    """What is needed to tell whether new evidence is materially the same."""

    answerer: str
    turn: int
    cites: list[str]
    """Every memory and conclusion that the answer or its trace quotes or rests on."""
    stored: list[str]
    """The conclusions that it stored."""
    facts: str
    statements: list[Statement]
    rates: list[float | None]
    """The statements' rates when INFER last ran, so that small moves cannot add up unseen."""
    inference: Inference


class Answers(Part):
    def current(self, query: ReasoningQuery, *, counted: bool) -> ReasoningTrace | None:
        """The stored answer, if the namespace is as it was then. One round trip."""
        own = self.keys
        names = [own.answers, own.state, own.doubts, own.purges, own.expiring, keys.META]
        now, metric = micros_from_now(), keys.join("answers", "stored") if counted else ""
        args = [self.confined(query).key(), now, metric]
        found = scripts.run(self.redis, "answer", [*names, own.metrics], args)
        if not found:
            return None
        answer = Answer.model_validate_json(found[0])
        if answer.answerer != Policy.model_validate_json(found[1] or "{}").answerer:
            return None
        return answer.trace if answer.until is None or now < answer.until else None

    def footing(self, query: ReasoningQuery) -> Footing | None:
        stored = self.redis.hget(self.keys.answers, keys.join(query.key(), _FOOTING))
        return Footing.model_validate_json(stored) if stored else None

    def put(self, change: Change, answer: Answer, footing: Footing) -> None:
        key = answer.trace.query.key()
        text = answer.model_dump_json()
        change.do("HSET", self.keys.answers, key, text, keys.join(key, _FOOTING), footing.compact())
        asked = [answer.trace.query.model_dump(mode="json", exclude_defaults=True), footing.cites]
        change.do("HSET", self.keys.answers, keys.join(key, _ASKED), orjson.dumps(asked).decode())
        change.do("ZADD", self.keys.answer_ages, micros_from_now(), key)

    def drop(self, change: Change, key: str) -> None:
        change.do("HDEL", self.keys.answers, key, *(keys.join(key, f) for f in (_FOOTING, _ASKED)))
        change.do("ZREM", self.keys.answer_ages, key)

    def asked(self) -> Iterator[tuple[str, dict[str, Any], list[str]]]:
        """Each query's key, the query as JSON, and what its answer cites."""
        for field, stored in self.redis.hscan_iter(self.keys.answers, f"*{_ASKED}", 200):
            query, cites = orjson.loads(stored)
            yield field.partition(keys.SEP)[0], query, cites

    def stored(self, key: str) -> list[str]:
        """Each piece of JSON that is kept for a query."""
        return list(self._fields(self.keys.answers, [key, keys.join(key, _FOOTING)]).values())

    def trim(self) -> None:
        if surplus := self.redis.zrevrange(self.keys.answer_ages, KEPT, -1):
            change = self.change()
            for key in surplus:
                self.drop(change, key)
            change.commit()
