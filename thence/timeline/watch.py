"""Wraps a function so that each call of it is reported as a `ToolCall`."""

import asyncio
import contextlib
import functools
import inspect
import logging
import time
from collections.abc import AsyncIterator, Callable, Generator, Iterator
from dataclasses import dataclass
from typing import Any

from thence.schemas.agent_errors import describe
from thence.schemas.steps import ToolCall
from thence.schemas.values import to_json

log = logging.getLogger(__name__)

Sink = Callable[[ToolCall], object]


@contextlib.contextmanager
def harmless() -> Iterator[None]:
    """Log a failure to record, which must never become the agent's failure."""
    try:
        yield
    except Exception:
        log.exception("Thence could not record a step")


def snapshot(value: Any) -> Any:
    """`value` as JSON, as it is now. One that has no such form, a cycle say, keeps its class."""
    try:
        return to_json(value)
    except Exception:
        name = type(value).__qualname__
        return {"$type": "object", "name": name, "repr": f"<{name}>"}


@dataclass
class Result:
    output: Any = None
    error: BaseException | None = None
    """Set it to report another exception than the one that is raised."""


@contextlib.contextmanager
def observe(name: str, arguments: Any, sink: Sink) -> Iterator[Result]:
    """Time the block and report it. An interrupted or cancelled call has an unknown status."""
    result, status, began = Result(), "unknown", time.perf_counter()
    arguments = snapshot(arguments)
    try:
        yield result
        status = "success"
    except Exception as error:
        status, result.error = "error", result.error or error
        raise
    finally:
        duration = time.perf_counter() - began
        with harmless():
            call = {"name": name, "arguments": arguments, "status": status, "duration": duration}
            call |= {"output": snapshot(result.output)}
            sink(ToolCall.parse(call | {"error": result.error and describe(result.error)}))


def watch(function: Callable[..., Any], name: str, sink: Sink) -> Callable[..., Any]:
    """A function of the same kind and signature. A generator's output is the list of its items."""

    def observed(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return observe(name, _by_name(function, args, kwargs), sink)

    def plain(*args: Any, **kwargs: Any) -> Any:
        with contextlib.ExitStack() as stack:
            result = stack.enter_context(observed(args, kwargs))
            output = function(*args, **kwargs)
            if asyncio.iscoroutine(output) and inspect.isawaitable(output):
                return _finish(output, result, stack.pop_all())
            result.output = output
            return output

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        with observed(args, kwargs) as result:
            result.output = await function(*args, **kwargs)
            return result.output

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with observed(args, kwargs) as result:
            result.output = []
            return (yield from _noting(function(*args, **kwargs), result.output))

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        with observed(args, kwargs) as result:
            result.output = []
            async with contextlib.aclosing(function(*args, **kwargs)) as items:
                async for item in items:
                    result.output.append(item)
                    yield item

    wrappers: list[tuple[Callable[[Any], bool], Callable[..., Any]]] = [
        (inspect.iscoroutinefunction, coroutine),
        (inspect.isgeneratorfunction, generator),
        (inspect.isasyncgenfunction, async_generator),
    ]
    wrapper = next((wrapper for fits, wrapper in wrappers if fits(function)), plain)
    return functools.wraps(function)(wrapper)


async def _finish(pending: Any, result: Result, observation: contextlib.ExitStack) -> Any:
    """A lambda or an object that returns a coroutine has not done its work until it is awaited."""
    with observation:
        result.output = await pending
    return result.output


def _noting(items: Generator[Any, Any, Any], seen: list[Any]) -> Generator[Any, Any, Any]:
    reply = None
    with contextlib.closing(items):
        while True:
            try:
                seen.append(items.send(reply))
            except StopIteration as end:
                return end.value
            reply = yield seen[-1]


def _by_name(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> dict[str, Any]:
    """The arguments under their names, by which redaction knows a password."""
    try:
        signature = inspect.signature(function)
        given = signature.bind(*args, **kwargs).arguments
    except (TypeError, ValueError):  # the call itself will say what is wrong
        return {"args": args, **kwargs} if args else kwargs
    named = {}
    for name, value in given.items():
        if signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
            named.update(value)
        elif name not in ("self", "cls"):
            named[name] = value
    return named
