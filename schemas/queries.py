"""Questions, and the traces of their answers."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, get_args

import orjson
from pydantic import Field, model_validator

from thence.schemas import limits
from thence.schemas.base import FEW, Goal, Model, Name, Share, Time, digest, now
from thence.schemas.events import MemoryType
from thence.schemas.figures import FigureRequest, FigureRow
from thence.schemas.memories import DerivedMemory, Hit
from thence.schemas.usage import TokenUsage
from thence.schemas.values import JsonObject

Stage = Literal["retrieve", "traverse", "filter", "score", "infer", "write_back"]
STAGES: tuple[Stage, ...] = get_args(Stage)
AnswerBasis = Literal["computed", "quoted", "model"]
JobStatus = Literal["queued", "running", "done", "failed", "cancelled"]

_Names = Annotated[list[Name], FEW]
_CENTURY_DAYS = 36_525


class ReasoningConstraints(Model):
    """What may count as evidence or as an answer. An absent or empty list allows everything."""

    entity_types: _Names | None = None
    """What the answer may be."""
    memory_types: list[MemoryType] | None = None
    relationships: _Names | None = None
    """Which stated edges may be walked."""
    time_range_days: float | None = Field(default=None, gt=0, le=_CENTURY_DAYS)
    """Counted back from `as_of`, or from now."""
    as_of: Time | None = None
    min_confidence: Share = 0.0
    metadata: JsonObject | None = None
    actors: _Names | None = None
    run_ids: _Names | None = None
    user_id: Name | None = None
    """Only this user's data, what is shared, and lessons."""
    require_tool_success: bool = False
    """A candidate needs a success on related work. Its failures still count against it."""
    min_tool_success_rate: Share | None = None

    def since(self) -> datetime | None:
        """The start of the time window, if there is one."""
        if self.time_range_days is None:
            return None
        try:
            return (self.as_of or now()) - timedelta(days=self.time_range_days)
        except OverflowError:  # the window starts before the year 1
            return None


class ReasoningQuery(Model):
    goal: Goal
    figure: FigureRequest | None = None
    """What to count. With it, the goal is only a label, is not read, and may be left out."""
    constraints: ReasoningConstraints = Field(default_factory=ReasoningConstraints)
    reasoning_depth: int = Field(default=3, ge=1, le=5)
    max_results: int = Field(default=10, ge=1, le=limits.PAGE_ITEMS)
    consistency_checks: int = Field(default=3, ge=1, le=25)
    write_derived: bool = True
    ttl_seconds: float | None = Field(default=None, gt=0, le=_CENTURY_DAYS * 86_400)

    @model_validator(mode="before")
    @classmethod
    def _labelled(cls, given: Any) -> Any:
        asks_for_figure = isinstance(given, dict) and given.get("figure") is not None
        return {"goal": "A figure", **given} if asks_for_figure else given

    def key(self) -> str:
        """The same for two queries exactly when they ask the same thing."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return digest(orjson.dumps(fields, option=orjson.OPT_SORT_KEYS).decode(), size=12)


class StageTrace(Model):
    """What one stage did."""

    stage: Stage
    count_in: int
    count_out: int
    time_ms: float
    details: dict[str, Any] = Field(default_factory=dict)


class Rejection(Model):
    """A proposed conclusion or answer that was not accepted, and why."""

    content: str
    rule: str
    reason: str


class Quotation(Model):
    """Words of a memory, with who said them and when."""

    memory_id: str
    text: str


class ReasoningTrace(Model):
    """An answer, and how it was reached."""

    query: ReasoningQuery
    status: Literal["answered", "insufficient_evidence"]
    final_answer: str
    basis: AnswerBasis | None = None
    """Whether the answer was computed from edges and counters, is quoted from memories, or was
    concluded by a language model. None if there is no answer."""
    answer_entities: list[str] = Field(default_factory=list)
    source_ids: list[str] = Field(default_factory=list)
    """The memories that the answer cites, whether or not it stored a conclusion."""
    figures: list[FigureRow] = Field(default_factory=list)
    """If the answer is a figure, its numbers, in the order of its words."""
    closest: list[Quotation] = Field(default_factory=list)
    """With no answer, the memories nearest to the question. They may be beside the point."""
    contested: bool = False
    """The samples reached no majority, so nothing was stored."""
    derived_memories: list[DerivedMemory] = Field(default_factory=list)
    evidence: list[Hit] = Field(default_factory=list)
    rejections: list[Rejection] = Field(default_factory=list)
    steps: list[StageTrace] = Field(default_factory=list)
    cached: bool = False
    """INFER did not run: a stored answer still stands."""
    reasoner: str
    fallback_reason: str | None = None
    """Why the evidence reasoner answered in place of the model."""
    token_usage: TokenUsage = Field(default_factory=TokenUsage)
    execution_time_ms: float = 0.0
