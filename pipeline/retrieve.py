"""RETRIEVE: the memories that match the goal, and the entities and tools that it names."""

from collections.abc import Sequence

from thence.pipeline.evidence import Aim, Evidence, Found, Named
from thence.pipeline.outcomes.tools import MOST_TOOLS, spoken, tools_named
from thence.pipeline.questions.intent import Intent, read_intent
from thence.pipeline.ranking import bears_on_goal, find_memories, named_entities
from thence.pipeline.resources import Resources
from thence.pipeline.text import terms
from thence.schemas.queries import ReasoningQuery

_UNLIKE, _ALIKE = 0.2, 0.6
"""The cosines between a task and a tool's name at which the name fits not at all, and fully."""

_TOOL_SORTS = frozenset({"tool", "tools", "function", "functions", "api"})


def retrieve(query: ReasoningQuery, resources: Resources, *, searching: bool = False) -> Evidence:
    nodes = named_entities(query.goal, resources.store)
    named = [Named(node.key, node.name, node.spellings) for node in nodes]
    found = find_memories(query, nodes, resources)
    aim, tools = ("summary", {}) if searching else _aim(query.goal, named, found, resources)
    details = {"entities": [node.name for node in named], "memories": len(found)}
    return Evidence(
        query=query,
        searching=searching,
        aim=aim,
        named=named,
        nodes=nodes,
        found=found,
        tools=tools,
        details=details | ({"tools": list(tools)} if tools else {}),
    )


def _aim(
    goal: str, entities: Sequence[Named], found: Sequence[Found], resources: Resources
) -> tuple[Aim, dict[str, float]]:
    """Whether the goal is about tools or past runs. TRAVERSE may yet find it in the graph."""
    intent = read_intent(goal, entities)
    if intent.who and not intent.tools:
        return "summary", {}
    if intent.precedent and not intent.tools:
        return "analogy", {}
    if not (intent.tools or intent.failing or intent.use or intent.advice):
        return "summary", {}
    known = resources.store.tools.names()
    if named := tools_named(goal, known):
        if intent.failing and (intent.why or len(named) == 1):
            return "failures", dict.fromkeys(named, 1.0)
        # "Which tool should I use to search?" is not about the tool called `search` alone.
        ordinary = all(map(str.isalpha, named))
        compared = intent.tools or intent.use or intent.failing
        if not ordinary or (compared and (len(named) > 1 or not intent.kind)):
            return "reliability", dict.fromkeys(named, 1.0)
    if intent.failing and (intent.why or not intent.tools):
        return "failures", _failing(intent, known, found)
    chooses = intent.use and intent.advice and _TOOL_SORTS.issuperset(intent.kind)
    if known and (intent.tools or chooses):
        return "tools", _name_fits(intent.topic, known[:MOST_TOOLS], resources)
    return "summary", {}


def _failing(intent: Intent, known: list[str], found: Sequence[Found]) -> dict[str, float]:
    """The tools that a question about failure describes without naming."""
    wanted = set(terms(intent.topic))
    if not wanted:
        return dict.fromkeys(known[:MOST_TOOLS], 1.0)
    shares = {tool: _share(tool, wanted) * len(wanted & set(terms(spoken(tool)))) for tool in known}
    best = max(shares.values(), default=0.0)
    if best >= 0.5:
        return {tool: 1.0 for tool in known[:MOST_TOOLS] if shares[tool] == best}
    related = [item for item in found if bears_on_goal(item)]
    closest = max(related, key=lambda item: item.signals.get("meaning", 0.0), default=None)
    if closest is None or closest.memory.kind == "note":  # a note may give the very reason
        return {}
    failed = [item.memory for item in related if item.memory.call_status == "error"]
    return {memory.tool: 1.0 for memory in failed if memory.tool}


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
