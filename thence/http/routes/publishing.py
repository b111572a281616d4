"""Putting events in, and taking them out again."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from thence.http import bodies
from thence.http.access import Reader, Segment, Serving, Writer
from thence.http.openapi import takes
from thence.http.shapes import USER_PARAMETER, Corrected, Correction, Published, Syncing, Timed
from thence.schemas import limits
from thence.schemas.errors import InvalidInputError
from thence.schemas.parsing import AnyEvent
from thence.schemas.reports import Removal
from thence.schemas.selectors import Selector
from thence.schemas.users import RemovalPreview

router = APIRouter(tags=["Publishing"])


@router.post("/events", status_code=202, openapi_extra=takes(AnyEvent | list[AnyEvent]))
async def publish(request: Request, client: Writer, service: Serving) -> Published:
    """Store one event or a list, all or none. The reply means that they are on disk."""
    body = await bodies.read(request, limits.BATCH_BYTES)
    ids = await service.lanes.publishing.run(lambda: client.publish(bodies.decode(body)))
    return Published(ids=ids)


@router.post("/known", openapi_extra=takes(Published))
async def known(request: Request, client: Reader, service: Serving) -> Published:
    """Which of these event ids are stored or were forgotten."""
    ids = Published.parse(await bodies.read_json(request)).ids
    return Published(ids=await service.lanes.publishing.run(client.known, ids))


@router.post("/sync", status_code=204)
async def sync(client: Reader, service: Serving, given: Annotated[Syncing, Query()]) -> None:
    """Wait until everything published so far is applied and searchable."""
    await service.lanes.waiting.run(client.sync, **dict(given))


@router.post("/memories/{id:encoded}/correct", status_code=202, openapi_extra=takes(Correction))
async def correct(request: Request, id: Segment, client: Writer, service: Serving) -> Corrected:
    """Replace a note or a message with other words. What it said before never returns."""
    content = Correction.parse(await bodies.read_json(request)).content
    return Corrected(id=await service.lanes.publishing.run(client.correct, id, content))


@router.post("/forget", openapi_extra=takes(Selector))
async def forget(request: Request, client: Writer, service: Serving, given: Timed) -> Removal:
    """Remove what exactly one selector picks, and withdraw everything that rests on it."""
    selector = dict(Selector.parse(await bodies.read_json(request)))
    return await service.lanes.waiting.run(client.forget, **selector, timeout=given.timeout)


@router.post("/forget/preview", openapi_extra=takes(Selector))
async def preview_forget(
    request: Request, client: Reader, service: Serving, given: Timed
) -> RemovalPreview:
    """What `forget` would remove and withdraw. Nothing is changed."""
    selector = dict(Selector.parse(await bodies.read_json(request)))
    return await service.lanes.waiting.run(client.preview_forget, **selector, timeout=given.timeout)


@router.post("/erase")
async def erase(request: Request, client: Writer, service: Serving) -> Removal:
    """Drop the whole namespace."""
    if request.query_params.keys() - {USER_PARAMETER} or (
        await bodies.read(request, bodies.QUERY_BYTES)
    ).strip(b"{} \r\n"):
        raise InvalidInputError(
            "erase drops the whole namespace and takes no selector. To remove less, use forget."
        )
    return await service.lanes.waiting.run(client.erase)
