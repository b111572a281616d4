"""Combines a memory's signals into its score. Pure: no model, no store."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime

from thence.pipeline.ranking import weights
from thence.pipeline.ranking.repeats import RepeatedHits
from thence.pipeline.values.evidence import MOST_NEAREST, Found
from thence.schemas.memories import Hit, Memory
from thence.schemas.queries import ReasoningQuery

_DIGITS = 4
_DAY_SECONDS = 86_400


def rank_hits(query: ReasoningQuery, found: Sequence[Found]) -> list[Hit]:
    """The best `max_results` of `found`, best first, with one hit for each set of repeats."""
    scored = with_parts(found)
    scored.sort(key=_order)
    _demote_repeated_calls(scored)
    _lift_updates(scored, found)
    scored.sort(key=_order)
    repeats = RepeatedHits()
    hits: list[Hit] = []
    for memory, parts in scored:
        surplus = parts.get("repeat") == -weights.SURPLUS
        if len(hits) == query.max_results or (surplus and query.max_results <= weights.SHORT_LIST):
            break
        if repeats.is_new(memory):
            hits.append(_hit(memory, parts))
    return hits


def nearest(found: Sequence[Found], apart_from: Collection[str] = ()) -> list[list[Hit]]:
    """The best of what people said and of whatever bears on the goal, each with its updates."""
    items = {item.memory.id: item for item in found if item.memory.id not in apart_from}
    scored = sorted(with_parts(list(items.values())), key=_order)
    _demote_repeated_calls(scored)
    hits = {memory.id: _hit(memory, parts) for memory, parts in sorted(scored, key=_order)}
    repeats, groups = RepeatedHits(), []
    for hit in hits.values():
        item, said = items[hit.id], hit.kind in ("note", "message")
        if (said or (hit.kind != "outcome" and bears_on_goal(item))) and repeats.is_new(hit):
            later = dict.fromkeys(each.memory_id for each in item.updates if each.force != "adds")
            groups.append([hit, *(hits[id_] for id_ in later if id_ in hits)])
    return groups[:MOST_NEAREST]


def _hit(memory: Memory, parts: dict[str, float]) -> Hit:
    shown = {name: r for name, value in parts.items() if (r := round(value, _DIGITS))}
    return Hit(**vars(memory), score=round(sum(parts.values()), _DIGITS), score_parts=shown)


def bears_on_goal(found: Found) -> bool:
    """Whether a memory is about the goal at all, however it compares with the others."""
    signal = found.signals.get
    meaning, share = signal("meaning", 0.0), signal("terms", 0.0)
    if signal("path") or signal("answers") or signal("update"):
        return True
    if signal("sibling"):
        return False
    if signal("follows") and share:
        return True
    if signal("subject") and found.memory.speaker:  # talk is loose, and leans on its neighbours
        return closeness(found) + signal("neighbours", 0.0) / 2 >= weights.CLOSE_TALK
    if signal("unnamed") or (signal("another") and meaning < weights.SAME_MEANING):
        return False
    if share >= weights.MOST_TERMS:
        return True
    if signal("foreign"):
        return share >= weights.SOME_TERMS
    if share >= weights.SOME_TERMS or (share and (signal("name") or signal("subject"))):
        return meaning >= weights.SOME_MEANING
    return meaning >= (weights.SAME_MEANING if signal("name") else weights.CLOSE_MEANING)


def closeness(found: Found, share: float = 0.0) -> float:
    """How well it matches, whatever else was found. `share` is of the goal's words, if known."""
    signal = found.signals.get
    share = max(share, signal("terms", 0.0))
    return _meaning(found) + weights.WORDS * share + weights.DATED * signal("date", 0.0)


def totals(found: Sequence[Found]) -> dict[str, float]:
    return {memory.id: sum(parts.values()) for memory, parts in with_parts(found)}


def text_scores(found: Sequence[Found]) -> dict[str, float]:
    """How well each memory's own text matches, by id."""
    scale = _keyword_scale(found)
    return {f.memory.id: _meaning(f) + scale * f.signals.get("keywords", 0.0) for f in found}


def leads(found: Sequence[Found]) -> dict[str, float]:
    """The best matches, each with what it has over the first of the rest."""
    scores = text_scores(found)
    ranked = sorted(scores.values(), reverse=True)
    floor = max([weights.NO_LEAD, *ranked[weights.LEADERS : weights.LEADERS + 1]])
    return {memory_id: score - floor for memory_id, score in scores.items() if score > floor}


