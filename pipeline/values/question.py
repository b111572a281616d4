"""A question as RETRIEVE read it. No later stage reads its words again."""

from dataclasses import dataclass

from thence.pipeline.values.evidence import Named
from thence.schemas.base import Model
from thence.schemas.figures import FigureRequest
from thence.schemas.queries import ReasoningQuery


@dataclass(frozen=True)
class Intent:
    """What a goal asks for."""

    text: str
    """The goal, without any phrase that rules out an answer."""
    excluded: frozenset[str]
    """The keys of the names that are ruled out."""
    topic: str
    question: bool
    """False for a bare phrase, such as "database expert"."""
    who: bool
    kind: tuple[str, ...]
    """The words that say what sort of thing is wanted, as in "which team"."""
    advice: bool
    choice: bool
    """It asks what ought to be, even if the graph says what is: "Who should work on it?"."""
    skill: bool
    compound: bool
    """It sets a second condition: "... and lives in Porto"."""
    tools: bool
    use: bool
    avoid: bool
    worst: bool
    """It asks who is least fit."""
    failing: bool
    why: bool
    precedent: bool


class Question(Model):
    query: ReasoningQuery
    intent: Intent
    named: list[Named]
    """The entities that the goal names."""
    figures: list[FigureRequest] | None = None
    """What it asks to have counted. Empty if it asks for a figure that could not be read."""
    searching: bool = False
    """Only hits are wanted, so whatever only reasoning needs is skipped."""

    @property
    def ruled_out(self) -> list[Named]:
        """The entities that are named only to say that they are not the answer."""
        return [each for each in self.named if not self.intent.excluded.isdisjoint(each.spellings)]

    @property
    def apart_from(self) -> str:
        names = [each.name for each in self.ruled_out]
        return f"other than {' and '.join(names)}" if names else ""
