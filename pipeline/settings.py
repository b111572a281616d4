"""Every setting, read from `THENCE_*` variables or a `.env` file. docs/settings.md lists them."""

import base64
import os
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    ByteSize,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from thence.schemas.base import Name
from thence.schemas.errors import InvalidInputError

_PREFIX = "THENCE_"
_WEBHOOK_KEY_BYTES = 16
"""Anyone who has seen one signature could find a shorter key by trying."""
_NEARLY = 0.85
"""How alike a name and a setting's must be for the one to be a slip for the other."""


def _variables(dotenv: bool = True) -> dict[str, str]:
    """Each `THENCE_*` value that is not empty, by the rest of its name in lower case."""
    sources: list[Mapping[str, str | None]] = [os.environ]
    if dotenv and Path(".env").exists():
        from dotenv import dotenv_values  # most programs have no such file, and import faster

        sources.insert(0, dotenv_values(".env", encoding="utf-8-sig"))
    return {
        name.upper().removeprefix(_PREFIX).lower(): value
        for source in sources
        for name, value in source.items()
        if value and name.upper().startswith(_PREFIX)
    }


def _webhook_key(secret: SecretStr | None) -> bytes:
    """Standard Webhooks writes a key as `whsec_` and base64. Any other text is its own key."""
    text = secret.get_secret_value() if secret else ""
    encoded = text.removeprefix("whsec_")
    return text.encode() if encoded == text else base64.b64decode(encoded, validate=True)


Effort = Literal["low", "medium", "high"]


