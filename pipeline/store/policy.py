"""The workers' settings that clients must agree with, kept where both can read them."""

from thence.pipeline.settings import Settings
from thence.pipeline.store import keys
from thence.pipeline.store.change import write
from thence.pipeline.store.connection import Redis
from thence.schemas.base import Model


class Policy(Model):
    model_config = Model.model_config | {"extra": "ignore"}

    reasoner: str = "evidence"
    model: str | None = None
    extracts: bool = False
    redact: bool = True
    retention_days: float | None = None
    jobs_in_flight: int = 8

    @classmethod
    def of(cls, settings: Settings) -> "Policy":
        return cls(
            reasoner=settings.reasoner,
            model=settings.model_name if settings.uses_model else None,
            extracts=bool(settings.extraction_model),
            redact=settings.redact,
            retention_days=settings.retention_days,
            jobs_in_flight=settings.jobs_in_flight,
        )

    @classmethod
    def read(cls, redis: Redis) -> "Policy":
        return cls.model_validate_json(redis.hget(keys.META, "policy") or "{}")

    def announce(self, redis: Redis) -> None:
        policy = ("HSET", keys.META, "policy", self.model_dump_json())
        write(redis, ("HSETNX", keys.META, "format", keys.FORMAT), policy)

    @property
    def uses_model(self) -> bool:
        return self.model is not None

    @property
    def answerer(self) -> str:
        """Stored answers are reused only while this stays the same."""
        return f"{self.reasoner}:{self.model or ''}"
