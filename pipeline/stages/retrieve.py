"""RETRIEVE: reads the question, and finds the memories that match it."""

from functools import partial
from typing import Any

from pydantic import Field

from thence.pipeline.index.resources import Resources
from thence.pipeline.language.questions.figures.reading import read_figures
from thence.pipeline.language.questions.intent import read_intent
from thence.pipeline.outcomes.glossary import glossary_of
from thence.pipeline.ranking import find_memories, named_entities
from thence.pipeline.values.evidence import Found, Named, held_ids
from thence.pipeline.values.question import Question
from thence.schemas.base import Model, now
from thence.schemas.queries import ReasoningQuery


class Retrieved(Model):
    question: Question
    found: list[Found]
    nodes: list[Any] = Field(default_factory=list, exclude=True, repr=False)
    """The named entities as graph nodes. They do not travel, but spare a search a second read."""

    @property
    def details(self) -> dict[str, Any]:
        names = [each.name for each in self.question.named]
        return {"entities": names, "memories": len(self.found)}

    def size(self) -> int:
        return len(self.found)

    def cites(self) -> list[str]:
        return held_ids(item.memory for item in self.found)


def retrieve(query: ReasoningQuery, resources: Resources, *, searching: bool = False) -> Retrieved:
    if query.figure:
        question = Question(
            query=query, intent=read_intent("", []), named=[], figures=[query.figure]
        )
        return Retrieved(question=question, found=[])
    nodes = named_entities(query.goal, resources.store)
    named = [Named(node.key, node.name, node.spellings) for node in nodes]
    glossary, today = partial(glossary_of, resources.store), query.constraints.as_of or now()
    question = Question(
        query=query,
        intent=read_intent(query.goal, named),
        named=named,
        figures=None if searching else read_figures(query.goal, glossary, today),
        searching=searching,
    )
    return Retrieved(question=question, found=find_memories(query, nodes, resources), nodes=nodes)
