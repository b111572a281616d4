"""The grammar of a plain statement: subjects, then verb phrases, each with its objects."""

from collections.abc import Iterator

from thence.pipeline.language.english import (
    ADVERBS,
    AUXILIARIES,
    CALENDAR,
    COPULAS,
    DETERMINERS,
    EVERYDAY,
    PREPOSITIONS,
    STOP_WORDS,
)
from thence.pipeline.language.names import is_verb_form, name_runs, run_end, spell
from thence.pipeline.language.negation import is_negation
from thence.pipeline.language.verbs import (
    is_habit,
    is_lasting,
    is_move,
    is_unreal,
    present,
    relation_word,
)

_PHRASE_WORDS = 4
"""A longer noun phrase is a description, which no other text would repeat as a name."""

_PHRASE_CHARS = 80

_NOT_YET = frozenset({"former", "ex", "future", "potential", "possible", "likely", "going", "next"})
_TIME_WORDS = CALENDAR | {"last", "next", "every", "ago", "earlier", "later", "right", "lot", "bit"}
_MANNER = frozenset({"little", "less", "enough", "hard", "late", "fast", "best", "better", "zero"})
_GROUPS = ("team", "group", "squad", "department", "office", "project", "rotation", "board")
_EXPERTS = ("expert", "specialist")
_POSSESSIVE = ("'s", "’s")
_BE = COPULAS | {"'m", "’m", "'re", "’re", *_POSSESSIVE}
_HAVE = ("has", "have", "'ve", "’ve")
_TITLES = ("Mr", "Mrs", "Ms", "Dr", "Prof")

Fact = tuple[str, str, str]


