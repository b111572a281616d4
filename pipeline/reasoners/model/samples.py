"""The form in which the model answers, and how it becomes samples that can be compared."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field

from thence.pipeline.checks.claims import Canonical, bare_name
from thence.pipeline.language.flips import negates
from thence.pipeline.language.roots import parts
from thence.pipeline.reasoners.model.messages import Form
from thence.pipeline.values.evidence import Evidence, Statement
from thence.pipeline.values.normal import name_key
from thence.pipeline.values.proposals import Claim, Counted, Offset, Proposal, Sample
from thence.schemas import limits
from thence.schemas.base import Text
from thence.schemas.events import UNTYPED
from thence.schemas.memories import InferenceType

_SUPERLATIVES = frozenset({"best", "worst", "most", "least", "only"})


class ClaimForm(Form):
    subject: Text
    predicate: Text
    object: Text = ""
    negated: bool = False
    sole: bool = False


class OffsetForm(Form):
    source_id: Text
    quote: Text
    amount: int
    unit: Literal["day", "week", "month", "year"]


class CountedForm(Form):
    what: Text
    items: list[Text]


class ConclusionForm(Form):
    # The evidence comes first, so that the conclusion is written with it in view.
    source_ids: list[Text]
    quotes: list[Text] = Field(default_factory=list)
    offsets: list[OffsetForm] = Field(default_factory=list)
    counted: list[CountedForm] = Field(default_factory=list)
    content: Text
    claim: ClaimForm
    inference_type: InferenceType
    entities: list[Text] = Field(default_factory=list)


class AnswerForm(Form):
    conclusions: list[ConclusionForm]
    answer_entities: list[Text] = Field(default_factory=list)


def to_samples(
    replies: Mapping[int, AnswerForm], evidence: Evidence, statements: Mapping[str, Statement]
) -> list[Sample]:
    """One sample for each seed. A seed with no usable reply abstains."""
    spellings = _spellings(evidence, [each for r in replies.values() for each in r.conclusions])
    worded: dict[tuple[str, str, bool], Claim] = {}
    samples = []
    for seed in range(evidence.query.consistency_checks):
        reply = replies.get(seed, AnswerForm(conclusions=[]))
        proposals: list[Proposal] = []
        for form in reply.conclusions[: evidence.query.max_results]:
            claim = _claim(form, reply, spellings)
            # The same sentence is the same claim, however each sample broke it down.
            canonical = Canonical.of(claim)
            sentence = (bare_name(form.content), canonical.subject, canonical.negated)
            if not any(each.content == form.content for each in proposals):
                claim = worded.setdefault(sentence, claim)
            proposals.append(_proposal(form, claim, statements))
        names = [name for name in reply.answer_entities if _may_answer(name, evidence)]
        samples.append(Sample(seed=seed, answer_entities=names, proposals=proposals))
    return samples


def _proposal(form: ConclusionForm, claim: Claim, statements: Mapping[str, Statement]) -> Proposal:
    """To cite a computed statement is to cite all that it was computed from."""
    cited: dict[str, None] = {}
    for id_ in form.source_ids:
        cited |= dict.fromkeys(statements[id_].source_ids if id_ in statements else [id_])
    covered = [each for each in statements.values() if cited.keys() >= set(each.source_ids)]
    names = (name.strip() for name in form.entities)
    return Proposal(
        content=form.content.strip(),
        claim=claim,
        inference_type=form.inference_type,
        source_ids=list(cited),
        quotes=form.quotes,
        offsets=[Offset(**dict(each)) for each in form.offsets],
        counted=[Counted(**dict(each)) for each in form.counted],
        entities=list(dict.fromkeys(n for n in names if 0 < len(n) <= limits.NAME_CHARS)),
        basis=list(dict.fromkeys(tally for each in covered for tally in each.basis)),
    )


def _claim(form: ConclusionForm, reply: AnswerForm, spellings: Mapping[str, str]) -> Claim:
    """The claim with full names, and with any flag that its own words imply."""
    claim = form.claim
    unranked = sum(each.claim.predicate == claim.predicate for each in reply.conclusions) == 1
    return Claim(
        subject=spellings.get(bare_name(claim.subject), claim.subject),
        predicate=claim.predicate,
        object=spellings.get(bare_name(claim.object), claim.object),
        negated=claim.negated or negates(form.content, claim.subject, claim.predicate),
        sole=claim.sole or (unranked and not _SUPERLATIVES.isdisjoint(parts(claim.predicate))),
    )


def _spellings(evidence: Evidence, forms: Sequence[ConclusionForm]) -> dict[str, str]:
    """The full name for each alias, and for "Odile" if the sources have it only in "Odile Fenn"."""
    cited = {id_ for form in forms for id_ in form.source_ids}
    text = "\n".join(
        hit.content for hit in evidence.memories.values() if hit.id in cited
    ).casefold()
    used = {bare_name(n): n for form in forms for n in (form.claim.subject, form.claim.object)}
    stated = [entity for hit in evidence.memories.values() for entity in hit.entities]
    found = [entity for hit in evidence.memories.values() for entity in hit.mentions]
    known = used | {bare_name(entity.name): entity.name for entity in found + stated}

    full = {bare_name(alias): entity.name for entity in stated for alias in entity.aliases}
    full |= {bare_name(entity.name): entity.name for entity in stated}
    for short in used.keys() - full.keys() - {""}:
        longer = [
            name
            for key, name in known.items()
            if key.removeprefix(f"{short} ").isalpha() or key.removesuffix(f" {short}").isalpha()
            if key != short and " " in key and 0 < text.count(key) == text.count(short)
        ]
        if len(longer) == 1:
            full[short] = longer[0]
    return full


def _may_answer(name: str, evidence: Evidence) -> bool:
    """False if the question limits the type of its answer, and `name` is known to be another."""
    wanted = {each.casefold() for each in evidence.query.constraints.entity_types or []}
    types = {
        entity.type.casefold()
        for hit in evidence.memories.values()
        for entity in hit.entities
        if name_key(entity.name) == name_key(name) and entity.type != UNTYPED
    }
    return not wanted or not types or bool(wanted & types)
