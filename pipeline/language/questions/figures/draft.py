"""A request while it is being read."""

from dataclasses import dataclass, field
from typing import Any

from thence.pipeline.language.questions.figures.conditions import Placed
from thence.pipeline.language.questions.figures.sentence import Sentence, UnreadError
from thence.schemas.figures import Condition, Dimension, Subject


@dataclass
class Draft:
    sentence: Sentence
    subject: Subject
    fields: dict[str, Any] = field(default_factory=dict)
    """Those of the `FigureRequest` that are known so far."""
    conditions: list[Placed] = field(default_factory=list)
    """Those that have no place in it as yet."""
    rising: bool = True
    """Whether the question asks for more of the measure ("slowest") or for less ("fastest")."""

    def set(self, name: str, value: object) -> None:
        """A request has one measure and one grouping. A question that needs two is unread."""
        if self.fields.setdefault(name, value) != value:
            raise UnreadError

    def place(self, name: str, conditions: list[Placed]) -> None:
        self.fields[name] = [*self.fields.get(name, ()), *(each.condition for each in conditions)]
        self.conditions = [each for each in self.conditions if each not in conditions]

    def count_only(self, result: str) -> None:
        """Ask for the share that ended so, although no word of the question says it."""
        on: Dimension = "outcome" if self.subject == "runs" else "status"
        self.fields |= {"measure": "share", "counted": [Condition(on, (result,))]}

    @property
    def measure(self) -> str | None:
        return self.fields.get("measure")

    @property
    def grouping(self) -> str | None:
        return self.fields.get("grouping")

    @property
    def results(self) -> list[Placed]:
        """The conditions on how a run or a call ended."""
        return [each for each in self.conditions if each.condition.on in ("outcome", "status")]
