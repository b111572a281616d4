"""Answers a question from the edges that its words name."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.evidence import Candidate, Path
from thence.pipeline.graph.chains import BEAM, Chain, Grower, Trail
from thence.pipeline.graph.judging import judge
from thence.pipeline.graph.matching import Matcher
from thence.pipeline.graph.short_names import named_in_part
from thence.pipeline.graph.walker import FAN_OUT, Walker
from thence.pipeline.questions.cues import Anchor, Reading, read_question
from thence.pipeline.questions.phrases import MAIN_CLAUSE, NAME, WANTED, Cue
from thence.pipeline.questions.relations import SENSES, root
from thence.pipeline.questions.wording import agreement, read_predicate, word_it
from thence.pipeline.store.graph import Node, Side
from thence.pipeline.text.english import AUXILIARIES, COPULAS, QUESTION_WORDS

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

MOST_ANCHORS = 4
MOST_WORDS = 60
"""A longer goal is a description of a task, and no lookup."""

AS_GOOD = 0.11
"""Chains within this of the best are other wordings of the same answer."""


_OPEN_ENDED = re.compile(r"(?i)\b(?:happen(?:ed|ing|s)|summar\w+|explain)\b")
_BE = COPULAS | {"'s"}


class Answers(NamedTuple):
    paths: list[Path]
    partial: bool = False


def look_up(
    goal: str, named: Sequence[Node], depth: int, walker: Walker, embedder: "Embedder | None"
) -> Answers:
    """Every answer to the best reading of `goal`; none unless all its relations are there."""
    if _OPEN_ENDED.search(goal):
        return Answers([])
    named = [*named, *(named_in_part(goal, named, walker) if embedder else ())]
    linked = [node for node in named if node.predicates]
    if not linked or len(linked) > MOST_ANCHORS or len(goal.split()) > MOST_WORDS:
        return Answers([])
    grower = Grower(walker, Matcher(walker.memories.values(), embedder))
    # An entity called "team" or "manager" may be there only as an ordinary word.
    plain = [node for node in linked if node.name.islower() or node.name not in goal]
    for left_out in (some for size in range(3) for some in combinations(plain, size)):
        reading = read_question(goal, [node for node in linked if node not in left_out])
        if not reading.anchors or (reading.unknown_name and len(named) == len(linked)):
            continue
        spared = {root(word) for node in left_out for word in node.key.split()}
        if chains := _chains(reading, depth, grower, walker, spared):
            return _answers(chains, walker)
    return Answers([])


def _chains(
    reading: Reading, depth: int, grower: Grower, walker: Walker, spared: set[str]
) -> list[Chain]:
    anchors = [_with_place(anchor, reading) for anchor in reading.anchors]
    cues = list({cue.at: cue for anchor in anchors[::-1] for cue in anchor.cues}.values())
    # A word that was a name must still be accounted for.
    cues = [
        _needed(cue) if spared & set(map(root, cue.wording.text.split())) else cue for cue in cues
    ]
    cues.sort(key=lambda cue: cue.at)
    if not grower.may_answer(anchors, cues, depth):
        return []
    if len(anchors) == 2 and _is_yes_or_no(reading):
        chains = list(_between(anchors[0], anchors[1].node, depth, grower))
    elif len(anchors) == 1:
        start = Chain.at(anchors[0].node)
        chains = [] if anchors[0].negated else grower.grow(start, anchors[0].cues, depth)
    else:
        chains = _joined(anchors, "or" in reading.words, depth, grower, walker)
        for chain in chains[:BEAM]:
            rest = [cue._replace(rank=WANTED) for cue in cues if _is_outer(cue, reading)]
            chains += grower.grow(chain, rest, depth - 1)
    return [judged for chain in chains if (judged := judge(chain, cues, reading.words))]


def _is_outer(cue: Cue, reading: Reading) -> bool:
    """Whether it may lead on from where the names meet: "Who manages whoever knows Go and SQL?"."""
    names = [at for at, word in enumerate(reading.words) if word == NAME]
    return cue.part in ("relation", "wanted") and not names[0] < cue.at < names[-1]


def _needed(cue: Cue) -> Cue:
    return cue._replace(part="relation") if cue.part == "sort" and not cue.wording.roles else cue


def _with_place(anchor: Anchor, reading: Reading) -> Anchor:
    """With no verb to go by, "Where is it?" asks for its place."""
    main_verb = any(not cue.noun and cue.rank >= MAIN_CLAUSE for cue in anchor.cues)
    if reading.words[0] != "where" or reading.words[1] not in _BE or main_verb:
        return anchor
    senses = [sense for sense in SENSES[(root("location"),)] if sense.noun]
    wording = word_it(["location"], senses, "", noun=True, does=True, sure=True)
    return anchor._replace(
        cues=[*anchor.cues, Cue(0, 0, wording, True, "relation", "right", WANTED)]
    )


def _is_yes_or_no(reading: Reading) -> bool:
    open_words = {*QUESTION_WORDS, "anyone", "anybody", "someone", "any"}
    first_name = reading.words.index(NAME)
    return reading.words[0] in AUXILIARIES and open_words.isdisjoint(reading.words[:first_name])


def _between(anchor: Anchor, other: Node, depth: int, grower: Grower) -> Iterator[Chain]:
    for chain in [] if anchor.negated else grower.grow(Chain.at(anchor.node), anchor.cues, depth):
        yield grower.narrowed(chain, other.spellings)


def _joined(
    anchors: list[Anchor], either: bool, depth: int, grower: Grower, walker: Walker
) -> list[Chain]:
    """What all of the anchors lead to; or any of them; and none of those that are negated."""
    joined: list[Chain] | None = None
    for anchor in sorted(anchors, key=lambda each: (each.negated, _is_hub(each.node))):
        start, own = Chain.at(anchor.node), []
        listed = joined and not (either or anchor.negated or any(c.partial for c in joined))
        if joined and listed and _is_hub(anchor.node):
            own = grower.meet(start, anchor.cues, [k for c in joined for k in _spellings(c)])
        own = own or grower.grow(start, anchor.cues, depth)
        if not own and all(_is_anothers(cue, anchor, anchors) for cue in anchor.cues):
            own = grower.unsaid(start)
        if joined is None:
            joined = [] if anchor.negated else own
        elif anchor.negated:
            joined = [_without(chain, own, grower) for chain in joined]
        elif either:
            joined = [*(_either(a, b) for a in joined for b in own), *joined, *own]
        else:
            joined = [_both(a, b, grower, walker) for a in joined[:BEAM] for b in own[:BEAM]]
        joined = sorted((c for c in joined if c.trails), key=lambda c: (len(c.hops), -c.score))
    return joined or []


def _is_hub(node: Node) -> bool:
    return any(count > FAN_OUT for _, _, count in node.predicates)


def _is_anothers(cue: Cue, anchor: Anchor, anchors: list[Anchor]) -> bool:
    """Whether a cue leaves this anchor's edge unsaid: "Which Lisbon engineer knows Go?"."""
    leads_on = any(o.at == cue.at for other in anchors if other is not anchor for o in other.cues)
    return cue.part in ("wanted", "sort") or (cue.zone == "right" and leads_on)


