"""Looking after one namespace."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from tempfile import TemporaryFile

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse

from thence.http import bodies
from thence.http.access import Calling, Reader, Segment, Serving, Writer
from thence.http.openapi import takes_raw
from thence.http.shapes import Paged, Restored
from thence.schemas import limits, reports

RESTORE_BYTES = 1024**3
"""An export waits in a temporary file while it is restored. `thence restore` has no such limit."""
_LINES_PER_WRITE = 200
_JSON_LINES = "application/x-ndjson"

router = APIRouter(tags=["Operating"])


@router.get("/status")
def status(client: Reader, caller: Calling) -> reports.Status:
    """The health of the stack, and of this namespace in it."""
    report = client.status()
    if caller.scope is None:
        return report
    failing = {
        name: why for name, why in report.failing_reflections.items() if name in caller.scope
    }
    return report.model_copy(
        update={"processes": [], "http_url": None, "room": None, "failing_reflections": failing}
    )


@router.get("/backlog")
def backlog(client: Reader) -> reports.Backlog:
    """What is waiting for the workers."""
    return client.backlog()


@router.get("/metrics")
def totals(client: Reader) -> dict[str, dict[str, int]]:
    """Running totals of answers, stage times, rejections and tokens, each by its label."""
    return client.metrics()


@router.get("/dead-letters")
def dead_letters(client: Reader, page: Paged) -> list[reports.DeadLetter]:
    """What could not be processed, the latest first."""
    return client.dead_letters(**dict(page))


@router.post("/dead-letters/{id:encoded}/retry", status_code=204)
def retry_dead_letter(id: Segment, client: Writer) -> None:
    """Send it round again."""
    client.retry_dead_letter(id)


@router.delete("/dead-letters/{id:encoded}", status_code=204)
def drop_dead_letter(id: Segment, client: Writer) -> None:
    """Give up on it."""
    client.drop_dead_letter(id)


@router.get(
    "/export", responses={200: {"content": {_JSON_LINES: {}}}}, response_class=StreamingResponse
)
def export(client: Reader) -> StreamingResponse:
    """The whole namespace, as lines of JSON."""
    blocks = _blocks(client.export())
    first = next(blocks)  # while a failure can still be given its status
    return StreamingResponse(chain([first], blocks), media_type=_JSON_LINES)


@router.post("/restore", openapi_extra=takes_raw(_JSON_LINES))
async def restore(request: Request, client: Writer, service: Serving) -> Restored:
    """Add an export to this namespace."""
    with TemporaryFile() as file:
        async for piece in bodies.pieces(request, RESTORE_BYTES):
            file.write(piece)
        file.seek(0)
        if file.read(len(BOM_UTF8)) != BOM_UTF8:
            file.seek(0)
        lines = iter(partial(file.readline, limits.BATCH_BYTES), b"")
        return Restored(records=await service.lanes.waiting.run(client.restore, lines))


def _blocks(lines: Iterator[str]) -> Iterator[str]:
    while block := "".join(islice(lines, _LINES_PER_WRITE)):
        yield block
