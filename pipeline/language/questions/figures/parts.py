"""Which conditions make the whole, and which the part of it that is counted.

"What share of Ana's runs failed?" and "What share of failed runs were Ana's?" have the same two.
"""

from thence.pipeline.language.questions.figures.conditions import Placed
from thence.pipeline.language.questions.figures.draft import Draft
from thence.schemas.figures import AMOUNTS, Condition

_FAILED = Placed(Condition("status", ("failure",)), 0)


def read_parts(draft: Draft) -> None:
    if draft.grouping == "error" and draft.subject == "calls":
        draft.place("among", [] if draft.results else [_FAILED])
    elif "counted" not in draft.fields:
        draft.place("counted", _part(draft))
    draft.place("among", draft.conditions)


def _part(draft: Draft) -> list[Placed]:
    sentence = draft.sentence
    free = [e for e in draft.conditions if e.condition.on != draft.grouping or e.condition.negated]
    own = ("outcome",) if draft.subject == "runs" else ("status", "error")
    results = [each for each in free if each.condition.on in own]
    shares = sentence.values("share")
    if draft.measure not in ("count", "share", "variety") and not (
        shares and draft.measure in AMOUNTS
    ):
        return []
    for each in results:
        if not _describes_the_whole(draft, each) or each == free[-1]:
            later = (e for e in free if e.at > each.at and e.condition.on in ("error", "status"))
            return [each, *(e for e in later if shares or draft.subject == "calls")]
    if not free or "record" in shares or "bound" in draft.fields:
        return []
    last = free[-1].condition
    if draft.subject == "runs" and last.on_calls:
        return [e for e in free if e.condition.on_calls and e.condition.clause == last.clause]
    return free[-1:] if shares and not draft.grouping else results


def _describes_the_whole(draft: Draft, result: Placed) -> bool:
    """True for "failed" in "of the failed runs" and "of the runs that failed"."""
    sentence, at = draft.sentence, result.at
    before_a_noun = sentence[at + 1].role in ("runs", "calls", "tool")
    is_a_noun = sentence.is_failure_noun(at) or result.condition.on == "error"
    is_the_head = is_a_noun and sentence.before(at, "actor", "tool").role == "share"
    return before_a_noun or is_the_head or sentence[at - 1].text in ("that", "which")
