"""Whether a goal is about tools, and about which."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

from thence.pipeline.index.resources import Resources
from thence.pipeline.language.phrasing import wording_of
from thence.pipeline.language.questions.exclusions import split_exclusions
from thence.pipeline.language.questions.intent import topic_without
from thence.pipeline.language.siblings import identifiers
from thence.pipeline.language.words import terms
from thence.pipeline.outcomes.tools import MOST_TOOLS, spoken, tools_named
from thence.pipeline.store import Store
from thence.pipeline.values.question import Intent, Question

_UNLIKE, _ALIKE = 0.2, 0.6
"""The cosines between a task and a tool's name at which the name fits not at all, and fully."""

_TOOL_SORTS = frozenset({"tool", "tools", "function", "functions", "api"})
_CALLS_SAMPLED = 40


Aim = Literal["tools", "reliability", "failures"]
"""Which tool to use or avoid; how the named ones do; why they fail."""


class Aimed(NamedTuple):
    aim: Aim
    tools: dict[str, float] = {}  # noqa: RUF012 (never changed)
    """With how well each one's name fits."""
    topic: str = ""
    excluded: Sequence[str] = ()
    """Tools that the goal rules out."""


def take_aim(question: Question, resources: Resources) -> Aimed | None:
    intent = question.intent
    if (intent.who or intent.precedent) and not intent.tools:
        return None
    if not (intent.tools or intent.failing or intent.use or intent.advice):
        return None
    known = resources.store.tools.names()
    if not known or _is_about_an_unknown_tool(intent, known):
        return None
    named = tools_named(intent.text, known)
    spellings = {key: tool for tool in named for key in (tool.casefold(), spoken(tool))}
    rest, ruled_out = split_exclusions(intent.text, spellings)
    if excluded := sorted({spellings[key] for key in ruled_out}):
        if topic := topic_without(rest, []):
            return _choice(topic, known, resources)._replace(excluded=excluded)
        return Aimed("tools", {}, _usual_task(excluded[0], resources.store), excluded)
    if aim := _about_named(intent, named):
        return Aimed(aim, dict.fromkeys(named, 1.0))
    if intent.failing and (intent.why or not intent.tools):
        if intent.kind and not (intent.topic or intent.why):
            return None  # "Which region has the most failures?" asks for no tool
        return Aimed("failures", _failing(intent, known))
    chooses = intent.use and intent.advice and _TOOL_SORTS.issuperset(intent.kind)
    return _choice(intent.topic, known, resources) if intent.tools or chooses else None


def _is_about_an_unknown_tool(intent: Intent, known: list[str]) -> bool:
    """What `get_user` does says nothing of `delete_user`."""
    subject = identifiers(intent.topic.partition(" ")[0])
    return any(all(spoken(name) not in spoken(tool) for tool in known) for name in subject)


def _about_named(intent: Intent, named: list[str]) -> Aim | None:
    if not named:
        return None
    if intent.failing and (intent.why or len(named) == 1):
        return "failures"
    # "Which tool should I use to search?" is not about the tool called `search` alone.
    if len(named) == 1 and intent.kind and (intent.choice or named[0].isalpha()):
        return None
    compared = intent.tools or intent.use or intent.failing
    return "reliability" if compared or not all(map(str.isalpha, named)) else None


def _choice(topic: str, known: list[str], resources: Resources) -> Aimed:
    return Aimed("tools", _name_fits(topic, known[:MOST_TOOLS], resources), topic)


def _usual_task(tool: str, store: Store) -> str:
    """What a tool has lately been used for, or failing that what its name says."""
    runs = {logged.run_id for logged in islice(store.tools.calls(tool), _CALLS_SAMPLED)}
    tasks = Counter(wording_of(task.content) for task in store.memories.tasks_of(runs).values())
    return min(tasks, key=lambda task: (-tasks[task], task), default=spoken(tool))


def _failing(intent: Intent, known: list[str]) -> dict[str, float]:
    """The tools that a question about failure describes without naming."""
    wanted = set(terms(intent.topic))
    if not wanted:
        return dict.fromkeys(known[:MOST_TOOLS], 1.0)
    shares = {tool: _share(tool, wanted) * len(wanted & set(terms(spoken(tool)))) for tool in known}
    best = max(shares.values(), default=0.0)
    return {tool: 1.0 for tool in known[:MOST_TOOLS] if shares[tool] == best >= 0.5}


def _name_fits(topic: str, tools: list[str], resources: Resources) -> dict[str, float]:
    wanted = terms(topic)
    if not wanted:
        return dict.fromkeys(tools, 1.0)
    vectors = resources.embedder.embed([topic, *map(spoken, tools)])
    cosines = [float(cosine) for cosine in vectors[1:] @ vectors[0]]
    # To "cancel a booking", a tool that cancels is nearer than one that merely has bookings.
    acting = {tool for tool in tools if wanted[0] in terms(spoken(tool))}
    fits = {}
    for tool, cosine in zip(tools, cosines, strict=True):
        alike = (cosine - _UNLIKE) / (max(_ALIKE, *cosines) - _UNLIKE)
        fit = max(alike, _share(tool, set(wanted))) / (2 if acting and tool not in acting else 1)
        fits[tool] = round(fit, 2)
    return {tool: fit for tool, fit in fits.items() if fit > 0}


def _share(tool: str, wanted: set[str]) -> float:
    own = set(terms(spoken(tool)))
    return len(own & wanted) / len(own) if own else 0.0
