"""Who is calling, and what they may reach."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated
from urllib.parse import parse_qs

from fastapi import Depends, HTTPException, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from thence.arguments import checked
from thence.client import Client
from thence.http.lanes import Lanes
from thence.http.shapes import USER_PARAMETER
from thence.pipeline.service.rollbacks import keep_up
from thence.pipeline.service.upgrading import ensure_current
from thence.pipeline.settings import Settings
from thence.pipeline.store.api_keys import ApiKey, ApiKeys
from thence.schemas.errors import InvalidInputError

_BEARER = HTTPBearer(
    scheme_name="ApiKey", description="From `thence keys create`.", auto_error=False
)
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


class Service:
    """What the requests of one server share. It connects on first use."""

    def __init__(self, settings: Settings, *, local: bool) -> None:
        self.client = Client(settings=settings.for_stack())
        self.lanes = Lanes()
        self._local = local

    @cached_property
    def keys(self) -> ApiKeys:
        keys = ApiKeys.of(self.client.settings)
        ensure_current(keys.redis)
        keep_up(keys.redis, self.client.settings)  # a revoked key must not work even for a moment
        return keys

    def trusts(self, request: Request) -> bool:
        """Whether the request needs no key. One that a proxy passed on is not from this machine."""
        return self._local and not any(name in request.headers for name in _PROXY_HEADERS)


@dataclass(frozen=True)
class Caller:
    service: Service
    key: ApiKey | None
    """None for a program on this machine, which may do anything."""
    user_id: str | None = None
    """The user whom the key is tied to, else the one whom the request names."""

    @property
    def read_only(self) -> bool:
        return self.key is not None and self.key.read_only

    @property
    def scope(self) -> list[str] | None:
        """The namespaces that it is confined to, if it is."""
        return self.key.namespaces if self.key else None

    @property
    def default_namespace(self) -> str:
        configured = self.service.client.namespace
        return configured if self.scope is None or configured in self.scope else self.scope[0]

    def require_write(self) -> None:
        if self.read_only:
            raise HTTPException(403, "This API key is read-only.")

    def client(self, namespace: str) -> Client:
        """The scope is checked against the name as the client has cleaned it."""
        client = self.service.client.in_namespace(namespace)
        if self.scope is not None and client.namespace not in self.scope:
            raise HTTPException(403, f"This API key is not for the namespace {namespace!r}.")
        return client if self.user_id is None else client.for_user(self.user_id)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Serving = Annotated[Service, Depends(_service)]


async def _caller(
    request: Request,
    service: Serving,
    bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)],
) -> Caller:
    """A key that is sent is held to, even where none is needed."""
    if bearer is None:
        if service.trusts(request) and "authorization" not in request.headers:
            return Caller(service, None, _user(request, None))
        raise _unauthorized("Send an API key as the bearer token of the Authorization header.")
    key = await service.lanes.admitting.run(lambda: service.keys.find(bearer.credentials))
    if key is None:
        raise _unauthorized("The API key is not known, or was revoked or suspended.")
    return Caller(service, key, _user(request, key.user_id))


def _user(request: Request, tied: str | None) -> str | None:
    """An empty or repeated `user_id` is refused: it must not fall back to seeing everyone."""
    try:
        query = parse_qs(request.scope["query_string"].decode(), True, errors="strict")
    except UnicodeDecodeError:  # else two users could decode alike
        raise HTTPException(400, "query: must be percent-encoded UTF-8") from None
    named = {checked(user_id=each).user_id for each in query.get(USER_PARAMETER, [])}
    if tied is not None and named - {tied}:
        raise HTTPException(403, "This API key is for another user.")
    if len(named) > 1:
        raise InvalidInputError(f"{USER_PARAMETER}: name one user")
    return next(iter(named), tied)


def _unauthorized(why: str) -> HTTPException:
    detail = f"{why} `thence keys create` makes one."
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


Calling = Annotated[Caller, Depends(_caller)]
Segment = Annotated[str, Path(description="Percent-encoded, slashes included.")]


async def _reader(caller: Calling, namespace: Segment) -> Client:
    return caller.client(namespace)


Reader = Annotated[Client, Depends(_reader)]


async def _writer(caller: Calling, client: Reader) -> Client:
    caller.require_write()
    return client


Writer = Annotated[Client, Depends(_writer)]
