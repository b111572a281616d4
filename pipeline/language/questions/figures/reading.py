"""Reads a question into requests for figures, if it is such a question."""

from collections.abc import Callable
from datetime import datetime

from pydantic import ValidationError

from thence.pipeline.language.questions.figures.draft import Draft, is_picked
from thence.pipeline.language.questions.figures.sentence import RESULTS, Sentence, UnreadError
from thence.pipeline.language.questions.figures.tags import Glossary, tag
from thence.pipeline.language.questions.figures.vocabulary import ONLY_OF_WORK, roles_in
from thence.schemas.figures import FigureRequest, Subject

LONGEST_QUESTION = 400
"""Characters. Anything longer is a task, and some word of it would have no role."""

_QUANTITIES = ("count", "share", "statistic", "seconds", "tokens", "trend", "bound")
_WEIGHING = (*_QUANTITIES, "most", "more", "adjective", "compare", "when")
_OF_WORK = ("runs", "calls", "tool", "errors", "error", "tokens")


def read_figures(
    question: str, glossary: Callable[[], Glossary], today: datetime
) -> list[FigureRequest] | None:
    """What to count. "How many failed?" may mean runs or calls, so it gives a request for each.

    None if the question asks for no figure, and no request if it asks for one that cannot be told.
    """
    if len(question) > LONGEST_QUESTION or not roles_in(question.lower()):
        return None
    sentence = tag(question, glossary(), today)
    try:
        if sentence.places("words"):
            raise UnreadError
        if not _asks_for_a_figure(sentence):
            return None
        requests = [Draft(sentence, subject).request() for subject in _subjects(sentence)]
        return requests if _answers(requests[0], sentence) else None
    except (UnreadError, ValidationError):
        of_work = sentence.places(*_OF_WORK, *RESULTS, "kinds", "use")
        weighs = sentence.places(*_QUANTITIES, "window", "when", "most", "runs")
        return [] if of_work and (weighs or sentence.is_of_money) else None


def _asks_for_a_figure(sentence: Sentence) -> bool:
    """Every word has a role, but so has each of "Where does Ana work?" and "Why does it fail?"."""
    ends, sorts = [sentence[at].text for at in sentence.places(*RESULTS)], sentence.values("group")
    if sentence.has_word("why"):
        return False
    if sentence.places(*_OF_WORK) or "tool" in sorts or any(map(ONLY_OF_WORK.search, ends)):
        picks = ("runs", "who", "error", "kinds", "use", "group", "window", "actor", "user", "run")
        return bool(sentence.places(*_WEIGHING, *picks))
    # With no word of runs or calls: "Is Ana faster?", "How many agents?".
    judges = sentence.places("adjective", "compare") or "record" in sentence.values("share")
    people = "actor" in sorts or "user" in sorts
    whose = people or sentence.places("actor", "user", "run")
    counts = people and sentence.places("count")
    return bool((whose and judges) or counts) and not (ends or sentence.places("use", "kinds"))


def _subjects(sentence: Sentence) -> list[Subject]:
    """The first that the question speaks of, unless it asks for runs one by one."""
    runs = sentence.places("runs")
    calls = [at for at in range(len(sentence.tags)) if sentence.is_of_calls(at)]
    if not (runs and calls):
        return ["runs"] if runs else ["calls"] if calls else ["runs", "calls"]
    heads = [at for at in calls if sentence[at + 1].role not in ("runs", "share")]
    each = sentence.places("statistic") or any(is_picked(sentence, at) for at in runs)
    return ["runs" if each or not heads or runs[0] < heads[0] else "calls"]


def _answers(request: FigureRequest, sentence: Sentence) -> bool:
    """False if the figure is not what the question word wants: "How do I use search?"."""
    named = [each for each in request.among if each.on == request.grouping and not each.negated]
    if any(len(each.values) == 1 for each in named) or sentence[0].text == "where":
        return False  # "Which tool do I use to search?" is not answered by its only candidate
    if sentence[0].text == "how":
        return bool(sentence.places("compare", "trend", "adjective"))
    bare = request == FigureRequest(subject=request.subject, grouping="each")  # "What is my job?"
    weighs = (request.grouping and not bare) or sentence.places(*_WEIGHING)
    return bool(weighs) or sentence[0].text not in ("what", "which")