def with_parts(found: Sequence[Found]) -> list[tuple[Memory, dict[str, float]]]:
    if not found:
        return []
    scale = _keyword_scale(found)
    lead = leads(found)
    sittings: dict[str, list[tuple[datetime, float]]] = {}
    for item in found:
        if item.memory.kind == "message" and item.memory.run_id and item.memory.id in lead:
            turn = (item.memory.time, lead[item.memory.id])
            sittings.setdefault(item.memory.run_id, []).append(turn)
    # Age is counted from the newest candidate, so a ranking does not change as the clock runs.
    newest = max(item.memory.time for item in found)
    scored = []
    for item in found:
        memory, signal = item.memory, item.signals.get
        age = (newest - memory.time).total_seconds() / _DAY_SECONDS
        parts = {
            "meaning": _meaning(item),
            "keywords": scale * signal("keywords", 0.0),
            "subject": weights.SUBJECT * signal("subject", 0.0)
            + weights.TITLE * signal("title", 0),
            "date": weights.DATE * signal("date", 0.0) + weights.WHEN * signal("when", 0.0),
            "substance": _substance(item),
            "context": signal("neighbours", 0.0)
            + weights.SITTING * _best_of_sitting(memory, sittings, lead.get(memory.id, 0.0)),
            "link": weights.LINK * signal("link", 0.0),
            "path": weights.PATH * signal("path", 0.0),
            "recency": weights.RECENCY * 0.5 ** (age / weights.RECENCY_HALF_LIFE_DAYS),
            "confidence": -weights.DOUBT * (1 - memory.confidence)
            - weights.DERIVED * (memory.kind == "conclusion"),
        }
        scored.append((memory, parts))
    return scored


def _order(scored: tuple[Memory, dict[str, float]]) -> tuple[float, str]:
    memory, parts = scored
    return -sum(parts.values()), memory.id


def _meaning(found: Found) -> float:
    weight = weights.FOREIGN_MEANING if found.signals.get("foreign") else 1.0
    return weight * found.signals.get("meaning", 0.0)


def _keyword_scale(found: Sequence[Found]) -> float:
    scores = ((f.signals.get("keywords", 0.0), f.signals.get("terms", 0.0)) for f in found)
    best, share = max(scores, default=(0.0, 0.0))
    wanted = min(max(best, weights.KEYWORDS_FLOOR * share), weights.KEYWORDS_CEILING)
    return weights.KEYWORDS * wanted / best if best else 0.0


def _substance(found: Found) -> float:
    """Only talk has filler. A short note is as likely to hold an answer as a long one."""
    if found.memory.kind != "message" or "meaning" not in found.signals:
        return 0.0
    length = min(found.signals.get("length", 0.0), weights.FULL_TERMS)
    return weights.SUBSTANCE * math.log((length + 3) / (weights.FULL_TERMS + 3))


def _best_of_sitting(
    memory: Memory, sittings: dict[str, list[tuple[datetime, float]]], own: float
) -> float:
    if memory.kind == "message" and memory.run_id:
        for time, lead in sittings.get(memory.run_id, ()):
            if lead > own and abs((time - memory.time).total_seconds()) <= weights.SITTING_SECONDS:
                own = lead
    return own


def _lift_updates(scored: list[tuple[Memory, dict[str, float]]], found: Sequence[Found]) -> None:
    """An update ranks just above what it updates, so that no limit can cut it off."""
    parts = {memory.id: own for memory, own in scored}
    for item in sorted((f for f in found if f.updates), key=lambda f: f.memory.time):
        above = sum(parts[item.memory.id].values()) + weights.JUST_ABOVE
        for own in (parts[each.memory_id] for each in item.updates if each.memory_id in parts):
            own["update"] = own.get("update", 0.0) + max(above - sum(own.values()), 0.0)


def _demote_repeated_calls(scored: list[tuple[Memory, dict[str, float]]]) -> None:
    seen: Counter[tuple[str | None, ...]] = Counter()
    for memory, parts in scored:
        if memory.kind == "call":
            kind = (memory.tool, memory.call_status, memory.error_kind)
            surplus = seen[kind] >= weights.MOST_REPEATS
            parts["repeat"] = -(weights.SURPLUS if surplus else weights.REPEAT * seen[kind])
            seen[kind] += 1
