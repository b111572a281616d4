"""What the client reads straight from Redis. Each caller settles first."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar, get_args

from thence.pipeline.examples.conclusions import example_ids
from thence.pipeline.service.calls import with_arguments
from thence.pipeline.store import Store
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.graph import Node, Side
from thence.pipeline.store.shelves import Shelf
from thence.pipeline.values.normal import is_self, name_key
from thence.schemas.base import from_micros
from thence.schemas.errors import NotFoundError
from thence.schemas.events import Event, MemoryType
from thence.schemas.examples import ExampleKind
from thence.schemas.memories import DerivedMemory, DerivedStatus, Explanation, Memory
from thence.schemas.parsing import parse_event
from thence.schemas.reports import EntityDetail, EntitySummary, Neighbour, ToolStats
from thence.schemas.users import UserSummary

_T = TypeVar("_T")
NEIGHBOURS_PER_PREDICATE = 50
EXPLAINED = 5_000
"""Nodes in one explanation. Conclusions that share premises could otherwise multiply them."""


def paged(items: Sequence[_T], limit: int | None, offset: int) -> list[_T]:
    return list(items[offset : None if limit is None else offset + limit])


def memory(store: Store, memory_id: str) -> Memory:
    found = next(iter(store.memories.get([store.memories.id_meant(memory_id)]).values()), None)
    if found is None:
        raise NotFoundError(f"There is no memory {memory_id!r} in {store.namespace!r}.")
    return found.model_copy(deep=True)  # the store shares its own, and a caller may change lists


def memories(
    store: Store, memory_type: MemoryType | None, limit: int | None, offset: int
) -> list[Memory]:
    """Those that hold now, the newest first. Conclusions are listed only as the type `derived`."""
    found = store.memories.latest(_shelves(memory_type), limit, offset)
    return [each.model_copy(deep=True) for each in found]


def memory_count(store: Store, memory_type: MemoryType | None) -> int:
    return store.memories.count(_shelves(memory_type))


def _shelves(memory_type: MemoryType | None) -> Sequence[Shelf]:
    if memory_type is None:
        return get_args(MemoryType)
    return ("derived", "conclusion") if memory_type == "derived" else (memory_type,)


def users(store: Store, limit: int | None, offset: int) -> list[UserSummary]:
    """Those with the most events first."""
    store.require_operator("list users")
    found = store.owners.users(limit, offset)
    return [UserSummary(user_id=user, events=events, runs=runs) for user, events, runs in found]


def tool_stats(
    store: Store, tool: str | None, actor: str | None, since: datetime | None
) -> list[ToolStats]:
    """The most called first."""
    names = store.tools.names() if tool is None else [tool]
    found = filter(None, (store.tools.stats(name, actor=actor, since=since) for name in names))
    return sorted(found, key=lambda stats: (-stats.total_calls, stats.tool))


def derived(
    store: Store,
    status: DerivedStatus | None,
    source: str | None,
    entity: str | None,
    lessons: bool,
    limit: int | None,
    offset: int,
) -> list[DerivedMemory]:
    ids = store.conclusions.ids([status] if status else get_args(DerivedStatus))
    if not lessons:
        drawn = store.lessons.ids().union(example_ids(store, get_args(ExampleKind)))
        ids = [each for each in ids if each not in drawn]
    if source is not None:
        source = store.memories.id_meant(source)
        seen = store.user_id is None or store.memories.as_stored([source])
        citing = set(store.conclusions.resting_on([source]).get(source, ()) if seen else ())
        ids = [each for each in ids if each in citing]
    if entity is None:
        return [shown(store, c) for c in store.conclusions.get(paged(ids, limit, offset)).values()]
    key = name_key(entity)
    spellings = node.spellings if (node := store.graph.nodes([key]).get(key)) else [key]
    every = (shown(store, each) for each in store.conclusions.get(ids).values())
    about = [d for d in every if any(name_key(name) in spellings for name in d.source_entities)]
    return paged(about, limit, offset)


def shown(store: Store, conclusion: StoredConclusion) -> DerivedMemory:
    """A user is given a lesson's words, but of its evidence only what is their own."""
    derived = conclusion.derived
    if store.owns(conclusion.user_id):
        return derived
    sources = list(store.memories.as_stored(derived.source_memory_ids))
    return derived.model_copy(update={"source_memory_ids": sources, "source_entities": []})


