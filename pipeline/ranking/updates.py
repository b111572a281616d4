"""Finds what a person later said on the same thing, so that an old statement is never given alone.

An update need not resemble the question: "We moved to Hamburg" shares nothing with "Which gym is
near me?". It does resemble the statement that it updates, so that is what is searched with. Nothing
is stored, so forgetting an update brings the old statement back.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from thence.pipeline.constraints import Constraints
from thence.pipeline.index import payload
from thence.pipeline.index.keywords import query_keywords
from thence.pipeline.index.probes import Between, Match, OneOf, Probe, Scope
from thence.pipeline.index.resources import Resources
from thence.pipeline.language.changes import tells_of_change
from thence.pipeline.language.passages import sentences
from thence.pipeline.language.questions.sentences import states_edges
from thence.pipeline.language.quoting import own_words
from thence.pipeline.language.revisions import Force, Said, force_of, may_lapse
from thence.pipeline.language.subjects import NEWS, STATEMENT
from thence.pipeline.language.voices import is_statement, same_voice
from thence.pipeline.ranking import weights
from thence.schemas.base import to_micros
from thence.schemas.memories import Memory
from thence.schemas.queries import ReasoningConstraints

_LOOKED_AT = 4
"""Later statements that one probe brings."""

_CROWD = 8
"""The closeness of this many later statements shows how alike a person's talk is anyway."""

_KEPT = 3
"""Updates to one sentence."""

_READ = 2
"""Sentences of a later statement."""

_SENTENCES = 6
"""Of one memory. A longer text is a document, and not someone's word on how things stand."""

_WHOLE_CHARS = 400


class Later(NamedTuple):
    """A later statement on the same thing as a sentence of an earlier memory."""

    memory: Memory
    """Of a long text, `content` is only the sentence that matters."""
    earlier: str
    force: Force


def later_statements(
    memories: Iterable[Memory], constraints: ReasoningConstraints, resources: Resources
) -> dict[str, list[Later]]:
    """By the id of each memory that has any, its updates and theirs in turn, the latest first."""
    said = [Said(m, s) for m in memories if is_statement(m) for s in lapsing_sentences(m)]
    return updates_to(said, constraints, resources)


def closest_later(
    memories: Iterable[Memory], constraints: ReasoningConstraints, resources: Resources
) -> list[str]:
    """The ids of what their speakers later said that is most like them, the closest first.

    None need be an update: it is for the reader to see whether one is.
    """
    scope, probes = Scope.of(constraints), []
    for said in (Said(memory, each) for memory in memories for each in lapsing_sentences(memory)):
        after = scope.only(Between(payload.TIME, low=to_micros(said.memory.time) + 1))
        probes.append(Probe(_meaning(said, resources), _READ, _own(after, STATEMENT, said.memory)))
    results = resources.index.search(resources.store.namespace, probes) if probes else []
    matches = sorted((match for some in results for match in some), key=lambda match: -match.score)
    return [match.memory_id for match in matches if match.score >= weights.SOME_MEANING]


def lapsing_sentences(memory: Memory) -> list[str]:
    """Those that could become untrue. What happened once stays so."""
    return [each for each in _unquoted(memory.content)[:_SENTENCES] if may_lapse(memory, each)]


def _unquoted(text: str) -> list[str]:
    return [each for each in sentences(own_words(text)) if each in text]


def updates_to(
    said: Sequence[Said],
    constraints: ReasoningConstraints,
    resources: Resources,
    *,
    by_words: bool = False,
) -> dict[str, list[Later]]:
    """As `later_statements`, for chosen sentences.

    With `by_words`, only news of a change that has some of their words is looked for.
    """
    direct = _search(said, constraints, resources, by_words)
    changes = dict.fromkeys(
        each for some in direct.values() for each, force in some if _is_change(each, force)
    )
    unsearched = [each for each in changes if each not in said]
    further = direct | _search(unsearched, constraints, resources, by_words)
    found: dict[str, list[Later]] = {}
    for earlier, updates in direct.items():
        forces = dict(updates)
        for update in (each for each, force in updates if _is_change(each, force)):
            for last, force in further.get(update, ()):
                if _is_change(last, force):  # Berlin, then Hamburg, then Munich
                    forces.setdefault(last, "may_replace")
        for update, force in forces.items():
            later = Later(_shown(update), earlier.sentence, force)
            found.setdefault(earlier.memory.id, []).append(later)
    return {
        memory_id: sorted(some, key=lambda each: each.memory.time, reverse=True)
        for memory_id, some in found.items()
    }


def _is_change(update: Said, force: Force) -> bool:
    return force == "replaces" or (force == "may_replace" and tells_of_change(update.sentence))


def _shown(said: Said) -> Memory:
    whole = len(said.memory.content) <= _WHOLE_CHARS
    return said.memory if whole else said.memory.model_copy(update={"content": said.sentence})


class _Pair(NamedTuple):
    earlier: Said
    later: Said
    force: Force
    cosine: float


