"""Whether a question counts runs or calls, and what it breaks them down by."""

from thence.pipeline.language.questions.figures.draft import Draft
from thence.pipeline.language.questions.figures.sentence import RESULTS, Sentence, UnreadError
from thence.pipeline.language.questions.figures.vocabulary import PICKERS
from thence.schemas.figures import CALENDAR, Subject

_MODIFIERS = (*RESULTS, "actor", "user", "task", "number", "adjective", "most", "statistic", "when")
_DISTINCT = ("different", "distinct", "unique")
_EACH = ("per", "each", "by", "across")


def subjects_of(sentence: Sentence) -> list[Subject]:
    """Both where the question does not say, as in "How many failed?"."""
    runs = sentence.places("runs")
    of_calls = [at for at in range(len(sentence.tags)) if sentence.is_of_calls(at)]
    if not (runs and of_calls):
        return ["runs"] if runs else ["calls"] if of_calls else ["runs", "calls"]
    if is_per_run(sentence) or any(_is_picked(sentence, at) for at in runs):
        return ["runs"]
    if "times" in sentence.values("count") and sentence.places("use"):
        return ["calls"]
    # The noun that "how many" or "most" points at; failing that, the first.
    nouns = sorted([*runs, *of_calls])
    nouns = [at for at in nouns if sentence[at + 1].role not in ("runs", "share")] or nouns
    pointers = ("count", "share", "most")
    pointed = [at for at in nouns if sentence.before(at, *RESULTS, "tool").role in pointers]
    return ["runs" if (pointed or nouns)[0] in runs else "calls"]


def is_per_run(sentence: Sentence) -> bool:
    """True for "calls per run", "the most errors in a run" and "do failed runs make more calls"."""
    runs = sentence.places("runs")
    for at in runs:
        lead = sentence[at - 1 - (sentence[at - 1].role in _MODIFIERS)]
        if not sentence[at].text.endswith("s") and lead.text in ("per", "each", "a", "an"):
            return True
    averaged = set(sentence.values("statistic")) - {"total"}
    by_calendar = not set(CALENDAR).isdisjoint(sentence.values("group"))
    more_calls = tally_place(sentence, "more") is not None
    return bool(runs and ((averaged and not by_calendar) or more_calls))


def tally_place(sentence: Sentence, *leads: str) -> int | None:
    """Where calls are spoken of as an amount, after one of these roles: "the most errors"."""
    for at, each in enumerate(sentence.tags):
        noun = each.role in ("calls", "errors", "error") or each.text == "failures"
        if noun and sentence.before(at, *RESULTS, "tool").role in leads:
            return at
    return None


def read_grouping(draft: Draft) -> list[int]:
    """Returns the places of the nouns that ask for kinds of error, and so are no conditions."""
    sentence, nouns = draft.sentence, _nouns(draft)
    ranks = sentence.degree == "most"
    sorts = [at for at in nouns if sentence[at].role in ("group", "kinds")]
    varied = [at for at in nouns if nouns[at] != "each" and _is_variety(sentence, at)]
    asked = [at for at in sorts if sentence[at].role == "kinds" or nouns[at] in CALENDAR]
    # In "tools by failures" and "errors per run", the second noun is what is measured.
    picked = [at for at in nouns if _is_picked(sentence, at)]
    picked = [at for at in picked if at in sorts or sentence.before(at).text not in _EACH]
    chosen = list(dict.fromkeys([*varied, *asked, *picked]))
    if sentence.places("who"):
        chosen = [at for at in chosen if at in sorts]
        draft.set("grouping", nouns[chosen[0]] if chosen else "actor")
    elif not chosen and (ranks or (sorts and sentence.has_word("by"))):
        chosen = [*sorts, *nouns][:1]
    for at in chosen:
        of_calls = nouns[at] == "outcome" and draft.subject == "calls"
        draft.set("grouping", "status" if of_calls else nouns[at])
    if varied:
        draft.set("measure", "variety")
    if sentence[0].text == "when":
        if ranks or sentence.places("share", "count"):
            raise UnreadError
        draft.set("measure", [*sentence.values("when"), "last"][0])
    return [at for at in chosen if nouns[at] == "error"]


def _nouns(draft: Draft) -> dict[int, str]:
    """Each noun that could name a grouping, with that grouping, in the order of the question."""
    sentence, nouns = draft.sentence, {}
    for at, each in enumerate(sentence.tags):
        # "Tool errors" and "error rate" are about no one tool or error.
        modifies = sentence[at + 1].role in ("share", "count", "runs", "calls")
        modifies |= sentence.is_failure_noun(at + 1)
        modifies &= each.value not in CALENDAR
        if modifies and not (each.role == "group" and sentence[at - 1].text in ("which", *_EACH)):
            continue
        if each.role == "group":
            nouns[at] = each.value
        elif each.role == "kinds" or (sentence.is_failure_noun(at) and draft.subject == "calls"):
            nouns[at] = "error"
        elif each.role == draft.subject:
            nouns[at] = "each"
    return nouns


def _is_picked(sentence: Sentence, at: int) -> bool:
    """True for the noun in "which tool", "by actor" and "show me runs"; not in "by the agent"."""
    if sentence[at - 1].text in ("the", "our", "my") and sentence[at - 2].text in ("by", "across"):
        return False
    lead = sentence.before(at, *_MODIFIERS, "tool", "error")
    return lead.text in PICKERS or lead.text == "me"


def _is_variety(sentence: Sentence, at: int) -> bool:
    """True for "how many tools" and "how many different errors"."""
    distinct = sentence[at - 1].text in _DISTINCT
    counted = sentence.before(at - distinct).text in ("how many", "number", "count")
    return counted and (distinct or sentence[at].role in ("group", "kinds"))
