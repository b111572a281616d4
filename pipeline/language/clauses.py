"""The grammar of a plain statement: subjects, then verb phrases, each with its objects.

Each word becomes a letter for its class, so that the grammar is a few patterns over those letters.
"Bram knows Go and lives in Lisbon" is `NlN&lpN`.

    N  a name     I  the speaker   '  's      l  a lasting verb, or a noun
    d  the, our   a  a, an         b  be      v  shaped like a verb, or a noun
    &  and        p  preposition   h  have    w  any other word with a meaning
    ,  a comma    .  other marks   x  other   !  what leaves a phrase open or untrue: "or", "not"
"""

import re
from collections.abc import Iterator

from thence.pipeline.language import english, verbs
from thence.pipeline.language.english import is_negation, word_set
from thence.pipeline.language.names import TITLE, is_verb_form, name_runs, spell, tokenize

_PHRASE_CHARS = 80
_NOT_YET = re.compile(r"(?i)\b(?:former|ex|future|potential|possible|likely|going|next)\b")
_MANNER = word_set("little less enough hard late fast best better zero")
_MOVES = ("moved", "relocated", "left", "quit")
_GROUPS = ("team", "group", "squad", "department", "office", "project", "rotation", "board")
_TIMES = english.CALENDAR | word_set("last next every ago earlier later right lot bit")
_CLASSES = {
    **dict.fromkeys(english.STOP_WORDS | _TIMES, "x"),
    **dict.fromkeys(english.AUXILIARIES | english.DETERMINERS | {"or"}, "!"),
    **dict.fromkeys(english.PREPOSITIONS | {"down"}, "p"),
    **dict.fromkeys(english.COPULAS | {"'m", "'re"}, "b"),
    **dict.fromkeys(("has", "have", "'ve"), "h"),
} | {"the": "d", "our": "d", "a": "a", "an": "a", "and": "&", ",": ",", "'s": "'"}

_NOUNS = "[lvw][Nlvw]{0,3}"
"""A longer phrase is a description, which no other text would repeat as a name."""
_OBJECT = rf"(?:[da]?N(?:'{_NOUNS}|w[Nlvw]{{0,3}})?|d?{_NOUNS})(?![Nlvwbhda'I!])"
_OBJECTS = rf"(?P<objects>{_OBJECT}(?:(?:,(?!,*&){_OBJECT})*,?&(?!l.|v[pdaNx!]){_OBJECT})?)"
_SUBJECT = re.compile(r"[NI](?:(?:,N)*,?&[NI])*|(?P<described>(?:dN?)?[lvw]{1,3}?|dN)(?=b|l[^b])")
_ROLE_FIRST = re.compile(rf"'(?P<role>{_NOUNS})b(?P<objects>N(?:&N)?)(?![lvw'])")
_ROLE_LAST = re.compile(rf"b(?P<objects>[NI])'(?P<role>{_NOUNS})")
_STATE = re.compile(
    rf"h?[b'](?P<article>[da]?)(?P<role>(?:N?{_NOUNS})?)(?:(?P<p>pp?){_OBJECTS}|$|[,.&x])"
)
_DEED = re.compile(rf"h?(?P<verb>[lv])(?P<p>p{{0,2}}){_OBJECTS}")

Fact = tuple[str, str, str]


