"""The evidence reasoner: it computes its conclusions from the graph and the outcomes."""

from collections.abc import Sequence

from thence.pipeline.language.words import is_unspaced, terms
from thence.pipeline.outcomes.deliveries import merit
from thence.pipeline.reasoners.evidence.resampling import resampled
from thence.pipeline.values.evidence import Choice, Evidence, Statement
from thence.pipeline.values.proposals import Claim, Draw, Proposal, Sample
from thence.schemas.base import digest
from thence.schemas.memories import InferenceType

_TYPES: dict[str, InferenceType] = {"path": "deduction", "analogy": "analogy"}
_LEVEL = 1e-9
_LEAST_STRENGTH = 0.6
"""Of a conclusion that is only just supported. The evidence decides the rest, up to 1."""


class EvidenceReasoner:
    name = "evidence"
    is_model = False

    def draw(self, evidence: Evidence) -> Draw:
        seeds = range(evidence.query.consistency_checks)
        return Draw(samples=[_sample(evidence, seed) for seed in seeds])


def _sample(evidence: Evidence, seed: int) -> Sample:
    statements = evidence.statements
    if not statements:
        return _quotation(evidence, seed)
    if statements[0].standing and evidence.choice:
        return _recommendation(evidence, evidence.choice, seed)
    answer = _sentences(statements) + (" There are more." if evidence.partial else "")
    proposals = [_proposal(each, each.text, _fact(each, evidence)) for each in statements]
    names = _names(statements)
    if evidence.exact:  # given and cited, but not stored: the next event would outdate a figure
        names = list(dict.fromkeys(name for each in statements for name in each.entities))
        proposals = [each.model_copy(update={"kept": False}) for each in proposals]
    return Sample(seed=seed, answer=answer, answer_entities=names, proposals=proposals)


def _recommendation(evidence: Evidence, choice: Choice, seed: int) -> Sample:
    """Only the ranking is resampled. The figures given are always the true ones."""
    statements = evidence.statements
    merits = [merit(resampled(s.standing, s.answer or "", seed)) for s in statements if s.standing]
    best = [s for s, own in zip(statements, merits, strict=True) if own >= max(merits) - _LEVEL]
    topic, avoiding, named = choice
    purpose = f" for “{topic}”" if topic and not named else ""
    purpose += f", {evidence.among}" if evidence.among else ""
    rivals = sorted(_names(statements)) if named else []
    matter = digest(evidence.kind, *sorted(set(terms(topic))), *rivals, _scope(evidence))
    title, verdict = ("Avoid", "worst") if avoiding else ("Best fit", "best")

    proposals = []
    for each in best:
        claim = Claim(
            subject=each.answer or "", predicate=verdict, object=matter, sole=len(best) < 2
        )
        proposals.append(_proposal(each, f"{title}{purpose}: {each.text}", claim))
    truly_best = merit(statements[0].standing) if statements[0].standing else 0.0
    for each in statements:
        if each.standing and merit(each.standing) < truly_best - _LEVEL:
            claim = Claim(subject=each.answer or "", predicate="runner up", object=matter)
            proposals.append(_proposal(each, each.text, claim).model_copy(update={"kept": False}))
    ordered = [*best, *(each for each in statements if each not in best)]
    answer = _sentences(ordered) if len(ordered) > 1 else ordered[0].text
    return Sample(seed=seed, answer=answer, answer_entities=_names(ordered), proposals=proposals)


def _quotation(evidence: Evidence, seed: int) -> Sample:
    """It is given and cited, but not stored: it concludes nothing that its sources do not say."""
    chosen = evidence.quotes
    if not chosen:
        return Sample(seed=seed)
    text = " ".join(_closed(each.text) for each in chosen)
    proposal = Proposal(
        content=text,
        claim=Claim(subject=digest(text), predicate="quotes"),
        inference_type="summarization",
        source_ids=[each.memory_id for each in chosen],
        kept=False,
    )
    return Sample(seed=seed, answer=text, proposals=[proposal])


def _proposal(statement: Statement, content: str, claim: Claim) -> Proposal:
    support = min(1.0, merit(statement.standing)) if statement.standing else statement.strength
    return Proposal(
        content=content,
        claim=claim,
        inference_type=_TYPES.get(statement.kind, "induction"),
        source_ids=statement.source_ids,
        entities=statement.entities,
        basis=statement.basis,
        strength=_LEAST_STRENGTH + (1 - _LEAST_STRENGTH) * support,
    )


def _fact(statement: Statement, evidence: Evidence) -> Claim:
    matter = digest(statement.subject, _scope(evidence))
    return Claim(subject=statement.answer or "runs", predicate=statement.kind, object=matter)


def _scope(evidence: Evidence) -> str:
    """The same words under other constraints or bounds are another conclusion."""
    return digest(evidence.query.constraints.compact() + evidence.among)


def _names(statements: Sequence[Statement]) -> list[str]:
    return list(dict.fromkeys(each.answer for each in statements if each.answer))


def _sentences(statements: Sequence[Statement]) -> str:
    return " ".join(_closed(each.text) for each in statements)


def _closed(text: str) -> str:
    last = text.rstrip("”")[-1:]
    return text if last in ".!?。！？…।؟" or is_unspaced(last) else f"{text}."
