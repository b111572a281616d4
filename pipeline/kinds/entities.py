"""What lookups and recommendations share: findings whose answers are entities."""

from collections import Counter, defaultdict
from typing import Self

from pydantic import Field

from thence.pipeline.constraints import Constraints
from thence.pipeline.kinds.findings import Findings
from thence.pipeline.language.phrasing import count_of, edge
from thence.pipeline.outcomes.runs import CountedRun, runs_by_event
from thence.pipeline.values.evidence import Candidate, Delivery, Path, Source, Statement
from thence.pipeline.values.question import Question


class Entities(Findings):
    deliveries: list[Delivery] = Field(default_factory=list)
    shortlist: list[str] | None = None
    """The keys of the only candidates that the goal asks about."""

    def size(self) -> int:
        return len(self.paths) + len(self.deliveries)

    def examples(self) -> list[str]:
        return [each.source_ids[-1] for each in sorted(self.deliveries, key=lambda d: -d.successes)]

    def candidates(self, question: Question) -> set[Candidate]:
        return {path.end for path in self.paths}

    def filtered(self, question: Question, allowed: Constraints, removed: Counter[str]) -> Self:
        records = {record.who: record for record in self.deliveries}
        kept = set()
        for candidate in self.candidates(question):
            if rule := self._refuses(candidate, records.get(candidate), question, allowed):
                removed[rule] += 1
            else:
                kept.add(candidate)
        paths = [path for path in self.paths if path.end in kept]
        delivered = [record for record in self.deliveries if record.who in kept]
        return self.model_copy(update={"paths": paths, "deliveries": delivered})

    def _refuses(
        self, who: Candidate, record: Delivery | None, question: Question, allowed: Constraints
    ) -> str | None:
        if not allowed.allows_entity_type(who.type):
            return "entity_types"
        unlisted = self.shortlist is not None and who.key not in self.shortlist
        if unlisted or any(who.key == each.key for each in question.ruled_out):
            return "not_asked_about"
        if question.searching:
            return None
        return allowed.refuses_record(*((record.successes, record.runs) if record else (0, 0)))


def cited_by(records: list[Delivery], runs: list[CountedRun]) -> dict[str, Source]:
    witnesses = runs_by_event(runs)
    return {id_: Source(witness=witnesses[id_]) for each in records for id_ in each.source_ids}


def by_candidate(paths: list[Path]) -> dict[Candidate, list[Path]]:
    grouped: dict[Candidate, list[Path]] = defaultdict(list)
    for path in paths:
        grouped[path.end].append(path)
    return grouped


def stated(
    who: Candidate, paths: list[Path], record: Delivery | None, suffix: str = ""
) -> Statement:
    reasons = list(dict.fromkeys(_reason(path) for path in paths))
    source_ids = [memory_id for path in paths for memory_id in path.memory_ids]
    names = [name for path in paths for step in path.steps for name in (step.subject, step.object)]
    subject = f"{who.name}: {'; '.join(reasons)}"
    if record:
        reasons.append(_worded(record))
        source_ids += record.source_ids
    return Statement(
        kind="delivery" if record else "path",
        text=f"{who.name}: {'; '.join(reasons)}{suffix}",
        source_ids=list(dict.fromkeys(source_ids)),
        entities=list(dict.fromkeys([who.name, *names])),
        basis=record.basis if record else [],
        subject=subject,
        rate=record.successes / record.runs if record else None,
        answer=who.name,
    )


def _worded(record: Delivery) -> str:
    if record.calls:
        where = " of projects on this path" if record.inherited else ""
        return f"{count_of(*record.calls)} calls succeeded on {record.work}{where} with no outcome"
    whose = "projects on this path " if record.inherited else ""
    return f"{whose}delivered on {count_of(record.successes, record.runs)} {record.work}"


def _reason(path: Path) -> str:
    if path.quote:
        return f"“{path.quote[1]}”"
    if all(step.subject == path.end.name for step in path.steps):
        return " and ".join(edge(step, about=path.end.name) for step in path.steps)
    about = [path.end.name, *[None] * len(path.steps)]
    return ", and ".join(
        edge(step, about=name) for step, name in zip(path.steps, about, strict=False)
    )
