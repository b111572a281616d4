"""Which stack, namespace and user a client stands for, and publishing to it."""

from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

from thence import timeline
from thence.advice.adviser import Adviser, Outage, OwnRules
from thence.arguments import Query, as_query, checked, pointed_at
from thence.backends import open_backend
from thence.backends.interface import Backend
from thence.client.rule_sources import GivenRules, LastCopy, load_rules
from thence.pipeline.settings import Settings
from thence.schemas.batches import Publishable
from thence.schemas.errors import ForbiddenError, InvalidInputError
from thence.schemas.queries import ReasoningQuery
from thence.schemas.rules import RulesFile
from thence.schemas.users import NOBODY

FLUSH_SECONDS = 2
"""How long a call waits for captured steps to be delivered before it goes ahead."""
_ADVISED = 256
"""For how many namespaces and users one client holds a copy of the lessons."""


def _advisers(
    backend: Backend | None, own: OwnRules, home: Path
) -> Callable[[str, str | None], Adviser]:
    if backend is None:
        alone = Adviser(None, own=own)
        return lambda name, user: alone
    outage = Outage()
    copy_of = lru_cache(_ADVISED)(partial(LastCopy, home, backend.server))
    return lru_cache(_ADVISED)(
        lambda name, user: Adviser(backend.at(name, user), outage, own, copy_of(name))
    )


def _knows_a_stack(settings: Settings) -> bool:
    """Whether one is named, or has ever run in the home: then it may only be down for now."""
    files = settings.home / "redis", settings.redis_url_file, settings.http_url_file
    return bool(settings.url or settings.redis_url or settings.api_key) or any(
        map(Path.exists, files)
    )


class Connection:
    def __init__(
        self,
        namespace: str | None = None,
        *,
        url: str | None = None,
        api_key: str | None = None,
        settings: Settings | None = None,
        rules: GivenRules | None = None,
    ) -> None:
        self.settings = pointed_at(settings or Settings.load(), url, api_key)
        self.namespace = checked(namespace=namespace).namespace or self.settings.namespace
        self.user_id: str | None = None
        self._backend = open_backend(self.settings, self.namespace)
        self._own = OwnRules(None if rules is None else load_rules(rules))
        self.has_stack = rules is None or _knows_a_stack(self.settings)
        """False if it only guards from a file. Its runs are then not recorded."""
        stack = self._backend if self.has_stack else None
        self._adviser = _advisers(stack, self._own, self.settings.home)
        self._borrows_connections = False
        self._unscoped: Self | None = None

    def __repr__(self) -> str:
        user = "" if self.user_id is None else f".for_user({self.user_id!r})"
        return f"Client(namespace={self.namespace!r}){user}"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, in this process or another, makes connections of its own."""
        return _anew, (type(self), self.namespace, self.settings, self.user_id, self._own.file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Deliver any captured steps that still wait, and let go of the connections.

        A client from `for_user` or `in_namespace` leaves them open for the one that made it.
        """
        timeline.flush(self, FLUSH_SECONDS)
        if not self._borrows_connections:
            self._backend.close()

    def publish(self, /, events: Publishable | Iterable[Publishable], **envelope: Any) -> list[str]:
        """Store one event or many, all or none, and return their ids once they are durable.

        `envelope` (`run_id`, `actor`, `time` and so on) fills in what an event leaves out. A
        `namespace` there sends the batch to that one instead.
        """
        other = envelope.get("namespace")
        client = self if other is None else self.in_namespace(other)
        return client._backend.publish(events, envelope)

    def in_namespace(self, namespace: str) -> Self:
        """A client for another namespace that shares this one's connections."""
        other = self.unscoped._at(checked(namespace=namespace).namespace or self.namespace, None)
        return other if self.user_id is None else other.for_user(self.user_id)

    def for_user(self, user_id: str) -> Self:
        """A client that writes as this user, and reads only their data and what is shared."""
        user_id = checked(user_id=user_id).user_id
        if user_id == NOBODY:
            raise InvalidInputError(f"user_id: {NOBODY!r} is reserved")
        if self.user_id not in (None, user_id):
            raise ForbiddenError("A client for one user may not act for another.")
        other = self._at(self.namespace, user_id)
        other._unscoped = self.unscoped
        return other

    def _at(self, namespace: str, user_id: str | None) -> Self:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other.namespace, other.user_id = namespace, user_id
        other._backend = self._backend.at(namespace, user_id)
        other._borrows_connections = True
        return other

    @property
    def unscoped(self) -> Self:
        """The client that `for_user` was called on, or this one."""
        return self._unscoped or self

    @property
    def adviser(self) -> Adviser:
        """This client's copy of the rules, from which a `Guard` is made."""
        return self._adviser(self.namespace, self.user_id)

    @property
    def server(self) -> str:
        """Which stack this is, without credentials."""
        return self._backend.server

    @property
    def _store(self) -> Any:
        """For tests and benchmarks that look behind a client on Redis."""
        return self._backend.store  # type: ignore[attr-defined]

    def _query(self, query: Query) -> ReasoningQuery:
        return as_query(query, redacting=self.settings.redact)


def _anew(
    kind: type[Connection],
    namespace: str,
    settings: Settings,
    user_id: str | None,
    rules: RulesFile | None,
) -> Connection:
    client = kind(namespace, settings=settings, rules=rules)
    return client if user_id is None else client.for_user(user_id)
