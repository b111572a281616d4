"""Who has data in a namespace, and what forgetting some of it would do."""

from thence.schemas.audience import NOBODY as NOBODY
from thence.schemas.base import Model
from thence.schemas.memories import DerivedMemory
from thence.schemas.reports import Removal


class UserSummary(Model):
    user_id: str
    events: int
    runs: int


class RemovalPreview(Removal):
    """What a `forget` would remove. Copies in recorded model inputs are not counted."""

    withdrawn: list[DerivedMemory]
    """The active conclusions that it would withdraw."""
