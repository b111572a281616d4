"""Examples, and how people teach: by giving one, or by judging or correcting a run."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from thence.http.access import Reader, Segment, Serving, Writer
from thence.http.bodies import read_json
from thence.http.openapi import takes
from thence.http.shapes import ExamplePage
from thence.schemas.examples import Example, NewExample, RunCorrection, RunMark

router = APIRouter(tags=["Teaching"])


@router.get("/examples")
def examples(client: Reader, given: Annotated[ExamplePage, Query()]) -> list[Example]:
    """The examples that agents are given, people's first. `forget` removes one by its id."""
    return client.examples(**dict(given))


@router.post("/examples", openapi_extra=takes(NewExample))
async def add_example(request: Request, client: Writer, service: Serving) -> Example:
    """Approve a way to do a task, in place of any earlier one for that task."""
    given = NewExample.parse(await read_json(request))
    return await service.lanes.waiting.run(client.add_example, given.task, given.calls)


@router.post("/runs/{run_id:encoded}/mark", status_code=204, openapi_extra=takes(RunMark))
async def mark_run(run_id: Segment, request: Request, client: Writer, service: Serving) -> None:
    """Say whether a run did its task, whatever the run itself reported."""
    given = RunMark.parse(await read_json(request))
    await service.lanes.waiting.run(client.mark_run, run_id, given.success)


@router.post("/runs/{run_id:encoded}/correction", openapi_extra=takes(RunCorrection))
async def correct_run(
    run_id: Segment, request: Request, client: Writer, service: Serving
) -> Example:
    """Mark a run wrong, and approve the calls that it should have made."""
    given = RunCorrection.parse(await read_json(request))
    return await service.lanes.waiting.run(client.correct_run, run_id, **dict(given))
