"""What a reasoner proposes, and what INFER makes of it."""

from typing import Any, Literal, Protocol

from pydantic import Field

from thence.pipeline.values.evidence import Evidence
from thence.schemas.base import Model
from thence.schemas.memories import InferenceType
from thence.schemas.queries import AnswerBasis, Rejection
from thence.schemas.usage import TokenUsage


class Claim(Model):
    """What a conclusion asserts, apart from its wording. Samples are compared on this."""

    subject: str
    predicate: str
    object: str = ""
    negated: bool = False
    sole: bool = False
    """Only one subject can have this predicate and object, as with "is the best for"."""


class Offset(Model):
    """Words of a source that place a day, as a distance from that source's own time."""

    source_id: str
    quote: str
    amount: int
    """Negative for the past."""
    unit: Literal["day", "week", "month", "year"]


class Counted(Model):
    """Things that the sources name one by one. Code counts them."""

    what: str
    items: list[str]


class Proposal(Model):
    """A conclusion that has not been checked yet."""

    content: str
    claim: Claim
    inference_type: InferenceType
    source_ids: list[str]
    quotes: list[str] = Field(default_factory=list)
    offsets: list[Offset] = Field(default_factory=list)
    counted: list[Counted] = Field(default_factory=list)
    entities: list[str] = Field(default_factory=list)
    basis: list[str] = Field(default_factory=list)
    strength: float = 1.0
    """How well the evidence fits the claim, from 0 to 1. Code computes it, never a model."""
    kept: bool = True
    """False for what only backs the answer: it is voted on and cited, but never stored."""
    copied: bool = False
    """It is a few words out of the memory that it cites, and is given with that memory."""


class Sample(Model):
    """One attempt at the answer. With no proposals, the evidence was insufficient."""

    seed: int
    backwards: bool = False
    """It was shown the evidence in reverse. A claim then has to be made from both orders."""
    answer: str = ""
    answer_entities: list[str] = Field(default_factory=list)
    proposals: list[Proposal] = Field(default_factory=list)


class Draw(Model):
    """A reasoner's attempts at one question."""

    samples: list[Sample] = Field(default_factory=list)
    failure: str | None = None
    """Why there are too few samples to vote on."""
    unusable: list[Rejection] = Field(default_factory=list)
    """The replies that gave no sample."""
    or_quote: bool = False
    """Should the samples establish nothing, the evidence's quotations are the answer."""
    usage: TokenUsage = Field(default_factory=TokenUsage)


class Reasoner(Protocol):
    """Proposes answers. It never checks or stores them: every reasoner meets the same checks."""

    name: str
    is_model: bool
    """A language model is slow and may invent, so it has its own queue and stricter checks."""

    def draw(self, evidence: Evidence) -> Draw:
        """A sample for each consistency check. Seed 0 takes the evidence as it is, and the other
        seeds perturb it. Raises `RetryLaterError` if a failure may pass."""
        ...


class Conclusion(Model):
    """A proposal that was grounded and won the vote, or a lesson that reflection computed."""

    claim_key: str
    """Conclusions with the same key are one conclusion, whatever their wording or figures."""
    content: str
    inference_type: InferenceType
    source_ids: list[str]
    entities: list[str] = Field(default_factory=list)
    basis: list[str] = Field(default_factory=list)
    """Tallies that its figures come from, where citing every counted event is not practical.

    Built with `tool_basis` and `actor_basis`. When one loses an event, the conclusion goes stale.
    """
    confidence: float
    samples: int = 1


class Inference(Model):
    """The result of INFER."""

    status: Literal["answered", "insufficient_evidence"]
    answer: str
    basis: AnswerBasis | None = None
    answer_entities: list[str] = Field(default_factory=list)
    source_ids: list[str] = Field(default_factory=list)
    """All that the answer may have drawn on, whether or not a conclusion is stored."""
    contested: bool = False
    conclusions: list[Conclusion] = Field(default_factory=list)
    rejections: list[Rejection] = Field(default_factory=list)
    seeds: list[int] = Field(default_factory=list)
    reasoner: str
    fallback_reason: str | None = None
    token_usage: TokenUsage = Field(default_factory=TokenUsage)

    @property
    def details(self) -> dict[str, Any]:
        return {"seeds": self.seeds, "rejected": len(self.rejections)}

    def size(self) -> int:
        return len(self.conclusions)

    def cites(self) -> list[str]:
        return [*self.source_ids, *(id_ for each in self.conclusions for id_ in each.source_ids)]


def tool_basis(tool: str) -> str:
    return f"tool:{tool}"


def actor_basis(actor: str) -> str:
    return f"actor:{actor}"
