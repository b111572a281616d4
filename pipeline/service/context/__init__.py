"""`context`: what an agent should know before it starts, as a block for its prompt."""

from dataclasses import replace

from thence.advice.block import EXAMPLES, LESSONS, RULES, Block
from thence.pipeline.index.resources import Resources
from thence.pipeline.service.context.examples import HABITS, what_worked
from thence.pipeline.service.context.guidance import guidance
from thence.pipeline.service.context.memories import add_memories
from thence.pipeline.withdrawal.settling import readable
from thence.schemas.queries import ReasoningQuery
from thence.schemas.users import NOBODY

LESSONS_SHARE = 0.5
"""Of the budget, so that lessons never crowd out an allergy."""
EXAMPLES_SHARE = 0.75
"""The same for lessons and examples together."""


def build_context(
    query: ReasoningQuery,
    max_tokens: int,
    resources: Resources,
    *,
    lessons: bool = True,
    run_id: str | None = None,
) -> str:
    """Empty if nothing bears on the goal. `resources` has the operator's store."""
    query = _for_an_agent(query)
    whole, block = resources.store, Block(max_tokens)
    own = replace(resources, store=readable(whole.for_query(query)))
    if lessons:
        examples, habits = what_worked(query, resources)
        tools = {call.name for example in examples for call in example.calls}
        guiding = guidance(query, resources, run_id, tools)
        for title, lines in zip((RULES, LESSONS), guiding, strict=True):
            block.add(title, ([line] for line in lines[:1]))
            block.add(title, ([line] for line in lines[1:]), leaving=1 - LESSONS_SHARE)
        block.add(EXAMPLES, ([str(way)] for way in examples), leaving=1 - EXAMPLES_SHARE, cut=False)
        block.add(HABITS, ([line] for line in habits), leaving=1 - EXAMPLES_SHARE)
    add_memories(block, own.store.confined(query), own, resources)
    return block.text()


def _for_an_agent(query: ReasoningQuery) -> ReasoningQuery:
    """An agent with no user sees only what is shared, unless its caller selects more."""
    given = query.constraints
    if given.user_id or given.metadata or given.run_ids:
        return query
    return query.model_copy(update={"constraints": given.model_copy(update={"user_id": NOBODY})})
