"""Cuts a question into the entities that it names and the phrases that lead away from them.

"Which team does the owner of billing belong to?" leads from billing by "owner" and then by
"belong to", to something that is a "team". Word order says which phrase comes first and which end
of each relation is wanted. No sentence is matched against a template.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from thence.pipeline.questions.relations import SENSES, Sense, root
from thence.pipeline.questions.wording import Wording, is_participle, longest_phrase, word_it
from thence.pipeline.store.graph import Node
from thence.pipeline.text.english import (
    ADVERBS,
    AUXILIARIES,
    COPULAS,
    DETERMINERS,
    PREPOSITIONS,
    QUESTION_WORDS,
    STOP_WORDS,
)
from thence.pipeline.text.matching import occurrences, tidy
from thence.pipeline.text.names import is_verb_form

NAME = "\0"
"""Stands in the words for a named entity."""

Part = Literal["wanted", "sort", "relation", "aside"]
"""The "team" of "which team"; that of "the team that"; a phrase that must be followed; one that
may be ignored."""

_WORD = re.compile(r"['’]s\b|n['’]t\b|\w+(?:-\w+)*(?=n['’]t\b)|\w+(?:-\w+)*|,")
_FILLER = frozenset(
    """name names named called kind kinds type types sort sorts please tell show list give one ones
    person people persons folks individual individuals thing things days nowadays today moment
    present current right share shares shared many count reason let happen happens""".split()  # noqa: SIM905
)
_ADVERB = re.compile(r"(?!family|assembly|anomaly)[a-z]{3,}[a-oq-z]ly")
_OPENING = re.compile(
    r"(?i)^\W*(?:(?:do|does) (?:you|we|anyone) know|i(?: would|['’]d)? (?:want|need|like) to know"
    r"|find(?: me)?(?: out)?|remind me|i wonder|identify)\b"
)
_PAST = frozenset({"former", "formerly", "previous", "previously", "ex", "next", "future", "old"})
_RELATIVE = frozenset({"that", "which", "who", "whom", "whose", "where"})
_JOINS = frozenset({"and", "but", "or", ","})
_NEGATIONS = frozenset({"not", "n't", "never", "except", "without", "besides"})
_FELLOWS = {
    root("teammate"): "member",
    root("colleague"): "member",
    root("coworker"): "employ",
    root("classmate"): "study",
    root("peer"): "supervise",
}
"""Those who share a relation of this family with someone."""


class Cue(NamedTuple):
    at: int
    end: int
    wording: Wording
    noun: bool
    part: Part
    zone: Literal["own", "left", "right"]
    """In a possessive of the entity, before it, or after it."""
    rank: float
    """Lower is nearer to the entity."""
    repeat: Literal["", "again", "back"] = ""
    """A grandparent is a parent again; a teammate is there and back."""


class Anchor(NamedTuple):
    """A named entity, and the phrases that may lead from it."""

    node: Node
    cues: list[Cue]
    negated: bool


class Reading(NamedTuple):
    words: list[str]
    anchors: list[Anchor]
    unknown_name: bool
    """It has a capitalised word that is no known entity."""


def read_question(goal: str, named: Sequence[Node]) -> Reading:
    spelled, places = _words(_OPENING.sub("", tidy(goal)), named)
    words = [word.lower().replace("’", "'") for word in spelled]
    anchors = []
    for at, node in places.items():
        first, last = _listed_with(words, at)
        start, stop = _reach(words, first, last)
        cues = list(_Clause(words, first, last).cues(start, stop))
        anchors.append(Anchor(node, cues, not _NEGATIONS.isdisjoint(words[start:stop])))
    capitals = [w for w in spelled[1:] if w.istitle() and w.lower() not in STOP_WORDS]
    return Reading(words, anchors, bool(capitals) and not goal.istitle())


def _words(text: str, named: Sequence[Node]) -> tuple[list[str], dict[int, Node]]:
    spans = [(*span, n) for n in named for key in n.spellings for span in occurrences(text, key)]
    words: list[str] = []
    places: dict[int, Node] = {}
    done = 0
    for start, end, node in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done and node not in places.values():
            words += _plain_words(text[done:start])
            places[len(words)], done = node, end
            words.append(NAME)
    words += _plain_words(text[done:])
    if words[-1:] == ["do"] and words[0].lower() == "what":
        words += ["for", "work"]
    if words and words[0].lower() in PREPOSITIONS and words[1:2] != [NAME]:  # "To whom ...?"
        words, places = [*words[1:], words[0].lower()], {at - 1: n for at, n in places.items()}
    return words, places


def _plain_words(text: str) -> list[str]:
    """Without adverbs, which never name a relation."""
    words = _WORD.findall(text)
    return [w for w in words if w in _PAST or not (w in ADVERBS or _ADVERB.fullmatch(w))]


def _listed_with(words: list[str], at: int) -> tuple[int, int]:
    """The first and last of the names in "Go, SQL and Rust"."""
    ends = []
    for step in (-1, 1):
        end = here = at
        while 0 <= (here := here + step) < len(words) and words[here] in (*_JOINS, NAME, "the"):
            if words[here] == NAME and not _JOINS.isdisjoint(
                words[min(here, end) : max(here, end)]
            ):
                end = here
        ends.append(end)
    return ends[0], ends[1]


def _reach(words: list[str], first: int, last: int) -> tuple[int, int]:
    """The words that belong to a name: up to the next name, or to the "and" that brings it."""
    before = [at for at in range(first) if words[at] == NAME]
    after = [at for at in range(last + 1, len(words)) if words[at] == NAME]
    start, stop = before[-1] + 1 if before else 0, after[0] if after else len(words)
    if before:
        start = max((at for at in range(start, first) if words[at] in _JOINS), default=start)
    if after:
        stop = min((at for at in range(last, stop) if words[at] in _JOINS), default=stop)
    return start, stop


class _Clause:
    """Reads the phrases around one name, or one list of names."""

    def __init__(self, words: list[str], first: int, last: int) -> None:
        self._words, self._first, self._last = words, first, last

    def cues(self, start: int, stop: int) -> Iterator[Cue]:
        previous: Cue | None = None
        at = start
        while at < stop:
            cue = self._cue(at, stop, previous)
            if cue:
                yield cue
            previous, at = cue, cue.end if cue else at + 1

    def _word(self, at: int) -> str:
        return self._words[at] if 0 <= at < len(self._words) else ""

    def _is_content(self, at: int) -> bool:
        word = self._word(at)
        return word not in STOP_WORDS and word not in ("", NAME, "'s", "n't", ",")

    def _is_possessive(self, at: int) -> bool:
        return self._word(at) == "'s" and self._word(at - 1) not in STOP_WORDS

    def _cue(self, at: int, stop: int, previous: Cue | None) -> Cue | None:
        word, repeat = self._repeated(at)
        words = [word, *self._words[at + 1 : stop]]
        length, senses = longest_phrase(words, 0)
        determined = self._word(at - 1) in DETERMINERS or self._is_possessive(at - 1)
        if determined and length > 1 and not any(sense.noun for sense in senses):
            length, senses = longest_phrase(words[:1], 0)
        if length == 1 and not self._is_content(at):
            return self._preposition(at, senses, previous)
        if length == 1 and word in _FILLER:
            return None
        noun = self._is_noun(at, at + length, senses, determined)
        senses = [sense for sense in senses if sense.noun == noun]
        if family := _FELLOWS.get(root(word)):
            senses, repeat = [*senses, Sense(family, True, True, False)], "back"
        if self._word(at - 1) == "of" and self._word(at - 2) in ("kind", "type", "sort"):
            senses = [*senses, Sense("category", True, False, True)]
        part, zone = self._part(at, at + length, noun, senses), self._zone(at, noun)
        particle = words[length - 1] if words[length - 1] in PREPOSITIONS else ""
        takes_one = not particle and part == "relation" and zone != "own"
        if takes_one and self._word(at + length) in PREPOSITIONS:
            particle, length = self._word(at + length), length + 1
        end = at + length
        if noun:
            does = part == "wanted" or not self._names_the_known(at, end, particle)
            sure = part != "sort"
        else:
            passive = particle == "by" or self._word(end) == "by"
            does = (at < self._first) != passive
            sure = passive or self._is_plain_verb(at, words[:length], particle)
        phrase = self._words[at:end] if not repeat else words[:length]
        wording = word_it(phrase, senses, particle, noun=noun, does=does, sure=sure)
        return Cue(at, end, wording, noun, part, zone, self._rank(at, zone, part), repeat)

    def _repeated(self, at: int) -> tuple[str, Literal["", "again", "back"]]:
        word = self._words[at]
        for prefix, repeat in (("grand", "again"), ("co-", "back"), ("co", "back")):
            rest = word.removeprefix(prefix).lstrip("-")
            listed = (root(word),) in SENSES
            if rest != word and not listed and len(rest) > 2 and (root(rest),) in SENSES:
                return rest, "again" if repeat == "again" else "back"
        return word, "back" if self._word(at - 1) in ("same", "fellow") else ""

    def _preposition(self, at: int, senses: list[Sense], previous: Cue | None) -> Cue | None:
        """The "in" of "Who is in Lisbon?" is all that there is to go by."""
        if not senses or (previous and previous.part == "relation" and not previous.noun):
            return None
        word = self._words[at]
        wording = word_it([word], senses, word, noun=False, does=at < self._first, sure=False)
        zone = self._zone(at, noun=False)
        return Cue(at, at + 1, wording, False, "aside", zone, self._rank(at, zone, "aside"))

    def _is_noun(self, at: int, end: int, senses: list[Sense], determined: bool) -> bool:
        word, before, after = self._words[at], self._word(at - 1), self._word(end)
        if before == "what":
            return not is_verb_form(word) or after in AUXILIARIES or self._is_content(end)
        if determined or before in ("which", "whose", "same", "many", "other"):
            return before != "which" or not is_verb_form(word) or self._is_wh(at - 1)
        if is_participle(word) and word.endswith("ed"):
            return False
        if len(forms := {sense.noun for sense in senses}) == 1:
            return forms.pop()
        if after == "of" or self._is_possessive(end):
            return True
        asked = at > self._last and not {"do", "does", "did"}.isdisjoint(self._words[:at])
        verbal = is_verb_form(word) or word.endswith("ing") or after in (NAME, *DETERMINERS)
        if after in AUXILIARIES and self._is_content(at - 1):  # "which billing services are"
            return True
        return not (asked or verbal or before in (*QUESTION_WORDS, "that", "to", "and"))

    def _is_wh(self, at: int) -> bool:
        """Whether a "which" asks, rather than begins a relative clause."""
        earlier = self._words[:at]
        return self._word(at) in ("which", "what", "many") and (
            QUESTION_WORDS.isdisjoint(earlier) or self._word(at) == "many"
        )

    def _part(self, at: int, end: int, noun: bool, senses: list[Sense]) -> Part:
        word, after = self._words[at], self._word(end)
        if word in _PAST or not noun:
            return "relation"
        opening = at
        while self._is_content(opening - 1) or self._word(opening - 1) in ("of", "the", "other"):
            opening -= 1
        inner = "of" in self._words[opening:at] and self._word(opening) not in (*_FILLER, "of")
        if self._is_wh(opening - 1) and not inner and not self._is_possessive(end):
            return "wanted"
        if after in ("of", "to", "for") or self._zone(at, noun) == "own":
            return "relation"
        if self._word(at - 1) in ("same", "as", "whose") or any(
            s.first and not s.loose for s in senses
        ):
            return "relation"
        if after in _RELATIVE or after == NAME or at < self._first or at == self._last + 1:
            return "sort"
        clause = self._words[self._last : at]
        trailing = not PREPOSITIONS.isdisjoint(clause) and _JOINS.isdisjoint(clause)
        return "sort" if trailing else "relation"

    def _names_the_known(self, at: int, end: int, particle: str) -> bool:
        """In "Whose boss is Ana?" and "Which team is Ana a member of?", the noun is Ana."""
        if self._word(at - 1) == "whose" or (self._word(end) == NAME and not particle):
            return True
        if at < self._first or self._zone(at, noun=True) == "own":
            return False
        has = self._word(self._first - 1) in ("has", "have", "with")
        return bool(particle) or has or self._word(at - 1) in ("a", "an")

    def _is_plain_verb(self, at: int, phrase: list[str], particle: str) -> bool:
        """False for "is hosted" and "made in", where the subject may not be the doer."""
        if not is_participle(phrase[0]) or (len(phrase) > 1 and tuple(map(root, phrase)) in SENSES):
            return True
        return not particle and (at < self._first or COPULAS.isdisjoint(self._words[:at]))

    def _zone(self, at: int, noun: bool) -> Literal["own", "left", "right"]:
        if at < self._first:
            return "left"
        between = range(self._last + 1, at)
        owned = all(self._is_content(each) or self._word(each) == "'s" for each in between)
        return "own" if noun and owned and self._word(self._last + 1) == "'s" else "right"

    def _rank(self, at: int, zone: str, part: Part) -> float:
        """Possessives first; then a relative clause; then leftwards; then the main verb."""
        size = len(self._words)
        if part == "wanted":
            return 4
        if zone == "left":
            return 2 + (self._first - at) / size
        before = self._first - 1 - (self._word(self._first - 1) == "the")
        relative = before > 0 and (self._word(before) in _RELATIVE or self._is_content(before))
        adjoining = all(self._words[each] in STOP_WORDS for each in range(self._last + 1, at))
        tier = 0 if zone == "own" else 1 if relative and adjoining else 3
        return tier + (at - self._last) / size
