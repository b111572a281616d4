"""Answers a question from the graph, if one chain of edges accounts for it and clearly wins."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.graph.alignment import Aligned, Aligner
from thence.pipeline.graph.chains import Chain
from thence.pipeline.graph.loose_names import named_loosely
from thence.pipeline.graph.vocabulary import Vocabulary
from thence.pipeline.graph.walker import FAN_OUT, Walker
from thence.pipeline.language.questions.chunks import chunks_of, speaks_of_self
from thence.pipeline.language.questions.readings import Qualifier, Reading, alternatives, readings
from thence.pipeline.language.questions.wording import agreement, read_predicate
from thence.pipeline.store.graph import Node
from thence.pipeline.values.evidence import Candidate, Path

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

MOST_NAMES = 6
MOST_WORDS = 60
"""A longer goal is a description of a task, and no lookup."""

CLEAR_LEAD = 0.125
"""A chain with no more doubt than this beyond the best one's is as good a reading."""

MOST_DOUBT = 0.9
"""Small doubts add up. Beyond this, well under nine answers in ten are right."""

_LEAST_STRENGTH = 0.4


def look_up(
    goal: str, named: Sequence[Node], depth: int, walker: Walker, embedder: "Embedder | None"
) -> tuple[list[Path], bool]:
    """The answers to the one reading of `goal` that the graph bears out, and if there are more."""
    named = [*named, *(named_loosely(goal, named, walker) if embedder else ())]
    linked = [node for node in named if node.predicates]
    asker = walker.store.graph.asker() if speaks_of_self(goal) else None
    if not (linked or asker) or len(linked) > MOST_NAMES or len(goal.split()) > MOST_WORDS:
        return [], False
    aligner = Aligner(walker, Vocabulary(walker, embedder), depth)
    lookup = _Lookup({node.key: node for node in (*linked, asker) if node}, aligner, walker)
    names = {key: node.key for node in linked for key in node.spellings}
    chunks = chunks_of(goal, names, asker.key if asker else None)
    found = [
        each
        for question in alternatives(chunks)
        for each in _winners([a for r in readings(question) for a in lookup.aligned(r)], walker)
    ]
    return _answers(found)


class _Lookup(NamedTuple):
    nodes: dict[str, Node]
    aligner: Aligner
    walker: Walker

    def aligned(self, reading: Reading) -> list[Aligned]:
        early = [each for each in reading.conditions if not each.of_answer]
        late = [each for each in reading.conditions if each.of_answer]
        narrow = partial(self._narrowed, early) if reading.conditions else None
        found = self.aligner.align(Chain.at(self.nodes[reading.name]), reading.phrases, narrow)
        # Which reading is meant is settled first: one must not win because it makes the answer yes.
        found = _as_good(found) if reading.offered else found
        offered = self.nodes[reading.offered].spellings if reading.offered else []
        chains = [self._narrowed(late, each.chain) for each in found]
        chains = [chain.narrowed(offered, self.walker) if offered else chain for chain in chains]
        return [a._replace(chain=c) for a, c in zip(found, chains, strict=True) if c.routes]

    def _narrowed(self, conditions: list[Qualifier], chain: Chain) -> Chain:
        for condition in conditions:
            start = Chain.at(self.nodes[condition.name])
            others = _as_good(self.aligner.align(start, condition.phrases, lambda same: same))
            if condition.negated and others:
                for other in others:
                    chain = chain.without(other.chain, self.walker)
                continue
            met = [chain.meeting(other.chain, self.walker) for other in others if chain.routes]
            routes = {key: route for each in met for key, route in each.routes.items()}
            chain = Chain(routes, chain.kinds, any(each.partial for each in met))
        return chain


def _as_good(found: list[Aligned]) -> list[Aligned]:
    least = min((each.doubt for each in found), default=0.0)
    return sorted((a for a in found if a.doubt <= least + CLEAR_LEAD), key=lambda a: a.doubt)


def _winners(found: list[Aligned], walker: Walker) -> list[Aligned]:
    """The best chain and its rewordings. Nothing, if another reading as good has other answers."""
    allows = walker.allowed.allows_entity_type
    found = _as_good([a for a in found if any(allows(n.type) for n in a.chain.ends)] or found)
    if not found or found[0].doubt > MOST_DOUBT:
        return []
    best = found[0]
    rewordings = [each for each in found if _says_the_same(each.chain, best.chain)]
    ends = {key for each in rewordings for key in each.chain.routes}
    return [] if any(each.chain.routes.keys() - ends for each in found) else rewordings


def _says_the_same(chain: Chain, best: Chain) -> bool:
    """`manages` one way and `reports_to` the other do. `plays_for` and `plays_position` do not."""
    for (way, name), (best_way, best_name) in zip(chain.kinds, best.kinds, strict=False):
        agreed = list(map(agreement, read_predicate(name).parts, read_predicate(best_name).parts))
        same_way = agreed[0] and agreed[0].towards_subject in (None, way == best_way)
        if (way, name) != (best_way, best_name) and not (all(agreed) and same_way):
            return False
    return len(chain.kinds) == len(best.kinds)


def _answers(found: list[Aligned]) -> tuple[list[Path], bool]:
    paths: dict[str, Path] = {}
    for each in found:
        strength = round(max(1 - each.doubt / (2 * len(each.chain.kinds)), _LEAST_STRENGTH), 1)
        for key, route in each.chain.routes.items():
            paths.setdefault(key, Path(Candidate.of(route.nodes[-1]), strength, list(route.steps)))
    more = any(each.chain.partial for each in found) or len(paths) > FAN_OUT
    return list(paths.values())[:FAN_OUT], more
