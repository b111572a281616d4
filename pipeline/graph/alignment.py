"""Aligns a question's phrases with chains of edges.

Each phrase in turn must do one of three things: take a hop, say more of the hop just taken, or
describe the entities reached. A chain with a phrase left over is no answer, and no hop is taken
that no phrase asks for. Whatever is less than plain adds to the chain's doubt.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from thence.pipeline.graph.chains import Chain, Kind
from thence.pipeline.graph.descriptions import UNCHECKED, described
from thence.pipeline.graph.entity_types import evidence_for, is_a, is_of_other_sex
from thence.pipeline.graph.vocabulary import Vocabulary
from thence.pipeline.graph.walker import Walker
from thence.pipeline.language.questions.phrases import Phrase
from thence.pipeline.language.questions.relations import LIGHT_VERBS, root
from thence.pipeline.language.questions.sorts import class_of, is_doer, is_figure, is_kin
from thence.pipeline.language.questions.wording import SAME_WORD, Wording, agreement, read_predicate
from thence.pipeline.language.thesaurus import sort_of

AGAINST_THE_GRAIN = 0.2
"""The doubt of a direction which the wording makes unlikely, but does not rule out."""

ASIDE = 0.15
"""That of a hop by a noun which might only have described what was already reached."""

_BEAM = 12
_KINDS_PROBED = 8


class Aligned(NamedTuple):
    chain: Chain
    doubt: float = 0.0
    owed: Phrase | None = None
    """A link whose hop has yet to be taken."""
    said: tuple[Wording, ...] = ()
    """The parts of the last predicate that are accounted for."""
    by: Phrase | None = None
    """The phrase that took the last hop."""
    unproven: bool = False
    """No word named the last hop, so only a further one can show that it was meant."""

    def doubted(self, doubt: float) -> "Aligned":
        return self._replace(doubt=self.doubt + doubt)

    @property
    def is_narrower(self) -> bool:
        """Whether the last predicate says more than was asked: `place_of_death`, of "die from"."""
        read = read_predicate(self.chain.kinds[-1][1])
        return read.key.noun and any(part not in self.said for part in read.parts)


class Aligner:
    def __init__(self, walker: Walker, vocabulary: Vocabulary, depth: int) -> None:
        self._walker = walker
        self._vocabulary = vocabulary
        self._depth = depth

    def align(
        self,
        start: Chain,
        phrases: Sequence[Phrase],
        narrow: Callable[[Chain], Chain] | None = None,
    ) -> list[Aligned]:
        """Every chain that accounts for all the phrases.

        `narrow` is given each first hop, to keep the ends that another name is tied to. That is
        some proof of the hop, which may then go unnamed: "Which Lisbon engineer knows Go?".
        """
        states = [Aligned(start)]
        for phrase in phrases:
            grown = []
            for state in states:
                for each in self._advance(state, phrase, unnamed=narrow is not None):
                    first = narrow and each.chain.kinds and not state.chain.kinds
                    chain = narrow(each.chain) if narrow and first else each.chain
                    grown += [each._replace(chain=chain)] if chain.routes else []
            states = sorted(grown, key=lambda state: state.doubt)[:_BEAM]
        whole = (s for s in states if s.chain.kinds and not (s.owed or s.unproven))
        return [each.doubted(ASIDE * each.is_narrower) for each in whole]

    def _advance(self, state: Aligned, phrase: Phrase, *, unnamed: bool) -> Iterator[Aligned]:
        if phrase.kind == "link":
            yield from self._link(state, phrase, unnamed=unnamed)
            return
        yield from self._restated(state, phrase)
        if phrase.kind == "noun" and (phrase.place != "object" or state.owed):
            for each in self._noun(state, phrase, unnamed=unnamed):
                ends = [n for n in each.chain.ends if not phrase.figure or is_figure(n.name)]
                yield each._replace(chain=each.chain.only(ends))
        elif phrase.kind == "verb" and not state.owed:
            yield from self._hops(state, phrase)
            # It may leave the hop to a noun: "Which currency does it use?"
            if root(phrase.wording.words[0]) in LIGHT_VERBS:
                yield state._replace(owed=phrase).doubted(ASIDE)

    def _link(self, state: Aligned, phrase: Phrase, *, unnamed: bool) -> Iterator[Aligned]:
        if state.by and state.by.place in ("before", "after"):  # "with director Ana" took the hop
            yield state._replace(by=None)
        yield state._replace(owed=phrase)
        if phrase.wording.text not in ("of", "'s"):
            yield from self._hops(state, phrase)
        if (unnamed or phrase.wording.text in ("has", "have")) and not state.chain.kinds:
            yield from self._any_hop(state, phrase)

    def _noun(self, state: Aligned, phrase: Phrase, *, unnamed: bool) -> Iterator[Aligned]:
        """One that no link leads to describes what was reached, or else takes a hop aside."""
        noun, place = phrase.wording, phrase.place
        aside = state.doubted(0 if state.owed else 2 * ASIDE if place == "asked" else ASIDE)
        yield from () if state.owed else self._described(state, phrase)
        if state.owed or noun.head not in ("location", "who") or place == "equated":
            turned = phrase._replace(wording=noun.reversed()) if place == "before" else phrase
            yield from (
                s for s in self._hops(aside, turned) if state.owed or not s.chain.turns_back
            )
        if (state.owed or place == "after") and not is_kin(noun.head):
            yield from self._hops_to_a_sort(aside, phrase)
            yield from () if state.chain.kinds else self._bearers(state, phrase)
        for each in self._any_hop(state, phrase) if unnamed and place == "after" else ():
            yield from self._described(each, phrase._replace(place="head"))

    def _described(self, state: Aligned, phrase: Phrase) -> Iterator[Aligned]:
        for chain, doubt in described(state.chain, phrase, state.by, self._vocabulary):
            yield state._replace(chain=chain).doubted(doubt)

    def _kinds(self, state: Aligned) -> list[Kind]:
        if len(state.chain.kinds) >= self._depth:
            return []
        kinds = self._walker.kinds(state.chain.ends)
        self._vocabulary.predicates.update(predicate for _, predicate in kinds)
        return kinds

    def _hops(self, state: Aligned, phrase: Phrase) -> Iterator[Aligned]:
        """The hops that a phrase names."""
        wording = phrase.wording
        for kind in self._kinds(state):
            match = self._vocabulary.match(wording, kind[1])
            against = match is not None and match.towards_subject == (kind[0] == "out")
            if match and not (against and match.sure):
                doubt = SAME_WORD - match.strength + AGAINST_THE_GRAIN * against
                chain = state.chain.followed(kind, self._walker)
                if wording.noun and is_kin(wording.head):
                    fit = (n for n in chain.ends if not is_of_other_sex(wording, n, self._walker))
                    chain = chain.only(fit)
                said = (each for each in read_predicate(kind[1]).parts if agreement(wording, each))
                yield Aligned(chain, state.doubt + doubt, said=(match.part, *said), by=phrase)

    def _any_hop(self, state: Aligned, phrase: Phrase) -> Iterator[Aligned]:
        for kind in self._kinds(state)[:_KINDS_PROBED]:
            chain = state.chain.followed(kind, self._walker)
            yield Aligned(chain, state.doubt + UNCHECKED, by=phrase)

    def _hops_to_a_sort(self, state: Aligned, phrase: Phrase) -> Iterator[Aligned]:
        """The hops that lead to something of this type: "Ana's service"."""
        noun = phrase.wording
        # The "manager of Heron" is not whichever of its members manages something.
        relative = is_doer(noun.head) or class_of(noun.head) in ("place", "time")
        for each in () if relative else self._any_hop(state, phrase):
            ends = [node for node in each.chain.ends if evidence_for(noun, node) == SAME_WORD]
            unproven = phrase.place == "head" and not any(is_a(node, noun.head) for node in ends)
            yield each._replace(chain=each.chain.only(ends), unproven=unproven)

    def _bearers(self, state: Aligned, phrase: Phrase) -> Iterator[Aligned]:
        """Whatever has a name for its value: "the jazz show", "watches from Omega".

        Only one kind of edge may lead to the name. "Lyon's mayor" has the same form, so a noun that
        may name a relation or an attribute will not do, nor a singular with no hop after it.
        """
        noun, inward = phrase.wording, [kind for kind in self._kinds(state) if kind[0] == "in"]
        if len(inward) != 1 or noun.roles or sort_of(noun.head) in ("person", "measure"):
            return
        chain = state.chain.followed(inward[0], self._walker)
        reached = Aligned(chain, state.doubt + ASIDE, by=phrase)
        for each in self._described(reached, phrase._replace(place="head")):
            yield each._replace(unproven=not noun.head.endswith("s"))

    def _restated(self, state: Aligned, phrase: Phrase) -> Iterator[Aligned]:
        """The phrase as another part of the last predicate: the "cause" of `cause_of_death`."""
        for part in read_predicate(state.chain.kinds[-1][1]).parts if state.said else ():
            if part not in state.said and (agreed := agreement(phrase.wording, part)):
                said = (*state.said, part)
                yield state._replace(said=said, owed=None).doubted(SAME_WORD - agreed.strength)
