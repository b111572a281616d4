"""What a question measures: a count, a share, or an amount and its statistic."""

from thence.pipeline.language.questions.figures.draft import Draft
from thence.pipeline.language.questions.figures.sentence import RESULTS, Sentence, UnreadError
from thence.pipeline.language.questions.figures.subjects import is_per_run, tally_place
from thence.pipeline.language.questions.figures.vocabulary import JOINERS, RELATIVES
from thence.schemas.figures import AMOUNTS, CALENDAR


def read_measure(draft: Draft) -> None:
    sentence = draft.sentence
    for at in sentence.places("tokens", "seconds"):
        draft.set("measure", sentence[at].role)
    if draft.subject == "runs":
        _tally(draft)
    for meaning in sentence.values("adjective")[:1]:  # "better or worse" asks one thing
        _adjective(draft, meaning[:-1], rising=meaning[-1] == "+")
    if sentence.values("most", "more")[:1] == ["-"]:
        draft.rising = not draft.rising
    if sentence.has_word("cost", "costs") and not sentence.places("tokens"):
        raise UnreadError  # money is never recorded
    draft.fields.setdefault("measure", "share" if _is_a_share(sentence) else "count")
    _statistic(draft)


def _tally(draft: Draft) -> None:
    """Where a run's calls are an amount, the conditions beside them say which calls."""
    sentence = draft.sentence
    at = tally_place(sentence, "most", "more", "count", "statistic", "")
    each_run = is_per_run(sentence) or (draft.grouping == "each" and sentence.degree)
    if at is not None and each_run and not (draft.measure or sentence.places("share")):
        draft.set("measure", "calls")
    else:
        at = next(
            (p for p in sentence.places("bound") if sentence[p].value.amount == "calls"), None
        )
    if at is not None:
        on_calls = [each for each in draft.conditions if each.condition.on_calls]
        apart = RELATIVES | JOINERS
        draft.place("tallied", [e for e in on_calls if not sentence.has_between(e.at, at, apart)])


def _adjective(draft: Draft, measure: str, *, rising: bool) -> None:
    """ "Slow" is of seconds and "reliable" of successes. "Worst" is of whatever is measured."""
    if measure in AMOUNTS:
        draft.set("measure", measure)
        draft.rising = rising
    elif draft.measure in AMOUNTS:
        draft.rising = measure == "failure"
    elif draft.results or any(each.condition.on == "error" for each in draft.conditions):
        good = any(each.condition.values == ("success",) for each in draft.results)
        draft.rising = good == (measure == "success")
    else:
        draft.count_only(measure)
        draft.set("proven", True)


def _is_a_share(sentence: Sentence) -> bool:
    """The "most successful" agent, or one that fails "more often", may not have the most runs."""
    graded = any(
        sentence[at].text.endswith("ful") and sentence[at - 1].role in ("most", "more")
        for at in sentence.places(*RESULTS)
        if sentence[at + 1].role not in ("runs", "calls")
    )
    often = "often" in sentence.values("count")
    often |= sentence.degree == "more" and sentence.has_word("often", "frequently")
    return bool(sentence.places("share") or graded or (often and sentence.places(*RESULTS)))


def _statistic(draft: Draft) -> None:
    sentence = draft.sentence
    stated = list(dict.fromkeys(e for e in sentence.values("statistic") if e != "total"))
    if len(stated) > 1:
        raise UnreadError
    if stated and draft.measure != "share":
        draft.set("statistic", "mean" if stated == ["mean"] else float(stated[0]))
        if draft.measure not in AMOUNTS and not (draft.grouping in CALENDAR and stated == ["mean"]):
            raise UnreadError
    elif "total" not in sentence.values("statistic", "seconds"):
        each = sentence.places("adjective", "more") or is_per_run(sentence)
        each = each or any(sentence[at - 1].text == "per" for at in sentence.places("calls"))
        if draft.measure in ("seconds", "calls") or (draft.measure == "tokens" and each):
            draft.set("statistic", "mean")


def read_numbers(draft: Draft) -> None:
    """ "More than 5 calls", "the top 3" and "the last 20 runs"."""
    sentence = draft.sentence
    for at in sentence.places("bound"):
        draft.set("bound", sentence[at].value)
        of_groups = draft.subject == "calls" and sentence[at].value.amount == "calls"
        if of_groups or sentence[at + 1].role in ("group", "runs"):
            raise UnreadError
    for at in sentence.places("number"):
        recent = "when" in (sentence[at - 1].role, sentence[at + 1].role)
        if not (recent or sentence.degree == "most"):
            raise UnreadError
        draft.set("latest" if recent else "top", sentence[at].value)
    for at in sentence.places("when") if draft.measure not in ("first", "last") else ():
        nouns = sentence.places(draft.subject, *["errors"] * (draft.subject == "calls"))
        noun = next((place for place in nouns if place > at), None)
        if sentence[at].value == "first" or noun is None:
            raise UnreadError
        if not sentence[noun].text.endswith("s"):
            draft.set("latest", 1)
        if "latest" not in draft.fields:
            raise UnreadError
        draft.place("among", [each for each in draft.conditions if at < each.at <= noun])
