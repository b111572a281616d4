"""`AsyncClient`: `Client`'s calls, awaited. Each runs the same code on a thread."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import partial, wraps
from itertools import islice
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from thence.arguments import Query
from thence.client import Client
from thence.client.rule_sources import GivenRules
from thence.jobs import Job
from thence.pipeline.settings import Settings
from thence.schemas.queries import JobStatus, ReasoningTrace

if TYPE_CHECKING:
    from thence.timeline import Run

_P = ParamSpec("_P")
_T = TypeVar("_T")

# Threads of our own, made as needed: calls that wait for answers must not use up the event loop's
# few, nor keep a publish waiting behind them.
_THREADS = ThreadPoolExecutor(max_workers=1_000, thread_name_prefix="thence")


async def in_thread(call: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
    loop = asyncio.get_running_loop()
    return await loop.run_in_executor(_THREADS, partial(call, *args, **kwargs))


def _awaited(
    method: Callable[Concatenate[Client, _P], _T],
) -> Callable[Concatenate["AsyncClient", _P], Coroutine[Any, Any, _T]]:
    @wraps(method)
    async def call(self: "AsyncClient", /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        return await in_thread(method, self.blocking, *args, **kwargs)

    return call


class AsyncJob:
    """`Job`, with `result` and `cancel` awaited."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.id = job.id

    @property
    def status(self) -> JobStatus:
        return self._job.status

    async def result(self, timeout: float | None = 120) -> ReasoningTrace:
        return await in_thread(self._job.result, timeout)

    async def cancel(self) -> bool:
        return await in_thread(self._job.cancel)


class AsyncClient:
    def __init__(
        self,
        namespace: str | None = None,
        *,
        url: str | None = None,
        api_key: str | None = None,
        settings: Settings | None = None,
        rules: GivenRules | None = None,
    ) -> None:
        self.blocking = Client(namespace, url=url, api_key=api_key, settings=settings, rules=rules)
        """The `Client` that does the work."""

    @property
    def namespace(self) -> str:
        return self.blocking.namespace

    @property
    def user_id(self) -> str | None:
        return self.blocking.user_id

    @property
    def settings(self) -> Settings:
        return self.blocking.settings

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def in_namespace(self, namespace: str) -> Self:
        """A client for another namespace that shares this one's connections."""
        return self._around(self.blocking.in_namespace(namespace))

    def for_user(self, user_id: str) -> Self:
        """A client that writes as this user, and reads only their data and what is shared."""
        return self._around(self.blocking.for_user(user_id))

    def _around(self, blocking: Client) -> Self:
        other = copy(self)
        other.blocking = blocking
        return other

    def run(self, task: str, **options: Any) -> "Run":
        """Record a run as it happens: `async with client.run(task) as run:`."""
        return self.blocking.run(task, **options)

    async def submit(self, query: Query) -> AsyncJob:
        return AsyncJob(await in_thread(self.blocking.submit, query))

    async def job(self, id: str) -> AsyncJob:
        return AsyncJob(await in_thread(self.blocking.job, id))

    async def export(self) -> AsyncIterator[str]:
        lines = await in_thread(self.blocking.export)
        while batch := await in_thread(lambda: list(islice(lines, 200))):
            for line in batch:
                yield line

    close = _awaited(Client.close)
    publish = _awaited(Client.publish)
    sync = _awaited(Client.sync)
    known = _awaited(Client.known)
    get = _awaited(Client.get)
    memories = _awaited(Client.memories)
    users = _awaited(Client.users)
    correct = _awaited(Client.correct)
    search = _awaited(Client.search)
    context = _awaited(Client.context)
    check = _awaited(Client.check)
    remedy = _awaited(Client.remedy)
    lessons = _awaited(Client.lessons)
    holdout = _awaited(Client.holdout)
    mute = _awaited(Client.mute)
    unmute = _awaited(Client.unmute)
    rules = _awaited(Client.rules)
    apply_rules = _awaited(Client.apply_rules)
    add_rule = _awaited(Client.add_rule)
    remove_rule = _awaited(Client.remove_rule)
    preview_rules = _awaited(Client.preview_rules)
    hold_lessons = _awaited(Client.hold_lessons)
    review = _awaited(Client.review)
    approve = _awaited(Client.approve)
    reject = _awaited(Client.reject)
    reopen = _awaited(Client.reopen)
    examples = _awaited(Client.examples)
    add_example = _awaited(Client.add_example)
    mark_run = _awaited(Client.mark_run)
    correct_run = _awaited(Client.correct_run)
    reason = _awaited(Client.reason)
    watch = _awaited(Client.watch)
    unwatch = _awaited(Client.unwatch)
    watches = _awaited(Client.watches)
    reflect = _awaited(Client.reflect)
    tool_stats = _awaited(Client.tool_stats)
    tool_trend = _awaited(Client.tool_trend)
    failed_calls = _awaited(Client.failed_calls)
    derived = _awaited(Client.derived)
    explain = _awaited(Client.explain)
    runs = _awaited(Client.runs)
    overview = _awaited(Client.overview)
    events = _awaited(Client.events)
    timeline = _awaited(Client.timeline)
    entities = _awaited(Client.entities)
    entity = _awaited(Client.entity)
    forget = _awaited(Client.forget)
    preview_forget = _awaited(Client.preview_forget)
    erase = _awaited(Client.erase)
    status = _awaited(Client.status)
    backlog = _awaited(Client.backlog)
    metrics = _awaited(Client.metrics)
    namespaces = _awaited(Client.namespaces)
    dead_letters = _awaited(Client.dead_letters)
    retry_dead_letter = _awaited(Client.retry_dead_letter)
    drop_dead_letter = _awaited(Client.drop_dead_letter)
    restore = _awaited(Client.restore)
    reindex = _awaited(Client.reindex)
