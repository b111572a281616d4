"""Measures whether what matches a question is said of the one whom it asks about.

A name alone makes two texts close, and so does a topic alone. An answer needs both at once.
"""

from collections.abc import Sequence

from thence.pipeline.index.resources import Resources
from thence.pipeline.language.matching import tidy
from thence.pipeline.language.quoting import FIRST_PERSON
from thence.pipeline.language.voices import own_sentences
from thence.pipeline.language.words import terms
from thence.pipeline.ranking import weights
from thence.pipeline.ranking.goals import Goal, without_names
from thence.pipeline.ranking.scoring import bears_on_goal, with_parts
from thence.pipeline.store.graph import Node
from thence.pipeline.values.evidence import Found
from thence.pipeline.values.normal import name_key
from thence.schemas.memories import Memory
from thence.schemas.queries import ReasoningQuery

_MEASURED = 8


def with_attribution(
    query: ReasoningQuery, named: Sequence[Node], found: Sequence[Found], resources: Resources
) -> list[Found]:
    """`found`, with two more signals.

    `elsewhere` is how much better the goal matches what another speaker says of themselves than
    anything of the speaker that it names. `beyond_names` is the cosine with the names left out.
    """
    goal = Goal(query, named)
    more: dict[str, dict[str, float]] = {item.memory.id: {} for item in found}
    if (gap := _elsewhere(goal, found)) > 0:
        more = {memory_id: {"elsewhere": round(gap, 4)} for memory_id in more}
    names = goal.names | goal.speakers
    wordless = [f for f in found if bears_on_goal(f) and not f.signals.get("terms")]
    for item in sorted(wordless, key=lambda f: -f.signals.get("meaning", 0.0))[:_MEASURED]:
        text = tidy(item.memory.content)
        if item.signals.get("name") and (bare := without_names(text, names)) != text:
            asked, said = resources.embedder.embed([without_names(goal.text, names), bare])
            more[item.memory.id]["beyond_names"] = round(float(asked @ said), 4)
    return [item.with_signals(item.signals | more[item.memory.id]) for item in found]


def _elsewhere(goal: Goal, found: Sequence[Found]) -> float:
    asked = set(terms(goal.topic))
    theirs, others = [0.0], [0.0]
    for item, (memory, parts) in zip(found, with_parts(found), strict=True):
        if item.signals.get("subject"):
            own = name_key(memory.speaker or "") in goal.speakers
            theirs.append(_match(memory, parts, asked, own=own))
        elif goal.speakers and memory.speaker and memory.independent:
            others.append(_match(memory, parts, asked, own=True))
    return max(others) - max(theirs)


def _match(memory: Memory, parts: dict[str, float], asked: set[str], *, own: bool) -> float:
    """With `own`, only what it says of its speaker counts: "your race" is the listener's."""
    held = asked.intersection(terms(memory.content))
    kept = asked.intersection(terms(" ".join(own_sentences(memory.content)))) if own else held
    personal = not own or FIRST_PERSON.search(memory.content)
    return (
        sum(parts[name] for name in ("meaning", "context", "substance", "date"))
        + parts["keywords"] * (len(kept) / len(held) if held else 1)
        + weights.FIRST_HAND * bool(personal)
    )
