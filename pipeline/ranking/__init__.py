"""Finds the memories that bear on a goal, and ranks them. docs/search.md tells the whole story.

Importing this loads no model and no Qdrant code, for SCORE runs where there is neither.
"""

from thence.pipeline.ranking.finding import find_memories, similar_work
from thence.pipeline.ranking.linking import follow_links
from thence.pipeline.ranking.naming import named_entities
from thence.pipeline.ranking.scoring import bears_on_goal, nearest, rank_hits

__all__ = [
    "bears_on_goal",
    "find_memories",
    "follow_links",
    "named_entities",
    "nearest",
    "rank_hits",
    "similar_work",
]
