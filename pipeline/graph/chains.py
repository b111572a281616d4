"""Grows chains of edges from an entity, one hop for each phrase of the question that fits."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.evidence import Step
from thence.pipeline.graph.sorts import is_a
from thence.pipeline.graph.walker import Links, Walker
from thence.pipeline.questions.phrases import Cue
from thence.pipeline.questions.relations import LIGHT_VERBS, MUTUAL, root
from thence.pipeline.questions.wording import (
    LOOSELY,
    SAME_FAMILY,
    Agreement,
    agreement,
    read_predicate,
)
from thence.pipeline.store.graph import Direction, Node

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

BY_TYPE = 0.85
"""How well a noun stands for an edge that leads to something of that type."""

UNSAID = 0.35
"""An edge that no phrase names: the "Lisbon" of "Which Lisbon engineer knows Go?"."""

LEAST_COSINE = 0.38
"""Unrelated relation words reach about 0.35."""

LEAST_COSINE_IF_UNLISTED = 0.31
"""Between a verb and a predicate of some special field, where there is no list to rely on."""

LEAST_COSINE_IF_LISTED = 0.62
"""Between two listed relations of different families, such as "father" and `spouse`."""

LEAST_COSINE_FOR_A_SORT = 0.55
"""A noun such as "film" is somewhat like every relation that films have."""

HOP_COST = 0.3
"""So that a phrase which can describe an edge already walked does not add another."""

AGAINST_THE_GRAIN = 0.2
"""Lost for a direction or an order that the wording makes unlikely, but does not rule out."""

BEAM = 6
_MOST_KINDS = 48
_KINDS_PROBED = 8
_PROBE = 3


class Hop(NamedTuple):
    direction: Direction
    predicate: str
    cue: Cue | None
    start: list[Node]


class Trail(NamedTuple):
    nodes: tuple[Node, ...]
    steps: tuple[Step, ...]


class Chain(NamedTuple):
    """Some kinds of edge in order, and everything that they reach."""

    trails: dict[str, Trail]
    hops: tuple[Hop, ...] = ()
    score: float = 0.0
    partial: bool = False
    before: "Chain | None" = None

    @classmethod
    def at(cls, node: Node) -> "Chain":
        return cls({node.key: Trail((node,), ())})

    @property
    def ends(self) -> list[Node]:
        return [trail.nodes[-1] for trail in self.trails.values()]

    @property
    def used(self) -> set[int]:
        return {hop.cue.at for hop in self.hops if hop.cue}

    def extended(self, hop: Hop, found: Links, gain: float) -> "Chain":
        last = self.hops[-1] if self.hops else None
        turning = last and last.predicate == hop.predicate and last.direction != hop.direction
        trails: dict[str, Trail] = {}
        for near, far, step in found.links:
            trail = self.trails[near.key]
            if not (turning and far in trail.nodes):
                trails.setdefault(far.key, Trail((*trail.nodes, far), (*trail.steps, step)))
        partial = self.partial or found.partial
        return Chain(trails, (*self.hops, hop), self.score + gain, partial, self)


class Grower:
    def __init__(self, walker: Walker, embedder: "Embedder | None") -> None:
        self._walker = walker
        self._embedder = embedder

    def grow(self, start: Chain, cues: Sequence[Cue], depth: int) -> list[Chain]:
        """Every chain of up to `depth` more hops that the cues can account for."""
        chains, level = [], [start]
        most = len(start.hops) + depth
        while level:
            grown = [
                longer
                for chain in level
                for cue in cues
                if len(chain.hops) < most and cue.at not in chain.used
                for longer in self._follow(chain, cue, cues)
                if longer.trails and len(longer.hops) <= most
            ]
            level = sorted(grown, key=lambda chain: -chain.score)[:BEAM]
            chains += level
        return chains

    def unsaid(self, start: Chain) -> list[Chain]:
        kinds = self._walker.kinds(start.ends)[:BEAM]
        return [self._hop(start, kind, None, UNSAID) for kind in kinds]

    def narrowed(self, chain: Chain, keys: Sequence[str]) -> Chain:
        """`chain` with its last hop taken again, to these entities alone."""
        if chain.before is None:
            return chain
        hop = chain.hops[-1]
        found = self._walker.follow(
            hop.start, hop.direction, hop.predicate, limit=len(keys) * len(hop.start), to=keys
        )
        return chain.before.extended(hop, found, chain.score - chain.before.score)

    def _follow(self, chain: Chain, cue: Cue, cues: Sequence[Cue]) -> Iterator[Chain]:
        detour = _out_of_order(chain, cue)
        if detour is None or (chain.hops and cue.part == "wanted" and _is_subject(cue, cues)):
            return
        for kind, fit in self._fits(chain, cue, cues).items():
            longer = self._hop(chain, kind, cue, fit - detour)
            if cue.repeat and MUTUAL.isdisjoint(read_predicate(kind[1]).families):
                back: Direction = "in" if kind[0] == "out" else "out"
                again = (kind[0] if cue.repeat == "again" else back, kind[1])
                longer = self._hop(longer, again, cue, HOP_COST)
            yield longer

    def _hop(self, chain: Chain, kind: tuple[Direction, str], cue: Cue | None, fit: float) -> Chain:
        hop = Hop(*kind, cue, chain.ends)
        return chain.extended(hop, self._walker.follow(hop.start, *kind), fit - HOP_COST)

    def _fits(
        self, chain: Chain, cue: Cue, cues: Sequence[Cue]
    ) -> dict[tuple[Direction, str], float]:
        """The kinds of edge from the ends of `chain` that `cue` may stand for."""
        kinds = self._walker.kinds(chain.ends)
        agreed = {
            p: found for _, p in kinds if (found := agreement(cue.wording, read_predicate(p)))
        }
        describes = cue.part in ("wanted", "sort")
        if describes and _is_governed(cue, cues):  # "the team that owns it" takes no hop by "team"
            agreed = {p: found for p, found in agreed.items() if _literal(cue, p)}
        elif not agreed and cue.part != "aside" and not _continues_a_noun(cue, chain):
            agreed = self._by_meaning(cue, [predicate for _, predicate in kinds])
        elif cue.part == "aside" and not cue.noun:
            agreed |= _by_particle(cue, [predicate for _, predicate in kinds])
        fits = {
            kind: fit
            for kind in kinds
            if kind[1] in agreed and (fit := _directed(agreed[kind[1]], kind[0], cue))
        }
        plain = any(each.strength >= SAME_FAMILY for each in agreed.values())
        head = cue.wording.head
        if cue.noun and not cue.repeat and not any(is_a(node, head) for node in chain.ends):
            for kind in kinds[:_KINDS_PROBED] if describes or not plain else ():
                sample = self._walker.follow(chain.ends, *kind, limit=_PROBE).links
                if any(is_a(link.far, head) for link in sample):
                    fits[kind] = max(fits.get(kind, 0.0), BY_TYPE - 0.1 * (kind not in fits))
        return fits

    def _by_meaning(self, cue: Cue, predicates: list[str]) -> dict[str, Agreement]:
        if self._embedder is None:
            return {}
        wordings = {p: read_predicate(p) for p in predicates[:_MOST_KINDS]}
        texts = [cue.wording.text, *(wording.text for wording in wordings.values())]
        vectors = self._embedder.embed([text.removesuffix(" of") for text in texts])
        agreed = {}
        cosines = [float(cosine) for cosine in vectors[1:] @ vectors[0]]
        for (predicate, wording), cosine in zip(wordings.items(), cosines, strict=True):
            least = LEAST_COSINE if cue.part == "relation" else LEAST_COSINE_FOR_A_SORT
            if cue.wording.roles and wording.roles:
                least = LEAST_COSINE_IF_LISTED
            elif not wording.roles and not cue.noun:
                least = LEAST_COSINE_IF_UNLISTED
            if cosine >= least and cue.wording.families.isdisjoint(wording.families):
                towards = cue.wording.own_role.first == wording.own_role.first
                agreed[predicate] = Agreement(min(0.36 + cosine / 2, 0.8), towards)
        return agreed


def _literal(cue: Cue, predicate: str) -> bool:
    return bool(cue.wording.roots & read_predicate(predicate).roots)


def _continues_a_noun(cue: Cue, chain: Chain) -> bool:
    last = chain.hops[-1].cue if chain.hops else None
    return bool(last and last.noun and cue.noun and last.end == cue.at)


def _by_particle(cue: Cue, predicates: list[str]) -> dict[str, Agreement]:
    """A bare "in" may stand for any unlisted predicate that has one."""
    return {
        predicate: Agreement(LOOSELY, cue.wording.own_role.first)
        for predicate in predicates
        if not read_predicate(predicate).roles and cue.wording.particle in predicate.split("_")
    }


def _is_subject(cue: Cue, cues: Sequence[Cue]) -> bool:
    """Whether a verb or a preposition follows this noun, on the way to the name."""
    following = next((other for other in cues if other.at > cue.at), None)
    if following is None or following.noun or following.zone != "left":
        return False
    return following.at <= cue.end + 2 and root(following.wording.head) not in LIGHT_VERBS


def _is_governed(cue: Cue, cues: Sequence[Cue]) -> bool:
    """Whether a verb already says how this noun is tied to the rest."""
    verbs = [o for o in cues if not o.noun and root(o.wording.head) not in LIGHT_VERBS]
    later = [other for other in cues if other.at > cue.at]
    if _is_subject(cue, cues):
        return True
    if any(verb.end + 1 == cue.at and verb.wording.roles for verb in verbs):  # "... owns which one"
        return True
    if cue.part == "wanted" and any(other.part == "sort" for other in later):
        return False  # the verb belongs to that other noun
    return any(v.at > cue.at and v.part == "relation" and v.wording.roles for v in verbs)


def _directed(agreed: Agreement, direction: Direction, cue: Cue) -> float:
    if agreed.towards_subject in (None, direction == "in") or cue.repeat == "back":
        return agreed.strength
    return 0.0 if agreed.sure or cue.part != "relation" else agreed.strength - AGAINST_THE_GRAIN


def _out_of_order(chain: Chain, cue: Cue) -> float | None:
    """What it costs to take `cue` next. None if the boss of a mentor would become the reverse."""
    cost = 0.0
    for hop in chain.hops:
        if hop.cue and hop.cue.rank > cue.rank:
            fixed = hop.cue.zone == cue.zone or cue.zone == "own" or hop.cue.part == "wanted"
            if fixed and "sort" not in (cue.part, hop.cue.part):
                return None
            cost = AGAINST_THE_GRAIN
    return cost
