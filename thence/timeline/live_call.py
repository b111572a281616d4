"""One call of a tool: checked before it runs, recorded when it ends, and advised on if it fails.

Every way of capturing a tool goes through `LiveCall`. An integration overrides only the few methods
that say how its framework passes results and errors.
"""

import contextlib
import json
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import Any

from thence.advice import Guard
from thence.schemas.agent_errors import describe
from thence.schemas.chat import parse_arguments
from thence.schemas.failures import failure_in, is_pause
from thence.schemas.steps import ToolCall
from thence.schemas.values import to_json
from thence.timeline.guard import NOTE, REMEDY, CallStoppedError
from thence.timeline.loops import off_loop

log = logging.getLogger(__name__)

Sink = Callable[[ToolCall], object]

_OWN_TEXT = "_thence_own_text"
"""On an exception that was given a remedy: what it said before."""
_REMEDY_KEY = "thence_remedy"


@contextlib.contextmanager
def harmless() -> Iterator[None]:
    """Log a failure of capture, which must never become the agent's failure."""
    try:
        yield
    except Exception:
        log.exception("Thence could not record or advise on a step")


def snapshot(value: Any, depth: int = 0) -> Any:
    """`value` as JSON, as it is now. One that has no such form, a cycle say, keeps its class."""
    try:
        return to_json(value, depth)
    except Exception:
        if isinstance(value, dict) and not depth:  # or one odd argument would hide all from a rule
            return {snapshot(str(key)): snapshot(item, 1) for key, item in value.items()}
        name = type(value).__qualname__
        return {"$type": "object", "name": name, "repr": f"<{name}>"}


def own_text(error: BaseException) -> str:
    """An exception as text, without any remedy that was added to it."""
    return vars(error).get(_OWN_TEXT) or describe(error)


