"""What a question sets side by side, ranks, or follows over time."""

from dataclasses import replace

from thence.pipeline.language.questions.figures.conditions import Placed
from thence.pipeline.language.questions.figures.draft import Draft
from thence.pipeline.language.questions.figures.sentence import RESULTS, UnreadError
from thence.schemas.figures import AMOUNTS, CALENDAR, Window


def read_comparison(draft: Draft) -> None:
    """Two of a sort are compared. A comparative with nothing to compare asks for a trend."""
    sentence = draft.sentence
    windows: list[Window] = sentence.values("window")
    weighs = bool(sentence.degree or sentence.places("compare"))
    _side_by_side(draft, weighs)
    verbs = (sentence[at].text.endswith(("ing", "ed")) for at in sentence.places("adjective"))
    moves = bool(sentence.places("trend")) or any(verbs)
    changes = moves or (weighs and sentence.degree != "most" and not draft.grouping)
    if changes and (len(windows) == 1 or (draft.measure in AMOUNTS and draft.results)):
        raise UnreadError  # "worse than last week", "Do failed runs take longer?"
    draft.set("windows", windows)
    if len(windows) > 1:
        draft.set("grouping", "period")
    elif changes and draft.grouping not in CALENDAR:
        if sentence.places("compare") and not (moves and draft.grouping):
            raise UnreadError  # than what?
        draft.set("trend", _direction(draft))
    if draft.measure in AMOUNTS and (changes or (weighs and draft.grouping == "outcome")):
        draft.fields["statistic"] = "mean"  # the two sides differ in size
    counts = sentence.places("count", "more", "most", "use", "errors", "error", *RESULTS)
    in_general = sentence.places("compare") or "record" in sentence.values("share")
    if (
        in_general
        and draft.measure in ("count", "share")
        and not (counts or "counted" in draft.fields)
    ):
        draft.count_only("success")  # "Compare A and B", "How is A doing?"


def _side_by_side(draft: Draft, weighs: bool) -> None:
    sentence = draft.sentence
    for condition, _ in draft.conditions:
        # One word may stand for several tools, which are then counted together.
        several = len(sentence.places("tool") if condition.on == "tool" else condition.values) > 1
        several &= len(condition.values) > 1 and not condition.negated
        either = sentence.has_word("or") and condition.on not in ("outcome", "status")
        if several and (weighs or not either):
            if condition.on in ("task", "run"):
                raise UnreadError
            draft.set("grouping", condition.on)


def _direction(draft: Draft) -> str:
    sentence = draft.sentence
    if draft.grouping == "each" or sentence.degree == "most":
        raise UnreadError
    ways = set(sentence.values("trend")) - {"any"}
    if len(ways) > 1 or not (ways or sentence.places("adjective", "more")):
        return "any"
    return "up" if ("down" not in ways) == draft.rising else "down"


def read_order(draft: Draft) -> None:
    sentence = draft.sentence
    if "trend" in draft.fields:
        return
    if sentence.degree or (draft.grouping and sentence.places("adjective")):
        if draft.measure in AMOUNTS:  # "the maximum latency" is that of one call
            draft.fields.setdefault("grouping", "each")
        elif draft.grouping in (None, "each"):
            raise UnreadError
        if draft.grouping != "period":
            draft.set("order", "highest" if draft.rising else "lowest")
    elif draft.grouping in ("tool", "actor", "user") and sentence.places("not"):
        _never(draft)


def _never(draft: Draft) -> None:
    """ "Which tools never failed?" is not "which tools had a call that did not fail"."""
    sentence = draft.sentence
    denied = [each for each in draft.conditions if each.at > sentence.places("not")[0]]
    picks = sentence.has_word("which", "what", "who") or draft.measure == "variety"
    if picks and denied and denied[0].condition.on != draft.grouping:
        condition, at = denied[0]
        role = "failure" if sentence[at].role == "errors" else sentence[at].role
        values = (role,) if role in RESULTS else condition.values
        draft.conditions.remove(denied[0])
        draft.place("counted", [Placed(replace(condition, values=values, negated=False), at)])
        draft.set("order", "none")
