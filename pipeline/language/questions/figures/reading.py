"""Reads a question into requests for figures, if it is such a question."""

from datetime import datetime

from pydantic import ValidationError

from thence.pipeline.language.questions.figures.comparisons import read_comparison, read_order
from thence.pipeline.language.questions.figures.conditions import conditions_of
from thence.pipeline.language.questions.figures.draft import Draft
from thence.pipeline.language.questions.figures.measures import read_measure, read_numbers
from thence.pipeline.language.questions.figures.parts import read_parts
from thence.pipeline.language.questions.figures.sentence import (
    RESULTS,
    Sentence,
    UnreadError,
    resolved,
)
from thence.pipeline.language.questions.figures.subjects import read_grouping, subjects_of
from thence.pipeline.language.questions.figures.tags import Glossary, tag
from thence.pipeline.language.questions.figures.vocabulary import ONLY_OF_WORK, roles_in
from thence.schemas.figures import FigureRequest, Subject

LONGEST_QUESTION = 400
"""Characters. Anything longer is a task, and some word of it would have no role."""

_QUANTITIES = ("count", "share", "statistic", "seconds", "tokens", "trend", "bound", "window")
_TOPICS = ("runs", "calls", "tool", "errors", "error", "kinds", "tokens", "use", *RESULTS)
_SORTS = ("tool", "actor", "user")


def read_figures(question: str, glossary: Glossary, today: datetime) -> list[FigureRequest] | None:
    """What to count. "How many failed?" may mean runs or calls, so it gives a request for each.

    None if the question asks for no figure, and no request if it asks for one that cannot be told.
    """
    if len(question) > LONGEST_QUESTION or not roles_in(question.lower()):
        return None
    tags = []
    try:
        tags = tag(question, glossary, today)
        sentence = resolved(tags, glossary)
        if not _asks_for_a_figure(sentence):
            return None
        requests = [_request(sentence, subject) for subject in subjects_of(sentence)]
        return requests if _answers(requests[0], sentence) else None
    except (UnreadError, ValidationError):
        rough = Sentence(tags)
        about_work = rough.places(*_TOPICS) or "tool" in rough.values("group")
        weighs = rough.places(*_QUANTITIES) or rough.has_word("cost", "costs")
        return [] if about_work and weighs else None


def _asks_for_a_figure(sentence: Sentence) -> bool:
    """Every word has a role, but so has each of "Where does Ana work?" and "Why does it fail?"."""
    narrowed = sentence.places("window", "actor", "user", "run")
    if sentence.has_word("why"):
        return False
    sorts = set(_SORTS).intersection(sentence.values("group"))
    ends = [sentence[at].text for at in sentence.places(*RESULTS)]
    surely = (
        sentence.places("runs", "calls", "tool", "errors", "error", "tokens") or "tool" in sorts
    )
    surely = surely or any(ONLY_OF_WORK.search(each) for each in ends)
    if surely or (ends and sentence.places("share")):
        picks = sentence.places("runs", "who", "error", "use", "group")
        return bool(_weighs(sentence) or picks or narrowed or sentence.has_word("by", "per"))
    if ends or sentence.places("use", "kinds"):
        return False
    # With no word of runs or calls: "Is Ana faster?", "How many agents?".
    judges = sentence.places("adjective", "compare") or "record" in sentence.values("share")
    whose = sorts or sentence.places("actor", "user", "run")
    return bool((whose and judges) or (sorts and sentence.places("count")))


def _weighs(sentence: Sentence) -> bool:
    quantities = (role for role in _QUANTITIES if role != "window")
    return bool(sentence.places(*quantities, "most", "more", "adjective", "compare", "when"))


def _answers(request: FigureRequest, sentence: Sentence) -> bool:
    """False if the figure is not what the question word wants: "How do I use search?"."""
    named = [each for each in request.among if each.on == request.grouping and not each.negated]
    if any(len(each.values) == 1 for each in named):
        return False  # "Which tool do I use to search?" is not answered by its only candidate
    match sentence[0].text:
        case "how":
            return bool(sentence.places("compare", "trend"))
        case "where":
            return False
        case "what" | "which":
            return bool(request.grouping or _weighs(sentence))
    return True


def _request(sentence: Sentence, subject: Subject) -> FigureRequest:
    draft = Draft(sentence, subject)
    draft.conditions = conditions_of(sentence, subject, ignored=read_grouping(draft))
    read_measure(draft)
    read_numbers(draft)
    read_comparison(draft)
    read_order(draft)
    read_parts(draft)
    return FigureRequest(subject=subject, **draft.fields)
