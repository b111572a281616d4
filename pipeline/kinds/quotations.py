"""An answer in the memories' own words, for a goal that nothing computed answers."""

from collections.abc import Sequence
from typing import Literal

from thence.pipeline.constraints import Constraints
from thence.pipeline.kinds.extracts import EXTRACT_CHARS, Extract, Extractor
from thence.pipeline.kinds.findings import Findings
from thence.pipeline.language.dates import spell_day, with_dates
from thence.pipeline.language.phrasing import excerpt
from thence.pipeline.language.questions.sentences import Asked, asks_of_the_past
from thence.pipeline.ranking import weights
from thence.pipeline.values.evidence import Evidence, Found
from thence.pipeline.values.question import Question
from thence.schemas.memories import Hit
from thence.schemas.queries import Quotation

MOST_EXTRACTS = 3
"""Not counting the later statements that come with them."""

AS_GOOD = 0.7
"""A further extract needs this share of the best one's score, and of its closeness."""


class Summary(Findings):
    """Nothing but the memories themselves."""

    kind: Literal["summary"] = "summary"


def choose_quotes(question: Question, hits: list[Hit], found: Sequence[Found]) -> list[Quotation]:
    """The words that bear on the question, each with who said them and when."""
    allowed = Constraints(question.query.constraints)
    if allowed.needs_entity:
        return []  # the answer had to be an entity, and none qualified
    if any(item.signals.get("elsewhere", 0.0) >= weights.ANOTHER_SPEAKERS for item in found):
        return []
    extractor, items = Extractor(question), {item.memory.id: item for item in found}
    usable = [e for hit in hits if (e := extractor.extract(hit, items[hit.id]))]
    chosen = _best(usable, max((item.signals.get("chance", 0.0) for item in found), default=0.0))
    past = asks_of_the_past(question.query.goal)
    texts = _with_later(chosen, {hit.id: hit for hit in hits}, extractor.asked, keep_all=past)
    if len(texts) > len(chosen) or not past:
        texts.sort(key=lambda each: each[0].time, reverse=True)
    return [quotation(hit, text) for hit, text in texts]


def closest(evidence: Evidence) -> list[Quotation]:
    """What a refusal shows."""
    hits = evidence.hits if evidence.statements else [hit for hit, *_ in evidence.nearest]
    return quotations_of(evidence, [hit.id for hit in hits[:MOST_EXTRACTS]])


def quotations_of(evidence: Evidence, ids: list[str]) -> list[Quotation]:
    """Each of these memories whole, and then whatever may have changed it since."""
    hits = {h.id: h for id_ in ids for h in (evidence.memories[id_], *evidence.updates_to(id_))}
    return [quotation(hit, hit.content) for hit in hits.values()]


def _best(usable: list[Extract], chance: float) -> list[Extract]:
    """What people and tools said comes first; then conclusions; last, what an agent said."""
    least = min(max(chance + weights.STANDS_OUT, weights.QUOTED_OF_FEW), weights.QUOTED_OF_MANY)
    tiers = (
        [each for each in usable if each.hit.independent],
        [each for each in usable if each.hit.kind == "conclusion"],
        usable,
    )
    for tier in tiers:
        tier.sort(key=lambda each: -_own_score(each))
        distinct: dict[str, Extract] = {}
        for each in tier:
            if _own_score(each) >= AS_GOOD * _own_score(tier[0]) or each is tier[0]:
                distinct.setdefault(each.text.casefold(), each)
        chosen = list(distinct.values())[:MOST_EXTRACTS]
        if (best := max((each.closeness for each in chosen), default=0.0)) >= least:
            return [each for each in chosen if _in_context(each) >= AS_GOOD * best]
    return []


def _in_context(extract: Extract) -> float:
    return extract.closeness + extract.hit.score_parts.get("context", 0.0)


def _own_score(extract: Extract) -> float:
    return extract.hit.score - extract.hit.score_parts.get("update", 0.0)


def _with_later(
    chosen: list[Extract], hits: dict[str, Hit], asked: Asked, *, keep_all: bool
) -> list[tuple[Hit, str]]:
    """Each extract and its updates, without the sentences that those plainly replace."""
    texts = {each.hit.id: each.text for each in chosen}
    for each in chosen:
        updates = [u for u in each.found.updates if u.memory_id in hits and u.earlier in each.text]
        # Those to a sentence with the question's words; or all, if no sentence has any.
        for update in (u for u in updates if asked.held(u.earlier) or not asked.held(each.text)):
            texts.setdefault(update.memory_id, hits[update.memory_id].content)
    for each in () if keep_all else chosen:
        for update in each.found.updates:
            if update.force == "replaces" and update.memory_id in hits:
                texts[each.hit.id] = texts[each.hit.id].replace(update.earlier, "").strip()
    return [(hits[memory_id], text) for memory_id, text in texts.items() if text]


def quotation(hit: Hit, text: str) -> Quotation:
    text = excerpt(text, EXTRACT_CHARS)
    if hit.kind == "conclusion":
        return Quotation(memory_id=hit.id, text=text)
    who = hit.speaker or hit.role or hit.actor or hit.user_id or hit.tool
    heading = ", ".join(filter(None, (who, spell_day(hit.local_time))))
    return Quotation(memory_id=hit.id, text=f"{heading}: “{with_dates(text, hit.local_time)}”")
