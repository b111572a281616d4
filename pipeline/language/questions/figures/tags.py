"""Cuts a question into tags: names, periods, numbers, the vocabulary, and the words left over."""

import re
from collections.abc import Callable
from datetime import datetime
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from thence.pipeline.language.dates import find_periods
from thence.pipeline.language.figures import numbers
from thence.pipeline.language.questions.figures.sentence import Sentence, Tag
from thence.pipeline.language.questions.figures.vocabulary import FILLERS, LINKING, roles_in
from thence.pipeline.language.roots import plain, stem
from thence.pipeline.language.words import terms
from thence.pipeline.values.normal import predicate_key
from thence.schemas.figures import Amount, Bound, Comparison, Window

_TAKEN = "\0"
_WORD = re.compile(r"[^\W_]+(?:[-_./:]+[^\W_]+)*|[,$€£<>=\0]")
_QUOTED = re.compile(r"""(?<!\w)(["`'])([^"`']+ [^"`']+)\1(?!\w)""")
_TIMED_OUT = re.compile(r"(?i)(?<![a-z])tim(?:e[ds]?|ing)[ _-]?outs?(?![a-z])")
_PERCENTILE = re.compile(r"\bp(\d\d)\b|\b(\d\d)(?:st|nd|rd|th) percentile")
_LEAD = re.compile(r"\b(since|after|before|until|from|between) (?:the )?$")
_ONE = re.compile(r"\bonce\b|\ba(?= (?:second|minute))")
_RELATIONS: dict[Comparison, str] = {
    "at least": "at least|no (?:fewer|less) than",
    "at most": "at most|no more than|up to",
    "more than": "(?:more|longer|slower|greater) than|over|above|exceed(?:s|ed|ing)?|>",
    "less than": "(?:less|fewer|shorter|faster|quicker) than|under|below|within|<",
    "exactly": "exactly|only|just",
}
_RELATION = re.compile(rf"(?<!\w)(?:{'|'.join(f'({each})' for each in _RELATIONS.values())}) ?$")
_SECONDS = {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600}
_AFTER_A_NUMBER = re.compile(
    r"(?P<more> or more)?(?: (?:(?P<tokens>tokens?)|m?s|(?:milli)?sec\w*|min\w*|hours?)\b)?"
)


class Glossary(NamedTuple):
    """The names that one namespace gives to things."""

    tools: list[str]
    actors: list[str]
    errors: Callable[[], list[str]]
    """The kinds of error, which few questions need."""
    is_user: Callable[[str], bool]
    is_run: Callable[[str], bool]


def tag(question: str, glossary: Glossary, today: datetime) -> Sentence:
    """Words such as "the" and "of" are left out. Those that mean nothing here are `words`."""
    text = _Text(question)
    for match in _QUOTED.finditer(text.left):
        text.take("words", match[2], *match.span())
    _take_names(text, glossary)
    _take_windows(text, today)
    _take_numbers(text)
    _take_words(text, glossary)
    for role, value, start, end in roles_in(text.left):
        text.take(role, value, start, end)
    for match in _WORD.finditer(text.left):
        if match[0] != _TAKEN and match[0] not in LINKING:
            text.take("filler", "", *match.span())
    sentence = Sentence([each for _, each in sorted(text.tags.items())])
    for at in sentence.places("words"):
        sentence.tags[at] = Tag(*_meaning(sentence, at, glossary), sentence[at].text)
    for at in sentence.places("calls", "runs"):  # a verb: "did we run search?"
        roles = {sentence[at + 1].role} if sentence[at].text == "call" else sentence.beside(at)
        if sentence[at].text in ("call", "run") and "tool" in roles:
            sentence.tags[at] = Tag("use")
    return sentence


def error_words(text: str) -> str:
    """`text` with the one spelling of a time-out, which errors and questions spell in many ways."""
    return _TIMED_OUT.sub("timeout", text)


class _Text:
    """A question, of which each tag blanks its own part."""

    def __init__(self, question: str) -> None:
        spelled = re.sub(r"(?i)(?<=[a-z])n't\b", " not", error_words(plain(question)))
        spelled = re.sub(r"(?i)\b(per|most|least|best|worst)-", r"\1 ", spelled)
        self.given = " ".join(spelled.replace(_TAKEN, " ").split())
        self.left = "".join(each.lower()[0] for each in self.given)
        self.tags: dict[int, Tag] = {}

    def take(self, role: str, value: Any, start: int, end: int) -> None:
        self.tags[start] = Tag(role, value, self.left[start:end])
        self.left = self.left[:start] + _TAKEN * (end - start) + self.left[end:]


