"""Every call goes through here: reserve, send, settle."""

from threading import Lock
from typing import TypeVar

import structlog

from thence.pipeline.reasoners.model.account import account_for
from thence.pipeline.reasoners.model.messages import Adapter, CallError, Form, Reply, Request
from thence.pipeline.reasoners.model.replies import recover
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store, budget
from thence.pipeline.store.connection import Redis
from thence.schemas.usage import TokenUsage

_F = TypeVar("_F", bound=Form)
_log = structlog.get_logger()


def announce(redis: Redis, settings: Settings) -> None:
    """Tell clients this worker's limits, and whether it has a key. For workers of `model`."""
    problem = account_for(settings).problem if settings.uses_model else None
    budget.Terms.of(settings, problem).announce(redis)


def _adapter(settings: Settings) -> Adapter:
    if settings.reasoner == "claude":
        from thence.pipeline.reasoners.model import anthropic_sdk

        return anthropic_sdk
    from thence.pipeline.reasoners.model import chat_completions

    return chat_completions


class ModelCalls:
    """The calls of one piece of work, and what they have cost. Threads may share it."""

    def __init__(self, store: Store, settings: Settings, question: str = "") -> None:
        self._question = question
        self._store = store
        self._settings = settings
        self._lock = Lock()
        self._streak = 0
        self.usage = TokenUsage()

    def call(self, request: Request, form: type[_F]) -> _F:
        """Make one call, if the budget and the back-off allow it. Raises `CallError`."""
        if not self._settings.uses_model:
            raise CallError("held", "THENCE_REASONER names no model")
        account = account_for(self._settings)
        if account.problem:
            announce(self._store.redis, self._settings)
            raise CallError("held", account.problem)
        adapter = _adapter(self._settings)
        ticket = budget.reserve(self._store, self._settings, request.most_tokens, self._question)
        if isinstance(ticket, budget.Denial):
            raise CallError("held", ticket.reason, wait=ticket.wait)
        self._streak = ticket.streak
        reply, cost, worked = None, ticket.tokens, False
        try:
            reply = adapter.send(request, account, self._settings)
            cost = self._count(reply, ticket.tokens)
            value = recover(reply, form)
            worked = True
            return value
        except CallError as failure:
            if reply is None and not failure.billed:
                cost = 0
            _log.warning("model call failed", namespace=self._store.namespace, reason=str(failure))
            raise
        finally:
            budget.settle(self._store, ticket, cost, worked=worked)

    def is_wary(self) -> bool:
        """Whether the model failed lately, so that one call should go ahead of the others."""
        return budget.failed_lately(self._store)

    def back_off(self, failure: CallError) -> float:
        """Rest the model after a failure. Returns for how long."""
        return budget.back_off(
            self._store,
            self._streak,
            str(failure),
            retry_after=failure.wait,
            passing=failure.may_pass,
            suspect=self._question if failure.may_be_the_request else "",
        )

    def _count(self, reply: Reply, reserved: int) -> int:
        if reply.usage is None:
            return reserved
        with self._lock:
            self.usage += reply.usage
        return reply.usage.total_tokens
