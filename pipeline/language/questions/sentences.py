"""How far a sentence of a memory answers a question, going by their words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from thence.pipeline.language.english import AUXILIARIES, NEGATION, STOP_WORDS, word_set
from thence.pipeline.language.matching import aligned, occurrences
from thence.pipeline.language.names import find_names
from thence.pipeline.language.passages import sentences
from thence.pipeline.language.questions.relations import SENSES, root
from thence.pipeline.language.questions.wording import bare_root
from thence.pipeline.language.words import terms
from thence.pipeline.values.evidence import Named
from thence.pipeline.values.normal import name_key
from thence.schemas.memories import Memory

_WORD = re.compile(r"\w+(?:['’.-]\w+)*")
_FRAMING = frozenset(
    terms("person people someone tell please name currently summarize summarise summary happen")
)
_WE_KNOW = re.compile(r"\b(?:(?:i|we|you) (?:know|remember)|is known)\b")
_NUMBERED = re.compile(r"\w*\d\w*")
_DOUBTFUL = re.compile(
    rf"(?i)[?？]|{NEGATION}|\b(?:if|unless|whether|might"
    r"|maybe|perhaps|(?:ask|wonder)\w* (?:[\w-]+ )?(?:who|what|which|how|where|when)"
    r"|would|could|wish\w*|wants? to|hop(?:es?|ing) to|used to|formerly|stopped \w+ing"
    r"|struggl\w+|need\w* help|dislikes?|hates?|avoids?|new to|(?:is|am|started) learning)\b"
)
_UNREALISED = re.compile(
    r"(?i)\b(?:(?:refus|declin|fail|forg[eo]t|neglect|suppos|mean|plan|intend|promis|offer|tr[iy]"
    r"|attempt|threaten|unable|yet|going|needs)\w* to(?= [a-z])|(?:asked|told|urged) \S+ to"
    r"|doubt\w*|claim(?:ed|s) that|wrongly|falsely|allegedly|rumou?r\w*|denie[ds]|former"
    r"|(?:banned|barred|removed) from)\b"
)
"""What follows was only meant, alleged or once so. That is news to one who asks just that."""
_EARLIER = re.compile(r"(?i)\b(?:used to|previous(?:ly)?|formerly|originally|before\W*$)")
_PRESENT = re.compile(r"(?i)\b(?:now|still|currently|these days|nowadays)\b")
_ASKER = re.compile(r"\bI\b|(?i:\b(?:i|my|mine|myself|the user)\b|(?<!tell )(?<!show )\bme\b)")
_SPEECH = frozenset(terms("say tell ask think advise advice suggest recommend describe react"))
_PARTICULAR = word_set("where when how why") | AUXILIARIES


def asks_of_the_past(question: str) -> bool:
    """By its first auxiliary: "What did she say?", but not "What is the car that she bought?"."""
    words = _WORD.findall(question.casefold())
    first = next((word for word in words if word in AUXILIARIES), "")
    past = first in ("did", "was", "were", "had") or _EARLIER.search(question)
    return bool(past) and not _PRESENT.search(question)


def is_plain_statement(sentence: str, goal: str = "") -> bool:
    """False for a question, a denial or a supposition, unless `goal` asks about just that."""
    hedges = (terms(match[0])[:1] for match in _UNREALISED.finditer(sentence))
    return not _DOUBTFUL.search(sentence) and all(h and h[0] in terms(goal) for h in hedges)


def states_edges(memory: Memory) -> bool:
    """Whether its sender gave its relations, so that its text need not be read for them."""
    return any(fact.origin == "stated" for fact in memory.relations)


def is_only_edges(memory: Memory) -> bool:
    """Whether the memory says little beyond its relations."""
    edges = len(memory.relations)
    names = {name for fact in memory.relations for name in (fact.subject, fact.object)}
    words = len(memory.content.split()) - sum(len(name.split()) for name in names)
    return bool(edges) and len(sentences(memory.content)) <= edges and words <= 5 * edges


@lru_cache(maxsize=16_384)
def _forms(word: str) -> frozenset[object]:
    """Two words that share any of these say the same."""
    families = ((s.family, s.first) for s in SENSES.get((root(word),), ()) if not s.loose)
    return frozenset({*terms(word), bare_root(word), *families})


@dataclass(frozen=True)
class Asked:
    """The words of a question, apart from the names in it."""

    text: str
    named: Sequence[Named]
    words: list[str]

    @classmethod
    def of(cls, goal: str, named: Sequence[Named]) -> "Asked":
        text = aligned(goal)
        names = {term for node in named for key in node.spellings for term in terms(key)}
        words = [
            word
            for word in _WORD.findall(_WE_KNOW.sub("", text.casefold()))
            if word not in STOP_WORDS
        ]
        if not text.isascii():  # a script without spaces has terms, but no words
            words = terms(text)
        own = [word for word in words if not set(terms(word)) <= names]
        kept = [word for word in own if not set(terms(word)) <= _FRAMING]
        return cls(text, named, list(dict.fromkeys(kept)))

    @property
    def is_about_asker(self) -> bool:
        return _ASKER.search(self.text) is not None

    @property
    def is_about_speech(self) -> bool:
        return not _SPEECH.isdisjoint(terms(self.text))

    @property
    def asks_for_anything(self) -> bool:
        """As "Who is Odile?" and "Tell me about Odile" do, and "Where is Odile?" does not."""
        return not self.words and self.text.partition(" ")[0].lower() not in _PARTICULAR

    def held(self, sentence: str) -> dict[str, int]:
        """Each word of the question that the sentence has, in any form, and where."""
        folded, held = sentence.casefold(), {}
        places: dict[object, int] = {}
        for match in _WORD.finditer(folded):
            for form in _forms(match[0]) if match[0] not in STOP_WORDS else ():
                places.setdefault(form, match.start())
        for word in self.words:
            if found := [places[form] for form in _forms(word) if form in places]:
                held[word] = min(found)
            elif not word.isascii() and word in folded:
                held[word] = folded.index(word)
        return held

    def coverage(self, sentence: str) -> float:
        return len(self.held(sentence)) / len(self.words) if self.words else 1.0

    def names_in(self, text: str) -> list[Named]:
        return [node for node in self.named if _spans(aligned(text), node)]

    def has_particulars_in(self, text: str) -> bool:
        """Whether `text` has every name and number in the question, known or not."""
        text = aligned(text)
        known = " ".join(key for node in self.named for key in node.spellings)
        words = [*(name_key(e.name) for e in find_names(self.text)), *_NUMBERED.findall(self.text)]
        return len(self.names_in(text)) == len(self.named) and all(
            word in known or any(occurrences(text, word.casefold())) for word in words
        )

    def is_reversed_in(self, sentence: str) -> bool:
        """Whether a name is on the other side of the verb: "Who pays Ana?", "Ana pays Bo"."""
        sentence = aligned(sentence)
        mine, theirs = self.held(self.text), self.held(sentence)
        return any(
            {_does(self.text, mine[word], node), _does(sentence, theirs[word], node)}
            == {True, False}
            for word in mine.keys() & theirs.keys()
            for node in self.named
        )


def _spans(text: str, node: Named) -> list[tuple[int, int]]:
    return [span for key in node.spellings for span in occurrences(text, key)]


def _does(text: str, verb_at: int, node: Named) -> bool | None:
    """Whether the name is the doer of the verb. None unless the two plainly go together."""
    passive = bool(re.match(r"\S+ by ", text[verb_at:]))
    for start, end in _spans(text, node):
        if re.fullmatch(r"\S+ (?:(?!of )\w+ )?", text[verb_at:start]):
            return passive
        if text[end:verb_at] in (" ", " is ", " was "):
            return not passive
    return None
