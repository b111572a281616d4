"""Which predicates a phrase of a question may stand for, given the words that the graph uses."""

from functools import lru_cache
from typing import TYPE_CHECKING

from thence.pipeline.graph.walker import Walker
from thence.pipeline.language.opposites import are_opposed
from thence.pipeline.language.questions.relations import are_apart
from thence.pipeline.language.questions.wording import (
    LOOSELY,
    SAME_WORD,
    Agreement,
    Predicate,
    Wording,
    agreement,
    read_predicate,
)
from thence.pipeline.language.thesaurus import are_akin
from thence.pipeline.values.normal import predicate_key

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

BY_MEANING = 0.55
"""How well a phrase stands for a predicate that only the embedding model likens it to."""

LEAST_COSINE = 0.5
"""Below this, the nearest predicate is too often merely on the same subject."""

AKIN = 0.25
"""What it adds to a cosine that the thesaurus has the words for synonyms."""

LEAST_LEAD = 0.05
"""Over the next nearest predicate."""


class Vocabulary:
    """The predicates of what was retrieved for the question, or has been walked."""

    def __init__(self, walker: Walker, embedder: "Embedder | None") -> None:
        self._embedder = embedder
        facts = (fact for memory in walker.memories.values() for fact in memory.relations)
        self.predicates = {predicate_key(fact.predicate) for fact in facts}

    def uses(self, wording: Wording) -> bool:
        """Whether the graph has this very word, as a noun of a predicate."""
        read = [read_predicate(name) for name in self.predicates]
        nouns = [part.roots for each in read for part in each.parts if part.noun]
        return not wording.roots.isdisjoint(set().union(*nouns, *(each.subject for each in read)))

    def match(self, phrase: Wording, predicate: str) -> Agreement | None:
        """Where the graph has the phrase's own word, a loose match does not count. Nor does one
        noun for another: with a `captain` and a `manager`, the captain is not the manager."""
        own = by_words(phrase, read_predicate(predicate))
        others = (by_words(phrase, read_predicate(other)) for other in self.predicates)
        plain = [each.part for each in others if each and each.strength == SAME_WORD]
        if not phrase.words or (own and own.strength == SAME_WORD):
            return own
        if not plain:
            return own or self._by_meaning(phrase, predicate)
        rivals = phrase.noun and own and own.part.noun and any(part.noun for part in plain)
        return own if own and own.strength > LOOSELY and not rivals else None

    def likeness(self, phrase: Wording, predicate: Predicate) -> float:
        if self._embedder is None:
            return 0.0
        first, second = self._embedder.embed([phrase.text, predicate.text])
        akin = any(
            are_akin(mine, theirs)
            for part in predicate.parts
            for mine in (phrase.text, " ".join(phrase.words))
            for theirs in (part.text, part.head)
        )
        return float(first @ second) + AKIN * akin

    def _by_meaning(self, phrase: Wording, predicate: str) -> Agreement | None:
        read = read_predicate(predicate)
        key = read.key
        listed = any(not role.loose for role in phrase.roles) and bool(key.roles)
        distinct = listed or phrase.head.startswith("grand")  # a grandson embeds close to a son
        if distinct or are_opposed(phrase.words, key.words):
            return None
        rivals = (self.likeness(phrase, read_predicate(p)) for p in self.predicates - {predicate})
        likeness = self.likeness(phrase, read)
        if likeness < LEAST_COSINE or any(each > likeness - LEAST_LEAD for each in rivals):
            return None
        sure = phrase.sure and key.sure and (phrase.first if phrase.noun else not key.noun)
        return Agreement(BY_MEANING, phrase.first == key.first, sure, key)


@lru_cache(maxsize=4_096)
def by_words(phrase: Wording, predicate: Predicate) -> Agreement | None:
    """The part of a predicate that a phrase agrees with best, by its own words or listed ones."""
    if are_apart(phrase.words, predicate.text.split()):
        return None  # what a thing `is_in_country` is no city
    # To live somewhere is not to have a `place_of_birth`, though both have to do with places.
    key = predicate.key
    parts = (p for p in predicate.parts if p is key or phrase.roots & p.roots or not key.noun)
    matches = [agreed for part in parts if (agreed := agreement(phrase, part))]
    if not (phrase.words or matches) and phrase.particle == key.particle:
        return Agreement(LOOSELY, phrase.first == key.first, False, key)
    return max(matches, key=lambda match: match.strength, default=None)
