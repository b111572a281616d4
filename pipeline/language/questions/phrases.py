"""Puts a question's phrases in the order in which they lead away from each name.

"Which team does the owner of billing belong to?" leads from billing by "of", "owner", "belong to"
and "team". The phrase around a name grows outwards: by a possessive first, then leftwards for as
long as it is the object of a verb or preposition, and rightwards once it is a subject.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from thence.pipeline.language.english import word_set
from thence.pipeline.language.questions.chunks import Chunk
from thence.pipeline.language.questions.wording import Wording, is_participle, word_it

Place = Literal["head", "modifier", "before", "after", "asked", "equated"]
"""Where a noun stands: on its own; before another noun; just before or after the name; with the
question word; or with the question word and only "is" to tie it to the rest."""

GOVERNING = ("prep", "verb", "have")
_SHARING = word_set("share shares shared sharing")
_WANTS = {"where": "location", "when": "date", "why": "cause", "how": "cause", "who": "who"}
_IDLE = word_set("many much other same")


class Phrase(NamedTuple):
    kind: Literal["verb", "noun", "link"]
    """A link says that there is a relation, and leaves it to a noun to say which: "of", "has"."""
    wording: Wording
    place: Place = "head"
    figure: bool = False
    """It asks for a number: "how old"."""
    deed: Wording | None = None
    """A noun that only fills out a verb: the "music" of "composed the music for"."""


def link(*words: str, onwards: bool = False) -> Phrase:
    wording = word_it(words, noun=False)
    return Phrase("link", wording.reversed() if onwards else wording)


def outwards(left: Sequence[Chunk], right: Sequence[Chunk], *, described: bool) -> list[Phrase]:
    """The phrases on either side of a name. With `described`, a noun before it says what it is."""
    return _Nest(left, right).unwound(described=described)


class _Nest:
    """Takes the chunks on either side of a name, from the nearest outwards."""

    def __init__(self, left: Sequence[Chunk], right: Sequence[Chunk]) -> None:
        # "In which city does she live?" is about living in. So is "Where does she live?".
        fronted = [a.word for a, b in pairwise(left) if a.tag == "prep" and b.tag in ("wh", "that")]
        where = any(chunk.word == "where" for chunk in (*left, *right))
        self._particles = fronted or (["at", "in"] if where else [])
        self._left, self._right = list(left), [chunk for chunk in right if chunk.tag != "and"]
        self._phrases: list[Phrase] = []
        self._equated = False

    def unwound(self, *, described: bool) -> list[Phrase]:
        if described and self._on_left("noun"):
            self._nouns(self._left_nouns(), "before")
        if [chunk.word for chunk in self._right[:1]] == ["as"]:  # "has Ana as its chair"
            self._right = [chunk for chunk in self._right[1:] if chunk.tag != "the"]
            self._nouns(self._right_nouns(), "before")
        self._nouns(self._right_nouns(), "after")
        whole = True  # what has been taken so far could be the subject of a verb
        while self._left or self._right:
            if self._on_right("'s"):
                self._right.pop(0)
                self._phrases.append(link("'s"))
                self._nouns(self._right_nouns(), "head")
            elif self._on_left("the"):
                self._left.pop()
            elif self._right and (not self._left or (whole and self._is_subject())):
                self._predicate()
                whole = False
            else:
                whole = self._leftwards(whole=whole)
        return self._phrases

    def _on_left(self, *tags: str) -> bool:
        return bool(self._left) and self._left[-1].tag in tags

    def _on_right(self, *tags: str) -> bool:
        return bool(self._right) and self._right[0].tag in tags

    def _is_subject(self) -> bool:
        verbs = [chunk for chunk in self._right if chunk.tag == "verb"]
        perfect = self._on_left("have") and bool(verbs) and is_participle(verbs[0].word)
        if perfect and all(chunk.tag not in ("be", "do") for chunk in self._left):
            self._left.pop()
        return not self._on_left(*GOVERNING)

    def _leftwards(self, *, whole: bool) -> bool:
        if self._on_left("noun"):
            nouns = self._left_nouns()
            asking = self._left.pop().word if self._on_left("wh") else ""
            self._fronted(asking)
            if asking == "whose" or (self._left and self._left[-1].word == "whose"):
                self._whose(nouns)
            else:
                self._nouns(nouns, self._asked() if asking else "head", figure=asking == "how")
            self._equated = False
            return True
        chunk = self._left.pop()
        if chunk.tag == "verb":
            active = self._on_left("wh", "that", "and", "have", "not") or not self._left
            self._verb(chunk, to_subject=True, passive=not active)
        elif chunk.tag == "prep" or (chunk.tag == "have" and whole):
            self._phrases += [] if self._on_left("verb") else [link(chunk.word)]
        elif chunk.tag in ("wh", "that"):
            self._fronted("" if chunk.word.endswith("ever") else chunk.word)
            self._question_word(chunk.word if chunk.tag == "wh" else "")
        elif chunk.tag == "be":
            self._equated = whole
        return chunk.word in ("whoever", "whatever")

    def _fronted(self, asking: str) -> None:
        """A preposition before a question word is the verb's. With no verb, it is a link."""
        if asking and self._on_left("prep"):
            preposition = self._left.pop().word
            if self._equated:
                self._phrases.append(link(preposition, onwards=True))
                self._equated = False

    def _predicate(self) -> None:
        """Take what is said of the subject so far."""
        passive = self._on_left("be")
        while self._on_right("be", "do", "not", "that") or (
            self._on_right("have") and self._right[1:] and self._right[1].tag in ("verb", "be")
        ):
            passive |= self._right.pop(0).tag == "be"
        if self._on_right("verb"):
            self._verb(self._right.pop(0), to_subject=False, passive=passive)
        elif self._on_right("prep", "have"):
            self._phrases.append(link(self._right.pop(0).word, onwards=True))
        elif self._on_right("the", "noun"):
            self._right = self._right[self._on_right("the") :]
            nouns = self._right_nouns()
            self._turned(nouns)  # "Who is Ana the boss of?"
            self._right = self._right[self._on_right("prep") :]
        else:
            self._equated = True
        while self._on_right("the", "wh", "noun") or (self._on_right("prep") and self._right[1:]):
            self._object()

    def _object(self) -> None:
        chunk = self._right[0] if self._on_right("noun") else self._right.pop(0)
        nouns = self._right_nouns()
        if chunk.tag == "wh" and not nouns:
            self._question_word(chunk.word)
        if chunk.tag != "wh" and nouns and self._phrases and self._phrases[-1].kind == "verb":
            deed = word_it([word for each in nouns for word in each.words], noun=True)
            self._phrases[-1] = self._phrases[-1]._replace(deed=deed)
            self._right = self._right[self._on_right("prep") :]
        else:
            self._nouns(nouns, self._asked() if chunk.tag == "wh" else "head")

    def _left_nouns(self) -> list[Chunk]:
        """A compound in the order of its words. "Place of birth" is read as "birth place"."""
        nouns: list[Chunk] = []
        while self._on_left("noun"):
            nouns.insert(0, self._left.pop())
        return nouns

    def _right_nouns(self) -> list[Chunk]:
        nouns = []
        while self._on_right("noun"):
            nouns.append(self._right.pop(0))
        return nouns

    def _asked(self) -> Place:
        return "equated" if self._equated else "asked"

    def _question_word(self, word: str) -> None:
        if wanted := _WANTS.get(word.removesuffix("m")):
            self._phrases.append(Phrase("noun", word_it([wanted], noun=True), self._asked()))

    def _whose(self, nouns: list[Chunk]) -> None:
        if self._equated:  # "Whose boss is Ana?"
            self._turned(nouns)
        else:
            self._nouns(nouns, "head")
            self._phrases.append(Phrase("verb", word_it(["own"], noun=False)))

    def _turned(self, nouns: list[Chunk]) -> None:
        """Nouns that name what is in hand, and lead to its other party."""
        self._phrases.append(link("of"))
        start = len(self._phrases)
        self._nouns(nouns, "head")
        self._phrases[start:] = [
            p._replace(wording=p.wording.reversed()) for p in self._phrases[start:]
        ]

    def _verb(self, chunk: Chunk, *, to_subject: bool, passive: bool) -> None:
        if chunk.word in _SHARING:
            self._share()
            return
        doubtful = passive and is_participle(chunk.word) and chunk.words[-1] != "by"
        wording = word_it(chunk.words, noun=False, sure=not doubtful)
        if not to_subject and not wording.particle:
            placed = (word_it([*chunk.words, each], noun=False) for each in self._particles)
            wording = wording._replace(roles=sum((each.roles for each in placed), wording.roles))
        self._phrases.append(Phrase("verb", wording if to_subject else wording.reversed()))

    def _share(self) -> None:
        """To share a director is to go to the director and back."""
        nouns = [p for p in self._phrases if p.kind == "noun" and p.place == "head"]
        if nouns:
            self._phrases.append(link("of"))
            self._phrases.append(nouns[-1]._replace(wording=nouns[-1].wording.reversed()))

    def _same(self) -> None:
        """With "the same orchestra as Ana" in hand, go back the way that it was reached."""
        self._left = self._left[: -1 if self._on_left("the") else None]
        if self._on_left("verb") and self._left[-1].word not in _SHARING:
            # The verb leads there as well as back, and "as" is no link of its own.
            at = max((at for at, p in enumerate(self._phrases) if p.kind == "link"), default=0)
            self._phrases[at] = Phrase("verb", word_it(self._left[-1].words, noun=False).reversed())
        elif not self._on_left("verb"):
            self._share()
            self._left = self._left[: -1 if self._on_left("have", "prep") else None]

    def _nouns(self, nouns: list[Chunk], place: Place, *, figure: bool = False) -> None:
        named = [chunk for chunk in nouns if chunk.words[1:] or chunk.word not in _IDLE]
        for chunk in named or [Chunk("noun", ("amount",))] * figure:
            last = not named or chunk is named[-1] or place == "before"
            wording = word_it(chunk.words, noun=True)
            self._phrases.append(Phrase("noun", wording, place if last else "modifier", figure))
        if named and any(chunk.word == "same" for chunk in nouns):
            self._same()
