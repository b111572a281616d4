"""Follows the edges that still hold and that the constraints allow, a bounded number at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from thence.pipeline.constraints import Constraints
from thence.pipeline.language.questions.wording import undoes
from thence.pipeline.store import Store
from thence.pipeline.store.graph import Direction, Edge, Node, Side
from thence.pipeline.values.evidence import Step
from thence.pipeline.values.normal import name_key, predicate_key
from thence.schemas.memories import Memory

FAN_OUT = 50
"""Edges of one kind that are followed from a set of nodes, however many a hub has."""

_LEAST_PER_NODE = 4
_WIDER = 8
"""When most of a full page of edges is ruled out, a page this many times larger is read."""


class Link(NamedTuple):
    near: Node
    far: Node
    step: Step


class Links(NamedTuple):
    links: list[Link]
    partial: bool
    """There were more."""


class Walker:
    """One walk. It remembers what it has read, and which memories it has relied on."""

    def __init__(self, store: Store, allowed: Constraints, goal: str = "") -> None:
        self._undone = undoes(goal)
        self.store = store
        self.allowed = allowed
        self.memories: dict[str, Memory] = {}
        self.skipped: Counter[str] = Counter()
        self._nodes: dict[str, Node | None] = {}
        self._followed: dict[object, Links] = {}
        self._retrieved: dict[tuple[str, str, str], list[Edge]] = {}

    def remember(self, retrieved: Iterable[Memory]) -> None:
        """Take in memories that match the goal. Their edges are never lost among a hub's."""
        for memory in [each for each in retrieved if each.id not in self.memories]:
            self.memories[memory.id] = memory
            for fact in memory.relations:
                subject, target = name_key(fact.subject), name_key(fact.object)
                for near, direction, far in ((subject, "out", target), (target, "in", subject)):
                    side = (near, direction, predicate_key(fact.predicate))
                    self._retrieved.setdefault(side, []).append(Edge(far, [memory.id]))

    def nodes(self, keys: Iterable[str]) -> dict[str, Node]:
        wanted = list(dict.fromkeys(keys))
        if missing := [key for key in wanted if key not in self._nodes]:
            self._nodes |= dict.fromkeys(missing) | self.store.graph.nodes(missing)
        return {key: node for key in wanted if (node := self._nodes[key])}

    def kinds(self, nodes: Iterable[Node]) -> list[tuple[Direction, str]]:
        """The kinds of edge that may be walked from any of `nodes`, the commonest first."""
        counts = Counter((d, predicate) for node in nodes for d, predicate, _ in node.predicates)
        allowed = [
            (direction, predicate)
            for direction, predicate in counts
            if self.allowed.allows_predicate(predicate)
            if self._undone or not undoes(predicate)  # `does_not_own` is no way to say "owns"
        ]
        return sorted(allowed, key=lambda kind: (-counts[kind], kind))

    def follow(
        self,
        nodes: Sequence[Node],
        direction: Direction,
        predicate: str,
        *,
        limit: int = FAN_OUT,
        to: Sequence[str] | None = None,
    ) -> Links:
        """The edges of one kind from `nodes`; with `to`, only those that end at these keys."""
        key = (tuple(n.key for n in nodes), direction, predicate, limit, to and tuple(to))
        if key not in self._followed:
            having = [
                n for n in nodes if any(p[:2] == (direction, predicate) for p in n.predicates)
            ]
            sides = [Side(node, direction, predicate) for node in having]
            self._followed[key] = self._follow(sides, limit, to)
        return self._followed[key]

    def _follow(self, sides: list[Side], limit: int, to: Sequence[str] | None) -> Links:
        each = max(limit // max(len(sides), 1), min(limit, _LEAST_PER_NODE))
        for page in (each + 1, each * _WIDER, each * _WIDER**2):
            as_of = self.allowed.given.as_of
            listed = self.store.graph.edges(sides, page, to=to, as_of=as_of)
            held = self._standing(sides, listed, to)
            pairs = list(zip(listed, held, strict=True))
            if all(len(edges) < page or len(kept) > each // 2 for edges, kept in pairs):
                break
        far = self.nodes(other for kept in held for other in list(kept)[:each])
        links: dict[tuple[str, str], Link] = {}
        for side, kept in zip(sides, held, strict=True):
            for other, memory_ids in list(kept.items())[:each]:
                if other in far:
                    links.setdefault(
                        (side.node.key, far[other].key), _link(side, far[other], memory_ids)
                    )
        partial = any(len(edges) == page or len(kept) > each for edges, kept in pairs)
        return Links(list(links.values()), partial)

    def _standing(
        self, sides: list[Side], listed: list[list[Edge]], to: Sequence[str] | None
    ) -> list[dict[str, list[str]]]:
        """For each side, each far end with the allowed memories that put it there."""
        ids = {id_ for edges in listed for edge in edges for id_ in edge.memory_ids}
        self.memories |= self.store.memories.get(ids - self.memories.keys())
        held = []
        for side, edges in zip(sides, listed, strict=True):
            # What RETRIEVE found goes first: at a hub, it is what the goal is most likely about.
            retrieved = [
                edge
                for spelling in side.node.spellings
                for edge in self._retrieved.get((spelling, side.direction, side.predicate), ())
                if to is None or edge.other in to
            ]
            kept: dict[str, list[str]] = {}
            for other, memory_ids in (*sorted(retrieved), *edges):
                if standing := [id_ for id_ in memory_ids if self._asserts(id_, side, other)]:
                    kept[other] = sorted({*kept.get(other, ()), *standing})
            held.append(kept)
        return held

    def _asserts(self, memory_id: str, side: Side, other: str) -> bool:
        memory = self.memories.get(memory_id)
        rule = self.allowed.refuses_memory(memory) if memory else "forgotten"
        if not rule and side.asserted_by(memory, other, self.allowed.given.as_of):
            return True
        self.skipped[rule or "replaced"] += 1
        return False


def _link(side: Side, far: Node, memory_ids: list[str]) -> Link:
    subject, target = (side.node, far) if side.direction == "out" else (far, side.node)
    return Link(side.node, far, Step(subject.name, side.predicate, target.name, memory_ids))
