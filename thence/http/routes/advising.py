"""What agents are told, and the lessons that it comes from."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request

from thence.http import bodies, shapes
from thence.http.access import Calling, Reader, Segment, Service, Serving, Writer
from thence.http.openapi import takes
from thence.schemas import limits
from thence.schemas.lessons import Advice, Holdout, Lesson, Playbook

_Strictly = Annotated[shapes.Strictness, Query()]

router = APIRouter(tags=["Advising"])


@router.post("/context", openapi_extra=takes(shapes.ContextRequest))
async def context(
    request: Request,
    client: Reader,
    service: Serving,
    wait: Annotated[shapes.ContextTimeout, Query()],
) -> shapes.Context:
    """A block for a prompt. It is empty if nothing bears on the text, or the index is slow."""
    given = shapes.ContextRequest.parse(await bodies.read_json(request))
    block = await service.lanes.searching.run(client.context, **dict(given), **dict(wait))
    return shapes.Context(context=block)


@router.post("/check", openapi_extra=takes(shapes.CallInRun))
async def check(
    request: Request, client: Reader, service: Serving, how: _Strictly
) -> shapes.Advised:
    """Before a tool call. `advice` is null unless the call is likely to fail."""
    return await _advised(partial(client.check, strict=how.strict), request, service)


@router.post("/remedy", openapi_extra=takes(shapes.CallInRun))
async def remedy(
    request: Request, client: Reader, service: Serving, how: _Strictly
) -> shapes.Advised:
    """After a failed call. `advice` is null unless something has mended that failure before."""
    return await _advised(partial(client.remedy, strict=how.strict), request, service)


async def _advised(
    consult: Callable[..., Advice | None], request: Request, service: Service
) -> shapes.Advised:
    body = await bodies.read(request, limits.BATCH_BYTES)
    advice = await service.lanes.searching.run(
        lambda: consult(**dict(shapes.CallInRun.parse(bodies.decode(body))))
    )
    return shapes.Advised(advice=advice)


@router.get("/playbook")
def playbook(client: Reader, given: Annotated[shapes.Known, Query()]) -> Playbook | None:
    """The rules that a client checks calls against. Null if `known` is still their revision."""
    return client._backend.playbook(given.known)


@router.post("/lessons/{id:encoded}/trial")
def trial(
    id: Segment, caller: Calling, client: Reader, given: Annotated[shapes.TrialRequest, Query()]
) -> shapes.Trial:
    """For a client that checks calls itself: whether this run is to go without the lesson.

    A read-only key takes part in trials, but what it says of their calls is ignored.
    """
    if caller.read_only and given.moment in ("worked", "failed"):
        return shapes.Trial(trial=False)
    return shapes.Trial(trial=client._backend.trial(id, given.run_id, given.moment))


@router.get("/lessons")
def lessons(client: Reader, page: shapes.Paged) -> list[Lesson]:
    """What has been learned. `explain/{id}` gives the calls that a lesson cites."""
    return client.lessons(**dict(page))


@router.get("/holdout")
def holdout(client: Reader) -> Holdout | None:
    """Failed calls per run with advice and without. Null if no run was held out."""
    return client.holdout()


@router.post("/lessons/{id:encoded}/mute", status_code=204)
def mute(id: Segment, client: Writer) -> None:
    """Stop giving a lesson to agents."""
    client.mute(id)


@router.post("/lessons/{id:encoded}/unmute", status_code=204)
def unmute(id: Segment, client: Writer) -> None:
    """Give it again."""
    client.unmute(id)
