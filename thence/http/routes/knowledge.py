"""What a namespace holds."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from fastapi import APIRouter, Query, Response

from thence.http.access import Reader, Segment
from thence.http.shapes import (
    FailureFilter,
    MemoryFilter,
    OverviewParameters,
    Paged,
    Points,
    RunPage,
    ToolFilter,
)
from thence.schemas import reports
from thence.schemas.events import Event
from thence.schemas.memories import Memory
from thence.schemas.overview import Overview
from thence.schemas.parsing import AnyEvent
from thence.schemas.users import UserSummary

_T = TypeVar("_T")

router = APIRouter(tags=["Knowledge"])


def _counted(rows: reports.Listing[_T], response: Response) -> list[_T]:
    response.headers["X-Total-Count"] = str(rows.total)
    return rows


@router.get("/memories")
def memories(
    client: Reader, given: Annotated[MemoryFilter, Query()], response: Response
) -> list[Memory]:
    """Those that still hold, the newest first. `X-Total-Count` says how many there are."""
    return _counted(client.memories(**dict(given)), response)


@router.get("/users")
def users(client: Reader, page: Paged) -> list[UserSummary]:
    """Everyone who has data here."""
    return client.users(**dict(page))


@router.get("/memories/{id:encoded}")
def memory(id: Segment, client: Reader) -> Memory:
    """One memory. If it was replaced or has expired, its fields say so."""
    return client.get(id)


@router.get("/tools")
def tool_stats(client: Reader, given: Annotated[ToolFilter, Query()]) -> list[reports.ToolStats]:
    """One row for each tool, the most called first."""
    return client.tool_stats(**dict(given))


@router.get("/tools/{tool:encoded}/trend")
def tool_trend(
    tool: Segment, client: Reader, given: Annotated[Points, Query()]
) -> list[reports.TrendPoint]:
    """A tool's latest calls in groups of equal size, earliest first."""
    return client.tool_trend(tool, given.points)


@router.get("/tools/{tool:encoded}/failures")
def failed_calls(
    tool: Segment, client: Reader, given: Annotated[FailureFilter, Query()], response: Response
) -> list[Memory]:
    """A tool's failed calls, the latest first. `X-Total-Count` says how many there are."""
    return _counted(client.failed_calls(tool, **dict(given)), response)


@router.get("/overview")
def overview(client: Reader, given: Annotated[OverviewParameters, Query()]) -> Overview:
    """This period's runs against those before, and what to fix first."""
    return client.overview(**dict(given))


@router.get("/runs")
def runs(
    client: Reader, given: Annotated[RunPage, Query()], response: Response
) -> list[reports.RunSummary]:
    """The most recently started first. `X-Total-Count` says how many pass the filters."""
    return _counted(client.runs(user_id=given.user, **given.model_dump(exclude={"user"})), response)


@router.get("/runs/{run_id:encoded}/events", response_model=list[AnyEvent])
def events(run_id: Segment, client: Reader, page: Paged) -> Sequence[Event]:
    """A run's steps and outcomes, in order."""
    return client.events(run_id, **dict(page))


@router.get("/entities")
def entities(client: Reader, page: Paged) -> list[reports.EntitySummary]:
    """The most often named first."""
    return client.entities(**dict(page))


@router.get("/entities/{name:encoded}")
def entity(name: Segment, client: Reader) -> reports.EntityDetail:
    """An entity, by its name or an alias, with the relations of it that hold now."""
    return client.entity(name)
