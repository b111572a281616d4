"""What goes to the model and what comes back, in terms that owe nothing to any provider."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any, Literal, Protocol

from pydantic import BaseModel, ConfigDict

from thence.pipeline.reasoners.model.account import Account
from thence.pipeline.settings import Settings
from thence.schemas.errors import ThenceError
from thence.schemas.redaction import redact
from thence.schemas.usage import TokenUsage

MAX_OUTPUT_TOKENS = 8_192
"""Thinking counts against it, so it is several times the length of a reply."""

FRAMING_TOKENS = 1_024
"""More than the API adds around the text of a request."""


class Form(BaseModel):
    """The shape of a reply. Its schema asks for every field; a reply may omit the defaulted."""

    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    @classmethod
    def wanted(cls) -> dict[str, Any]:
        return _strict(cls.model_json_schema(mode="serialization"))


def _strict(schema: dict[str, Any]) -> dict[str, Any]:
    """As strict servers want it: closed objects, and no keyword that only informs."""
    plain = {key: part for key, part in schema.items() if key not in ("title", "default")}
    for key in plain.keys() & {"properties", "$defs"}:
        plain[key] = {name: _strict(part) for name, part in plain[key].items()}
    return plain | {"additionalProperties": False} if "properties" in plain else plain


def _narrowed(schema: dict[str, Any], choices: Mapping[str, Sequence[object]]) -> dict[str, Any]:
    fields = dict(schema.get("properties", {}))
    for name in fields.keys() & choices.keys():
        part, only = fields[name], {"enum": list(choices[name])}
        fields[name] = part | ({"items": part["items"] | only} if "items" in part else only)
    inner = {name: _narrowed(part, choices) for name, part in schema.get("$defs", {}).items()}
    return schema | {"properties": fields} | ({"$defs": inner} if inner else {})


@dataclass(frozen=True)
class Request:
    model: str
    instructions: str
    data: str
    schema: dict[str, Any]
    choices: Mapping[str, Sequence[object]] = field(default_factory=dict)
    """By the name of a field, all that it may hold. A small model would make up other values."""
    seed: int = 0
    examples: Sequence[tuple[str, str]] = ()
    """Earlier turns, each with the reply that was wanted. A small model learns best from these."""

    @property
    def turns(self) -> list[Any]:
        texts = [*(text for example in self.examples for text in example), self.data]
        roles = cycle(("user", "assistant"))
        return [{"role": role, "content": text} for text, role in zip(texts, roles, strict=False)]

    @property
    def narrowed_schema(self) -> dict[str, Any]:
        return _narrowed(self.schema, self.choices)

    @property
    def system(self) -> str:
        """The schema is spelled out too, because not every compatible server enforces it."""
        schema = json.dumps(self.schema, separators=(",", ":"))
        return f"{self.instructions}\nReply with one JSON object of this schema:\n{schema}"

    @property
    def most_tokens(self) -> int:
        """What it cannot exceed: a token is at least one byte."""
        text = self.system + json.dumps([self.turns, self.narrowed_schema], ensure_ascii=False)
        return len(text.encode()) + FRAMING_TOKENS + MAX_OUTPUT_TOKENS


@dataclass(frozen=True)
class Reply:
    text: str
    stop_reason: str | None
    usage: TokenUsage | None
    """None if the server did not say."""


class Adapter(Protocol):
    """All that differs between providers. Each adapter is a module."""

    def send(self, request: Request, account: Account, settings: Settings) -> Reply:
        """Make exactly one request. Raises `CallError`."""


FailureKind = Literal[
    "held",  # no call was made: the budget or the back-off forbade it
    "busy",  # unreachable, overloaded or rate-limited
    "barred",  # no key, a bad key, an unknown model or a spend limit: waiting will not help
    "failed",  # timed out or broke while working on this request
    "rejected",  # the API or the model declined this request
    "garbled",  # replied, but not with what was asked for
]


class CallError(ThenceError):
    """A call that gave nothing to use. It holds neither the request nor the key."""

    def __init__(
        self, kind: FailureKind, reason: str, *, wait: float | None = None, billed: bool = False
    ) -> None:
        super().__init__(reason)
        self.kind = kind
        self.wait = wait
        """Seconds after which another try may work, if that is known."""
        self.billed = billed
        """The provider may have done the work, although no count of tokens came back."""

    @property
    def may_pass(self) -> bool:
        return self.kind in ("busy", "failed")

    @property
    def may_be_the_request(self) -> bool:
        return self.kind in ("failed", "rejected", "garbled")


def as_data(value: dict[str, Any], *, redacted: bool) -> str:
    """One line of JSON that can neither close the tag around it nor start a line of its own."""
    value = {key: item for key, item in value.items() if item not in (None, "", [])}
    line = json.dumps(redact(value) if redacted else value, ensure_ascii=False)
    return line.translate({ord(mark): f"\\u{ord(mark):04x}" for mark in "<\x85\u2028\u2029"})


def tagged(tag: str, items: Iterable[dict[str, Any]], *, redacted: bool) -> str:
    return "\n".join(
        [f"<{tag}>", *(as_data(each, redacted=redacted) for each in items), f"</{tag}>"]
    )
