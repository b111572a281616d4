"""What a call picks out."""

from typing import Annotated, Literal

from thence.schemas.base import ANY_CASE, Goal, Model, Name, Time
from thence.schemas.values import JsonObject

RunOutcome = Literal["success", "failure", "unknown"]
RunOrder = Literal["started", "outcome", "calls", "failures"]


class Selector(Model):
    """What to forget. Exactly one field is given, apart from `unsure`."""

    id: Name | None = None
    run_id: Name | None = None
    entity: Name | None = None
    metadata: JsonObject | None = None
    user_id: Name | None = None
    unsure: bool = False
    """With `entity`: also what may hold an ordinary word and not the name."""


class RunFilter(Model):
    """Which runs to list: those that pass every field that is given."""

    run_id: Name | None = None
    outcome: Annotated[RunOutcome | None, ANY_CASE] = None
    tool: Name | None = None
    actor: Name | None = None
    error: Goal | None = None
    """A kind of error, or words of one."""
    failed_call: bool | None = None
    """Whether a call failed in it: with `tool`, a call of that tool."""
    user: Name | None = None
    text: Goal | None = None
    """Words anywhere in the run, or a part of its id."""
    since: Time | None = None
    until: Time | None = None
    sort: Annotated[RunOrder, ANY_CASE] = "started"
    """The latest, those that failed, or those with most come first."""
    reverse: bool = False
