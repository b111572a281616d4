"""Answers a question from the edges that its words name."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from thence.pipeline.evidence import Candidate, Path
from thence.pipeline.graph.chains import BEAM, Chain, Grower, Trail, is_subject
from thence.pipeline.graph.joining import joined
from thence.pipeline.graph.judging import judge
from thence.pipeline.graph.matching import Matcher
from thence.pipeline.graph.short_names import named_in_part
from thence.pipeline.graph.walker import FAN_OUT, Walker
from thence.pipeline.questions.cues import Anchor, Reading, read_question
from thence.pipeline.questions.phrases import MAIN_CLAUSE, NAME, WANTED, Cue
from thence.pipeline.questions.relations import SENSES, root
from thence.pipeline.questions.wording import agreement, is_participle, read_predicate, word_it
from thence.pipeline.store.graph import Node
from thence.pipeline.text.english import AUXILIARIES, COPULAS, QUESTION_WORDS

if TYPE_CHECKING:
    from thence.pipeline.index.embedder import Embedder

MOST_ANCHORS = 4
_MOST_LEFT_OUT = 2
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
    # An entity called "team" or "manager" may be there only as an ordinary word.
    plain = [node for node in linked if _may_be_plain(node, goal)]
    if not linked or len(linked) > MOST_ANCHORS + _MOST_LEFT_OUT or len(goal.split()) > MOST_WORDS:
        return Answers([])
    grower = Grower(walker, Matcher(walker.memories.values(), embedder))
    sizes = range(_MOST_LEFT_OUT + 1)
    for left_out in (some for size in sizes for some in combinations(plain, size)):
        reading = read_question(goal, [node for node in linked if node not in left_out])
        if not 0 < len(reading.anchors) <= MOST_ANCHORS or reading.unknown_name:
            continue
        spared = {root(node.key) for node in left_out}
        if chains := _chains(reading, depth, grower, walker, spared):
            return _answers(chains, walker)
    return Answers([])


def _may_be_plain(node: Node, goal: str) -> bool:
    return " " not in node.key and (node.name.islower() or node.name not in goal)


def _chains(
    reading: Reading, depth: int, grower: Grower, walker: Walker, spared: set[str]
) -> list[Chain]:
    anchors = [_with_place(anchor, reading) for anchor in reading.anchors]
    cues = list({cue.at: cue for anchor in anchors[::-1] for cue in anchor.cues}.values())
    cues = [_needed(cue, reading) if root(cue.wording.head) in spared else cue for cue in cues]
    cues.sort(key=lambda cue: cue.at)
    if not grower.may_answer(anchors, cues, depth):
        return []
    if len(anchors) == 2 and _is_yes_or_no(reading):
        chains = list(_between(anchors[0], anchors[1].node, depth, grower))
    elif len(anchors) == 1:
        start = Chain.at(anchors[0].node)
        chains = [] if anchors[0].negated else grower.grow(start, anchors[0].cues, depth)
    else:
        chains = joined(anchors, depth, grower, walker)
        for chain in chains[:BEAM]:
            rest = [cue._replace(rank=WANTED) for cue in cues if _is_outer(cue, cues, reading)]
            chains += grower.grow(chain, rest, depth - 1)
    return [judged for chain in chains if (judged := judge(chain, cues, reading.words))]


def _is_outer(cue: Cue, cues: list[Cue], reading: Reading) -> bool:
    """Whether it may lead on from where the names meet: "Who manages whoever knows Go and SQL?"."""
    names = [at for at, word in enumerate(reading.words) if word == NAME]
    leads = cue.part == "relation" or (cue.part == "wanted" and not is_subject(cue, cues))
    return leads and not names[0] < cue.at < names[-1]


def _needed(cue: Cue, reading: Reading) -> Cue:
    """A word that was a name cannot be passed over, unless it is like "the film" before a title."""
    following = reading.words[cue.end : cue.end + 1]
    describes = following in ([NAME], ["that"]) or any(map(is_participle, following))
    optional = cue.part == "sort" and not cue.wording.roles
    return cue._replace(part="relation") if optional and not describes else cue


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
