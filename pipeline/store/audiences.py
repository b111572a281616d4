"""The layers that the graph and the shelves are kept in, by who may see them.

A user reads their own layer and the shared one. The operator reads the shared one, their own, and
one that sums all users' layers. A conversation with no user is in the operator's, and in that of
`NOBODY`.
"""

from functools import lru_cache

from thence.schemas.audience import NOBODY
from thence.schemas.base import digest
from thence.schemas.memories import Memory

SHARED, OPERATOR, ALL_USERS = "s", "o", "a"
"""The layers that are not one user's. A user's is named by `user_tag`."""


@lru_cache(maxsize=4_096)
def user_tag(user_id: str) -> str:
    """Stands for a user in keys and tombstones, which may outlast the user."""
    return digest("user", user_id)


def layer_of(user_id: str | None) -> str:
    """The layer of what is not shared."""
    return OPERATOR if user_id is None else user_tag(user_id)


def layers_of(memory: Memory) -> tuple[str, ...]:
    """The layers that a memory is written to, its own first."""
    if memory.user_id is not None:
        return user_tag(memory.user_id), ALL_USERS
    if not memory.shared:
        return (OPERATOR,)
    return (SHARED,) if memory.run_id is None else (user_tag(NOBODY), OPERATOR)