def _search(
    said: Sequence[Said], constraints: ReasoningConstraints, resources: Resources, by_words: bool
) -> dict[Said, list[tuple[Said, Force]]]:
    if not said:
        return {}
    scope, allowed = Scope.of(constraints), Constraints(constraints)
    asking = [
        (each, probe)
        for each in said
        for probe in islice(_probes(each, scope, resources), 1 if by_words else None)
    ]
    results = resources.index.search(resources.store.namespace, [probe for _, probe in asking])
    stored = resources.store.memories.get(
        m.memory_id for matches in results for m in matches[:_LOOKED_AT]
    )
    suggested: dict[Said, dict[Said, None]] = {each: {} for each in said}
    floors = dict.fromkeys(said, weights.SURELY_SAME if by_words else 0.0)
    for (earlier, _), matches in zip(asking, results, strict=True):
        if len(matches) == _CROWD:
            floor = 2 * matches[-1].score - weights.IDLE_TALK
            floors[earlier] = min(floor, weights.BEYOND_TALK)
        for match in (each for each in matches[:_LOOKED_AT] if each.score >= weights.FAINT):
            if (memory := stored.get(match.memory_id)) and not allowed.refuses_memory(memory):
                suggested[earlier] |= dict.fromkeys(_parts(memory, match, earlier))
    pairs = [p for each, some in suggested.items() for p in _closest(each, some, resources)]
    pairs = [p for p in pairs if p.force == "replaces" or p.cosine >= floors[p.earlier]]
    found: dict[Said, list[tuple[Said, Force]]] = {}
    for pair in _mutual(pairs, scope, resources):
        found.setdefault(pair.earlier, []).append((pair.later, pair.force))
    for earlier, memory in _marked(said, allowed, resources):
        known = found.setdefault(earlier, [])
        if all(later.memory.id != memory.id or force == "adds" for later, force in known):
            known.append((Said(memory, memory.content[:_WHOLE_CHARS]), "may_replace"))
    return found


def _marked(
    said: Sequence[Said], allowed: Constraints, resources: Resources
) -> Iterator[tuple[Said, Memory]]:
    """What a model took to outdate each. It may be wrong, so that never replaces anything."""
    ids = [id_ for each in said for id_ in each.memory.outdated_by]
    stored = resources.store.memories.get(ids) if ids else {}
    for each in said:
        for memory in filter(None, map(stored.get, each.memory.outdated_by)):
            if same_voice(each.memory, memory) and not allowed.refuses_memory(memory):
                yield each, memory


def _probes(said: Said, scope: Scope, resources: Resources) -> Iterator[Probe]:
    """News of a change gets probes of its own, or small talk on the topic would crowd it out."""
    memory = said.memory
    after = scope.only(Between(payload.TIME, low=to_micros(memory.time) + 1))
    keywords = query_keywords(said.words)
    yield Probe(keywords, _LOOKED_AT, after.only(_facet(NEWS, memory)))
    if said.personal:
        meaning = _meaning(said, resources)
        yield Probe(meaning, _LOOKED_AT, _own(after, NEWS, memory))
        yield Probe(meaning, _CROWD, _own(after, STATEMENT, memory))
    elif not states_edges(memory):
        yield Probe(keywords, _KEPT, after.only(_facet(STATEMENT, memory)))


def _closest(earlier: Said, suggested: Iterable[Said], resources: Resources) -> list[_Pair]:
    """A later sentence is also read with those beside it, which may say what it is about."""
    pairs = []
    for later in suggested:
        if force := force_of(earlier, later):
            texts = [earlier.sentence, later.sentence, _shown(later).content]
            mine, *theirs = resources.embedder.embed(texts)
            pairs.append(_Pair(earlier, later, force, max(float(mine @ each) for each in theirs)))
    best = {p.later.memory.id: p for p in sorted(pairs, key=_margin) if _margin(p) >= 0}
    return sorted(best.values(), key=lambda p: (_margin(p), p.later.memory.time))[-_KEPT:]


def _margin(pair: _Pair) -> float:
    """How far it passes what a pair of its sort needs. A plain change needs no likeness."""
    if pair.force == "replaces":
        return 1.0
    least = weights.SAME_THING if pair.earlier.personal else weights.SAME_NOTE
    return pair.cosine - least[tells_of_change(pair.later.sentence)]


def _mutual(pairs: list[_Pair], scope: Scope, resources: Resources) -> Iterator[_Pair]:
    """Without those whose later statement is plainly about something else that was said before.

    "I'm done with football" is a little like "I'm vegetarian", and more like "I support Arsenal".
    """
    weak = {
        p.later: None for p in pairs if p.force != "replaces" and p.cosine < weights.SURELY_SAME
    }
    probes = []
    for each in weak:
        before = scope.only(Between(payload.TIME, high=to_micros(each.memory.time) - 1))
        probes.append(Probe(_meaning(each, resources), 1, _own(before, STATEMENT, each.memory)))
    results = resources.index.search(resources.store.namespace, probes) if probes else []
    rivals = {each: some[0].score for each, some in zip(weak, results, strict=True) if some}
    for pair in pairs:
        sure = pair.force == "replaces" or pair.cosine >= weights.SURELY_SAME
        if sure or pair.cosine >= rivals.get(pair.later, 0.0) - weights.NEARLY_CLOSEST:
            yield pair


def _meaning(said: Said, resources: Resources) -> list[float]:
    vector: list[float] = resources.embedder.embed([said.sentence])[0].tolist()
    return vector


def _facet(field: str, memory: Memory) -> OneOf:
    return OneOf(payload.TAGS, [payload.tag(field, memory.user_id or "")])


def _own(scope: Scope, field: str, memory: Memory) -> Scope:
    """Only what has this facet and is by whoever said `memory`."""
    scope = scope.only(_facet(field, memory))
    if memory.speaker and not memory.user_id:
        return scope.only(OneOf(payload.TAGS, [payload.name_tag("speaker", memory.speaker)]))
    return scope


def _parts(memory: Memory, match: Match, earlier: Said) -> Iterator[Said]:
    """Its likeliest sentences: those with the earlier one's words, or with news of a change."""
    text = memory.content[slice(*match.span)] if match.span else memory.content
    words = set(earlier.words)
    parts = [Said(memory, each) for each in _unquoted(text) if not each.endswith("?")]
    parts.sort(
        key=lambda each: (
            len(words.intersection(each.words)) + tells_of_change(each.sentence),
            len(each.words),
        )
    )
    yield from parts[-_READ:]
