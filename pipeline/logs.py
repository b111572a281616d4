"""Structured logs on stderr, with credentials removed."""

import logging
import sys
from collections.abc import MutableMapping
from typing import Any

import structlog

from thence.pipeline.settings import Settings
from thence.schemas.redaction import redact_text

_CHATTY = ("celery", "kombu", "httpx", "httpx2", "httpcore", "httpcore2", "anthropic")
"""At `info` these log every message, and at `debug` its contents."""


def configure_logging(settings: Settings) -> None:
    """For Thence's own processes. The client leaves an application's logging alone."""
    shared: list[Any] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.make_filtering_bound_logger(settings.log_level),
        cache_logger_on_first_use=True,
    )
    renderer: Any = structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty(), repr_native_str=True)
    if settings.log_format == "json":
        renderer = structlog.processors.JSONRenderer()
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=shared,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,  # plain tracebacks, with no local variables
                _redact,
                renderer,
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=settings.log_level.upper(), force=True)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.WARNING)


def _redact(_: Any, __: str, entry: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    return {key: redact_text(v) if isinstance(v, str) else v for key, v in entry.items()}