class Clause:
    """Reads one clause from left to right, and stops at the first word that it cannot place."""

    def __init__(self, tokens: list[str], speaker: str | None, topic: str | None) -> None:
        self._tokens = tokens
        self._at = 0
        self._speaker = speaker
        self._earlier_topic = topic
        self._named = False
        self.topic: str | None = None
        """Whom a "he" or "she" in the next clause would stand for."""

    def facts(self) -> Iterator[Fact]:
        while subjects := self._subjects():
            if role := self._owned_role():  # "Bram's manager is Sefa"
                yield from ((name, f"{role}_of", subjects[0]) for name in self._objects(names=True))
                return
            yield from self._predicates(subjects)
            if self._tokens[self._at - 1] != "and":
                return

    def _predicates(self, subjects: list[str]) -> Iterator[Fact]:
        while True:
            start = self._at
            predicate, objects = self._verb_phrase()
            if not objects:
                self._at = start
                return
            yield from ((subject, predicate, name) for subject in subjects for name in objects)
            alone = len(subjects) == 1 and self._named
            rivals = any(name.istitle() for name in objects) and not predicate.endswith(
                ("_in", "_at", "_on")
            )
            self.topic = subjects[0] if alone and not rivals else None
            if not (self._take(",") | self._take("and")):
                return

    def _subjects(self) -> list[str]:
        subjects = []
        while subject := self._subject():
            subjects.append(subject)
            listed = self._peek() == "," and "and" in self._tokens[self._at + 2 : self._at + 6]
            if not (self._take("and") or (listed and self._peek(1).istitle() and self._take(","))):
                return subjects
            self._take("and")
        return []

    def _subject(self) -> str | None:
        word = self._peek().lower()
        self._named = word in ("he", "she")
        if word in ("i", "he", "she"):
            self._at += 1
            return self._speaker if word == "i" else self._earlier_topic
        if word == "my" and self._speaker:
            self._tokens[self._at : self._at + 1] = [self._speaker, "'s"]
            self._at += 1
            return self._speaker
        self._skip_title()
        start = self._at + (word in ("the", "our"))
        end = dict(name_runs(self._tokens)).get(start, start)
        following = self._peek(end - self._at)
        if end > start and (start == self._at or not _is_noun(following) or is_lasting(following)):
            self._at, self._named = end, True
            return spell(self._tokens[start:end])
        return self._described_subject(start)

    def _described_subject(self, start: int) -> str | None:
        """A subject such as "the ledger service". Only its verb shows where it ends."""
        for end in range(start + 1, min(start + _PHRASE_WORDS + 1, len(self._tokens))):
            word = self._tokens[end]
            last = self._tokens[end - 1]
            if not _is_noun(last) or last.lower() in EVERYDAY - {"work", "help"}:
                break
            if word in COPULAS or word in ADVERBS or (word.endswith("s") and is_lasting(word)):
                if self._peek(end + 1 - self._at) in COPULAS:  # "the weekly reports are"
                    continue
                self._at = end
                return _short(spell(self._tokens[start:end]))
        return None

    def _owned_role(self) -> str | None:
        start = self._at
        if self._take(*_POSSESSIVE) and (role := self._role()) and self._take("is"):
            return role
        self._at = start
        return None

    def _verb_phrase(self) -> tuple[str, list[str]]:
        self._skip_adverbs()
        if self._peek() in _HAVE and (self._peek(1) == "been" or is_verb_form(self._peek(1))):
            self._at += 1
        if self._take(*_BE):
            self._skip_adverbs()
            return self._complement()
        verb = self._peek()
        if verb in AUXILIARIES or not verb.isalpha() or is_unreal(verb):
            return "", []
        # "Crazy things happened": a word ending in s is a verb only if an object plainly follows.
        evident = not verb.endswith("s") or is_habit(verb) or self._object_follows(1)
        moves = is_move(verb) and self._object_follows(1)
        if not (is_lasting(verb) or moves or (self._named and is_verb_form(verb) and evident)):
            return "", []
        self._at += 1
        self._skip_adverbs()
        verb = present(verb)
        if self._peek() == "down" and self._peek(1) == "from":
            verb, self._at = f"{verb}_down", self._at + 1
        predicate = "_".join([verb, *self._prepositions()])
        if predicate.startswith("look") and predicate != "looks_after":
            return "", []
        objects = self._objects()
        joins = predicate == "moved_to" and all(name.endswith(_GROUPS) for name in objects)
        return "joined" if joins else predicate, objects

    def _complement(self) -> tuple[str, list[str]]:
        """What follows "is": "an expert in SQL", "based in Porto", "Bram's manager"."""
        if owned := self._role_of_owner():
            return owned
        article = self._determiner()
        if not article and self._peek() == "in" and self._peek(1) == "charge":
            self._at += 2
            return "in_charge_of", self._objects() if self._take("of") else []
        if not article and self._peek() in ("in", "on", "at", "from"):
            predicate = f"is_{self._prepositions()[0]}"
            return predicate, [name for name in self._objects() if _is_place_or_group(name)]
        start = self._at
        if not (role := self._role()):
            return "", []
        if prepositions := self._prepositions():
            word = relation_word(role.split("_"), after_article=bool(article))
            plain = self._named or prepositions == ["by"] or role in ("part", "responsible")
            objects = self._objects(names=not plain) if word else []
            return "_".join([word or "", *prepositions]), objects
        if article in ("a", "an") and self._named and self._ends_phrase():
            *field, head = self._tokens[start : self._at]
            if field and head in _EXPERTS:
                return f"{head}_in", [spell(field)]
            return "is_a", [spell([*field, head])]
        return "", []

    def _role_of_owner(self) -> tuple[str, list[str]] | None:
        start = self._at
        owner = self._speaker if self._take("my") else None
        if self._at == start and self._peek() and (end := run_end(self._tokens, start)) > start:
            self._at = end
            owner = spell(self._tokens[start:end]) if self._take(*_POSSESSIVE) else None
        if owner and self._named and (role := self._role()) and _short(owner):
            return f"{role}_of", [owner]
        self._at = start
        return None

    def _role(self) -> str | None:
        words = [word.lower() for word in self._nouns()]
        if not words or any(word.partition("-")[0] in _NOT_YET for word in words):
            return None
        return _short("_".join(words))

    def _objects(self, *, names: bool = False) -> list[str]:
        """A list such as "Go, SQL and the billing service". With `names`, only proper names."""
        objects: list[str] = []
        end = self._at
        while name := self._object(names or bool(objects and objects[0][0].isupper())):
            if self._peek() == "or":
                return []
            if not self._ends_phrase():
                break
            objects.append(name)
            end = self._at
            if not (self._take(",") | self._take("and")) or self._starts_verb_phrase():
                break
        self._at = end
        if len(objects) > 1 and "and" not in self._tokens[:end]:  # "in Porto, Portugal"
            return objects[:1]
        return objects

    def _object(self, only_names: bool) -> str | None:
        self._take("both")
        article = self._determiner()
        self._skip_title()
        start = self._at
        if not self._peek():
            return None
        self._at = run_end(self._tokens, start)
        proper = self._at > start
        if not proper and (article not in ("", "the", "our") or (only_names and not article)):
            return None
        if proper and self._take(*_POSSESSIVE) and not _is_noun(self._peek()):
            return None
        if not (proper and is_lasting(self._peek()) and is_verb_form(self._peek())):
            self._nouns()
        words = self._tokens[start : self._at]
        if proper and not article and len(words) > 1 and is_verb_form(words[1]):
            return None  # the next clause: "... and Bram fixed the cache"
        if len(words) == 1 and not proper and not article and words[0].isdigit():
            return None
        if not (proper or article) and _MANNER.intersection(words[:1]):
            return None
        return _short(spell(words))

    def _determiner(self) -> str:
        return self._peek(-1) if self._take(*DETERMINERS) else ""

    def _nouns(self) -> list[str]:
        start = self._at
        while _is_noun(self._peek()) and self._at - start < _PHRASE_WORDS:
            self._at += 1
        return self._tokens[start : self._at]

    def _prepositions(self) -> list[str]:
        start = self._at
        while self._peek() in PREPOSITIONS and self._at - start < 2:
            self._at += 1
        return self._tokens[start : self._at]

    def _ends_phrase(self) -> bool:
        word = self._peek()
        if word in AUXILIARIES or word in DETERMINERS or word in _POSSESSIVE:
            return False
        return not (_is_noun(word) or (is_negation(word) and word != "without"))

    def _object_follows(self, ahead: int) -> bool:
        word = self._peek(ahead + (self._peek(ahead) in PREPOSITIONS))
        return word in DETERMINERS or word[:1].isupper()

    def _starts_verb_phrase(self) -> bool:
        word = self._peek()
        if word in _BE or word in ADVERBS or is_lasting(word):
            return self._peek(1) not in ("", ".", ",")
        return is_verb_form(word) and (self._peek(1) in STOP_WORDS or self._peek(1).istitle())

    def _skip_title(self) -> None:
        if self._take(*_TITLES):
            self._take(".")

    def _skip_adverbs(self) -> None:
        while self._peek() in ADVERBS or self._peek() in ("directly", "closely", "remotely"):
            self._at += 1

    def _peek(self, ahead: int = 0) -> str:
        at = self._at + ahead
        return self._tokens[at] if at < len(self._tokens) else ""

    def _take(self, *words: str) -> bool:
        taken = self._peek() in words
        self._at += taken
        return taken


def _is_noun(word: str) -> bool:
    lower = word.lower()
    if not word[:1].isalnum() or is_negation(lower):
        return False
    return lower not in STOP_WORDS and lower not in ADVERBS and lower not in _TIME_WORDS


def _is_place_or_group(name: str) -> bool:
    """Tells "is in Lisbon" and "is on the platform team" from "is on the lookout"."""
    return not name.islower() or name.endswith(_GROUPS)


def _short(phrase: str) -> str | None:
    return phrase if 0 < len(phrase) <= _PHRASE_CHARS else None
