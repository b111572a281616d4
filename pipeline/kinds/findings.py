"""What every kind of question has in common.

A kind is one module. Its `gather` runs in TRAVERSE, and gives `Findings` if the question is of that
kind. FILTER and SCORE then call the methods of those findings, which read nothing more.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import ClassVar, Self

from pydantic import Field

from thence.pipeline.constraints import Constraints
from thence.pipeline.graph.walker import Walker
from thence.pipeline.index.resources import Resources
from thence.pipeline.store.graph import Node
from thence.pipeline.values.evidence import Choice, Found, Path, Source, Statement
from thence.pipeline.values.question import Question
from thence.schemas.base import Model


@dataclass
class Inquiry:
    """What a kind of question gathers its findings with."""

    question: Question
    found: list[Found]
    nodes: list[Node]
    """The entities that the goal names, except those that it rules out."""
    walker: Walker
    resources: Resources
    removed: Counter[str] = field(default_factory=Counter)
    """How many runs each constraint kept from being counted."""

    @property
    def allowed(self) -> Constraints:
        return self.walker.allowed


class Findings(Model):
    kind: str
    paths: list[Path] = Field(default_factory=list)
    """The edges and sentences that lead to each candidate."""
    sources: dict[str, Source] = Field(default_factory=dict)
    """The tasks, calls and outcomes that its figures cite."""
    among: str = ""
    """How the goal narrows the candidates, in words: "other than Wren"."""
    partial: bool = False
    """There were more answers than were gathered."""
    gap: str = ""
    """What the record lacks, should there be no answer."""
    unquotable: list[str] = Field(default_factory=list)
    """Memories that match the question, but are no answer to one of this kind."""

    exact: ClassVar[bool] = False
    """Whether its statements are the whole answer, and too soon outdated to be stored."""
    may_quote: ClassVar[bool] = True
    """Whether a quotation will do, should there be nothing to state."""

    def size(self) -> int:
        return len(self.paths)

    def examples(self) -> list[str]:
        """An event behind each main figure, for a reader to look at."""
        return []

    def filtered(self, question: Question, allowed: Constraints, removed: Counter[str]) -> Self:
        """Without the candidates that are ruled out. Each is counted in `removed`, by its rule."""
        return self

    def statements(self, question: Question) -> list[Statement]:
        """What the findings show, the best first."""
        return []

    def choice(self, question: Question) -> Choice | None:
        """What its statements compete for, if they do."""
        return None
