"""A question that asks for a figure: "How many runs failed?", "Is pay getting worse?"."""

from functools import partial
from typing import ClassVar, Literal

from thence.pipeline.kinds.figure_answers import NotRecordedError, Told, tell
from thence.pipeline.kinds.findings import Findings, Inquiry
from thence.pipeline.outcomes.selection import Selection
from thence.pipeline.values.evidence import Source, Statement
from thence.pipeline.values.question import Question


class Figures(Findings):
    """With nothing `told`, the figure was never recorded, or the question could not be read."""

    kind: Literal["figures"] = "figures"
    told: list[Told]

    exact: ClassVar[bool] = True

    def size(self) -> int:
        return len(self.told)

    def examples(self) -> list[str]:
        return [id_ for each in self.told for id_ in each.cited]

    def statements(self, question: Question) -> list[Statement]:
        figure = partial(Statement, kind="figure")
        return [
            figure(text=text, subject=text, entities=names, source_ids=list(cited), rows=rows)
            for text, names, cited, rows in self.told
        ]


def gather(inquiry: Inquiry) -> Findings | None:
    question, allowed = inquiry.question, inquiry.allowed
    requests = question.figures or []
    # Who suits some kind of work is for the graph and the related runs to say.
    about_work = any(each.on == "task" for request in requests for each in request.among)
    if not requests or any(r.order and (allowed.needs_entity or about_work) for r in requests):
        return None
    return count(inquiry) if _may_count(inquiry) else None


def _may_count(inquiry: Inquiry) -> bool:
    return any(map(inquiry.allowed.allows_memory_type, ("tool", "event")))


def count(inquiry: Inquiry) -> Figures:
    allowed = inquiry.allowed
    if not _may_count(inquiry):
        return _unanswered(inquiry, "Runs and calls are ruled out by `memory_types`.")
    told, gaps = [], []
    for request in inquiry.question.figures or ():
        try:
            told.append(tell(Selection(request, inquiry.resources.store, allowed)))
        except NotRecordedError as gap:
            gaps.append(str(gap))
        if told and (request.grouping or request.amount):
            break  # a second ranking or total, of the calls, would only muddle the first
    if not told:
        return _unanswered(inquiry, gaps[0])
    sources = {id_: Source(witness=run_id) for each in told for id_, run_id in each.cited.items()}
    return Figures(told=told, sources=sources)


def unread(inquiry: Inquiry) -> Findings | None:
    """A figure that cannot be told."""
    return _unanswered(inquiry, "") if inquiry.question.figures == [] else None


def _unanswered(inquiry: Inquiry, gap: str) -> Figures:
    """A note may still give the figure. What was said in the course of a run will not."""
    memories = [item.memory for item in inquiry.found if item.memory.kind != "note"]
    worked = inquiry.resources.store.work.of(filter(None, (each.run_id for each in memories)))
    unquotable = [m.id for m in memories if m.run_id in worked or m.kind == "conclusion"]
    return Figures(told=[], gap=gap, unquotable=unquotable)
