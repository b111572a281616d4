"""Rules that people write, and their review of lessons. A key for one user may use none of it."""

from fastapi import APIRouter, Request

from thence.http import bodies
from thence.http.access import Reader, Segment, Serving, Writer
from thence.http.openapi import takes
from thence.schemas.lessons import Lesson
from thence.schemas.rules import (
    FILE_BYTES,
    ReviewMode,
    ReviewQueue,
    RulePreview,
    RulesChange,
    RulesFile,
    Verdict,
    WrittenRule,
)

router = APIRouter(tags=["Rules"])


async def _file(request: Request) -> RulesFile:
    return RulesFile.parse(bodies.decode(await bodies.read(request, FILE_BYTES)))


@router.get("/rules", response_model_exclude_defaults=True)
def rules(client: Reader) -> RulesFile:
    """The written rules, with the lessons and approved examples that anyone may be told."""
    return client.rules()


@router.put("/rules", openapi_extra=takes(RulesFile))
async def apply_rules(request: Request, client: Writer, service: Serving) -> RulesChange:
    """Make the namespace's rules these, and add the examples."""
    return await service.lanes.waiting.run(client.apply_rules, await _file(request))


@router.post("/rules", openapi_extra=takes(WrittenRule))
async def add_rule(request: Request, client: Writer, service: Serving) -> RulesChange:
    """Add one rule, in place of any with the same id."""
    given = WrittenRule.parse(await bodies.read_json(request))
    return await service.lanes.waiting.run(client.add_rule, given)


@router.delete("/rules/{id:encoded}", status_code=204)
def remove_rule(id: Segment, client: Writer) -> None:
    """Remove a rule that was applied or added."""
    client.remove_rule(id)


@router.post("/preview-rules", openapi_extra=takes(RulesFile))
async def preview_rules(request: Request, client: Reader, service: Serving) -> list[RulePreview]:
    """What each rule would have done to the latest recorded runs. Nothing is changed."""
    return await service.lanes.waiting.run(client.preview_rules, await _file(request))


@router.get("/review")
async def review(client: Reader, service: Serving) -> ReviewQueue:
    """The lessons that wait for a decision, each with what it would have stopped."""
    return await service.lanes.waiting.run(client.review)


@router.put("/review", status_code=204, openapi_extra=takes(ReviewMode))
async def hold_lessons(request: Request, client: Writer, service: Serving) -> None:
    """Say whether lessons that are drawn from now on wait until they are approved."""
    given = ReviewMode.parse(await bodies.read_json(request))
    await service.lanes.waiting.run(client.hold_lessons, given.holding)


@router.post("/lessons/{id:encoded}/review", openapi_extra=takes(Verdict))
async def decide(id: Segment, request: Request, client: Writer, service: Serving) -> Lesson:
    """Approve a lesson, perhaps reworded or narrowed; reject it; or take the decision back."""
    given = Verdict.parse(await bodies.read_json(request))
    return await service.lanes.waiting.run(client._decide, id, **dict(given))
