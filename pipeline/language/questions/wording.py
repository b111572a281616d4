"""How a predicate or a phrase of a question words a relation, and whether two wordings agree."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from thence.pipeline.language.english import (
    AUXILIARIES,
    IRREGULAR,
    NEGATION,
    PREPOSITIONS,
    STOP_WORDS,
)
from thence.pipeline.language.names import is_verb_form
from thence.pipeline.language.questions.relations import (
    MUTUAL,
    Sense,
    are_apart,
    longest_phrase,
    root,
)
from thence.pipeline.language.questions.sorts import class_of, is_anywhere, is_doer
from thence.pipeline.language.roots import stem
from thence.pipeline.language.thesaurus import parts_of_speech, sort_of

SAME_WORD, SYNONYM, LOOSELY = 1.0, 0.9, 0.7
"""How well a phrase stands for a predicate."""

_UNDOING = re.compile(
    rf"(?i){NEGATION}|\b(?:former(?:ly)?|previous(?:ly)?|ex|once|used to|stopped"
    r"|(?:banned|barred|removed) from)\b"
)
_WORD = re.compile(r"[^\W_]+")
_ABBREVIATION = 3
_DOER = re.compile(r"(?<=\w{3})[eo]r$")


class Wording(NamedTuple):
    words: tuple[str, ...]
    """Without a final preposition, which is its `particle`."""
    particle: str
    noun: bool
    roles: tuple[Sense, ...]
    """Which party of each family it leads to. Empty for a relation that is not listed."""
    first: bool
    """As in a role, for the relation that its own words name: whoever owns is the first party."""
    sure: bool
    """Its grammar shows which way round it runs."""

    @property
    def text(self) -> str:
        return " ".join([*self.words, self.particle]).strip()

    @property
    def head(self) -> str:
        return self.words[-1] if self.words else ""

    @property
    def roots(self) -> set[str]:
        return {bare_root(word) for word in self.words if word not in STOP_WORDS}

    @property
    def families(self) -> set[str]:
        return {role.family for role in self.roles}

    def reversed(self) -> "Wording":
        """The same relation, followed from its other end."""
        roles = tuple(role._replace(first=not role.first) for role in self.roles)
        return self._replace(roles=roles, first=not self.first)


class Predicate(NamedTuple):
    text: str
    parts: tuple[Wording, ...]
    """`plays_in_orchestra` has two: what its subject does, and what its object is."""
    key: Wording
    """The part that names the relation: the "birth" of `place_of_birth`."""
    subject: frozenset[str]
    """The roots of what it calls its subject, as `film.director` and `account_owner` do."""


class Agreement(NamedTuple):
    strength: float
    towards_subject: bool | None
    """Whether the phrase leads to the predicate's subject. None if either end would do."""
    sure: bool
    part: Wording
    """The part of the predicate that the phrase accounts for."""


def bare_root(word: str) -> str:
    """An owner and to own have the same."""
    return stem(_DOER.sub("", root(word)))


def undoes(text: str) -> bool:
    """Whether a predicate or a question is about what is not so, or is so no longer."""
    return bool(_UNDOING.search(text.replace("_", " ")))


def is_participle(word: str) -> bool:
    irregular = word in IRREGULAR and root(word) not in ("child", "person", "man", "woman", "go")
    return (word.endswith("ed") and not word.endswith("eed")) or irregular or word == "born"


def word_it(words: Sequence[str], *, noun: bool, sure: bool = True) -> Wording:
    """A noun as it leads to what it names, or a verb as it leads to its subject."""
    particle = words[-1] if words[-1] in PREPOSITIONS else ""
    own = tuple(words[:-1] if particle else words)
    passive = particle == "by" and bool(own)
    length, listed = longest_phrase(own if passive else words)
    senses = [sense for sense in listed if sense.noun == noun] or listed
    # A noun such as "release" that is listed only as a verb may name either party.
    sure = (sure or length > 1) and all(sense.noun == noun for sense in senses)
    wording = Wording(own, particle, noun, tuple(senses), not noun or is_doer(own[-1]), sure)
    return wording.reversed() if passive and not noun else wording