def _take_names(text: _Text, glossary: Glossary) -> None:
    """A name may be spelled as words. One that is in the vocabulary needs "tool" after it."""
    names = [("tool", name) for name in glossary.tools] + [("actor", n) for n in glossary.actors]
    for role, name in sorted(names, key=lambda pair: -len(pair[1])):
        key = predicate_key(error_words(name))
        if (parts := re.findall(r"[^\W_]+", key)) and parts[0] in text.left:
            ordinary = len(parts) == 1 and (key in FILLERS or roles_in(key))
            after = r"(?= tool\b)" if ordinary else r"(?!\w|[-./]\w)"
            pattern = rf"(?<!\w)(?<!\w[-./]){'[ _./:-]*'.join(parts)}{after}"
            for match in re.finditer(pattern, text.left):
                text.take(role, name, *match.span())


def _take_windows(text: _Text, today: datetime) -> None:
    found = find_periods(text.left, today)
    while found:
        (first, last, _), start, end = found.pop(0)
        lead = _LEAD.search(text.left, 0, start)
        word, following = lead[1] if lead else "", text.left[end : found[0].start if found else 0]
        if word in ("from", "between") and following in (" and ", " to "):
            other, _, end = found.pop(0)
            first, last = min(first, other.start), max(last, other.end)
        since, before = {"since": first, "after": last}, {"before": first, "until": last}
        one_way = word in since | before
        window = Window(since.get(word), before.get(word)) if one_way else Window(first, last)
        text.take("window", window, lead.start() if lead else start, end)


def _take_numbers(text: _Text) -> None:
    for match in _PERCENTILE.finditer(text.left):
        text.take("statistic", str(int(match[1] or match[2]) / 100), *match.span())
    text.left = _ONE.sub(lambda one: "1".ljust(len(one[0])), text.left)  # "more than once"
    for number in numbers(text.left):
        led = _RELATION.search(text.left, 0, number.start)
        rest = _AFTER_A_NUMBER.match(text.left, number.end)
        assert rest
        if (led or rest["more"]) and not number.percent and number.unit in (None, *_SECONDS):
            relation = list(_RELATIONS)[(led.lastindex or 1) - 1] if led else "at least"
            amount: Amount = "seconds" if number.unit else "tokens" if rest["tokens"] else "calls"
            limit = float(number.value) * _SECONDS.get(number.unit or "", 1)
            start = led.start() if led else number.start
            text.take("bound", Bound(amount, relation, limit), start, rest.end())


def _take_words(text: _Text, glossary: Glossary) -> None:
    """Runs of words that have no role. They take in a neighbour that an error has beside them,
    so that the "rate" of "rate limit" is not a share, nor the "not" of "not found" a negation."""
    roles = {at: role for role, _, start, end in roles_in(text.left) for at in range(start, end)}
    words = [word for word in _WORD.finditer(text.left) if word[0] not in LINKING]
    loose = {w for w in words if w[0] not in {*FILLERS, _TAKEN} and w.end() - 1 not in roles}
    errors = (
        (_WORD.findall(error_words(each).lower()) for each in glossary.errors()) if loose else ()
    )
    pairs = {p for each in errors for p in pairwise(stem(w) for w in each if w not in LINKING)}
    beside = [(a, b) for a, b in pairwise(words) if (stem(a[0]), stem(b[0])) in pairs]
    for pair in (*beside, *reversed(beside)):
        if loose.intersection(pair):
            loose.update(w for w in pair if roles.get(w.start()) not in ("errors", "failure"))
    for run in [list(each) for is_loose, each in groupby(words, loose.__contains__) if is_loose]:
        start, end = run[0].start(), run[-1].end()
        text.take("words", text.given[start:end], start, end)


def _meaning(sentence: Sentence, at: int, glossary: Glossary) -> tuple[str, Any]:
    """What words outside the vocabulary stand for, by their neighbours and by what is stored."""
    words, beside = sentence[at].value, sentence.beside(at)
    counts = [each.value for each in numbers(words) if (each.start, each.end) == (0, len(words))]
    if counts and counts[0] % 1 == 0 and beside & {"most", "when", "adjective"}:
        return "number", int(counts[0])  # "the top 3" and "the last 20", not the 429 of an error
    if glossary.is_user(words):
        return "user", words
    if glossary.is_run(words) and not words.isalpha():
        return "run", words
    wanted, about = set(terms(words)), sentence[at - 1].role == "about"
    if wanted and (sentence[at + 1].role == "runs" or (about and sentence.places("runs"))):
        return "task", words
    kinds = [own for kind in glossary.errors() if wanted <= (own := set(terms(error_words(kind))))]
    # With no word of failing, they must be most of an error: "gift card" alone is none.
    failing = sentence.places("errors", "failure", "kinds") or "timeout" in wanted
    if wanted and kinds and (failing or 2 * len(wanted) > min(map(len, kinds))):
        return "error", words
    tools = [tool for tool in glossary.tools if wanted and wanted == set(terms(tool))]
    return ("tool", tools[0]) if len(tools) == 1 else ("words", words)  # "searches"
