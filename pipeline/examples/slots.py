"""Turns the values that an example's readers may not be told into named slots."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, groupby
from typing import Any

from thence.pipeline.examples.paths import Trip, words_of
from thence.pipeline.examples.ways import BLANK, QUOTED, SLOT, WORD, Way, holds
from thence.pipeline.language.names import find_names
from thence.pipeline.language.words import terms
from thence.pipeline.lessons.witnesses import ANYONE, is_personal
from thence.schemas.examples import ExampleCall

CONTENT_CHARS = 400
"""A longer argument, such as a file's text, is a slot for everyone: it would not be used again."""
MOST_HIDDEN = 1 / 4
"""With more of its words hidden than this, a task no longer says what it is."""
PROSE_WORDS = 6
"""From this length a sentence can tell a secret in common words, so its words do not vouch."""

_SHORTEST_ID = 3
_PIECE = re.compile(f"{SLOT.pattern}|{WORD.pattern}")
_PART = re.compile(r"[-./:]")
_BLANKS = re.compile(rf"{BLANK}(?:\s+{BLANK})+")
_QUERY = re.compile(
    r"\s*(?:select\b.*\bfrom|insert into|update \S+ set|delete from)\b", re.I | re.S
)


class Lexicon:
    """In which runs each word has been used, in a task or in a call, and each whole argument."""

    def __init__(self, trips: Iterable[Trip]) -> None:
        self._seen: defaultdict[str, list[Trip]] = defaultdict(list)
        self._personal: set[str] = set()
        """What has said who or which in one place does so wherever else it turns up."""
        self._verdicts: dict[tuple[str, str], bool] = {}
        for trip in trips:
            words, wholes = words_of(trip.asked.task if trip.asked else ""), set()
            for step in trip.steps:
                words |= step.words | {key.lower() for key in _inner_keys(step.call.arguments)}
                for name, leaf in Way("", [step.asked]).leaves():
                    wholes.add(text := str(leaf)[:CONTENT_CHARS].lower())
                    if is_personal(name) and len(text) >= _SHORTEST_ID:
                        self._personal.add(text)
            for word in words.union(wholes, *map(_PART.split, words)):
                self._seen[word].append(trip)

    def is_common(self, text: str) -> bool:
        """Whether enough witnesses have passed this very text."""
        return ANYONE.may_hear(self._seen.get(text.lower(), ()))

    def is_general(self, name: str, word: str) -> bool:
        """Whether anyone may be told this word of the argument `name`."""
        if (name, word) not in self._verdicts:
            self._verdicts[name, word] = self._is_general(name, word)
        return self._verdicts[name, word]

    def _is_general(self, name: str, word: str) -> bool:
        if word.lower() in self._personal:
            return False
        if _is_function_word(word) and not is_personal(name):
            return True
        spelt = word if word.replace("-", "").isalpha() else word.lower()
        return ANYONE.may_hear_value(name, spelt, self._seen.get(word.lower(), ()))


def for_its_user(trip: Trip) -> Way:
    """The run's own words, except for content and for ids that it had to look up."""
    way, looked_up = trip.way, words_of(" ".join(step.result for step in trip.path[:-1]))

    def reusable(name: str, leaf: str | float) -> str | float:
        text = str(leaf).lower()
        is_id = is_personal(name) and text in looked_up and not holds(way.task, text)
        return _slot(name, leaf) if is_id or len(text) > CONTENT_CHARS else leaf

    return Way(way.task, _each_once(way.rewritten(reusable)))