@lru_cache(maxsize=4_096)
def read_predicate(predicate: str) -> Predicate:
    """The subject of `manages` and `manager_of` does it; that of `managed_by` and `manager` not."""
    *above, own = path_of(predicate)
    spelled = _WORD.findall(own) or [predicate]
    words = [w for w in spelled if w not in AUXILIARIES and w not in ("a", "an", "the")] or spelled
    opening, *rest = _phrases(words)
    compound = "of" not in words
    if spelled[0] not in ("has", "have") and _is_verbal(opening):
        stative = is_participle(opening[0]) and opening[-1] in PREPOSITIONS - {"by"}
        parts = [word_it(opening, noun=False, sure=not stative)]
        parts += [_naming(phrase, subject=False) for phrase in rest]
        key = parts[0]
    else:
        of_subject = words[-1] in PREPOSITIONS - {"by"}
        if rest and compound and _is_unit(words[-1]):  # `height_cm`
            rest, words = rest[:-1], words[:-1]
        parts = [_naming(phrase, subject=of_subject) for phrase in (opening, *rest)]
        # `release_year` and `birth_place` say what happened, and only then when or where.
        setting = is_anywhere(words[-1]) or class_of(words[-1]) == "time"
        key = parts[-2] if rest and compound and setting else parts[-1]
    strict = [p._replace(roles=tuple(r for r in p.roles if not r.loose)) for p in parts]
    naming = [*above[-1:], *(words[:-1] if key.noun and key is parts[-1] and compound else ())]
    subject = frozenset(map(bare_root, naming)) - key.roots
    return Predicate(" ".join(words), tuple(strict), strict[parts.index(key)], subject)


def path_of(predicate: str) -> list[str]:
    """The steps of `people.person.spouse`, `/film/director` or `foaf:knows`. The last names it."""
    return [step for step in re.split("[./:#]", predicate) if step] or [predicate]


def _is_unit(word: str) -> bool:
    """An abbreviation that is in no dictionary, or a measure that is short or plural."""
    measure = sort_of(word) == "measure" and (len(word) < _ABBREVIATION or word.endswith("s"))
    return measure or (len(word) <= _ABBREVIATION and not parts_of_speech(word))


def _phrases(words: list[str]) -> Iterator[list[str]]:
    """Each listed phrase or other word, with any preposition that follows it."""
    while words:
        length = longest_phrase(words)[0]
        while words[length:] and words[length] in PREPOSITIONS:
            length += 1
        yield words[:length]
        words = words[length:]


def _is_verbal(phrase: list[str]) -> bool:
    length, senses = longest_phrase(phrase)
    if senses and all(sense.noun for sense in senses):
        return False
    plainly = length > 1 or phrase[0] in PREPOSITIONS or phrase[0].endswith("ing")
    return plainly or (is_verb_form(phrase[0]) and phrase[-1] != "of")


def _naming(phrase: list[str], *, subject: bool) -> Wording:
    """A noun of a predicate, which names its subject or else its object."""
    words = [word for word in phrase if word not in PREPOSITIONS]
    wording = word_it(words or phrase, noun=bool(words))
    return wording if subject else wording.reversed()


def agreement(phrase: Wording, part: Wording) -> Agreement | None:
    """How well their words agree, with no model. None if they have nothing in common."""
    literal = bool(phrase.roots & part.roots)
    if not literal and are_apart(phrase.words, part.words):
        return None
    shared = [
        (SAME_WORD if literal else LOOSELY if mine.loose else SYNONYM, mine, theirs)
        for mine in phrase.roles
        for theirs in part.roles
        if mine.family == theirs.family
    ]
    sure = phrase.sure and part.sure
    if shared:
        strength = max(each[0] for each in shared)
        ways = {
            None if mine.family in MUTUAL else mine.first == theirs.first
            for own, mine, theirs in shared
            if own == strength
        }  # A film stars an actor, and an actor stars in a film.
        return Agreement(strength, ways.pop() if len(ways) == 1 else None, sure, part)
    if not literal or (phrase.roles and part.roles and phrase.text != part.text):
        return None  # to work on a thing is not to work for it
    # Whether "prey" is what preys or what is preyed on, its form does not say.
    return Agreement(SAME_WORD, phrase.first == part.first, sure and phrase.noun == part.noun, part)
