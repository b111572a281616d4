"""Puts a question's phrases in the order in which they lead away from each name.

"Which team does the owner of billing belong to?" leads from billing by "of", "owner", "belong to"
and "team". The phrase around a name grows outwards: by a possessive first, then leftwards for as
long as it is the object of a verb or preposition, and rightwards once it is a subject.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from thence.pipeline.language.english import word_set
from thence.pipeline.language.questions.chunks import Chunk
from thence.pipeline.language.questions.wording import Wording, is_participle, word_it

Place = Literal["head", "object", "before", "after", "asked", "equated"]
"""Where a noun stands: on its own; after a verb; just before or after the name; with the question
word; or with the question word and only "is" to tie it to the rest."""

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


def link(*words: str, onwards: bool = False) -> Phrase:
    wording = word_it(words, noun=False)
    return Phrase("link", wording.reversed() if onwards else wording)


class Nest:
    """Takes the chunks on either side of a name, from the nearest outwards."""

    def __init__(self, left: Sequence[Chunk], right: Sequence[Chunk]) -> None:
        self._left, self._right = list(left), [chunk for chunk in right if chunk.tag != "and"]
        self._phrases: list[Phrase] = []
        self._equated = False

    def unwound(self, *, described: bool) -> list[Phrase]:
        """With `described`, a noun before the name says what it is."""
        if described:
            self._nouns(self._take_nouns(self._left), "before")
        if [chunk.word for chunk in self._right[:1]] == ["as"]:  # "has Ana as its chair"
            self._right = [chunk for chunk in self._right[1:] if chunk.tag != "the"]
            self._nouns(self._take_nouns(self._right), "before")
        self._nouns(self._take_nouns(self._right), "after")
        whole = True  # what has been taken so far could be the subject of a verb
        while self._left or self._right:
            if self._on_right("'s"):
                self._right.pop(0)
                self._phrases.append(link("'s"))
                self._nouns(self._take_nouns(self._right), "head")
            elif self._on_left("the") or (self._on_left("have") and self._on_right("verb")):
                self._left.pop()
            elif self._right and not (self._left and (self._on_left(*GOVERNING) or not whole)):
                self._predicate()
                whole = False
            else:
                whole = self._leftwards(whole=whole)
        return self._phrases

    def _on_left(self, *tags: str) -> bool:
        return bool(self._left) and self._left[-1].tag in tags

    def _on_right(self, *tags: str) -> bool:
        return bool(self._right) and self._right[0].tag in tags

    def _leftwards(self, *, whole: bool) -> bool:
        if self._on_left("noun"):
            nouns = self._take_nouns(self._left)
            asking = self._left.pop().word if self._on_left("wh") else ""
            self._fronted(asking)
            if asking == "whose":
                self._whose(nouns)
            else:
                self._nouns(nouns, self._asked() if asking else "head", figure=asking == "how")
            self._equated = False
            return True
        chunk = self._left.pop()
        if chunk.tag == "verb":
            self._verb(chunk, to_subject=True, passive=self._on_left("be", "noun"))
        elif chunk.tag == "prep" or (chunk.tag == "have" and whole):
            self._phrases += [] if self._on_left("verb") else [link(chunk.word)]
        elif chunk.tag in ("wh", "that"):
            self._fronted("" if chunk.word.endswith("ever") else chunk.word)
            if chunk.tag == "wh" and (wanted := _WANTS.get(chunk.word.removesuffix("m"))):
                self._phrases.append(Phrase("noun", word_it([wanted], noun=True), self._asked()))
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
        while self._on_right("be", "do", "not", "that"):
            passive |= self._right.pop(0).tag == "be"
        if self._on_right("verb"):
            self._verb(self._right.pop(0), to_subject=False, passive=passive)
        elif self._on_right("prep", "have"):
            self._phrases.append(link(self._right.pop(0).word, onwards=True))
        elif self._on_right("the", "noun"):
            self._right = self._right[self._on_right("the") :]
            nouns = self._take_nouns(self._right)
            self._turned(nouns)  # "Who is Ana the boss of?"
            self._right = self._right[self._on_right("prep") :]
        else:
            self._equated = True
        while self._on_right("the", "wh", "noun"):
            chunk = self._right[0] if self._on_right("noun") else self._right.pop(0)
            place = self._asked() if chunk.tag == "wh" else "object"
            self._nouns(self._take_nouns(self._right), place)

    def _take_nouns(self, side: list[Chunk]) -> list[Chunk]:
        """The compound that is nearest on one side, in the order of its words."""
        nearest, nouns = -1 if side is self._left else 0, []
        while side and side[nearest].tag == "noun":
            nouns.append(side.pop(nearest))
        return nouns[:: nearest or 1]

    def _asked(self) -> Place:
        return "equated" if self._equated else "asked"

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
        doubtful = passive and is_participle(chunk.word)
        wording = word_it(chunk.words, noun=False, sure=not doubtful)
        if not (to_subject or wording.particle) and any(c.word == "where" for c in self._left):
            placed = (word_it([*chunk.words, each], noun=False).roles for each in ("at", "in"))
            wording = wording._replace(roles=sum(placed, wording.roles))  # to work at, to work in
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
        if self._on_left("verb"):
            # The verb leads there as well as back, and "as" is no link of its own.
            at = max((at for at, p in enumerate(self._phrases) if p.kind == "link"), default=0)
            self._phrases[at] = Phrase("verb", word_it(self._left[-1].words, noun=False).reversed())
        else:
            self._share()
            self._left = self._left[: -1 if self._on_left("have", "prep") else None]

    def _nouns(self, nouns: list[Chunk], place: Place, *, figure: bool = False) -> None:
        named = [chunk for chunk in nouns if chunk.words[1:] or chunk.word not in _IDLE]
        for chunk in named or [Chunk("noun", ("amount",))] * figure:
            self._phrases.append(Phrase("noun", word_it(chunk.words, noun=True), place, figure))
        if named and any(chunk.word == "same" for chunk in nouns):
            self._same()
