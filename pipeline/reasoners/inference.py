"""From a reasoner's samples to an answer: ground each, vote, and weigh what is carried."""

from collections.abc import Sequence
from dataclasses import replace

from thence.pipeline.checks.claims import Canonical, claim_key
from thence.pipeline.checks.confidence import confidence
from thence.pipeline.checks.grounding import Grounds
from thence.pipeline.checks.voting import Tally, Vote, vote
from thence.pipeline.kinds.quotations import quotations_of
from thence.pipeline.language.roots import meaning
from thence.pipeline.values.evidence import Evidence
from thence.pipeline.values.proposals import Conclusion, Inference, Proposal, Sample
from thence.schemas.errors import ThenceError
from thence.schemas.queries import AnswerBasis, Quotation, Rejection
from thence.schemas.usage import TokenUsage

INSUFFICIENT = "Insufficient evidence to answer."


class RetryLaterError(ThenceError):
    """The model failed in a way that may pass. Run the stage again after `delay` seconds."""

    def __init__(
        self, delay: float, reason: str = "the model failed", usage: TokenUsage | None = None
    ) -> None:
        super().__init__(reason)
        self.delay = delay
        self.usage = usage or TokenUsage()
        """What the failed attempt cost, for the trace."""


class ModelUnavailableError(ThenceError):
    """The model is down or the budget is spent. The work should wait; nothing is lost."""


def conclude(
    evidence: Evidence, samples: Sequence[Sample], reasoner: str, *, from_model: bool
) -> Inference:
    """What the samples establish between them."""
    grounds = Grounds(evidence, from_model=from_model)
    rejections: list[Rejection] = []
    ballots = [_ground(sample, grounds, rejections) for sample in samples]
    result = _in_either_order(vote(ballots), samples)
    rejections += [_outvoted(tally, len(samples)) for tally in result.lost + result.contenders]

    if any(tally.proposal.copied for tally in result.contenders):
        result = Vote()  # scattered guesses at a few words are no dispute worth reporting

    shown: list[Quotation] = []
    basis = _basis(evidence, from_model)
    standing = result.contenders or result.carried or result.alternatives
    proposals = [tally.proposal for tally in standing]
    if result.contenders:
        answer, names = _contested(result, len(samples))
    elif standing:
        # A model's free text could assert anything, so only code gets to word the answer.
        worded = None if from_model else _worded(samples, ballots, standing, grounds, rejections)
        answer, names = worded or _composed(samples, standing)
        copied = [id_ for each in proposals if each.copied for id_ in each.source_ids]
        shown = quotations_of(evidence, copied)
        if all(each.memory_id in copied for each in shown):
            answer = " ".join([answer, *(each.text for each in shown)])
        else:  # something said later may outdate the words, so they must not lead
            shown.sort(key=lambda each: evidence.memories[each.memory_id].time, reverse=True)
            answer, basis = " ".join(each.text for each in shown), "quoted"
    else:
        answer, names = f"{INSUFFICIENT} {evidence.gap}".strip(), []

    conclusions: dict[str, Conclusion] = {}
    for tally in (each for each in result.carried if each.proposal.kept):
        if grounds.needs_echoes(tally.proposal):
            reason = "not stored: it rests on what an agent said, which may repeat a conclusion"
            rejections.append(Rejection(content=tally.proposal.content, rule="echo", reason=reason))
        else:
            conclusion = _weigh(tally, evidence, len(samples))
            conclusions.setdefault(conclusion.claim_key, conclusion)

    cited = proposals + [each for ballot in ballots for each in ballot]
    source_ids = [
        *(id_ for each in cited for id_ in each.source_ids),
        *(q.memory_id for q in shown),
    ]
    return Inference(
        status="answered" if standing else "insufficient_evidence",
        answer=answer,
        basis=basis if standing else None,
        answer_entities=grounds.names(names, proposals) if from_model else names,
        source_ids=list(dict.fromkeys(source_ids)),
        contested=bool(result.contenders),
        conclusions=list(conclusions.values()),
        rejections=list(dict.fromkeys(rejections)),
        seeds=[sample.seed for sample in samples],
        reasoner=reasoner,
    )


