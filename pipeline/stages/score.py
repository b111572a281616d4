"""SCORE: ranks the memories and the candidates, and states what they show. It reads nothing."""

from itertools import chain

from thence.pipeline.constraints import Constraints
from thence.pipeline.kinds.quotations import choose_quotes
from thence.pipeline.outcomes.deliveries import merit
from thence.pipeline.ranking import bears_on_goal, nearest, rank_hits
from thence.pipeline.stages.filter import Filtered
from thence.pipeline.values.evidence import Evidence, Source, Statement

_CANDIDATES_TRACED = 10


def score(filtered: Filtered) -> Evidence:
    question, findings, query = filtered.question, filtered.findings, filtered.question.query
    if question.searching:
        return Evidence(query=query, hits=rank_hits(query, filtered.found))
    hits = rank_hits(query, [item for item in filtered.found if bears_on_goal(item)])
    statements = findings.statements(question)
    quoting = findings.may_quote and not statements
    quotable = [hit for hit in hits if hit.id not in findings.unquotable]
    near = [] if statements else nearest(filtered.found, findings.unquotable)
    allowed = Constraints(query.constraints)
    near = [each for each in near if allowed.allows_quoting(each[0], each[0].content)]
    memories = {item.memory.id: item.memory for item in filtered.found}
    cited = [
        *(hit.id for hit in chain(hits, *near)),
        *(id_ for s in statements for id_ in s.source_ids),
    ]
    return Evidence(
        query=query,
        kind=findings.kind,
        named=question.named,
        hits=hits,
        nearest=near,
        statements=statements,
        choice=findings.choice(question),
        among=findings.among,
        partial=findings.partial,
        exact=findings.exact and bool(statements),
        gap=findings.gap,
        quotes=choose_quotes(question, quotable, filtered.found) if quoting else [],
        sources={
            id_: Source.of(memories[id_]) if id_ in memories else findings.sources[id_]
            for id_ in cited
        },
        details={"candidates": [_traced(s) for s in statements[:_CANDIDATES_TRACED] if s.answer]},
    )


def _traced(statement: Statement) -> dict[str, object]:
    standing = statement.standing
    if standing is None:
        return {"name": statement.answer, "score": statement.strength}
    return {"name": statement.answer, "score": round(merit(standing), 3), **standing._asdict()}
