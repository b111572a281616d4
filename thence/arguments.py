"""Checks what callers pass to the client, so that a mistake is reported by name."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, SecretStr

from thence.pipeline.settings import Settings
from thence.schemas.base import ANY_CASE, Goal, Model, Name, Share, Time
from thence.schemas.errors import InvalidInputError
from thence.schemas.events import MemoryType
from thence.schemas.figures import FigureRequest
from thence.schemas.memories import DerivedStatus
from thence.schemas.queries import ReasoningConstraints, ReasoningQuery
from thence.schemas.redaction import REDACTED, redact

Query = ReasoningQuery | FigureRequest | Mapping[str, Any] | str
Constraints = ReasoningConstraints | Mapping[str, Any] | None
Moment = datetime | str | float | None

_MOST = 2**40


class Arguments(Model):
    namespace: Name | None = None
    id: Name = "-"
    run_id: Name = "-"
    name: Name = "-"
    user_id: Name = "-"
    tool: Name | None = None
    actor: Name | None = None
    source: Name | None = None
    entity: Name | None = None
    kind: Goal | None = None
    memory_type: Annotated[MemoryType | None, ANY_CASE] = None
    since: Time | None = None
    status: Annotated[DerivedStatus | None, ANY_CASE] = None
    limit: int | None = Field(default=None, ge=1, le=_MOST)
    offset: int = Field(default=0, ge=0, le=_MOST)
    points: int = Field(default=1, ge=1, le=1_000)
    max_tokens: int = Field(default=1, ge=0)
    min_confidence: Share | None = None


def checked(**arguments: Any) -> Arguments:
    return Arguments.parse(arguments)


def page(limit: int | None, offset: int) -> tuple[int | None, int]:
    given = checked(limit=limit, offset=offset)
    return given.limit, given.offset


def pointed_at(settings: Settings, url: str | None, api_key: str | None) -> Settings:
    """The settings, with the address and the key that a client was given in their place."""
    if not isinstance(url or "", str) or not isinstance(api_key or "", str):
        raise InvalidInputError("url and api_key must be text")
    given: dict[str, Any] = {}
    if url and url.strip().lower().startswith("http"):
        given["url"] = url
    elif url:
        given |= {"url": None, "api_key": None, "redis_url": SecretStr(url)}
    if api_key:
        given["api_key"] = SecretStr(api_key)
    settings = settings.model_copy(update=given)
    if api_key and settings.redis_url and not settings.url:
        raise InvalidInputError(
            "api_key: Redis cannot hold a caller to a key. Give the `url` of the HTTP server."
        )
    return settings


def as_query(query: Query, *, redacting: bool) -> ReasoningQuery:
    """A question is stored and may be sent to a model, so it is redacted like an event."""
    query = {"figure": query} if isinstance(query, FigureRequest) else query
    parsed = ReasoningQuery.parse({"goal": query} if isinstance(query, str) else query)
    if redacting:
        require_matchable(parsed.constraints.metadata)
    if redacting and (goal := redact(parsed.goal)) != parsed.goal:
        return parsed.model_copy(update={"goal": goal})
    return parsed


def require_matchable(metadata: Mapping[str, Any] | None) -> None:
    """Refuse to look for metadata that was redacted when stored, since nothing would be found."""
    for key, value in (metadata or {}).items():
        if redact({key: value}) != {key: value}:
            raise InvalidInputError(
                f"metadata.{redact(key)}: this looks like a credential, so it was stored as "
                f"{REDACTED} and cannot be matched. Use another key, or set THENCE_REDACT=false."
            )
