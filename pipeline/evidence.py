"""The value that the first four stages build up, and that INFER reasons over."""

from typing import Literal

from pydantic import Field

from thence.schemas.base import Model
from thence.schemas.memories import Hit, Memory
from thence.schemas.queries import ReasoningQuery


class Found(Model):
    """A memory on its way to being a hit."""

    memory: Memory
    signals: dict[str, float] = Field(default_factory=dict)
    """Raw measures of its match, which SCORE combines."""


class Statement(Model):
    """A sentence that code computed from the evidence: a walked path, a count or a rate.

    A conclusion may take names and numbers from these as well as from the memories it cites.
    """

    kind: Literal["path", "delivery", "tool", "failure", "analogy"]
    text: str
    source_ids: list[str]
    entities: list[str] = Field(default_factory=list)
    basis: list[str] = Field(default_factory=list)
    """Tallies that it depends on beyond `source_ids`; see `pipeline.proposals.Conclusion`."""
    subject: str
    """What it is about, without its figures: the same before and after a count moves."""
    rate: float | None = None


class Source(Model):
    """What confidence needs to know about a memory that can be cited."""

    confidence: float = 1.0
    witness: str | None = None
    """Memories with the same witness are one piece of evidence. None for a possible echo."""
    derived: bool = False


class Evidence(Model):
    query: ReasoningQuery
    found: list[Found] = Field(default_factory=list)
    """RETRIEVE and TRAVERSE add to it, FILTER thins it, SCORE turns it into `hits`."""
    hits: list[Hit] = Field(default_factory=list)
    """Best first. For a reasoning job, only memories that bear on the goal."""
    statements: list[Statement] = Field(default_factory=list)
    """Best first."""
    sources: dict[str, Source] = Field(default_factory=dict)
    """Every id that may be cited: those of `hits` and of `statements`."""
