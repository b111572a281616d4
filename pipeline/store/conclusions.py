"""Conclusions, and the index from each source to what rests on it.

Every change here is made under `State.take_turn`, so it may rely on what it read.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from pydantic import Field

from thence.pipeline.store import audiences, journal, keys
from thence.pipeline.store.change import Change
from thence.pipeline.store.part import Part
from thence.pipeline.values.labels import labels
from thence.schemas.base import Model
from thence.schemas.examples import MARK, Example
from thence.schemas.lessons import Rule
from thence.schemas.memories import DerivedMemory, DerivedStatus, Memory
from thence.schemas.queries import ReasoningQuery

Origin = Literal["question", "lesson", "example", "user"]


class StoredConclusion(Model):
    derived: DerivedMemory
    origin: Origin
    user_id: str | None = None
    """Who asked for it, added it or taught it. Only that user and the operator see it."""
    basis: list[str] = Field(default_factory=list)
    inherited: list[str] = Field(default_factory=list)
    """Once it is withdrawn: its premises' sources then, which its words may still quote."""
    query: ReasoningQuery | None = None
    """The question that last gave it. Asking that again is how it is verified."""
    reasoner: str | None = None
    revision: int = 0
    """The namespace's revision when it was last verified."""
    rule: Rule | None = None
    """For a lesson that a call can be checked against."""
    example: Example | None = None
    """Like a rule, it is dropped when the conclusion is withdrawn."""
    private: bool = False
    """A lesson that reaches no user. Its rule, if it has one, binds only runs that have none."""
    muted: bool = False
    deferrals: int = 0
    """How many times in a row verifying it has been tried without a result."""

    @property
    def id(self) -> str:
        return self.derived.id

    @property
    def shared(self) -> bool:
        return self.origin in ("lesson", "example") and not (
            self.user_id or self.private or self.muted
        )

    def is_for(self, user_id: str | None) -> bool:
        """Whether a lesson is given to this user's agent; with None, to one that has no user."""
        is_own = self.user_id == user_id and (self.rule is not None or not self.private)
        return self.shared or (is_own and not self.muted)

    def with_derived(self, **fields: object) -> "StoredConclusion":
        return self.model_copy(update={"derived": self.derived.model_copy(update=fields)})

    def links(self) -> set[str]:
        sources = [*self.derived.source_memory_ids, *self.inherited, *map(basis_source, self.basis)]
        if self.query is not None:
            sources.append(question_source(self.query))
            sources += map(label_source, labels(self.query.constraints.metadata))
        if self.user_id is not None:
            sources.append(label_source(audiences.user_tag(self.user_id)))
        return {keys.join(source, self.id) for source in sources}

    def as_memory(self) -> Memory:
        return Memory(
            id=self.id,
            content=self.derived.content,
            memory_type="derived",
            kind="conclusion",
            time=self.derived.created_at,
            user_id=self.user_id,
            shared=self.shared,
            metadata=MARK if self.origin == "example" else {},
            confidence=self.derived.confidence_score,
            expires_at=self.derived.expires_at,
        )


def basis_source(basis: str) -> str:
    """A tally as a source. No memory's id begins with the separator."""
    return keys.SEP + basis


def is_basis(source: str) -> bool:
    return source.startswith(keys.SEP)


def question_source(query: ReasoningQuery) -> str:
    """Lets the index of sources also find the conclusions that a question gave."""
    return basis_source(f"question:{query.key()}")


def label_source(label: str) -> str:
    """Likewise the conclusions of a user, or those drawn under a constraint on metadata."""
    return basis_source(f"label:{label}")


