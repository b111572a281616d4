"""The guard of a run whose agent is in another language."""

from collections.abc import Callable
from typing import Any, TypeVar

from fastapi import APIRouter, Request

from thence.client import Client
from thence.http import bodies, remote_runs
from thence.http.access import Reader, Service, Serving, Writer
from thence.http.openapi import takes
from thence.http.remote_runs import CallVerdict, GuardedCall, RunOpened, RunOpening
from thence.http.shapes import Published
from thence.schemas import limits
from thence.schemas.parsing import AnyEvent

_T = TypeVar("_T")

router = APIRouter(prefix="/guard", tags=["Advising"])


@router.post("/start", openapi_extra=takes(RunOpening))
async def guard_start(request: Request, client: Reader, service: Serving) -> RunOpened:
    """As a run begins: whether it is held out, and which turn of a conversation it follows."""
    return await _answer(remote_runs.start, request, client, service)


@router.post("/before", openapi_extra=takes(GuardedCall))
async def guard_before(request: Request, client: Reader, service: Serving) -> CallVerdict:
    """Before a call: whether to stop it. Only a block stops the same call twice."""
    return await _answer(remote_runs.before, request, client, service)


@router.post("/after", openapi_extra=takes(GuardedCall))
async def guard_after(request: Request, client: Reader, service: Serving) -> CallVerdict:
    """After a call, with its `output` or its `error`: what to add to that."""
    return await _answer(remote_runs.after, request, client, service)


@router.post("/record", status_code=202, openapi_extra=takes(list[AnyEvent]))
async def guard_record(request: Request, client: Writer, service: Serving) -> Published:
    """Publish a run's steps. A call with an `output` and no `status` gets the one that it shows."""
    body = await bodies.read(request, limits.BATCH_BYTES)
    work = service.lanes.publishing.run(lambda: remote_runs.record(client, bodies.decode(body)))
    return Published(ids=await work)


async def _answer(
    work: Callable[[Client, Any], _T], request: Request, client: Client, service: Service
) -> _T:
    body = await bodies.read(request, limits.BATCH_BYTES)
    return await service.lanes.searching.run(lambda: work(client, bodies.decode(body)))