def _both(first: Chain, second: Chain, grower: Grower, walker: Walker) -> Chain:
    """Where the two meet. A hub is not listed: it is asked about the other side's ends."""
    if first.partial and second.partial and len(first.hops) == len(second.hops) == 1:
        one, other = (Side(h.start[0], h.direction, h.predicate) for h in first.hops + second.hops)
        if not (keys := walker.store.graph.shared(one, other, FAN_OUT + 1)):
            return first._replace(trails={})
        first = grower.narrowed(first, keys)._replace(partial=len(keys) > FAN_OUT)
    if first.partial and first.before and not second.partial:
        first = grower.narrowed(first, _spellings(second))
    elif second.partial and first.trails:
        second = grower.narrowed(second, _spellings(first))
    trails = {
        key: Trail((*other.nodes[:-1], *trail.nodes), (*trail.steps, *other.steps))
        for key, trail in first.trails.items()
        if (other := second.trails.get(key))
    }
    partial = first.partial or second.partial
    return Chain(trails, (*first.hops, *second.hops), first.score + second.score, partial)


def _either(first: Chain, second: Chain) -> Chain:
    hops, score = (*first.hops, *second.hops), first.score + second.score
    return Chain(second.trails | first.trails, hops, score, first.partial or second.partial)


def _without(chain: Chain, others: list[Chain], grower: Grower) -> Chain:
    if not others:  # with no such edges, nothing shows who is to be left out
        return chain._replace(trails={})
    best = max(others, key=lambda other: other.score)
    barred = grower.narrowed(best, _spellings(chain)).trails
    trails = {key: trail for key, trail in chain.trails.items() if key not in barred}
    return Chain(trails, (*best.hops, *chain.hops), chain.score + best.score, chain.partial)


def _spellings(chain: Chain) -> list[str]:
    return [key for node in chain.ends for key in node.spellings]


def _answers(chains: list[Chain], walker: Walker) -> Answers:
    def allowed(chain: Chain) -> bool:
        return any(walker.admission.allows_entity_type(node.type) for node in chain.ends)

    chains = sorted([c for c in chains if allowed(c)] or chains, key=lambda chain: -chain.score)
    best = chains[0]
    kept = [chain for chain in chains if chain is best or _says_the_same(chain, best)]
    paths: dict[str, Path] = {}
    for chain in kept:
        strength = round(min(1.0, 0.4 + chain.score / len(chain.hops)), 1)
        # "The parents of Ana's son" include Ana, but she is the least news.
        for key, trail in sorted(chain.trails.items(), key=lambda t: (_loops(t[1]), t[0])):
            end = Candidate.of(trail.nodes[-1])
            paths.setdefault(key, Path(end, strength, list(trail.steps)))
    partial = any(chain.partial for chain in kept) or len(paths) > FAN_OUT
    return Answers(list(paths.values())[:FAN_OUT], partial)


def _says_the_same(chain: Chain, best: Chain) -> bool:
    """`manages` and `reports_to` may. Two guesses at an unlisted word do not."""
    pairs = zip(chain.hops, best.hops, strict=False)
    return (
        chain.score >= best.score - AS_GOOD
        and len(chain.hops) == len(best.hops)
        and all(
            mine.predicate == theirs.predicate
            or agreement(read_predicate(mine.predicate), read_predicate(theirs.predicate))
            or chain.score == best.score
            for mine, theirs in pairs
        )
    )


def _loops(trail: Trail) -> bool:
    return trail.nodes[-1] in trail.nodes[:-1]
