"""Cuts a question into tags: names, periods, numbers, the vocabulary, and the words left over."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

from thence.pipeline.language import terms
from thence.pipeline.language.dates import find_periods
from thence.pipeline.language.figures import numbers
from thence.pipeline.language.questions.figures.vocabulary import FILLERS, LINKING, roles_in
from thence.pipeline.language.roots import plain
from thence.pipeline.values.normal import predicate_key
from thence.schemas.figures import Amount, Bound, Comparison, Window

_TAKEN = "\0"
_WORD = re.compile(r"[^\W_]+(?:[-_./:]+[^\W_]+)*|[,$€£<>=]")
_QUOTED = re.compile(r"""\"([^"]+)"|`([^`]+)`|(?<!\w)'([^']+)'(?!\w)""")
_USER = re.compile(r"\b(?:user|customer)(?:[ _]id)?[ =:]+[\"'`]?([^\s\"'`,?]*[^\s\"'`,?.])[\"'`]?")
_TIMED_OUT = re.compile(r"(?i)(?<![a-z])tim(?:e[ds]?|ing)[ _-]?outs?(?![a-z])")
_HYPHEN = re.compile(r"\b(per|most|least|best|worst|longest|top)-")
_PERCENTILE = re.compile(r"\bp(\d\d)\b|\b(\d\d)(?:st|nd|rd|th) percentile")
_LEAD = re.compile(r"\b(since|from|between|after|before|until|till|up to) (?:the )?$")
_RANGE = re.compile(r" (?:and|to|until|till|through) (?:the )?")
_RELATIONS: dict[Comparison, str] = {
    "at least": "at least|no (?:fewer|less) than",
    "at most": "at most|no more than|up to",
    "more than": "(?:more|longer|slower|greater) than|over|above|exceed(?:s|ed|ing)?|>",
    "less than": "(?:less|fewer|shorter|faster|quicker) than|under|below|within|<",
    "exactly": "exactly|only|just",
}
_RELATION = re.compile(rf"(?<!\w)(?:{'|'.join(f'({each})' for each in _RELATIONS.values())}) ?$")
_ONE = re.compile(r"\bonce\b|\ba(?= (?:second|minute))")
_SECONDS = {"millisecond": 0.001, "second": 1, "minute": 60, "hour": 3600}
_AFTER_A_NUMBER = re.compile(
    r"(?P<more> or more)?(?: (?:(?P<tokens>tokens?)|m?s|(?:milli)?sec\w*|min\w*|hours?)\b)?"
)


class Glossary(Protocol):
    """The names that one namespace gives to things."""

    @property
    def tools(self) -> Sequence[str]: ...
    @property
    def actors(self) -> Sequence[str]: ...
    @property
    def errors(self) -> Sequence[str]:
        """The kinds of error."""

    def is_user(self, user_id: str) -> bool: ...
    def is_run(self, run_id: str) -> bool: ...


class Tag(NamedTuple):
    role: str
    """One of the vocabulary's; tool, actor, user, window, bound, number or filler; or `words`."""
    value: Any
    text: str
    start: int


def tag(question: str, glossary: Glossary, today: datetime) -> list[Tag]:
    """Every word of the question is in exactly one tag."""
    text = _Text(question)
    for match in _USER.finditer(text.left):
        user_id = text.given[match.start(1) : match.end(1)].removesuffix("'s")
        if glossary.is_user(user_id):
            text.take("user", user_id, *match.span())
    for match in _QUOTED.finditer(text.left):
        words = match[match.lastindex or 0]
        named = [(role, n) for role, n in _names(glossary) if n.casefold() == words.casefold()]
        text.take(*(named[0] if named else ("words", words)), *match.span())
    _take_names(text, glossary)
    text.left = _HYPHEN.sub(r"\1 ", _TIMED_OUT.sub(lambda m: "timeout".ljust(len(m[0])), text.left))
    _take_windows(text, today)
    _take_numbers(text)
    _take_words(text, glossary)
    for role, value, start, end in roles_in(text.left):
        text.take(role, value, start, end)
    for match in _WORD.finditer(text.left):
        text.take("filler" if match[0] in FILLERS else "words", match[0], *match.span())
    return sorted(text.tags, key=lambda each: each.start)


def error_words(text: str) -> str:
    """`text` with the one spelling of a time-out, which errors and questions spell in many ways."""
    return _TIMED_OUT.sub("timeout", text)


class _Text:
    """A question, of which each tag blanks its own part."""

    def __init__(self, question: str) -> None:
        spelled = re.sub(r"(?i)(?<=[a-z])n't\b", " not", plain(question))
        self.given = " ".join(spelled.replace(_TAKEN, " ").split())
        self.left = "".join(each.lower()[0] for each in self.given)
        self.tags: list[Tag] = []

    def take(self, role: str, value: Any, start: int, end: int) -> None:
        self.tags.append(Tag(role, value, self.left[start:end], start))
        self.left = self.left[:start] + _TAKEN * (end - start) + self.left[end:]