class Conclusions(Part):
    def get(self, ids: Iterable[str]) -> dict[str, StoredConclusion]:
        """For a user: their own, and the lessons that are active."""
        found = self._fields(self.keys.conclusions, list(ids)).values()
        return {
            each.id: each
            for each in map(StoredConclusion.model_validate_json, found)
            if self.owns(each.user_id) or (each.shared and each.derived.status == "active")
        }

    def taken(self, change: Change, ids: Sequence[str]) -> set[str]:
        """Those of these ids that anyone's conclusion has."""
        found = change.watch_each("HMGET", self.keys.conclusions, ids)
        return {name for name, stored in zip(ids, found, strict=True) if stored}

    def ids(self, statuses: Sequence[DerivedStatus]) -> list[str]:
        """The latest to get its status first."""
        groups = [self.keys.with_status(status) for status in statuses]
        if self.user_id is None:
            return list(self.redis.zunion(groups))[::-1]
        ids = self.labelled(audiences.user_tag(self.user_id))
        ids += self.redis.zrange(self.keys.shelf(audiences.SHARED, "conclusion"), 0, -1)
        scores = self._batch([("ZMSCORE", group, *ids) for group in groups]) if ids else []
        rows = [(float(t), i) for each in scores for i, t in zip(ids, each, strict=True) if t]
        return [conclusion_id for _, conclusion_id in sorted(rows, reverse=True)]

    def any_active(self) -> bool:
        return bool(self.redis.exists(self.keys.with_status("active")))

    def labelled(self, label: str) -> list[str]:
        """The ids of a user's conclusions, or of those drawn under a constraint on metadata."""
        return self.resting_on([label_source(label)]).get(label_source(label), [])

    def latest(self, statuses: Sequence[DerivedStatus], each: int) -> list[StoredConclusion]:
        """The last to have got each of these statuses."""
        if self.user_id is not None:
            return list(self.get(i for s in statuses for i in self.ids([s])[:each]).values())
        groups = map(self.keys.with_status, statuses)
        pages = self._batch([("ZREVRANGE", group, 0, each - 1) for group in groups])
        return list(self.get(id_ for page in pages for id_ in page).values())

    def scan(self) -> Iterator[StoredConclusion]:
        """All of them, or for a user their own."""
        if self.user_id is not None:
            yield from self.get(self.labelled(audiences.user_tag(self.user_id))).values()
            return
        for _, text in self.redis.hscan_iter(self.keys.conclusions, count=200):
            yield StoredConclusion.model_validate_json(text)

    def resting_on(self, sources: Sequence[str]) -> dict[str, list[str]]:
        """For each source, the ids of the conclusions that cite it, whatever their status."""
        ranges = [("ZRANGEBYLEX", self.keys.supports, *keys.under(s)) for s in sources]
        return {
            source: [member.rpartition(keys.SEP)[2] for member in members]
            for source, members in zip(sources, self._batch(ranges), strict=True)
            if members
        }

    def given_by(self, query: ReasoningQuery) -> list[StoredConclusion]:
        """The conclusions that this question was the last to give."""
        source = question_source(query)
        return list(self.get(self.resting_on([source]).get(source, [])).values())

    def bar(self, change: Change, mark: str, time: int, user_id: str | None = None) -> None:
        """What a user forgets is barred for them alone."""
        field = _own_marks(user_id) + mark
        change.do("HSET", self.keys.barred, field, time)
        journal.note(self, change, "conclusions", keys.join(field, str(time)))

    def barred(self) -> dict[str, int]:
        """The marks of the forgotten conclusions that bind this reader, and when each was made."""
        own = _own_marks(self.user_id)
        marks = self.redis.hgetall(self.keys.barred).items()
        return {mark.removeprefix(own): int(time) for mark, time in marks}

    def unbar(self, change: Change, user_id: str) -> None:
        for mark, _ in self.redis.hscan_iter(self.keys.barred, f"{_own_marks(user_id)}*", 1_000):
            change.do("HDEL", self.keys.barred, mark)


def barred_id(mark: str) -> str:
    """The id in a mark that the operator reads, where a user's has that user's tag before it."""
    return mark.rpartition(keys.SEP)[2]


def marks_noted(items: Iterable[str]) -> dict[str, int]:
    """Each mark that `Conclusions.bar` put in the journal, with its latest time."""
    parts = (item.rpartition(keys.SEP) for item in sorted(items))
    return {mark: int(time) for mark, _, time in parts}


def _own_marks(user_id: str | None) -> str:
    return "" if user_id is None else keys.join(audiences.user_tag(user_id), "")
