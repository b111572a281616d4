"""Turns the values that an example's readers may not be told into named slots."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from thence.pipeline.examples.paths import Trip, words_of
from thence.pipeline.examples.ways import BLANK, SLOT, WORD, Way, holds
from thence.pipeline.language import find_names, terms
from thence.pipeline.lessons.witnesses import ANYONE, is_personal
from thence.schemas.examples import ExampleCall

CONTENT_CHARS = 400
"""A longer argument, such as a file's text, is a slot for everyone: it would not be used again."""
MOST_HIDDEN = 1 / 3
"""With more of its words hidden than this, a text no longer says anything."""

_PIECE = re.compile(f"{SLOT.pattern}|{WORD.pattern}")
_PART = re.compile(r"[-./:]")
_BLANKS = re.compile(rf"{BLANK}(?:\s+{BLANK})+")


class Lexicon:
    """In which runs each word has been used, in a task or in a call."""

    def __init__(self, trips: Iterable[Trip]) -> None:
        self._seen: defaultdict[str, list[Trip]] = defaultdict(list)
        self._verdicts: dict[tuple[str, str], bool] = {}
        for trip in trips:
            words = words_of(trip.asked.task if trip.asked else "")
            for step in trip.steps:
                words |= step.words | {key.lower() for key in _inner_keys(step.call.arguments)}
            for word in words.union(*map(_PART.split, words)):
                self._seen[word].append(trip)

    def is_general(self, name: str, word: str) -> bool:
        """Whether anyone may be told this word of the argument `name`."""
        if (name, word) not in self._verdicts:
            self._verdicts[name, word] = self._is_general(name, word)
        return self._verdicts[name, word]

    def _is_general(self, name: str, word: str) -> bool:
        if word.isalpha() and word.islower() and not terms(word) and not is_personal(name):
            return True  # "the", "which"
        spelt = word if word.replace("-", "").isalpha() else word.lower()
        return ANYONE.may_hear_value(name, spelt, self._seen.get(word.lower(), ()))


def for_its_user(trip: Trip) -> Way:
    """The run's own words, except for content and for ids that it had to look up."""
    way, looked_up = trip.way, words_of(" ".join(step.result for step in trip.path[:-1]))

    def reusable(name: str, leaf: str | float) -> str | float:
        text = str(leaf).lower()
        is_id = is_personal(name) and text in looked_up and not holds(way.task, text)
        return _slot(name, leaf) if is_id or len(text) > CONTENT_CHARS else leaf

    return Way(way.task, way.rewritten(reusable))


def for_anyone(way: Way, lexicon: Lexicon) -> Way | None:
    """None if too little of it would be left to learn from."""
    names = {word for name in find_names(way.task) for word in WORD.findall(name.name)}
    plain = {word for word in WORD.findall(way.task) if word not in names}

    def hidden(name: str, text: str) -> list[str]:
        words = (word for word in _PIECE.findall(text) if not SLOT.fullmatch(word))
        return [w for w in words if not lexicon.is_general(name, w.lower() if w in plain else w)]

    slots: dict[str, str] = {}
    for value, (name, leaf) in way.values().items():
        if hidden(name, value) or any(holds(value, each.lower()) for each in hidden("", way.task)):
            slots[value] = _unused(_slot(_name_of(value, name, leaf), leaf), slots.values())
    for name, leaf in way.leaves():
        for word in map(str.lower, hidden(name, str(leaf))):
            if holds(way.task, word) and not any(holds(value, word) for value in slots):
                slots[word] = _unused(_slot(_name_of(word, name, leaf), leaf), slots.values())
    way = way.swapped(slots)

    def masked(name: str, leaf: str | float) -> str | float:
        if not (words := hidden(name, str(leaf))):
            return leaf
        own = _unused(_slot(name, leaf), slots.values())
        return _blanked(str(leaf), words) or own

    calls = [_without_own_keys(call, lexicon) for call in way.rewritten(masked)]
    task = _blanked(way.task, hidden("", way.task))
    told = Way(task or "", calls)
    open_ended = [leaf for _, leaf in told.leaves() if SLOT.fullmatch(str(leaf))]
    says_nothing = len(calls) == 1 and not set(open_ended) <= set(slots.values())
    return None if says_nothing or not terms(SLOT.sub(" ", told.task)) else told


def _blanked(text: str, words: list[str]) -> str | None:
    if len(words) > MOST_HIDDEN * len(_PIECE.findall(text)):
        return None
    return _BLANKS.sub(BLANK, _PIECE.sub(lambda w: BLANK if w[0] in words else w[0], text))


def _without_own_keys(call: ExampleCall, lexicon: Lexicon) -> ExampleCall:
    """Inside an argument, a key may be data too, as in `{"ada@example.com": "admin"}`."""

    def told(name: str, value: Any) -> Any:
        general = all(lexicon.is_general("", key) for key in _inner_keys([value]))
        return value if general else _slot(name, "")

    if not isinstance(call.arguments, dict):
        return ExampleCall(name=call.name, arguments=told("input", call.arguments))
    return ExampleCall(name=call.name, arguments={k: told(k, v) for k, v in call.arguments.items()})


def _inner_keys(value: Any, inner: bool = False) -> Iterator[str]:
    if isinstance(value, dict | list):
        yield from value if inner and isinstance(value, dict) else ()
        for item in value.values() if isinstance(value, dict) else value:
            yield from _inner_keys(item, True)


def _name_of(value: str, argument: str, leaf: str | float) -> str:
    """The argument's name, if the value is all of it."""
    return argument if str(leaf).strip().lower() == value else "value"


def _slot(name: str, leaf: str | float) -> str:
    word = re.sub(r"\W+", "_", name).strip("_").lower() or "value"
    return f"{{{word}}}" if isinstance(leaf, str) else f"{{{word}:number}}"


def _unused(slot: str, taken: Iterable[str]) -> str:
    used = set(taken)
    numbered = (re.sub(r"(?=[:}])", str(number), slot, count=1) for number in count(2))
    return slot if slot not in used else next(each for each in numbered if each not in used)