class Settings(BaseModel):
    """What is not given as an argument is read from the environment, and then from `.env`."""

    model_config = ConfigDict(
        extra="ignore",
        frozen=True,
        hide_input_in_errors=True,
        validate_default=True,
        defer_build=True,
    )

    def __init__(self, /, *, _dotenv: bool = True, **given: Any) -> None:
        super().__init__(**_variables(_dotenv) | given)

    # Where things are
    home: Path = Path("~/.thence")
    cache: Path = Path("~/.cache/thence")
    namespace: Name = "default"
    url: str | None = None
    api_key: SecretStr | None = None
    redis_url: SecretStr | None = None
    qdrant_url: SecretStr | None = None
    qdrant_api_key: SecretStr | None = None
    qdrant_collection: str = "thence"
    http_host: str = "127.0.0.1"
    http_port: int | None = Field(default=None, ge=0, le=65_535)

    # Embeddings
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    embedding_file: str = "onnx/model_quantized.onnx"
    embedding_revision: str | None = None
    embedding_threads: int = Field(default=1, ge=1)

    # Reasoning
    reasoner: Literal["evidence", "claude", "openai"] = "evidence"
    prompt: Literal["brief", "full"] | None = None
    jobs_in_flight: int = Field(default=8, ge=1)
    claude_model: str = "claude-sonnet-5-6"
    claude_extraction_model: str = "claude-haiku-5-5"
    claude_effort: Effort = "low"
    claude_timeout_seconds: float = Field(default=60, gt=0)
    claude_evidence_tokens: int = Field(default=6_000, ge=500)
    openai_model: str = ""
    openai_extraction_model: str = ""
    openai_timeout_seconds: float = Field(default=120, gt=0)
    openai_evidence_tokens: int = Field(default=6_000, ge=500)
    daily_calls: int = Field(default=500, ge=0)
    daily_tokens: int = Field(default=2_000_000, ge=0)

    # Conclusions and reflection
    conclusion_ttl_seconds: float = Field(default=30 * 86_400, gt=0)
    verify_after_seconds: float = Field(default=900, gt=0)
    reflect_every_seconds: float = Field(default=30, gt=0)
    watch_debounce_seconds: float = Field(default=2, ge=0)
    holdout: float = Field(default=0, ge=0, le=1)

    # What is kept, and for how long
    redact: bool = True
    max_backlog: int = Field(default=200_000, ge=1)
    max_memory: ByteSize | None = None
    job_retention_seconds: float = Field(default=86_400, gt=0)
    timeline_retention_days: float = Field(default=90, gt=0)
    retention_days: float | None = Field(default=None, gt=0)
    spool_bytes: int = Field(default=256 * 1024 * 1024, ge=0)

    # Alerts
    webhook_url: SecretStr | None = None
    webhook_secret: SecretStr | None = None

    # Logs
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"

    @field_validator("home", "cache")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator(
        "reasoner", "prompt", "claude_effort", "log_level", "log_format", mode="before"
    )
    @classmethod
    def _any_case(cls, value: str | None) -> str | None:
        return value and value.strip().lower()

    @field_validator("openai_model")
    @classmethod
    def _named(cls, name: str, given: ValidationInfo) -> str:
        if not name and given.data.get("reasoner") == "openai":
            raise ValueError("THENCE_REASONER is openai, so name the server's model")
        return name

    @field_validator("webhook_url")
    @classmethod
    def _web_address(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None:
            parts = urlsplit(url.get_secret_value())
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
                raise ValueError("should look like https://host/path, with no user or password")
        return url

    @field_validator("webhook_secret")
    @classmethod
    def _can_sign(cls, secret: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        if info.data.get("webhook_url") and len(_webhook_key(secret)) < _WEBHOOK_KEY_BYTES:
            raise ValueError(
                f"webhooks need one of at least {_WEBHOOK_KEY_BYTES} bytes: whsec_, followed by "
                "what `openssl rand -base64 32` prints"
            )
        return secret

    @classmethod
    def load(cls, *, dotenv: bool = True) -> Self:
        """The settings in force, or an error that names the bad variable."""
        try:
            return cls(_dotenv=dotenv)
        except UnicodeDecodeError:
            raise InvalidInputError("the .env file is not UTF-8 text; save it as UTF-8") from None
        except ValidationError as error:
            problems = (f"THENCE_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
            raise InvalidInputError(f"invalid setting: {'; '.join(problems)}") from None

    @classmethod
    def misspelt(cls) -> dict[str, str]:
        """Each variable that is nearly a setting, with that setting.

        Other unknown names are no mistake: Kubernetes sets `THENCE_PORT` for a service so named.
        """
        try:
            given = _variables()
        except UnicodeDecodeError:  # `load` reports it
            return {}
        known = [name.upper() for name in cls.model_fields]
        unknown = {name.upper() for name in given}
        return {
            _PREFIX + name: _PREFIX + meant
            for name in sorted(unknown.difference(known))
            for meant in get_close_matches(name, known, n=1, cutoff=_NEARLY)
        }

    @property
    def uses_model(self) -> bool:
        """Whether a language model reasons."""
        return self.reasoner != "evidence"

    @property
    def prompts_briefly(self) -> bool:
        """A server of Chat Completions may well hold a small model, so that is assumed."""
        return self.prompt == "brief" or (self.prompt is None and self.reasoner == "openai")

    @property
    def model_name(self) -> str:
        return self.claude_model if self.reasoner == "claude" else self.openai_model

    @property
    def extraction_model(self) -> str:
        """The model that reads new text. Empty if none does."""
        names = {"claude": self.claude_extraction_model, "openai": self.openai_extraction_model}
        return names.get(self.reasoner, "")

    @property
    def model_timeout_seconds(self) -> float:
        claude = self.reasoner == "claude"
        return self.claude_timeout_seconds if claude else self.openai_timeout_seconds

    @property
    def evidence_tokens(self) -> int:
        claude = self.reasoner == "claude"
        return self.claude_evidence_tokens if claude else self.openai_evidence_tokens

    @property
    def webhook_key(self) -> bytes:
        return _webhook_key(self.webhook_secret)

    def for_stack(self) -> Self:
        """For a part of the stack itself, which uses Redis wherever clients are pointed."""
        return self.model_copy(update={"url": None, "api_key": None})

    @property
    def redis_url_file(self) -> Path:
        """Where the local stack leaves the address of its Redis, password included."""
        return self.home / "redis.url"

    @property
    def http_url_file(self) -> Path:
        return self.home / "http.url"
