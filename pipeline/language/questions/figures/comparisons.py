"""What a question sets side by side, ranks, or follows over time."""

from dataclasses import replace

from thence.pipeline.language.questions.figures.conditions import Placed
from thence.pipeline.language.questions.figures.draft import Draft
from thence.pipeline.language.questions.figures.sentence import RESULTS, Sentence, UnreadError
from thence.schemas.figures import AMOUNTS, CALENDAR, Window


def read_comparison(draft: Draft) -> None:
    """Two of a sort are compared. A comparative with nothing to compare asks for a trend."""
    sentence = draft.sentence
    windows: list[Window] = sentence.values("window")
    weighs = bool(sentence.degree or sentence.places("compare"))
    _side_by_side(draft, weighs)
    moves = bool(sentence.places("trend")) or any(
        sentence[at].text.endswith(("ing", "ed", "ove", "ing down", "ed down", "up"))
        for at in sentence.places("adjective")
    )
    lone = sentence.degree == "more" and not (moves or windows or draft.grouping)
    if lone and draft.measure in AMOUNTS and draft.results:  # "Do failed runs take longer?"
        draft.set("grouping", draft.results[0].condition.on)
        draft.conditions.remove(draft.results[0])

    changes = moves or (weighs and sentence.degree != "most" and not draft.grouping)
    if changes and len(windows) == 1 and not draft.grouping:
        windows = _either_side(sentence, windows[0])
    draft.set("windows", windows)
    if len(windows) > 1:
        draft.set("grouping", "period")
    elif changes and draft.grouping not in CALENDAR:
        if sentence.places("compare") and not (moves and draft.grouping):
            raise UnreadError  # than what?
        draft.set("trend", _direction(draft))
    if draft.measure in AMOUNTS and (
        "trend" in draft.fields or (weighs and draft.grouping == "outcome")
    ):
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


def _either_side(sentence: Sentence, window: Window) -> list[Window]:
    """ "Worse than last week" sets it against what came after, "worse today" against before."""
    [at] = sentence.places("window")
    if "compare" in (sentence[at - 1].role, sentence[at - 2].role) and window.end:
        return [window, Window(window.end, None)]
    if sentence.before(at).text in ("over", "during", "in", "within") or window.start is None:
        return [window]
    return [Window(None, window.start), window]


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
