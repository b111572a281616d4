"""A question about tools: which to use or avoid, how one does, or why it fails."""

from collections import Counter
from typing import Self

from thence.pipeline.constraints import Constraints
from thence.pipeline.graph.entity_types import is_person
from thence.pipeline.kinds.findings import Findings, Inquiry
from thence.pipeline.language.phrasing import count_of, percent
from thence.pipeline.language.questions.topic import Topic
from thence.pipeline.lessons.remedies import advice_for
from thence.pipeline.outcomes.aims import Aim, Aimed, take_aim
from thence.pipeline.outcomes.deliveries import merit
from thence.pipeline.outcomes.related import runs_like, runs_tied
from thence.pipeline.outcomes.runs import CountedRun, read_runs
from thence.pipeline.outcomes.tools import (
    WELL_NAMED,
    overall_record,
    related_records,
    with_remedies,
)
from thence.pipeline.values.evidence import (
    MOST_CANDIDATES,
    Choice,
    Failure,
    Source,
    Standing,
    Statement,
    ToolRecord,
)
from thence.pipeline.values.proposals import tool_basis
from thence.pipeline.values.question import Question

_FIT_SHARE = 0.5
"""A tool that fits a task less than this share of the best one is no alternative to it."""

_FAILING_SHARE = 0.1
"""A tool that fails less than this share as surely as the worst is not one to avoid."""

_MOST_EXPLAINED = 3
"""Tools whose failures one answer goes into."""


class ToolFindings(Findings):
    kind: Aim
    topic: str
    records: list[ToolRecord]
    excluded: list[str]
    """The tools that the goal rules out."""

    def size(self) -> int:
        return len(self.records)

    def examples(self) -> list[str]:
        failures = [kind.source_ids[0] for record in self.records for kind in record.kinds]
        return [*failures, *(record.source_ids[0] for record in self.records)]

    def filtered(self, question: Question, allowed: Constraints, removed: Counter[str]) -> Self:
        kept = []
        for record in self.records:
            calls = record.successes + record.failures
            if not allowed.allows_memory_type("tool"):
                removed["memory_types"] += 1
            elif record.tool in self.excluded:
                removed["not_asked_about"] += 1
            elif rule := allowed.refuses_record(record.successes, calls):
                removed[rule] += 1
            else:
                kept.append(record)
        return self.model_copy(update={"records": kept})

    def statements(self, question: Question) -> list[Statement]:
        return self._failures() if self.kind == "failures" else self._choices(question)

    def choice(self, question: Question) -> Choice:
        intent = question.intent
        topic, avoiding = self.topic or intent.topic, intent.avoid or intent.failing
        return Choice(topic, avoiding, rivals=self.kind == "reliability")

    def _choices(self, question: Question) -> list[Statement]:
        """The surest to succeed first; or, if the goal asks what to avoid, the surest to fail."""
        records = self.records
        if self.kind == "reliability" and len(records) == 1:
            return [_rate(records[0]), *(_failure(records[0], k) for k in records[0].kinds[:1])]
        avoiding = self.choice(question).avoiding
        if not avoiding:
            best = max((record.fit for record in records), default=0.0)
            records = [record for record in records if record.fit >= _FIT_SHARE * best]
        standings = {record.tool: _standing(record, avoiding) for record in records}
        ranked = sorted(records, key=lambda record: (-merit(standings[record.tool]), record.tool))
        if not ranked or not merit(standings[ranked[0].tool]):
            return [_rate(r).model_copy(update={"answer": None}) for r in ranked[:MOST_CANDIDATES]]
        if avoiding:
            least = _FAILING_SHARE * merit(standings[ranked[0].tool])
            ranked = [record for record in ranked if merit(standings[record.tool]) >= least]
        return [
            _rate(record, failing=avoiding).model_copy(update={"standing": standings[record.tool]})
            for record in ranked[: min(question.query.max_results, MOST_CANDIDATES)]
        ]

    def _failures(self) -> list[Statement]:
        """Each tool's commonest kinds of failure, and then its rate."""
        ranked = sorted(self.records, key=lambda record: (-record.failures, record.tool))
        failing = [record for record in ranked if record.failures] or ranked
        return [
            statement
            for record in failing[:_MOST_EXPLAINED]
            for statement in (*(_failure(record, kind) for kind in record.kinds), _rate(record))
        ]


