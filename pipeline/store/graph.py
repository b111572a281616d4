"""Entities and the relations between them.

Everything is a count or a member keyed by the memory that asserts it, so memories can be added in
any order and removed exactly. Whether an edge still holds is for its memory to say: see
`Memory.lapse` and `Fact.holds`. A memory is entered in the layer of those who may see it, and a
reader's graph is the sum of the layers that they see.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

import orjson
from pydantic import Field

from thence.pipeline.store import audiences, keys, scripts
from thence.pipeline.store.change import Change
from thence.pipeline.store.part import Part, page
from thence.pipeline.values.normal import is_self, name_key, predicate_key
from thence.schemas.audience import NOBODY
from thence.schemas.base import Model, to_micros
from thence.schemas.events import UNTYPED
from thence.schemas.memories import Fact, Memory, present

Direction = Literal["out", "in"]
ASSERTIONS_PER_EDGE = 5
"""How many of the memories that assert an edge are returned with it, latest first."""

_Facets = dict[str, Counter[str]]


class Node(Model):
    key: str
    name: str
    type: str
    typed: bool
    """Whether a sender stated the type. If not, it is a guess or the default."""
    spellings: list[str]
    """Its own key, and those of its aliases."""
    aliases: list[str]
    memories: int
    speaks: bool
    acts: bool
    """Whether it has been the actor of any event."""
    predicates: list[tuple[Direction, str, int]]
    """Each kind of edge that it has, with the number of assertions."""
    layers: list[str] = Field(default_factory=list)
    """Those that have anything of it, so that a walk need look in no others."""


class Side(NamedTuple):
    """One node's edges of one kind."""

    node: Node
    direction: Direction
    predicate: str

    def asserted_by(self, memory: Memory | None, other: str, as_of: datetime | None = None) -> bool:
        """Whether `memory` vouches for the edge to `other` at `as_of`, by default now."""
        if memory is None or memory.lapse(as_of):
            return False
        for fact in memory.relations:
            ends = name_key(fact.subject), name_key(fact.object)
            near, far = ends if self.direction == "out" else ends[::-1]
            on_side = (
                near in self.node.spellings and predicate_key(fact.predicate) == self.predicate
            )
            if on_side and far == other and fact.holds(as_of):
                return True
        return False


class Edge(NamedTuple):
    other: str
    """The key at the far end, which may be an alias: `nodes` resolves it."""
    memory_ids: list[str]


class Assertion(NamedTuple):
    time: int
    memory_id: str
    object: str
    exclusive: bool
    fact: str
    """Its `fact_key`."""


