"""Whether the entities that a chain has reached are what a noun of the question calls them."""

from collections.abc import Iterator

from thence.pipeline.graph.chains import Chain
from thence.pipeline.graph.entity_types import cannot_be, evidence_for
from thence.pipeline.graph.vocabulary import Vocabulary
from thence.pipeline.language.questions.phrases import Phrase
from thence.pipeline.language.questions.relations import PLACING, are_apart
from thence.pipeline.language.questions.sorts import class_of, is_anywhere, is_kin, names_a_person
from thence.pipeline.language.questions.wording import SAME_WORD
from thence.pipeline.language.thesaurus import sort_of

UNCHECKED = 0.35
"""The doubt of a noun that nothing confirms or contradicts, or of a hop that no word names."""

ANYONE = 0.075
"""That of "who", for an entity of no known type. It is too little to decide between readings."""


def described(
    chain: Chain, phrase: Phrase, by: Phrase | None, vocabulary: Vocabulary
) -> Iterator[tuple[Chain, float]]:
    """The ends that fit the noun, with the doubt of that. `by` is what took the last hop."""
    noun = phrase.wording
    anyone = noun.head in ("one", "ones", "amount") or class_of(noun.head) == "person"
    placed = by and by.wording.families & PLACING
    if phrase.place == "equated" and is_anywhere(noun.head) and not placed:
        return  # "Where is her firm?" takes a further hop. "Where is her birthplace?" does not.
    if chain.kinds and are_apart(noun.words, chain.arrival[1].split("_")):
        return
    shown = [(evidence_for(noun, node), node) for node in chain.ends]
    best = max((strength for strength, _ in shown), default=0.0)
    if best == SAME_WORD:
        yield chain.only(node for strength, node in shown if strength == best), 0.0
    elif phrase.place != "before" and not anyone and vocabulary.uses(noun):
        return  # the graph calls other things by this noun
    possible = chain.only(node for node in chain.ends if not cannot_be(noun, node))
    if 0 < best < SAME_WORD:
        yield possible, SAME_WORD - best
    elif anyone:
        yield possible, UNCHECKED if any(node.typed for node in possible.ends) else ANYONE
    elif not best and _may_pass(phrase, by):
        yield possible, UNCHECKED


def _may_pass(phrase: Phrase, by: Phrase | None) -> bool:
    """Whether a noun that the graph says nothing of may be taken on trust."""
    head = phrase.wording.head
    if by and by.kind == "link":  # not everyone at a restaurant is its manager
        role = phrase.place == "head" and names_a_person(head)
        return not (role or sort_of(head) == "measure" or by.wording.text in ("has", "have"))
    # "Which firm is its maker?" asks for the maker. "What colour is her car?" does not.
    return not is_kin(head) and (phrase.place != "equated" or bool(by and by.wording.first))