def gather(inquiry: Inquiry) -> Findings | None:
    question = inquiry.question
    aimed = take_aim(question, inquiry.resources)
    if aimed is None:
        return None
    choosing = question.intent.advice or (aimed.aim == "tools" and question.intent.kind)
    if question.figures == [] and not choosing:
        return None  # a tool's overall record is not the figure that was asked for
    records, witnesses = _records(aimed, inquiry)
    cited = [id_ for record in records for id_ in record.source_ids]
    cited += [id_ for record in records for kind in record.kinds for id_ in kind.source_ids]
    unwanted = [*aimed.excluded, *(each.name for each in question.ruled_out)]
    return ToolFindings(
        kind=aimed.aim,
        topic=aimed.topic,
        records=records,
        excluded=list(aimed.excluded),
        among=f"other than {' and '.join(unwanted)}" if unwanted else "",
        sources={id_: Source(witness=witnesses[id_]) for id_ in cited},
    )


def related_runs(subject: str, inquiry: Inquiry, *, unjudged: bool = False) -> list[CountedRun]:
    """The runs on work like `subject`, or on a thing that the goal names."""
    resources = inquiry.resources
    topic = Topic(subject, resources.embedder.embed)
    things = {key: 1.0 for node in inquiry.nodes if not is_person(node) for key in node.spellings}
    related = runs_like(topic, inquiry.allowed.given, resources)
    related |= runs_tied(things, resources.store)
    return read_runs(related, resources.store, inquiry.allowed, inquiry.removed, unjudged=unjudged)


def _records(aimed: Aimed, inquiry: Inquiry) -> tuple[list[ToolRecord], dict[str, str]]:
    """Each tool's record, and the run of each call that the records cite."""
    intent, store, allowed = inquiry.question.intent, inquiry.resources.store, inquiry.allowed
    explained = intent.avoid or intent.failing
    runs = related_runs(aimed.topic, inquiry, unjudged=True) if aimed.aim == "tools" else []
    records, witnesses = related_records(runs, aimed.tools, store, alternatives_only=not explained)
    counted = {record.tool for record in records}
    for tool, fit in aimed.tools.items():
        if tool not in counted and fit >= WELL_NAMED:
            record, cited = overall_record(tool, fit, store, allowed, explained=explained)
            records += [record] if record else []
            witnesses |= cited
    if aimed.aim == "failures" and intent.advice and not allowed.narrows_events:
        records = [with_remedies(r, witnesses, advice_for(r.tool, store)) for r in records]
    return records, witnesses


def _standing(record: ToolRecord, avoiding: bool) -> Standing:
    calls = record.successes + record.failures
    if avoiding:  # a tool that every task calls can still be the one that fails on this one
        return Standing(record.failures, calls, (1 + record.fit) / 2)
    return Standing(record.successes, calls, round(record.fit**0.5, 2))


def _rate(record: ToolRecord, *, failing: bool = False) -> Statement:
    calls = record.successes + record.failures
    verb, part = ("failed", record.failures) if failing else ("succeeded", record.successes)
    scope = " on related tasks" if record.related else ""
    figures = f"{count_of(part, calls)} calls{scope} ({percent(part, calls)})"
    return Statement(
        kind="tool",
        text=f"{record.tool} {verb} in {figures}",
        source_ids=record.source_ids,
        entities=[record.tool],
        basis=[] if len(record.source_ids) == calls else [tool_basis(record.tool)],
        subject=f"{record.tool} {verb}{scope}",
        rate=part / calls,
        answer=record.tool,
    )


def _failure(record: ToolRecord, failure: Failure) -> Statement:
    share = f"{failure.times} of its {record.failures} failures"
    remedy = f". {failure.remedy}" if failure.remedy else ""
    return Statement(
        kind="failure",
        text=f"{record.tool} fails with “{failure.kind}”: {share}{remedy}",
        source_ids=failure.source_ids,
        entities=[record.tool],
        basis=[tool_basis(record.tool)],
        subject=f"{record.tool} fails with {failure.kind}{', and then' if remedy else ''}",
        rate=failure.times / record.failures,
        answer=record.tool,
    )