class Graph(Part):
    _unowned = False

    @property
    def layers(self) -> tuple[str, ...]:
        return (audiences.OPERATOR, audiences.SHARED) if self._unowned else super().layers

    def unowned(self) -> "Graph":
        """The operator's graph without what any user has added to it."""
        graph = Graph(self.redis, self.namespace, keys.Keys(self.namespace))
        graph._unowned = True
        return graph

    def link(self, change: Change, memory: Memory, sign: int) -> None:
        """Add (`sign` 1) or take away (-1) what a memory contributes."""
        facets = {(key, facet) for key, facet in _facets(memory) if key}
        for layer in audiences.layers_of(memory):
            personal = layer not in (audiences.SHARED, audiences.OPERATOR, audiences.ALL_USERS)
            entered = facets | _own_name(memory) if personal and memory.user_id else facets
            for key, facet in entered:
                change.tally(self.keys.entity(layer, key), facet, sign)
            viewer = keys.Keys(self.namespace, memory.user_id or NOBODY) if personal else self.keys
            for key in {key for key, _ in entered}:
                change.rank(viewer.entities, key, sign)
                if layer == audiences.SHARED:
                    change.rank(self.keys.shared_entities, key, sign)
            for fact in memory.relations:
                for member in _members(layer, fact, memory):
                    if sign > 0:
                        change.add(("ZADD", self.keys.facts), "0", member)
                    else:
                        change.do("ZREM", self.keys.facts, member)

    @property
    def _lists(self) -> list[str]:
        """The sorted sets that between them hold every name that this reader sees."""
        return [self.keys.entities, *[self.keys.shared_entities] * (self.user_id is not None)]

    def nodes(self, name_keys: Iterable[str]) -> dict[str, Node]:
        """The entity that each known key names."""
        wanted = list(dict.fromkeys(name_keys))
        if not wanted:
            return {}
        counts = self._batch([("ZMSCORE", each, *wanted) for each in self._lists])
        known = [key for key, *found in zip(wanted, *counts, strict=True) if any(found)]
        facets: dict[str, _Facets] = {}
        pending = set(known)
        while pending:  # the keys, the entities that they are aliases of, and those ones' aliases
            names = [self.keys.entity(layer, key) for key in pending for layer in self.layers]
            loaded = iter(scripts.run(self.redis, "hashes", names, [], flags="no-writes"))
            for key in pending:
                facets[key] = _grouped({layer: next(loaded) for layer in self.layers})
            pending = {other for key in pending for other in _kin(facets[key])} - facets.keys()
        return {key: _node(_owner(key, facets), facets) for key in known if facets[key]}

    def asker(self) -> Node | None:
        """The entity that is this user: what "I" means in their question."""
        key = name_key(self.user_id or "")
        return self.nodes([key]).get(key) if key else None

    def listed(self, limit: int | None, offset: int) -> list[Node]:
        """Entities, the most often named first."""
        if self.user_id is None:
            names = self.redis.zrevrange(self.keys.entities, *page(limit, offset))
        else:
            names = self.redis.zunion(self._lists)[::-1][offset:][:limit]
        return [node for key, node in self.nodes(names).items() if node.key == key]

    def edges(
        self,
        sides: Sequence[Side],
        limit: int,
        *,
        to: Sequence[str] | None = None,
        as_of: datetime | None = None,
    ) -> list[list[Edge]]:
        """For each side, up to `limit` edges; with `to`, only those that end at these keys.

        The cost depends on `limit`, not on how many edges a hub has. Assertions that are known
        to have ended take up no room in it.
        """
        if not sides:
            return []
        moment = to_micros(as_of or present())
        args = [orjson.dumps([self._prefixes(side) for side in sides]), orjson.dumps(to), limit]
        args += [ASSERTIONS_PER_EDGE, keys.descending(moment) if as_of else "", moment]
        names = [self.keys.facts, self.keys.endings]
        found = scripts.run(self.redis, "edges", names, args, flags="no-writes")
        return [_joined(edges) for edges in orjson.loads(found)]

    def shared(self, first: Side, second: Side, limit: int) -> list[str]:
        """Up to `limit` keys at the far end of both sides, found without listing either."""
        args = [orjson.dumps(self._prefixes(first)), orjson.dumps(self._prefixes(second)), limit]
        found = scripts.run(self.redis, "shared", [self.keys.facts], args, flags="no-writes")
        return list(dict.fromkeys(found))

    def assertions(self, topics: Sequence[tuple[Node, str]]) -> list[list[Assertion]]:
        """All that is asserted of each subject and predicate, by any name, earliest first.

        For a user, only what they asserted: their words neither end shared facts nor are ended.
        """
        layers = self.layers if self.user_id is None else self.layers[:1]
        ranges = [
            [(layer, key, "out", predicate) for layer in layers for key in node.spellings]
            for node, predicate in topics
        ]
        commands = [("ZRANGEBYLEX", self.keys.facts, *keys.under(*r)) for t in ranges for r in t]
        replies = iter(self._batch(commands))
        return [sorted(_assertion(m) for _ in topic for m in next(replies)) for topic in ranges]

    def asserting(self, name_keys: Iterable[str], limit: int) -> list[str]:
        """The ids of memories that state a relation of these names: up to `limit` for a name."""
        ranges = [keys.under(layer, key) for key in name_keys for layer in self.layers]
        found = self._batch(
            [("ZRANGEBYLEX", self.keys.facts, *r, "LIMIT", 0, limit) for r in ranges]
        )
        return list({_assertion(member).memory_id for members in found for member in members})

    def _prefixes(self, side: Side) -> list[str]:
        node = side.node
        return [
            keys.join(layer, key, side.direction, side.predicate, "")
            for layer in self.layers
            if layer in node.layers
            for key in node.spellings
        ]


def _joined(edges: list[list[str]]) -> list[Edge]:
    """One edge for each far end, in however many layers it is asserted."""
    joined: dict[str, list[str]] = {}
    for other, *ids in edges:
        joined.setdefault(other, []).extend(ids)
    return [Edge(other, list(dict.fromkeys(ids))) for other, ids in joined.items()]


def _assertion(member: str) -> Assertion:
    _, subject, _, predicate, other, age, memory_id, exclusive = member.split(keys.SEP)
    fact = keys.join(subject, predicate, other)
    return Assertion(-keys.from_ascending(age), memory_id, other, bool(exclusive), fact)


