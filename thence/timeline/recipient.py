"""What capture needs of a client. `Client` provides it, over Redis and over HTTP alike."""

from collections.abc import Iterable
from pathlib import Path
from typing import Protocol, Self, runtime_checkable

from thence.advice import Adviser
from thence.schemas.batches import Publishable


class CaptureSettings(Protocol):
    @property
    def home(self) -> Path: ...
    @property
    def redact(self) -> bool: ...
    @property
    def spool_bytes(self) -> int: ...
    @property
    def holdout(self) -> float: ...


class Recipient(Protocol):
    """The client to which a timeline sends its steps."""

    @property
    def namespace(self) -> str: ...
    @property
    def user_id(self) -> str | None: ...
    @property
    def settings(self) -> CaptureSettings: ...

    @property
    def server(self) -> str:
        """Which stack, without credentials. It names the spool."""

    @property
    def unscoped(self) -> Self:
        """The client that `for_user` was called on, or this one. It delivers for all users."""

    def for_user(self, user_id: str) -> Self: ...

    def publish(self, events: Iterable[Publishable], /) -> list[str]:
        """Raises `InvalidInputError` for what can never be stored. Other errors are retried."""


class AdvisingRecipient(Recipient, Protocol):
    """The client of a run. With the stack down, its advice neither raises nor waits long."""

    @property
    def has_stack(self) -> bool: ...
    @property
    def adviser(self) -> Adviser: ...

    def context(self, text: str, max_tokens: int, /, *, lessons: bool, run_id: str) -> str: ...


@runtime_checkable
class AsyncRecipient(Protocol):
    @property
    def blocking(self) -> AdvisingRecipient: ...


AnyRecipient = AdvisingRecipient | AsyncRecipient


def blocking(client: AnyRecipient) -> AdvisingRecipient:
    """Capture delivers from a thread of its own, so it never needs the awaited calls."""
    return client.blocking if isinstance(client, AsyncRecipient) else client
