"""The pieces of evidence that the stages gather, and `Evidence`, which INFER reasons over.

They travel between processes as JSON, so most are tuples.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any, Literal, NamedTuple, Protocol

from pydantic import Field

from thence.schemas.base import Model, digest
from thence.schemas.figures import FigureRow
from thence.schemas.memories import Hit, Memory
from thence.schemas.queries import Quotation, ReasoningQuery

MOST_CANDIDATES = 5
"""A recommendation names no more than this."""

MOST_NEAREST = 5
"""Memories kept for a model to read, or a refusal to show, although no rule ties them in."""


class Update(NamedTuple):
    """A later statement by the same person on the same thing."""

    memory_id: str
    earlier: str
    """The sentence of the earlier memory that it concerns."""
    force: Literal["replaces", "may_replace", "adds"]


class Found(Model):
    """A memory on its way to being a hit."""

    memory: Memory
    signals: dict[str, float] = Field(default_factory=dict)
    """Raw measures of its match, which SCORE combines."""
    updates: list[Update] = Field(default_factory=list)

    def with_signals(self, signals: dict[str, float]) -> "Found":
        return self.model_copy(update={"signals": signals})


class Named(NamedTuple):
    """An entity that the goal names."""

    key: str
    name: str
    spellings: list[str]


class Step(NamedTuple):
    """One edge, with the memories that assert it."""

    subject: str
    predicate: str
    object: str
    memory_ids: list[str]


class _Node(Protocol):
    @property
    def key(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def type(self) -> str: ...


class Candidate(NamedTuple):
    """An entity that may be the answer."""

    key: str
    name: str
    type: str

    @classmethod
    def of(cls, node: _Node) -> "Candidate":
        return cls(node.key, node.name, node.type)


class Path(NamedTuple):
    """What leads from the goal to a candidate: some edges, or a sentence that names it."""

    end: Candidate
    strength: float
    steps: list[Step]
    quote: tuple[str, str] | None = None
    """The id of a memory, and a sentence of it."""
    via: tuple[str, ...] = ()
    """The keys of the entities whose runs reflect on the candidate."""

    @property
    def memory_ids(self) -> list[str]:
        asserting = [memory_id for step in self.steps for memory_id in step.memory_ids]
        return [*asserting, self.quote[0]] if self.quote else asserting


class Delivery(NamedTuple):
    """How a candidate's related runs ended."""

    who: Candidate
    successes: float
    runs: int
    closeness: float
    """How near those runs are to the goal, from 0 to 1."""
    source_ids: list[str]
    basis: list[str]
    inherited: bool = False
    """The runs are those of a project on the candidate's path, and not its own."""
    work: str = "related tasks"
    calls: tuple[int, int] | None = None
    """Where none of the runs has an outcome: how many of their calls succeeded, and of how many."""


class Failure(NamedTuple):
    kind: str
    times: int
    source_ids: list[str]
    remedy: str = ""


class ToolRecord(NamedTuple):
    """How a tool's calls ended, among those that the constraints allow."""

    tool: str
    fit: float
    successes: int
    failures: int
    related: bool
    """Only calls on related tasks were counted."""
    source_ids: list[str]
    kinds: list[Failure]


class Precedent(NamedTuple):
    """A past run that is like the task in the goal."""

    task: str
    success: bool
    tools: dict[str, bool]
    """Each tool that it called, and whether a call of it failed."""
    source_ids: list[str]


class Standing(NamedTuple):
    """What a candidate is ranked by."""

    successes: float
    trials: int
    closeness: float = 1.0
    affinity: float = 0.0
    """How strongly the graph ties it to the goal, from 0 to 1."""


class Statement(Model):
    """A sentence that code computed from the evidence: a walked path, a count or a rate.

    A conclusion may take names and numbers from these as well as from the memories it cites.
    """

    kind: Literal["path", "delivery", "tool", "failure", "analogy", "figure"]
    text: str
    source_ids: list[str]
    entities: list[str] = Field(default_factory=list)
    basis: list[str] = Field(default_factory=list)
    """Tallies that it depends on beyond `source_ids`; see `pipeline.proposals.Conclusion`."""
    subject: str
    """What it is about, without its figures: the same before and after a count moves."""
    rate: float | None = None
    answer: str | None = None
    """The name that it offers as an answer."""
    standing: Standing | None = None
    """Set where the statements compete, and only one can be best."""
    strength: float = 1.0
    """How well it fits the goal."""
    rows: list[FigureRow] = Field(default_factory=list)


class Source(Model):
    """What confidence needs to know about a memory that can be cited."""

    confidence: float = 1.0
    witness: str | None = None
    """Memories with the same witness are one piece of evidence. None for a possible echo."""
    derived: bool = False

    @classmethod
    def of(cls, memory: Memory) -> "Source":
        """The events of one run are one witness, and so are notes that say the same."""
        said = memory.run_id or digest(" ".join(memory.content.casefold().split()))
        return cls(
            confidence=memory.confidence,
            witness=said if memory.independent else None,
            derived=memory.kind == "conclusion",
        )


class Choice(NamedTuple):
    """What competing statements compete for."""

    topic: str
    avoiding: bool
    """The worst is wanted, and not the best."""
    rivals: bool = False
    """The goal names the candidates, and they are compared on all of their work."""


class Evidence(Model):
    """What SCORE hands on."""

    query: ReasoningQuery
    kind: str = "summary"
    """The kind of question. docs/reasoning.md describes each."""
    named: list[Named] = Field(default_factory=list)
    hits: list[Hit] = Field(default_factory=list)
    """Best first. For a reasoning job, only memories that bear on the goal."""
    nearest: list[list[Hit]] = Field(default_factory=list)
    """Where there is no statement: the best matches, whether or not they bear on the goal. Each is
    followed by what was later said that may change it."""
    statements: list[Statement] = Field(default_factory=list)
    """Best first."""
    choice: Choice | None = None
    among: str = ""
    """How the goal narrows the candidates, in words: "other than Wren"."""
    partial: bool = False
    """A hub had more answers than were walked."""
    exact: bool = False
    """The statements are the whole answer, so a language model has nothing to add."""
    gap: str = ""
    """What the record lacks, should there be no answer."""
    quotes: list[Quotation] = Field(default_factory=list)
    """What to answer with, where there is no statement."""
    sources: dict[str, Source] = Field(default_factory=dict)
    """Every id that may be cited: those of `hits`, `nearest` and `statements`."""
    details: dict[str, Any] = Field(default_factory=dict)
    """For the trace."""

    @property
    def memories(self) -> dict[str, Hit]:
        """By id, all whose words it holds, the best first."""
        return {hit.id: hit for hit in chain(self.hits, *self.nearest)}

    def updates_to(self, memory_id: str) -> list[Hit]:
        """What was later said that may change one of the `nearest`."""
        return next((later for hit, *later in self.nearest if hit.id == memory_id), [])

    def size(self) -> int:
        return len(self.hits) + len(self.statements)

    def cites(self) -> list[str]:
        return [*self.sources, *held_ids(self.memories.values())]


def held_ids(memories: Iterable[Memory]) -> list[str]:
    """The memories whose words these hold: a call also carries the task of its run."""
    return [id_ for memory in memories for id_ in (memory.id, memory.task_id) if id_]