def _in_either_order(result: Vote, samples: Sequence[Sample]) -> Vote:
    """A claim that was made from only one order of the evidence owes itself to that order."""
    orders = {sample.backwards for sample in samples}
    swayed = [t for t in result.carried if {samples[each].backwards for each in t.voters} != orders]
    carried = [tally for tally in result.carried if tally not in swayed]
    return replace(result, carried=carried, lost=result.lost + swayed)


def _basis(evidence: Evidence, from_model: bool) -> AnswerBasis:
    return "model" if from_model else "computed" if evidence.statements else "quoted"


def _ground(sample: Sample, grounds: Grounds, rejections: list[Rejection]) -> list[Proposal]:
    verdicts = [(proposal, grounds.check(proposal)) for proposal in sample.proposals]
    rejections += [rejection for _, rejection in verdicts if rejection]
    return [proposal for proposal, rejection in verdicts if not rejection]


def _worded(
    samples: Sequence[Sample],
    ballots: Sequence[list[Proposal]],
    standing: list[Tally],
    grounds: Grounds,
    rejections: list[Rejection],
) -> tuple[str, list[str]] | None:
    """The answer of the first sample that asserts just what stands, if it is grounded."""
    claims = {tally.claim for tally in standing}
    for sample, ballot in zip(samples, ballots, strict=True):
        if sample.answer and len(ballot) == len(sample.proposals) and _claims(sample) == claims:
            rejection = grounds.check_answer(sample.answer, ballot)
            if rejection is None:
                return sample.answer, sample.answer_entities
            rejections.append(rejection)
    return None


def _composed(samples: Sequence[Sample], standing: list[Tally]) -> tuple[str, list[str]]:
    """The text of what stands, with the names given by the samples that lost least."""
    claims = {tally.claim for tally in standing}
    proposals = [tally.proposal for tally in standing]
    backers = [sample for sample in samples if _claims(sample) & claims]
    fewest = min(len(_claims(sample) - claims) for sample in backers)
    names = dict.fromkeys(
        name
        for sample in backers
        if len(_claims(sample) - claims) == fewest
        for name in sample.answer_entities
    )
    text = " ".join(dict.fromkeys(_sentence(each.content) for each in proposals))
    return text, [name for name in names if _is_named(name, proposals)]


def _claims(sample: Sample) -> set[Canonical]:
    return {Canonical.of(each.claim) for each in sample.proposals}


def _is_named(name: str, proposals: Sequence[Proposal]) -> bool:
    """Whether a standing claim is about `name`. To be mentioned in passing is not enough."""
    wanted = meaning(name) or {name}
    return any(
        name in each.entities
        or name in (each.claim.subject, each.claim.object)
        or wanted <= meaning(f"{each.claim.subject} {each.claim.object}")
        for each in proposals
    )


def _contested(result: Vote, samples: int) -> tuple[str, list[str]]:
    contenders = sorted(result.contenders, key=lambda tally: -tally.votes)
    views = "; ".join(
        f"“{tally.proposal.content.rstrip('.')}” ({tally.votes} of {samples} samples)"
        for tally in contenders
    )
    claims = [tally.proposal.claim for tally in contenders]
    subjects = list(dict.fromkeys(claim.subject for claim in claims))
    objects = list(dict.fromkeys(claim.object for claim in claims if claim.object))
    names = subjects if len(subjects) > 1 else objects if len(objects) > 1 else []
    return f"The answer is contested, with no majority for any of: {views}.", names


def _outvoted(tally: Tally, samples: int) -> Rejection:
    reason = f"{tally.votes} of {samples} samples made this claim, which did not carry the vote"
    return Rejection(content=tally.proposal.content, rule="vote", reason=reason)


def _weigh(tally: Tally, evidence: Evidence, samples: int) -> Conclusion:
    proposal = tally.proposal
    source_ids = list(dict.fromkeys(proposal.source_ids))
    sources = [evidence.sources[id_] for id_ in source_ids]
    chain = proposal.inference_type == "deduction"
    return Conclusion(
        claim_key=claim_key(proposal),
        content=proposal.content,
        inference_type=proposal.inference_type,
        source_ids=source_ids,
        entities=proposal.entities,
        basis=proposal.basis,
        confidence=confidence(sources, tally.votes, samples, proposal.strength, chain),
        samples=samples,
    )


def _sentence(text: str) -> str:
    text = text.strip()
    return text if text[-1] in ".!?。！？…" else f"{text}."