def _members(layer: str, fact: Fact, memory: Memory) -> tuple[str, str]:
    subject, target = name_key(fact.subject), name_key(fact.object)
    predicate = predicate_key(fact.predicate)
    tail = (keys.descending(to_micros(memory.time)), memory.id, "!" if fact.exclusive else "")
    return (
        keys.join(layer, subject, "out", predicate, target, *tail),
        keys.join(layer, target, "in", predicate, subject, *tail),
    )


def _own_name(memory: Memory) -> set[tuple[str, str]]:
    """A user's id is an alias of whoever speaks as the user, so long as only one name does."""
    user_id, speaker = memory.user_id or "", memory.speaker or ""
    user, key = name_key(user_id), name_key(speaker)
    if memory.role != "user" or not key or key == user or is_self(speaker):
        return set()
    facets = [(key, "alias", user_id), (user, "n", user_id), (user, "of", key)]
    return {(entity, keys.join(kind, value)) for entity, kind, value in facets}


def _facets(memory: Memory) -> Iterator[tuple[str, str]]:
    """Each (entity key, facet) that a memory vouches for. Capitals mark what a sender stated."""
    for entity in memory.entities:
        key = name_key(entity.name)
        yield key, keys.join("N", entity.name)
        if entity.type != UNTYPED:
            yield key, keys.join("T", entity.type)
        for alias in entity.aliases:
            if name_key(alias) != key:
                yield key, keys.join("alias", alias)
                yield name_key(alias), keys.join("n", alias)
                yield name_key(alias), keys.join("of", key)
    for entity in memory.mentions:
        yield name_key(entity.name), keys.join("n", entity.name)
        if entity.type != UNTYPED:
            yield name_key(entity.name), keys.join("t", entity.type)
    for fact in memory.relations:
        for direction, name in (("out", fact.subject), ("in", fact.object)):
            yield name_key(name), keys.join("R" if fact.origin == "stated" else "n", name)
            yield name_key(name), keys.join(direction, predicate_key(fact.predicate))
    if memory.speaker:
        yield name_key(memory.speaker), keys.join("is", "speaker")
    if memory.actor:
        yield name_key(memory.actor), keys.join("is", "actor")


def _grouped(by_layer: dict[str, list[str]]) -> _Facets:
    """The sum of some layers' facets, each given as fields and counts in turn."""
    grouped: _Facets = {}
    for layer, fields in by_layer.items():
        for field, count in zip(fields[::2], fields[1::2], strict=True):
            kind, _, value = field.partition(keys.SEP)
            grouped.setdefault(kind, Counter())[value] += int(count)
        if fields:
            grouped.setdefault("layer", Counter())[layer] = 1
    return grouped


def _kin(facets: _Facets) -> set[str]:
    return {*facets.get("of", ()), *map(name_key, facets.get("alias", ()))}


def _owner(key: str, facets: dict[str, _Facets]) -> str:
    """The entity that `key` is an alias of, or `key` itself if there is any doubt."""
    own = facets[key]
    if len(own.get("of", ())) != 1 or "alias" in own:
        return key
    (owner,) = own["of"]
    types, owner_types = own.get("T"), facets[owner].get("T")
    return key if types and owner_types and not types.keys() & owner_types.keys() else owner


def _commonest(counts: Counter[str] | None) -> str | None:
    return min(counts, key=lambda value: (-counts[value], value)) if counts else None


def _node(key: str, facets: dict[str, _Facets]) -> Node:
    own = facets[key]
    aliases = sorted(a for a in own.get("alias", ()) if _owner(name_key(a), facets) == key)
    spellings = list(dict.fromkeys([key, *map(name_key, aliases)]))

    def merged(kind: str) -> Counter[str]:
        return sum((facets[s].get(kind, Counter()) for s in spellings), Counter())

    stated_type, roles = _commonest(merged("T")), merged("is")
    directions: tuple[Direction, ...] = ("out", "in")
    return Node(
        key=key,
        name=_commonest(own.get("N") or own.get("R") or own.get("n")) or key,
        type=stated_type or _commonest(merged("t")) or UNTYPED,
        typed=stated_type is not None,
        spellings=spellings,
        aliases=aliases,
        memories=max(own.get(kind, Counter()).total() for kind in "NRn"),
        speaks="speaker" in roles,
        acts="actor" in roles,
        predicates=[(d, p, n) for d in directions for p, n in sorted(merged(d).items())],
        layers=sorted(merged("layer")),
    )
