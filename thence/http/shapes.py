"""Parameters, bodies and replies that exist only over HTTP. The rest are the client's models."""

from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import ConfigDict, Field, model_validator

from thence.schemas import limits
from thence.schemas.base import ANY_CASE, Content, Goal, Model, Name, Share, Text, Time
from thence.schemas.events import MemoryType
from thence.schemas.examples import ExampleFilter
from thence.schemas.lessons import Advice, TrialMoment
from thence.schemas.memories import DerivedStatus
from thence.schemas.overview import OverviewScope
from thence.schemas.queries import JobStatus, ReasoningConstraints, ReasoningTrace
from thence.schemas.selectors import RunFilter
from thence.schemas.steps import ToolCall

USER_PARAMETER = "user_id"
"""Any request may carry it in its query, to act for that user."""

_Seconds = Annotated[float, Field(ge=0, le=limits.WAIT_SECONDS)]


class _Parameters(Model):
    """A query string. A misspelt name is an error, not a filter that silently does nothing."""

    model_config = ConfigDict(defer_build=False)  # built late, FastAPI's use of it warns

    @model_validator(mode="before")
    @classmethod
    def _own(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if name != USER_PARAMETER}


class Page(_Parameters):
    limit: int = Field(default=100, ge=1, le=limits.PAGE_ITEMS)
    offset: int = Field(default=0, ge=0, le=2**31 - 1)


class ToolFilter(Page):
    tool: Name | None = None
    actor: Name | None = None
    since: Time | None = None


class ConclusionFilter(Page):
    status: Annotated[DerivedStatus | Literal["all"], ANY_CASE] = "active"
    source: Name | None = Field(default=None, description="Only those that cite this memory.")
    entity: Name | None = None
    lessons: bool = Field(default=True, description="False leaves out what reflection drew.")


class MemoryFilter(Page):
    memory_type: Annotated[MemoryType | None, ANY_CASE] = None


class FailureFilter(Page):
    kind: Goal | None = Field(default=None, description="One of the tool's `common_errors`.")


class ExamplePage(ExampleFilter, Page):
    pass


class RunPage(RunFilter, Page):
    pass


class OverviewParameters(OverviewScope, _Parameters):
    pass


class Known(_Parameters):
    known: str | None = None


class TrialRequest(_Parameters):
    run_id: Name
    moment: TrialMoment


class Trial(Model):
    trial: bool


class Points(_Parameters):
    points: int = Field(default=20, ge=1, le=limits.PAGE_ITEMS)


class Wait(_Parameters):
    wait: _Seconds = Field(default=0, description="Seconds to wait for the job to end.")


class Timeout(_Parameters):
    timeout: _Seconds = Field(default=60, description="Seconds to wait. The work goes on after.")


class Syncing(Timeout):
    searchable: bool = Field(default=True, description="False waits only until it is applied.")


class SearchTimeout(_Parameters):
    timeout: _Seconds = 30


class Strictness(_Parameters):
    strict: bool = Field(default=False, description="A failed lookup is an error, and not silence.")


class ContextTimeout(Strictness):
    timeout: _Seconds = Field(default=3, description="After it, the context is empty.")


Paged = Annotated[Page, Query()]
Waiting = Annotated[Wait, Query()]
Timed = Annotated[Timeout, Query()]


class SearchRequest(Model):
    text: Goal
    limit: int = Field(default=10, ge=1, le=limits.PAGE_ITEMS)
    offset: int = Field(default=0, ge=0, lt=limits.PAGE_ITEMS)
    constraints: ReasoningConstraints | None = None


class ContextRequest(Model):
    text: Text
    max_tokens: int = Field(default=1000, ge=0, le=10**7)
    lessons: bool = True
    run_id: Name | None = Field(default=None, description="Lets the run take part in trials.")
    constraints: ReasoningConstraints | None = None


class Context(Model):
    context: str


class CallInRun(Model):
    """A tool call, with its run's earlier events or with the id of a run that the stack has."""

    call: ToolCall
    history: list[dict[str, Any]] | None = None
    run_id: Name | None = None


class Advised(Model):
    advice: Advice | None


class Correction(Model):
    content: Content


class Corrected(Model):
    id: str


class Published(Model):
    ids: list[str]


class JobView(Model):
    """A job. It has a `result` once it is done, and an `error` if it failed or was cancelled."""

    id: str
    status: JobStatus
    result: ReasoningTrace | None = None
    error: str | None = None


class Cancelled(Model):
    cancelled: bool


class Unwatched(Model):
    unwatched: bool


class Pruning(Model):
    min_confidence: Share | None = None


class Pruned(Model):
    pruned: int


class Restored(Model):
    records: int


class Grant(Model):
    """What the caller may do. Null `namespaces` means all of them."""

    key_id: str | None
    namespaces: list[str] | None
    default_namespace: str
    read_only: bool
    user_id: str | None


class Health(Model):
    """`problems` is filled only for a caller that needs no key."""

    healthy: bool
    state: Literal["healthy", "degraded", "unhealthy"]
    problems: list[str]