def for_anyone(way: Way, lexicon: Lexicon) -> Way | None:
    """None if too little of it would be left to learn from.

    A private value that came from the task is the same slot there and in the calls. An argument
    with any other private word is a slot as a whole, since a model would copy one with holes.
    """
    names = {word for name in find_names(way.task) for word in WORD.findall(name.name)}
    plain = set(WORD.findall(way.task)) - names

    def hidden(name: str, text: str) -> list[str]:
        code = set(WORD.findall(QUOTED.sub(" ", text))) if _QUERY.match(text) else set()
        words = (word for word in _PIECE.findall(text) if not SLOT.fullmatch(word))
        unnamed = plain | code  # there, a capital does not make a name
        return [w for w in words if not lexicon.is_general(name, w.lower() if w in unnamed else w)]

    def without_prose(name: str, leaf: str | float) -> str | float:
        own = _is_prose(str(leaf)) and not lexicon.is_common(str(leaf))
        return _slot(name, leaf) if own and str(leaf).lower() not in given else leaf

    given = way.values()
    way = Way(way.task, way.rewritten(without_prose))
    slots: dict[str, str] = {}

    def add_slot(value: str, name: str, leaf: str | float) -> None:
        slots[value] = _unused(_slot(_name_of(value, name, leaf, lexicon), leaf), slots.values())

    private = {word.lower() for word in hidden("", way.task)}
    for value, (name, leaf) in way.values().items():
        secret = private.union(word.lower() for word in hidden(name, str(leaf)))
        if hidden(name, value) or _is_prose(value) or not secret.isdisjoint(words_of(value)):
            add_slot(value, name, leaf)
    for name, leaf in way.leaves():
        for word in (each.lower() for each in hidden(name, str(leaf))):
            if holds(way.task, word) and not any(holds(value, word) for value in slots):
                add_slot(word, name, leaf)
    way = way.swapped(slots)

    def masked(name: str, leaf: str | float) -> str | float:
        return _unused(_slot(name, leaf), slots.values()) if hidden(name, str(leaf)) else leaf

    calls = _each_once(_without_own_keys(call, lexicon) for call in way.rewritten(masked))
    told = Way(_blanked(way.task, hidden("", way.task)), calls)
    return told if _says_something(told) else None


def _says_something(way: Way) -> bool:
    """With one tool, all that there is to learn is in the last call's arguments."""
    last = [str(leaf) for _, leaf in Way("", way.calls[-1:]).leaves()]
    unknown = last and all(SLOT.fullmatch(text) and text not in way.task for text in last)
    one_tool = len({call.name for call in way.calls}) == 1
    return bool(terms(SLOT.sub(" ", way.task))) and not (one_tool and unknown)


def _blanked(task: str, words: list[str]) -> str:
    if len(words) > MOST_HIDDEN * len(_PIECE.findall(task)):
        return ""
    return _BLANKS.sub(BLANK, _PIECE.sub(lambda w: BLANK if w[0] in words else w[0], task))


def _is_prose(text: str) -> bool:
    """Of a query, only what is in quotes can be."""
    if _QUERY.match(text):
        return any(_is_prose(single or double) for single, double in QUOTED.findall(text))
    words = text.split()
    return len(words) >= PROSE_WORDS and any(map(_is_function_word, words))


def _is_function_word(word: str) -> bool:
    return word.isalpha() and word.islower() and not terms(word)


def _each_once(calls: Iterable[ExampleCall]) -> list[ExampleCall]:
    """Calls in a row may have differed only in what is now a slot."""
    return [call for call, _ in groupby(calls)]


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


def _name_of(value: str, argument: str, leaf: str | float, lexicon: Lexicon) -> str:
    """The argument's name if the value is all of it, or else what it is given to: `town = '…'`."""
    text = str(leaf).strip().lower()
    if text == value:
        return argument
    named = re.search(rf"(\w+)\s*(?:=|\slike\s)\s*['\"%]*{re.escape(value)}", text)
    return named[1] if named and lexicon.is_general("", named[1]) else "value"


def _slot(name: str, leaf: str | float) -> str:
    word = re.sub(r"\W+", "_", name).strip("_").lower() or "value"
    return f"{{{word}}}" if isinstance(leaf, str) else f"{{{word}:number}}"


def _unused(slot: str, taken: Iterable[str]) -> str:
    used = set(taken)
    numbered = (re.sub(r"(?=[:}])", str(number), slot, count=1) for number in count(2))
    return slot if slot not in used else next(each for each in numbered if each not in used)
