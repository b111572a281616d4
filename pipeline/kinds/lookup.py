"""A question whose answer the graph or a note states: "Who owns billing?"."""

import re
from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from thence.pipeline.graph.lookup import look_up
from thence.pipeline.graph.nearby import connections
from thence.pipeline.graph.quotes import said_to_be
from thence.pipeline.kinds import fit
from thence.pipeline.kinds.entities import Entities, by_candidate, stated
from thence.pipeline.kinds.findings import Findings, Inquiry
from thence.pipeline.language.dates import spell_day
from thence.pipeline.language.phrasing import edge
from thence.pipeline.language.questions.sentences import Asked, states_edges
from thence.pipeline.values.evidence import Path, Statement
from thence.pipeline.values.question import Question
from thence.schemas.memories import Memory

_SURE = 0.8
"""The least strength of a path that was read from text. Few of a text's facts become edges, so a
loose match is seldom the one that was meant."""

_CONNECTED = re.compile(r"(?i)\b(?:relat(?:ed|ion\w*)|connect\w+|link(?:ed|s)?|in common)\b")


class Lookup(Entities):
    kind: Literal["lookup"] = "lookup"
    said: dict[str, datetime] = Field(default_factory=dict)
    """When each answer was last given, by its key, where those read from text differ in that."""

    may_quote: ClassVar[bool] = False

    def statements(self, question: Question) -> list[Statement]:
        """Each is true on its own, so none competes with another."""
        records = {record.who: record for record in self.deliveries}
        as_of = question.query.constraints.as_of
        dated = f" (as of {as_of.date().isoformat()})" if as_of else ""
        asked_about = {each.key for each in question.named} if len(question.named) > 1 else set()
        statements = []
        for who, paths in by_candidate(self.paths).items():
            when = f" (said on {spell_day(self.said[who.key])})" if self.said else ""
            statement = stated(who, paths, records.get(who), when + dated)
            if who.key in asked_about:  # the path is the answer: "Does Bram know Go?"
                text = "; ".join(", and ".join(map(edge, path.steps)) for path in paths) + dated
                statement = statement.model_copy(update={"text": text, "answer": None})
            statements.append(statement.model_copy(update={"strength": paths[0].strength}))
        return statements


def gather(inquiry: Inquiry) -> Findings | None:
    """A search has no time to embed the question's words, and goes by their spelling alone."""
    question, nodes = inquiry.question, inquiry.nodes
    paths, partial = _walk(inquiry)
    two = len(nodes) == 2 and not question.searching
    if two and not paths and _CONNECTED.search(question.query.goal):
        paths = connections(nodes[0], nodes[1], question.query.reasoning_depth, inquiry.walker)
    return _findings(paths, inquiry, partial=partial)


def from_notes(inquiry: Inquiry) -> Findings | None:
    question = inquiry.question
    if not question.intent.who or question.intent.advice:
        return None
    asked = Asked.of(question.query.goal, question.named)
    return _findings(said_to_be(asked, inquiry.found, inquiry.walker), inquiry)


def _walk(inquiry: Inquiry) -> tuple[list[Path], bool]:
    question = inquiry.question
    goal = (
        question.intent.text
        if question.ruled_out and not question.searching
        else question.query.goal
    )
    embedder = None if question.searching else inquiry.resources.embedder
    depth = question.query.reasoning_depth
    paths, partial = look_up(goal, inquiry.nodes, depth, inquiry.walker, embedder)
    memories = inquiry.walker.memories

    def stands(path: Path) -> bool:
        return path.strength >= _SURE or all(states_edges(memories[i]) for i in path.memory_ids)

    return list(filter(stands, paths)), partial


def _findings(paths: list[Path], inquiry: Inquiry, *, partial: bool = False) -> Findings | None:
    question, intent = inquiry.question, inquiry.question.intent
    if not paths:
        return None
    found = Lookup(partial=partial, among=question.apart_from)
    if not question.searching and (intent.choice or inquiry.allowed.needs_record):
        field, runs = fit.survey(inquiry)
        if intent.choice and (intent.who or intent.kind) and (field.paths or runs):
            return fit.judge(field, runs, inquiry)
        if inquiry.allowed.needs_record:
            judged = fit.judge(field.model_copy(update={"paths": paths}), runs, inquiry)
            found = found.model_copy(
                update={"deliveries": judged.deliveries, "sources": judged.sources}
            )
    if said := _days_said(paths, inquiry.walker.memories):
        paths.sort(key=lambda path: said[path.end.key], reverse=True)
    return found.model_copy(update={"paths": paths, "said": said})


def _days_said(paths: list[Path], memories: dict[str, Memory]) -> dict[str, datetime]:
    """A later note may name a successor without saying so. Then the reader needs the dates."""
    rested_on = [(path.end.key, memories[id_]) for path in paths for id_ in path.memory_ids]
    said = {key: m.local_time for key, m in sorted(rested_on, key=lambda pair: pair[1].time)}
    differ = len({time.date() for time in said.values()}) > 1
    return said if differ and not all(states_edges(memory) for _, memory in rested_on) else {}