def explain(store: Store, root_id: str) -> Explanation:
    if not store.conclusions.get([root_id]):
        root_id = memory(store, root_id).id
    return _explain(store, [root_id], frozenset(), [EXPLAINED])[0]


def _explain(
    store: Store, ids: list[str], above: frozenset[str], room: list[int]
) -> list[Explanation]:
    conclusions = store.conclusions.get(ids)
    memories = {each.id: each for each in with_arguments(store, store.memories.get(ids).values())}
    room[0] -= len(ids)
    nodes = []
    for node_id in ids:
        if stored := conclusions.get(node_id):
            found = shown(store, stored)
            below = found.source_memory_ids
            expanded = node_id not in above and room[0] > 0
            node = Explanation(
                id=node_id,
                content=found.content,
                status=found.status,
                reason=found.status_reason,
                conclusion=found,
                sources=_explain(store, below, above | {node_id}, room) if expanded else [],
            )
        elif source := memories.get(node_id):
            lapse = source.lapse()
            node = Explanation(
                id=node_id,
                content=source.content,
                status="active" if lapse in (None, "later") else lapse,
                reason=f"replaced by {source.replaced_by}" if lapse == "replaced" else None,
                memory=source,
            )
        else:
            node = Explanation(id=node_id, content="", status="forgotten")
        nodes.append(node)
    return nodes


def events(store: Store, run_id: str, limit: int | None, offset: int) -> list[Event]:
    """A run's steps and outcomes, in order."""
    stored_as = store.owners.run_named(run_id)
    ids = store.timelines.event_ids(stored_as)
    if not ids:
        raise NotFoundError(f"There is no run {run_id!r} in {store.namespace!r}.")
    kept = store.timelines.kept(stored_as)
    if not kept:
        raise NotFoundError(
            f"The run {run_id!r} has no steps. They are kept for THENCE_TIMELINE_RETENTION_DAYS; "
            "its memories and counters remain."
        )
    entries = store.ledger.get(paged([each for each in ids if each in kept], limit, offset))
    stamps = {
        key: {
            "id": key,
            "time": from_micros(entry.time),
            "run_id": run_id,
            "user_id": entry.user_id,
        }
        for key, entry in entries.items()
    }
    return [
        parse_event(step | stamps[key])
        for key, step in store.timelines.steps(entries.values()).items()
    ]


def entities(store: Store, limit: int | None, offset: int) -> list[EntitySummary]:
    return [_summary(node) for node in store.graph.listed(limit, offset)]


def _summary(node: Node) -> EntitySummary:
    return EntitySummary(
        name=node.name, type=node.type, aliases=node.aliases, memories=node.memories
    )


def entity(store: Store, name: str) -> EntityDetail:
    """An entity, and the relations of it that hold now."""
    node = store.graph.asker() if is_self(name) else None
    node = node or store.graph.nodes([name_key(name)]).get(name_key(name))
    if node is None:
        raise NotFoundError(f"There is no entity {name!r} in {store.namespace!r}.")
    sides = [Side(node, direction, predicate) for direction, predicate, _ in node.predicates]
    edges = store.graph.edges(sides, NEIGHBOURS_PER_PREDICATE)
    found = [(side, edge) for side, each in zip(sides, edges, strict=True) for edge in each]
    memories = store.memories.get(i for _, edge in found for i in edge.memory_ids)
    others = store.graph.nodes(edge.other for _, edge in found)
    neighbours = [
        Neighbour(
            name=others[edge.other].name,
            predicate=side.predicate,
            direction=side.direction,
            memory_ids=ids,
        )
        for side, edge in found
        if edge.other in others
        if (ids := [i for i in edge.memory_ids if side.asserted_by(memories.get(i), edge.other)])
    ]
    return EntityDetail(**dict(_summary(node)), neighbours=neighbours)
