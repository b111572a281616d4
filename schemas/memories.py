"""What Thence remembers, and what it concludes."""

from datetime import datetime, timedelta, timezone
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from thence.schemas.audience import sees
from thence.schemas.base import Content, Model, Name, Share, Text, Time, digest, now
from thence.schemas.events import Entity, MemoryType, Relation
from thence.schemas.steps import CallStatus

MemoryKind = Literal[
    "note", "message", "task", "plan", "final_answer", "call", "outcome", "conclusion"
]
InferenceType = Literal["deduction", "induction", "summarization", "analogy"]
DerivedStatus = Literal["active", "stale", "retracted", "expired"]

NOTE_SKEW = timedelta(seconds=2)
"""A note dated further ahead than this is about the future, and does not count until then."""
CLOCK_SKEW = timedelta(minutes=5)
"""The same for steps and turns, whose time is read from a sender's clock, which may be fast."""


def present() -> datetime:
    """The latest time that a note may bear and still count now."""
    return now() + NOTE_SKEW


class Fact(Relation):
    """A relation that a memory asserts."""

    origin: Literal["stated", "text", "model"] = "stated"
    """Whether the sender supplied it, a rule read it in the text, or a model did."""
    replaced_at: datetime | None = None

    def holds(self, as_of: datetime | None = None) -> bool:
        return self.replaced_at is None or (as_of or present()) < self.replaced_at


class Memory(Model):
    """One thing that can be retrieved and cited."""

    id: str
    content: str
    memory_type: MemoryType
    kind: MemoryKind
    time: datetime
    utc_offset: int = 0
    """Minutes by which the sender's time zone was ahead of UTC."""
    confidence: float = 1.0
    event_id: str | None = None
    """The event that it came from. A conclusion has none."""
    run_id: str | None = None
    agent_id: str | None = None
    actor: str | None = None
    user_id: str | None = None
    shared: bool = False
    """A lesson, or a note or a message with no user and no agent's run. Every user sees it, unless
    it has a `run_id`: then only agents that work for no user do."""
    speaker: str | None = None
    role: str | None = None
    metadata: dict[str, Any] = Field(default_factory=dict)
    entities: list[Entity] = Field(default_factory=list)
    """The entities that the sender supplied."""
    mentions: list[Entity] = Field(default_factory=list)
    """The names found in the text, and the speaker and actor. Their types are guesses."""
    relations: list[Fact] = Field(default_factory=list)
    standing: bool = False
    """A user's own words that state an allergy, a preference or a lasting instruction."""
    supersedes: list[str] = Field(default_factory=list)
    outdated_by: list[str] = Field(default_factory=list)
    """Later memories that a model took to make some of this untrue. They are given beside it."""
    expires_at: datetime | None = None
    replaced_at: datetime | None = None
    replaced_by: str | None = None
    corrected: bool = False
    """Its words were wrong. They hold at no time, whatever becomes of the correction."""
    tool: str | None = None
    call_status: CallStatus | None = None
    error_kind: str | None = None
    arguments: Any = None
    """A call's, in `explain`, `failed_calls` and `overview`, while its run's steps are kept."""
    task: str | None = None
    """For a tool call or an outcome, the task of its run."""
    task_id: str | None = None

    @property
    def independent(self) -> bool:
        """False for what an agent or Thence itself said, which may only echo a conclusion."""
        return self.kind not in ("plan", "final_answer", "conclusion") and self.role != "assistant"

    @property
    def local_time(self) -> datetime:
        """Its time in the sender's zone, which is what "yesterday" was said in."""
        try:
            return self.time.astimezone(timezone(timedelta(minutes=self.utc_offset)))
        except OverflowError:  # in the year 1 or 9999
            return self.time

    @property
    def counts_from(self) -> datetime:
        """Its time, less what a fast clock could account for."""
        skew = NOTE_SKEW if self.kind == "note" else CLOCK_SKEW
        return self.time - skew if self.time.year > 1 else self.time

    def visible_to(self, user_id: str | None) -> bool:
        return sees(user_id, self.user_id, self.shared, self.run_id)

    def lapse(
        self, as_of: datetime | None = None
    ) -> Literal["later", "replaced", "expired"] | None:
        """Why it does not hold at `as_of` (by default, now), or None if it does."""
        if self.time > as_of if as_of else self.counts_from > now():
            return "later"
        if self.replaced_at is not None and self.replaced_at <= (as_of or present()):
            return "replaced"
        if self.expires_at is not None and self.expires_at <= (as_of or now()):
            return "expired"
        return None


class Hit(Memory):
    """A memory that bears on a question. For a long text, `content` is the passage that does."""

    score: float
    score_parts: dict[str, float] = Field(default_factory=dict)


class DerivedMemory(Model):
    """A conclusion, with the evidence that it rests on."""

    id: Name = ""
    content: Content
    inference_type: InferenceType
    source_memory_ids: list[Name]
    """Never empty, except that a user is shown only their own and shared sources of a lesson."""
    source_entities: list[Name] = Field(default_factory=list)
    confidence_score: Share
    consistency_checks: int = Field(default=1, ge=0)
    """How many samples were drawn when it was inferred."""
    status: DerivedStatus = "active"
    status_reason: Text | None = None
    created_at: Time = Field(default_factory=now)
    last_verified_at: Time | None = None
    expires_at: Time | None = None

    @model_validator(mode="after")
    def _identify(self) -> Self:
        if not self.id:  # the same words are the same conclusion, so duplicates merge
            self.__dict__["id"] = wording_id(self.content)
        return self


def derived_id(claim: str) -> str:
    """The id of the conclusion that makes `claim`."""
    return f"d-{digest(claim)}"


def wording_id(content: str) -> str:
    """The id of a conclusion that is known only by its words."""
    return derived_id(" ".join(content.casefold().split()))


class Explanation(Model):
    """A memory or a conclusion, and the tree of evidence under it."""

    id: str
    content: str
    status: Literal["active", "stale", "retracted", "expired", "replaced", "forgotten"]
    reason: str | None = None
    memory: Memory | None = None
    conclusion: DerivedMemory | None = None
    sources: list["Explanation"] = Field(default_factory=list)
