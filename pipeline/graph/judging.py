"""Whether a chain accounts for the whole question. One that leaves a relation out is a guess."""

from collections.abc import Sequence

from thence.pipeline.graph.chains import BY_TYPE, Chain
from thence.pipeline.graph.sorts import class_of, is_a, is_person, node_class
from thence.pipeline.questions.cues import Cue
from thence.pipeline.questions.wording import agreement, read_predicate
from thence.pipeline.store.graph import Node

ECHOES_AN_EDGE = 0.8
"""The credit for a word that takes no hop, but describes one that was taken."""

IGNORED = 0.05
STRETCHED = 0.25
"""Lost for a word that is passed over, and for a verb or a sort of answer that fits poorly."""

_PLACED = 0.15
_NOT_NOW = frozenset({"former", "previous", "ex", "next", "future"})


def judge(chain: Chain, cues: Sequence[Cue], words: Sequence[str]) -> Chain | None:
    """`chain` with its final score and only the ends of the sort asked for, or None."""
    wanted = [cue for cue in cues if cue.part == "wanted"]
    chain = _of_the_sort(chain, wanted, words)
    if not chain.trails:
        return None
    credits = {cue.at: _credit(cue, chain) for cue in cues if cue.at not in chain.used}
    explained = {cue.at for cue in cues if credits.get(cue.at, 1.0)}
    sort_known = any(cue.at in explained for cue in wanted)
    score = chain.score + sum(credits.values()) + _suitability(chain, words)
    for cue in cues:
        if cue.at in explained:
            continue
        if cue.part != "relation" or _modifies(cue, cues, explained):
            score -= IGNORED
        elif sort_known and not cue.noun and not cue.wording.roles and not _bygone(cue):
            score -= STRETCHED  # "Which club does she turn out for?"
        else:
            return None
    return chain._replace(score=score)


def _head(cue: Cue) -> str:
    return cue.wording.text.removesuffix(f" {cue.wording.particle}").split()[-1]


def _bygone(cue: Cue) -> bool:
    return _head(cue).removesuffix("ly") in _NOT_NOW


def _of_the_sort(chain: Chain, wanted: Sequence[Cue], words: Sequence[str]) -> Chain:
    ends = chain.ends
    asks = next((word for word in words if word in ("who", "whom", "where", "when")), "")
    if wanted:
        noun = _head(wanted[-1])
        kind = class_of(noun)
        ends = [node for node in ends if is_a(node, noun)] or [
            node for node in ends if _may_be(node, kind)
        ]
    elif asks == "when":
        ends = [node for node in ends if not node.typed or node_class(node) == "time"]
        ends = [node for node in ends if any(map(str.isdigit, node.name))]
    elif asks:
        barred = ("time", "person") if asks == "where" else ("time", "place")
        ends = [node for node in ends if node_class(node) not in barred]
    return chain._replace(trails={node.key: chain.trails[node.key] for node in ends})


def _may_be(node: Node, kind: str | None) -> bool:
    """A firm may be a team, and either may be a place of work. A person is none of them."""
    own = node_class(node)
    if kind is None or own is None or not node.typed:
        return True
    return {kind, own} <= {"group", "organization"} or (kind == own != "place")


def _credit(cue: Cue, chain: Chain) -> float:
    """What a phrase that took no hop of its own adds, by describing what was walked."""
    if cue.part == "aside" or _bygone(cue):
        return 0.0
    trails = chain.trails.values()
    nodes = chain.ends if cue.part == "wanted" else [n for t in trails for n in t.nodes]
    if cue.noun and any(is_a(node, _head(cue)) for node in nodes):
        if cue.part != "relation" or not cue.wording.roles or class_of(_head(cue)):
            return BY_TYPE + IGNORED
    for hop in chain.hops[-1:] if cue.part == "wanted" else chain.hops:
        predicate = read_predicate(hop.predicate)
        spare = predicate.roots - (hop.cue.wording.roots if hop.cue else frozenset())
        if cue.wording.roots & spare and (cue.part != "relation" or len(predicate.roots) > 1):
            return ECHOES_AN_EDGE + IGNORED
        if cue.part != "relation" and agreement(cue.wording, predicate):
            return ECHOES_AN_EDGE
    if cue.part != "relation" and any(_plays(node, cue) for node in nodes[:3]):
        return ECHOES_AN_EDGE
    return 0.0


def _plays(node: Node, cue: Cue) -> bool:
    """Whether its edges show an untyped entity to be what the noun says: a team has members."""
    return not node.typed and any(
        found.towards_subject == (direction == "out")
        for direction, predicate, _ in node.predicates
        if (found := agreement(cue.wording, read_predicate(predicate)))
    )


def _modifies(cue: Cue, cues: Sequence[Cue], explained: set[int]) -> bool:
    """Whether it is only a part of a longer name for a relation: "primary owner"."""
    return not _bygone(cue) and any(
        other.at in explained
        and other.noun
        and cue.noun
        and not (cue.wording.particle if cue.at < other.at else other.wording.particle)
        and (other.at == cue.end or (cue.at == other.end and not cue.wording.roles))
        for other in cues
    )


def _suitability(chain: Chain, words: Sequence[str]) -> float:
    """Whether the ends are what "who" or "where" would lead one to expect."""
    asks = next((word for word in words if word in ("who", "where", "what", "which", "why")), "")
    last = chain.hops[-1]
    predicate = read_predicate(last.predicate)
    placed = last.direction == "out" and (
        predicate.particle in ("in", "at") or "place" in {*predicate.families, *predicate.roots}
    )
    if asks == "where":
        return _PLACED * (placed or any(node_class(node) == "place" for node in chain.ends))
    if asks == "who":
        return -STRETCHED * all(
            node.typed and not is_person(node) and not node_class(node) for node in chain.ends
        )
    return _PLACED * (asks == "why" and "caus" in predicate.roots)