class Clause:
    """Reads one clause from left to right, and stops at the first word that it cannot place."""

    def __init__(self, text: str, speaker: str | None) -> None:
        classed = list(_classed(TITLE.sub("", text).replace(" in charge ", " in_charge "), speaker))
        self._shape = "".join(letter for letter, _ in classed)
        self._words = [word for _, word in classed]

    def facts(self) -> Iterator[Fact]:
        at = 0
        while subject := _SUBJECT.match(self._shape, at):
            subjects, verb = self._things(subject, 0), self._words[subject.end() :][:1]
            if subject["described"] and not (verb[0].endswith("s") or verb[0] in english.COPULAS):
                return  # "please use"
            if role := _ROLE_FIRST.match(self._shape, subject.end()):  # "Bram's manager is Sefa"
                if (word := self._role(role)) and self._words[role.end("role")] == "is":
                    yield from ((name, f"{word}_of", subjects[0]) for name in self._things(role))
                return
            at, named = subject.end(), self._shape[subject.end() - 1] == "N"
            while read := self._verb_phrase(at, named=named):
                predicate, objects, end = read
                yield from ((each, predicate, name) for each in subjects for name in objects)
                at = len(self._shape) - len(self._shape[end:].lstrip(",&"))
                if at == end:
                    return
            if self._shape[at - 1] != "&":
                return

    def _verb_phrase(self, at: int, *, named: bool) -> tuple[str, list[str], int] | None:
        """Its predicate, its objects and its end. More is trusted after a `named` subject."""
        predicate, objects = "", list[str]()
        if match := _ROLE_LAST.match(self._shape, at):  # "is Bram's manager"
            if named and self._role(match):
                predicate, objects = f"{self._role(match)}_of", self._things(match)
        elif match := _STATE.match(self._shape, at):
            predicate, objects = self._state(match, named=named)
        elif match := _DEED.match(self._shape, at):
            predicate, objects = self._deed(match, named=named)
        return (predicate, objects, match.end()) if match and predicate and objects else None

    def _state(self, match: re.Match[str], *, named: bool) -> tuple[str, list[str]]:
        """What follows "is": "an expert in SQL", "based in Porto", "on the platform team"."""
        role, links, objects = self._role(match), self._said(match, "p"), self._things(match)
        if not match["role"]:  # but not "on the lookout"
            places = [name for name in objects if not name.islower() or name.endswith(_GROUPS)]
            return f"is_{links[0]}" if links in (["in"], ["on"], ["at"], ["from"]) else "", places
        if not links:
            described = named and role and match["article"] == "a"
            return "is_a" if described else "", [spell(self._said(match, "role"))]
        word = role and verbs.relation_word(role.split("_"), after_article=bool(match["article"]))
        plain = named or links == ["by"] or role in ("part", "responsible")
        return "_".join([word, *links]) if word else "", [
            o for o in objects if plain or o[0].isupper()
        ]

    def _deed(self, match: re.Match[str], *, named: bool) -> tuple[str, list[str]]:
        (verb,), objects = self._said(match, "verb"), self._things(match)
        predicate = "_".join([verbs.present(verb), *self._said(match, "p")])
        # "Crazy things happened": a word ending in s is a verb only if an object plainly follows.
        plain = match["objects"][0] in "daN"
        evident = named and (plain or not verb.endswith("s") or verbs.is_habit(verb))
        trusted = match["verb"] == "l" or evident or (plain and verb in _MOVES)
        if not trusted or verbs.is_unreal(verb) or re.match("look(?!s_after)", predicate):
            return "", []
        joins = predicate == "moved_to" and all(name.endswith(_GROUPS) for name in objects)
        return "joined" if joins else predicate, objects

    def _said(self, match: re.Match[str], group: str) -> list[str]:
        return self._words[slice(*match.span(group))]

    def _role(self, match: re.Match[str]) -> str:
        role = " ".join(self._said(match, "role")).lower()
        return "" if _NOT_YET.search(role) or len(role) > _PHRASE_CHARS else role.replace(" ", "_")

    def _things(self, match: re.Match[str], group: str | int = "objects") -> list[str]:
        """The items of a list such as "Go, SQL and the billing service", without their articles."""
        items = re.compile("[^da,&]+").finditer(self._shape, *match.span(group))
        names = [spell(self._words[slice(*item.span())]) for item in items]
        things = (n for n in names if n.partition(" ")[0] not in _MANNER and not n.isdigit())
        return [name for name in things if len(name) <= _PHRASE_CHARS]


def _classed(text: str, speaker: str | None) -> Iterator[tuple[str, str]]:
    """Each name or word with the letter of its class. Adverbs are left out."""
    tokens = tokenize(text)
    ends, end = dict(name_runs(tokens)), 0
    for at, word in enumerate(tokens):
        lower = word.lower().replace("’", "'")
        if at in ends:
            end = ends[at]
            yield "N", spell(tokens[at:end])
        elif at < end or lower in english.ADVERBS or lower in ("directly", "closely", "remotely"):
            continue
        elif speaker and lower in ("i", "my"):
            yield from [("I", speaker), ("'", "'s")] if lower == "my" else [("I", speaker)]
        elif is_negation(lower) and lower != "without":
            yield "!", word
        elif lower in _CLASSES or not word[0].isalnum():
            yield _CLASSES.get(lower, "."), word
        else:
            yield "l" if verbs.is_lasting(word) else "v" if is_verb_form(word) else "w", word