def _names(glossary: Glossary) -> list[tuple[str, str]]:
    names = [("tool", name) for name in glossary.tools] + [("actor", n) for n in glossary.actors]
    return sorted(names, key=lambda pair: -len(pair[1]))


def _take_names(text: _Text, glossary: Glossary) -> None:
    """A name may be spelled as words. One that is in the vocabulary needs "tool" after it."""
    for role, name in _names(glossary):
        parts = re.findall(r"[^\W_]+", predicate_key(name))
        if not parts or parts[0] not in text.left:
            continue
        pattern = "[ _./:-]*".join(map(re.escape, parts))
        ordinary = len(parts) == 1 and (parts[0] in FILLERS or roles_in(parts[0]))
        after = r"(?= tool\b)" if ordinary else r"(?!\w|[-./]\w)"
        for match in re.finditer(rf"(?<!\w)(?<!\w[-./]){pattern}{after}", text.left):
            text.take(role, name, *match.span())


def _take_windows(text: _Text, today: datetime) -> None:
    found = find_periods(text.left, today)
    while found:
        period, start, end = found.pop(0)
        lead = _LEAD.search(text.left, 0, start)
        word, window = lead[1] if lead else "", Window(period.start, period.end)
        ranged = found and _RANGE.fullmatch(text.left, end, found[0].start)
        if ranged and word in ("from", "between"):
            last, _, end = found.pop(0)
            window = Window(min(period.start, last.start), max(period.end, last.end))
        elif word in ("since", "after"):
            window = Window(period.start if word == "since" else period.end, None)
        elif word in ("before", "until", "till", "up to"):
            window = Window(None, period.start if word == "before" else period.end)
        text.take("window", window, lead.start() if lead else start, end)


def _take_numbers(text: _Text) -> None:
    for match in _PERCENTILE.finditer(text.left):
        text.take("statistic", str(int(match[1] or match[2]) / 100), *match.span())
    for match in _ONE.finditer(text.left):  # "more than once", "over a minute"
        text.left = text.left[: match.start()] + "1".ljust(len(match[0])) + text.left[match.end() :]
    for number in numbers(text.left):
        led = _RELATION.search(text.left, 0, number.start)
        rest = _AFTER_A_NUMBER.match(text.left, number.end)
        assert rest
        if (led or rest["more"]) and not number.percent and number.unit in (None, *_SECONDS):
            relation = list(_RELATIONS)[(led.lastindex or 1) - 1] if led else "at least"
            amount: Amount = "seconds" if number.unit else "tokens" if rest["tokens"] else "calls"
            bound = Bound(
                amount, relation, float(number.value) * _SECONDS.get(number.unit or "", 1)
            )
            text.take("bound", bound, led.start() if led else number.start, rest.end())


def _take_words(text: _Text, glossary: Glossary) -> None:
    """Runs of words that have no role. They take in a neighbour that an error has beside them,
    so that the "rate" of "rate limit" is not a share, nor the "not" of "not found" a negation."""
    roles = {at: role for role, _, start, end in roles_in(text.left) for at in range(start, end)}
    words = [word for word in _WORD.finditer(text.left) if word[0] not in LINKING]
    loose = [
        w[0] not in FILLERS and not (w.start() in roles and w.end() - 1 in roles) for w in words
    ]
    pairs = set(_pairs(glossary.errors)) if any(loose) else set()

    def joins(left: int, right: int) -> bool:
        return _TAKEN not in text.left[words[left].end() : words[right].start()]

    for step in (1, -1):
        for at in range(len(words))[::step][1:]:
            left, right = sorted((at, at - step))
            beside = (_root(words[left][0]), _root(words[right][0])) in pairs and joins(left, right)
            if beside and roles.get(words[at].start()) not in ("errors", "failure"):
                loose[at] |= loose[at - step]
    spans: list[list[int]] = []
    for at in (at for at, is_loose in enumerate(loose) if is_loose):
        if spans and spans[-1][1] == at - 1 and joins(at - 1, at):
            spans[-1][1] = at
        else:
            spans.append([at, at])
    for first, last in spans:
        start, end = words[first].start(), words[last].end()
        end = (
            spelled.end() if (spelled := _TIMED_OUT.match(text.given, words[last].start())) else end
        )
        text.take(*_loose(text.given[start:end]), start, end)


def _loose(words: str) -> tuple[str, Any]:
    found = list(numbers(words))
    if (
        found
        and found[0][-2:] == (0, len(words))
        and found[0].value % 1 == 0
        and found[0].value > 0
    ):
        return "number", int(found[0].value)
    return "words", words


def _pairs(errors: Sequence[str]) -> Iterator[tuple[str, str]]:
    for error in errors:
        words = _WORD.findall(error_words(error).lower())
        yield from pairwise(_root(word) for word in words if word not in LINKING)


def _root(word: str) -> str:
    return " ".join(terms(word)) or word
