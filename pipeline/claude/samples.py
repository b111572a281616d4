"""The form in which the model answers, and how it becomes samples that can be compared."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from thence.pipeline.checks.claims import Canonical, bare_name
from thence.pipeline.claude.messages import Form
from thence.pipeline.evidence import Evidence, Statement
from thence.pipeline.proposals import Claim, Proposal, Sample
from thence.pipeline.text.normal import name_key
from thence.schemas import limits
from thence.schemas.base import Text
from thence.schemas.events import UNTYPED
from thence.schemas.memories import InferenceType


class ClaimForm(Form):
    subject: Text
    predicate: Text
    object: Text = ""
    negated: bool = False
    sole: bool = False


class ConclusionForm(Form):
    # The evidence comes first, so that the conclusion is written with it in view.
    source_ids: list[Text]
    quotes: list[Text] = Field(default_factory=list)
    content: Text
    claim: ClaimForm
    inference_type: InferenceType
    entities: list[Text] = Field(default_factory=list)


class AnswerForm(Form):
    conclusions: list[ConclusionForm]
    answer: Text = ""
    answer_entities: list[Text] = Field(default_factory=list)


def to_samples(
    replies: Mapping[int, AnswerForm], evidence: Evidence, statements: Mapping[str, Statement]
) -> list[Sample]:
    """One sample for each seed. A seed with no usable reply abstains."""
    claims = [each.claim for reply in replies.values() for each in reply.conclusions]
    spellings = _spellings(evidence, [n for c in claims for n in (c.subject, c.object)])
    worded: dict[tuple[str, str, bool], Claim] = {}
    samples = []
    for seed in range(evidence.query.consistency_checks):
        reply = replies.get(seed, AnswerForm(conclusions=[]))
        proposals = []
        for form in reply.conclusions[: evidence.query.max_results]:
            claim = _claim(form, spellings)
            # The same sentence is the same claim, however each sample broke it down.
            canonical = Canonical.of(claim)
            sentence = (bare_name(form.content), canonical.subject, canonical.negated)
            if not any(each.content == form.content for each in proposals):
                claim = worded.setdefault(sentence, claim)
            proposals.append(_proposal(form, claim, statements))
        names = [name for name in reply.answer_entities if _may_answer(name, evidence)]
        samples.append(
            Sample(seed=seed, answer=reply.answer, answer_entities=names, proposals=proposals)
        )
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
        entities=list(dict.fromkeys(n for n in names if 0 < len(n) <= limits.NAME_CHARS)),
        basis=list(dict.fromkeys(tally for each in covered for tally in each.basis)),
    )


def _claim(form: ConclusionForm, spellings: Mapping[str, str]) -> Claim:
    subject, object_ = (
        spellings.get(bare_name(name), name) for name in (form.claim.subject, form.claim.object)
    )
    return Claim(**form.claim.model_dump() | {"subject": subject, "object": object_})


def _spellings(evidence: Evidence, used: Sequence[str]) -> dict[str, str]:
    """The full name for each alias, and for "Odile" if only one known name begins with it."""
    entities = [entity for hit in evidence.hits for entity in (*hit.entities, *hit.mentions)]
    stated = {bare_name(e.name): e.name for hit in evidence.hits for e in hit.entities}
    full = {bare_name(alias): entity.name for entity in entities for alias in entity.aliases}
    full |= stated
    known = {bare_name(entity.name): entity.name for entity in entities}
    text = "\n".join(hit.content for hit in evidence.hits).casefold()
    known |= {key: name for name in used if (key := bare_name(name)) in text and key not in known}
    for short in set(map(bare_name, used)) - full.keys():
        longer = [
            key
            for key in known
            if key.startswith(f"{short} ")
            and key[len(short) + 1 :].isalpha()
            # If the short name also stands alone, it may be something else.
            and text.count(short) == text.count(key)
        ]
        if short and len(longer) == 1:
            full[short] = known[longer[0]]
    return full


def _may_answer(name: str, evidence: Evidence) -> bool:
    """False if the question limits the type of its answer, and `name` is known to be another."""
    wanted = {each.casefold() for each in evidence.query.constraints.entity_types or []}
    types = {
        entity.type.casefold()
        for hit in evidence.hits
        for entity in hit.entities
        if name_key(entity.name) == name_key(name) and entity.type != UNTYPED
    }
    return not wanted or not types or bool(wanted & types)
