"""The queues that work is split over, so that slow work starves nothing."""

from typing import Literal, get_args

Queue = Literal[
    "ingest",  # applies events to Redis
    "upkeep",  # resumes stalled work
    "embed",  # embeds memories and hands them to the index
    "reflect",  # expires, re-verifies and draws lessons
    "index",  # everything that touches the index: writes, search, RETRIEVE and TRAVERSE
    "reason",  # FILTER, SCORE, the evidence reasoner's INFER, and WRITE BACK
    "model",  # calls to a language model
]
QUEUES: tuple[Queue, ...] = get_args(Queue)
