"""Walks out from a topic to whoever, or whatever, the graph ties to it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.graph.entity_types import is_person
from thence.pipeline.graph.walker import Walker
from thence.pipeline.language.questions.relations import CAPABLE
from thence.pipeline.language.questions.topic import NEARBY, Topic
from thence.pipeline.language.questions.wording import read_predicate, undoes
from thence.pipeline.store.graph import Direction, Node
from thence.pipeline.values.evidence import Candidate, Found, Path, Step
from thence.pipeline.values.normal import name_key

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

FURTHER = 0.7
"""What is left of a tie after each hop beyond the first."""

BY_THE_WAY = 0.55
"""What an edge passes on that shows no ability, such as `uses` or `member_of`."""

UNNAMED = 0.6
"""What something on the topic is worth, beside a thing that the goal names."""

LEAST_TIE = 0.25

_NO_TIE = frozenset({"dislike", "leave", "visit", "study", "birth", "death", "origin"})
_MOST_SEEDS = 12
_NAMES_EMBEDDED = 12
_NAMES_ARE_ALIKE = 0.1
"""Any two bare words have a higher cosine than two sentences do."""
_FRONTIER = 24
_KINDS = 8


class Reached(NamedTuple):
    node: Node
    strength: float
    steps: tuple[Step, ...] = ()
    via: tuple[str, ...] = ()


def on_topic(
    topic: Topic, named: Sequence[Node], found: Sequence[Found], walker: Walker, model: "Embedder"
) -> list[Reached]:
    """The things that the goal names, and those on its topic among what was retrieved."""
    names: dict[str, str] = {}
    for item in sorted(found, key=lambda each: (-each.signals.get("meaning", 0), each.memory.id)):
        memory = item.memory
        ends = [name for fact in memory.relations for name in (fact.object, fact.subject)]
        for name in (*ends, *(entity.name for entity in memory.entities)):
            names.setdefault(name_key(name), name)
    mentioned = walker.nodes(list(names)[: 4 * _FRONTIER]).values()
    things = [node for node in mentioned if not is_person(node)]
    # An id such as `shard-17` has no meaning to embed.
    worded = [node.name for node in things if not any(map(str.isdigit, node.name))]
    vectors = model.embed([topic.text, *worded[:_NAMES_EMBEDDED]])
    cosines = dict(zip(worded, vectors[1:] @ vectors[0] - _NAMES_ARE_ALIKE, strict=False))
    judged = topic.closeness([(node.name, float(cosines.get(node.name, 0))) for node in things])
    seeds = {node.key: Reached(node, 1.0) for node in named}
    for node, closeness in sorted(zip(things, judged, strict=True), key=lambda pair: -pair[1]):
        if topic.accepts(closeness):
            seeds.setdefault(node.key, Reached(node, closeness * (UNNAMED if named else 1)))
    return list(seeds.values())[:_MOST_SEEDS]


def spread(
    seeds: list[Reached], depth: int, wanted: Callable[[Node, bool], bool], walker: Walker
) -> tuple[list[Path], dict[str, float]]:
    """The paths to candidates, and the closeness of each entity whose runs are related work.

    `wanted` is told each entity reached, and whether its edge shows it to be able.
    """
    paths: list[Path] = []
    projects = {key: seed.strength for seed in seeds for key in seed.node.spellings}
    worked_on = walker.store.work.tied_to(projects, 1)
    seen = {seed.node.key for seed in seeds}
    frontier = {seed.node.key: seed for seed in seeds}
    around: dict[str, list[str]] = {}
    for hop in range(depth):
        nodes, further = [reached.node for reached in frontier.values()], []
        for direction, predicate in walker.kinds(nodes)[:_KINDS]:
            weight = _weight(direction, predicate)
            links = walker.follow(nodes, direction, predicate).links if weight else []
            for near, far, step in links:
                start = frontier[near.key]
                strength = start.strength * weight * (FURTHER if hop else 1.0)
                steps, via = (step, *start.steps), (*start.via, *near.spellings)
                if strength < LEAST_TIE:
                    continue
                if wanted(far, weight == 1):
                    paths.append(Path(Candidate.of(far), round(strength, 2), [*steps], None, via))
                if is_person(far) or far.key in seen:
                    continue
                further.append(Reached(far, strength, steps, via))
                # A skill has no runs of its own: those of the projects that use it speak for it.
                idle = not hop and worked_on.keys().isdisjoint(near.spellings)
                if idle and (far.type != near.type or not far.typed):
                    around.setdefault(near.key, []).extend(far.spellings)
                    projects |= {k: NEARBY for k in far.spellings if k not in projects}
        further.sort(key=lambda reached: (-reached.strength, reached.node.key))
        frontier = {reached.node.key: reached for reached in further[:_FRONTIER][::-1]}
        seen |= frontier.keys()
    paths = [
        p._replace(via=(*p.via, *around.get(p.via[0], ()))) if len(p.steps) == 1 else p
        for p in paths
    ]
    return paths, projects


def _weight(direction: Direction, predicate: str) -> float:
    roles = read_predicate(predicate).key.roles
    denied = undoes(predicate) or "wants" in predicate.split("_")
    if denied or (roles and all(role.family in _NO_TIE for role in roles)):
        return 0.0
    able = any(role.family in CAPABLE and role.first == (direction == "in") for role in roles)
    return 1.0 if able else BY_THE_WAY


def connections(first: Node, second: Node, depth: int, walker: Walker) -> list[Path]:
    """The shortest ways from one entity to another, by any edges."""
    frontier = {first.key: Reached(first, 1.0)}
    seen = {first.key}
    for _ in range(depth):
        nodes = [reached.node for reached in frontier.values()]
        kinds = walker.kinds(nodes)[: 2 * _KINDS]
        arriving = [
            Path(Candidate.of(second), 1.0, [*frontier[link.near.key].steps, link.step])
            for kind in kinds
            for link in walker.follow(nodes, *kind, to=second.spellings).links
        ]
        if arriving:
            return arriving[:_KINDS]
        further = {
            far.key: Reached(far, 1.0, (*frontier[near.key].steps, step))
            for kind in kinds
            for near, far, step in walker.follow(nodes, *kind).links
            if far.key not in seen
        }
        frontier = dict(list(further.items())[: 4 * _FRONTIER])
        seen |= frontier.keys()
    return []