class LiveCall:
    """With no `guard`, the call is only recorded."""

    def __init__(
        self, name: str, arguments: Any, sink: Sink, guard: Guard | None, id: str | None = None
    ) -> None:
        self.name, self.id = name, id or None
        self._asked = {"id": self.id, "name": name, "arguments": snapshot(arguments)}
        self._sink, self._guard = sink, guard
        self._began = time.perf_counter()
        self._failed: ToolCall | None = None
        self._note: str | None = None
        self.approved = False
        """Whether a person has approved this very call, so that only a block may stop it."""
        self.items: list[Any] | None = None
        """What a generator has yielded so far."""

    def make(self, work: Callable[[], Any]) -> Any:
        """Do the whole of it around `work`, and return or raise what the agent should get."""
        if stop := self.stop():
            return self.stopped(stop)
        return self.finish(work)

    def finish(self, work: Callable[[], Any]) -> Any:
        """`make`, for a call that has been let through."""
        with self.failing():
            result = work()
        self.returned(result)
        return self._advised(result, self.remedy() if self.takes_remedy(result) else None)

    async def amake(self, work: Callable[[], Awaitable[Any]]) -> Any:
        if stop := await self.astop():
            return self.stopped(stop)
        return await self.afinish(work)

    async def afinish(self, work: Callable[[], Awaitable[Any]]) -> Any:
        async with self.afailing():
            result = await work()
        self.returned(result)
        return self._advised(result, await self.aremedy() if self.takes_remedy(result) else None)

    # The parts, for a framework that has a separate hook for each

    def stop(self) -> CallStoppedError | None:
        """Why the call should not be made, if it should not."""
        advice = None
        if self._guard is not None:
            with harmless():
                advice = self._guard.stop(ToolCall.parse(self._asked), approved=self.approved)
            self._began = time.perf_counter()
        if advice and advice.action == "advise":
            self._note, advice = f"{NOTE} {advice.text}", None
        return CallStoppedError(advice) if advice else None

    async def astop(self) -> CallStoppedError | None:
        return await off_loop(self.stop) if self._guard else None

    @contextlib.contextmanager
    def failing(self) -> Iterator[None]:
        """Record an exception from the block, and let it pass on with the remedy."""
        try:
            yield
        except BaseException as error:
            self.raised(error)
            self._advise_on(error, self.remedy())
            raise

    @contextlib.asynccontextmanager
    async def afailing(self) -> AsyncIterator[None]:
        try:
            yield
        except BaseException as error:
            self.raised(error)
            self._advise_on(error, await self.aremedy())
            raise

    def returned(self, result: Any) -> None:
        with harmless():
            output, error = self.read(result)
            self._record("success" if error is None else "error", output, error)

    def raised(self, error: BaseException) -> None:
        """A cancelled call has an unknown status, and one that waits for approval is none yet."""
        with harmless():
            cause = self.cause(error)
            if not isinstance(cause, Exception) or isinstance(cause, CallStoppedError):
                self._record("unknown", snapshot(self.items), None)
            elif not is_pause(text := self.describe(cause)):
                self._record("error", snapshot(self.items), text)

    def remedy(self) -> str | None:
        """What to add to the result: a written rule's advice, and the remedy if it failed."""
        with harmless():
            if self._guard and self._failed and (advice := self._guard.remedy(self._failed)):
                return "\n".join(filter(None, [self._note, f"{REMEDY} {advice.text}"]))
        return self._note

    async def aremedy(self) -> str | None:
        return await off_loop(self.remedy) if self._guard and self._failed else self._note

    # What differs between frameworks

    def stopped(self, stop: CallStoppedError) -> Any:
        """Return or raise what the agent gets in place of a result."""
        raise stop

    def read(self, result: Any) -> tuple[Any, str | None]:
        """The output as JSON, and the error if it reports one."""
        output = snapshot(result)
        return output, failure_in(output)

    def cause(self, error: BaseException) -> BaseException:
        """What the tool itself raised."""
        return error

    def describe(self, error: Exception) -> str:
        return own_text(error)

    def takes_remedy(self, result: Any) -> bool:
        return type(result) in (str, dict)

    def amend(self, result: Any, remedy: str) -> Any:
        return with_remedy(result, remedy)

    def amend_error(self, error: BaseException, remedy: str) -> None:
        """The exception stays the same object. If its text cannot be extended, it gets a note."""
        before = describe(error)
        if isinstance(error, OSError) and error.strerror:
            error.strerror += f" ({remedy})"
        elif type(error) is KeyError and len(error.args) == 1:  # its text is the key's repr
            error.args += (remedy,)
        elif len(arguments := error.args) <= 1 and all(isinstance(a, str) for a in arguments):
            error.args = ("\n".join([*arguments, remedy]),)
            if describe(error) == before:
                error.args = arguments
        if describe(error) == before:
            error.add_note(remedy)

    def _record(self, status: str, output: Any, error: str | None) -> None:
        took = time.perf_counter() - self._began
        ended = {"status": status, "output": output, "error": error, "duration": took}
        call = ToolCall.parse(self._asked | ended)
        self._failed = call if call.status == "error" else None
        self._sink(call)

    def _advised(self, result: Any, remedy: str | None) -> Any:
        with harmless():
            return result if remedy is None else self.amend(result, remedy)
        return result

    def _advise_on(self, error: BaseException, remedy: str | None) -> None:
        if remedy is not None and remedy not in describe(error):  # it may be raised again and again
            with harmless():
                vars(error).setdefault(_OWN_TEXT, describe(error))
                self.amend_error(error, remedy)


def with_remedy(result: str | dict[Any, Any], remedy: str) -> str | dict[Any, Any]:
    """A copy of a failed result that also holds the remedy. JSON stays JSON."""
    if isinstance(result, dict):
        return result | {_REMEDY_KEY: remedy}
    if isinstance(fields := parse_arguments(result), dict):
        return json.dumps(fields | {_REMEDY_KEY: remedy}, ensure_ascii=False)
    return f"{result}\n{remedy}"


def without_advice(result: str) -> str:
    """A result's text as it was before `with_remedy`, and after whatever else has changed it."""
    if isinstance(fields := parse_arguments(result), dict) and _REMEDY_KEY in fields:
        del fields[_REMEDY_KEY]
        return json.dumps(fields, ensure_ascii=False)
    return result.partition(NOTE)[0].partition(REMEDY)[0].removesuffix("\n")
