"""API keys. Only a key's hash is stored, so a copy of Redis opens no server."""

import hashlib
import secrets
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field

from thence.pipeline.settings import Settings
from thence.pipeline.store import journal, keys
from thence.pipeline.store.change import Change, write
from thence.pipeline.store.connection import Redis, connect, redis_url
from thence.schemas.base import FEW, Model, Name, Time, now
from thence.schemas.errors import NotFoundError

PREFIX = "thence_key_"
"""Lets a secret scanner, or a person, tell what a leaked key is."""
_SECRET_BYTES = 24
"""Too many to guess, which is why a fast hash with no salt is enough."""
_ID_CHARS = 12


class ApiKey(Model):
    """What a key may do."""

    id: str
    """The start of its hash. It is safe to show."""
    name: Name | None = None
    namespaces: Annotated[list[Name], Field(min_length=1), FEW] | None
    """None for every namespace."""
    read_only: bool
    user_id: Name | None = None
    """The one user whom it acts for."""
    created_at: Time = Field(default_factory=now)
    suspended: bool = False
    """It came with a backup from elsewhere, and is refused until someone resumes it."""


class ApiKeys:
    def __init__(self, redis: Redis) -> None:
        self.redis = redis

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(connect(redis_url(settings)))

    def close(self) -> None:
        self.redis.close()

    def create(
        self,
        namespaces: Sequence[str] | None,
        *,
        read_only: bool = False,
        name: str | None = None,
        user_id: str | None = None,
    ) -> tuple[str, ApiKey]:
        """A new secret, which cannot be had again, and its record."""
        secret = PREFIX + secrets.token_hex(_SECRET_BYTES)
        hashed = _hash(secret)
        scope = None if namespaces is None else list(dict.fromkeys(namespaces))
        rights = {"namespaces": scope, "read_only": read_only, "user_id": user_id}
        key = ApiKey.parse({"id": hashed[:_ID_CHARS], "name": name, **rights})
        write(self.redis, ("HSET", keys.API_KEYS, hashed, key.model_dump_json()))
        return secret, key

    def find(self, secret: str) -> ApiKey | None:
        """None if it is unknown, revoked or suspended."""
        stored = self.redis.hget(keys.API_KEYS, _hash(secret))
        key = ApiKey.model_validate_json(stored) if stored else None
        return None if key is None or key.suspended else key

    def all(self) -> list[ApiKey]:
        """The oldest first."""
        return sorted(self._by_hash().values(), key=lambda key: key.created_at)

    def revoke(self, id_or_secret: str) -> ApiKey:
        hashed, key = self._named(id_or_secret)
        self.drop(hashed)
        return key

    def drop(self, hashed: str) -> bool:
        """False if there was no such key."""
        change = Change(self.redis)
        change.expect(1, "HEXISTS", keys.API_KEYS, hashed)
        change.do("HDEL", keys.API_KEYS, hashed)
        journal.note_revoked(change, hashed)
        return change.commit()

    def suspend_all(self) -> int:
        return len([self._mark(*item, suspended=True) for item in self._by_hash().items()])

    def resume(self, id_or_secret: str) -> ApiKey:
        return self._mark(*self._named(id_or_secret), suspended=False)

    def _mark(self, hashed: str, key: ApiKey, *, suspended: bool) -> ApiKey:
        change, marked = Change(self.redis), key.model_copy(update={"suspended": suspended})
        change.expect(1, "HEXISTS", keys.API_KEYS, hashed)
        change.do("HSET", keys.API_KEYS, hashed, marked.model_dump_json())
        change.commit()
        return marked

    def _named(self, id_or_secret: str) -> tuple[str, ApiKey]:
        for hashed, key in self._by_hash().items():
            if key.id == id_or_secret or hashed == _hash(id_or_secret):
                return hashed, key
        raise NotFoundError("There is no such API key. `thence keys list` shows their ids.")

    def _by_hash(self) -> dict[str, ApiKey]:
        stored = self.redis.hgetall(keys.API_KEYS)
        return {hashed: ApiKey.model_validate_json(text) for hashed, text in stored.items()}


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()
