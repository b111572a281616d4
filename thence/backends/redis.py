"""The back end that works on Redis itself, by calling the pipeline. The HTTP server uses it too."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from thence.backends.interface import Limit, Statuses, Timeout
from thence.backends.ruling import RedisRuling
from thence.pipeline.index.asking import Operation, ask_index
from thence.pipeline.ingest.publish import publish
from thence.pipeline.ingest.sync import sync
from thence.pipeline.jobs import results
from thence.pipeline.lessons.holdout import holdout
from thence.pipeline.reflection import verifying
from thence.pipeline.service import (
    correcting,
    curation,
    examples,
    forgetting,
    health,
    monitoring,
    operations,
    overview,
    playbook,
    reading,
    restoring,
    rollbacks,
    runs,
    transfer,
)
from thence.pipeline.service.known import known
from thence.pipeline.store import Store, namespaces
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.connection import redis_url
from thence.pipeline.values.deadline import Deadline
from thence.pipeline.withdrawal import erasing
from thence.pipeline.withdrawal.settling import settle
from thence.schemas import reports
from thence.schemas.batches import Publishable
from thence.schemas.errors import IncompatibleDataError, NotFoundError, UnavailableError
from thence.schemas.events import Event, MemoryType
from thence.schemas.examples import Example, ExampleKind, NewExample, RunCorrection
from thence.schemas.lessons import Holdout, Lesson, Playbook, TrialMoment
from thence.schemas.memories import DerivedMemory, Explanation, Hit, Memory
from thence.schemas.overview import Overview, OverviewScope
from thence.schemas.queries import JobStatus, ReasoningConstraints, ReasoningQuery, ReasoningTrace
from thence.schemas.selectors import RunFilter, Selector
from thence.schemas.users import RemovalPreview, UserSummary

_CONTEXT_HITS = 15


class RedisBackend(RedisRuling):
    # Publishing

    def publish(
        self, events: Publishable | Iterable[Publishable], envelope: Mapping[str, Any]
    ) -> list[str]:
        redacting, backlog = self._settings.redact, self._settings.max_backlog
        return publish(self.store, events, envelope, redacting=redacting, max_backlog=backlog)

    def known(self, ids: list[str]) -> list[str]:
        return known(self.store, self._user_id, ids)

    def sync(self, searchable: bool, timeout: Timeout) -> None:
        deadline = Deadline(timeout)
        if searchable:
            redis_url(self._settings)  # with no stack at all, there is no restart to wait for
            sync(deadline.persist(lambda: self.store), deadline)
        else:
            operations.apply_backlog(self.store.for_user(None), deadline)

    # Finding

    def get(self, id: str) -> Memory:
        return reading.memory(self._settled(), id)

    def search(
        self,
        text: str,
        constraints: ReasoningConstraints,
        limit: int,
        offset: int,
        timeout: Timeout,
    ) -> list[Hit]:
        query = ReasoningQuery(goal=text, constraints=constraints, max_results=offset + limit)
        found = self._ask_index("search", query, timeout)
        return [Hit.model_validate(hit) for hit in found[offset:]]

    def context(
        self,
        text: str,
        constraints: ReasoningConstraints,
        max_tokens: int,
        lessons: bool,
        run_id: str | None,
        timeout: Timeout,
    ) -> str:
        query = ReasoningQuery(goal=text, constraints=constraints, max_results=_CONTEXT_HITS)
        options = {"max_tokens": max_tokens, "lessons": lessons, "run_id": run_id}
        return str(self._ask_index("context", query, timeout, **options))

    def _ask_index(
        self, operation: Operation, query: ReasoningQuery, timeout: Timeout, **more: Any
    ) -> Any:
        deadline = Deadline(timeout)
        fields = self._scoped(query).model_dump(mode="json", exclude_defaults=True)
        # A context must be given during a long forget, so the index worker sees to that.
        redis = (self.store if operation == "context" else self._settled(deadline.left)).redis
        return ask_index(redis, operation, self._namespace, deadline.left, query=fields, **more)

    # Lessons

    def playbook(self, known: str | None) -> Playbook | None:
        return playbook.playbook(self._store_on("quick"), known)

    def trial(self, id: str, run_id: str, moment: TrialMoment) -> bool:
        return self._store_on("quick").trials.is_due(id, run_id, moment)

    def lessons(self, limit: Limit, offset: int) -> list[Lesson]:
        return reading.paged(playbook.lessons(self._settled()), limit, offset)

    def holdout(self) -> Holdout | None:
        self._whole("read the holdout")
        return holdout(self._settled())

    def mute(self, id: str) -> None:
        playbook.mute(self._whole("mute a lesson"), id, True)

    def unmute(self, id: str) -> None:
        playbook.mute(self._whole("unmute a lesson"), id, False)

    # Examples

    def examples(self, kind: ExampleKind | None, limit: Limit, offset: int) -> list[Example]:
        return reading.paged(examples.examples(self._settled(), kind), limit, offset)

    def add_example(self, example: NewExample) -> Example:
        return examples.add_example(self.store, example, self._settings)

    def mark_run(self, run_id: str, success: bool) -> None:
        examples.mark_run(self._settled(), run_id, success, self._settings)

    def correct_run(self, run_id: str, correction: RunCorrection) -> Example:
        return examples.correct_run(self._settled(), run_id, correction, self._settings)

    # Reasoning

    def reason(self, query: ReasoningQuery, timeout: Timeout) -> ReasoningTrace:
        stored = results.stored_answer(self.store, self._settings, self._scoped(query))
        return stored or self.job_result(self.submit(query), timeout)

    def submit(self, query: ReasoningQuery) -> str:
        return self.store.jobs.submit(self._scoped(query))

    def job_status(self, id: str) -> JobStatus:
        return results.require(self.store, id).status

    def job_result(self, id: str, timeout: Timeout) -> ReasoningTrace:
        return results.result(self.store, id, timeout)

    def cancel(self, id: str) -> bool:
        return self.store.jobs.cancel(results.require(self.store, id).id)

    def watch(self, query: ReasoningQuery) -> None:
        self.store.watches.add(self._scoped(query))

    def unwatch(self, query: ReasoningQuery) -> bool:
        return self.store.watches.remove(self._scoped(query))

    def watches(self, limit: Limit, offset: int) -> list[ReasoningQuery]:
        return reading.paged(self._settled().watches.all(), limit, offset)

    def reflect(self, timeout: Timeout) -> reports.ReflectionReport:
        return operations.reflect(self._whole("start a reflection pass"), Deadline(timeout))

    # Conclusions

    def derived(
        self,
        status: Statuses,
        source: str | None,
        entity: str | None,
        lessons: bool,
        limit: Limit,
        offset: int,
    ) -> list[DerivedMemory]:
        wanted = None if status == "all" else status
        return reading.derived(self._settled(), wanted, source, entity, lessons, limit, offset)

    def conclusion(self, id: str) -> DerivedMemory:
        return reading.shown(self.store, self._stored(id))

    def _stored(self, id: str) -> StoredConclusion:
        found = self._settled().conclusions.get([id])
        if not found:
            raise NotFoundError(f"There is no conclusion {id!r} in {self._namespace!r}.")
        return found[id]

    def explain(self, id: str) -> Explanation:
        return reading.explain(self._settled(), id)

    def conclude(self, conclusion: DerivedMemory) -> DerivedMemory:
        return curation.add(self.store, conclusion, self._settings.verify_after_seconds)

    def verify(self, id: str, timeout: Timeout) -> DerivedMemory:
        if not self.store.owns(self._stored(id).user_id):
            self._whole("verify what is shared")
        for job_id in verifying.verify_now(self.store, id, self._settings):
            self.job_result(job_id, timeout)
        return self.conclusion(id)

    def prune(self, min_confidence: float | None) -> int:
        below = verifying.WEAK if min_confidence is None else min_confidence
        return verifying.prune(self._whole("prune conclusions"), below)

    # What is known

    def memories(
        self, memory_type: MemoryType | None, limit: Limit, offset: int
    ) -> reports.Listing[Memory]:
        store = self._settled()
        found = reading.memories(store, memory_type, limit, offset)
        return reports.Listing(found, reading.memory_count(store, memory_type))

    def users(self, limit: Limit, offset: int) -> list[UserSummary]:
        self._whole("list users")
        return reading.users(self._settled(), limit, offset)

    def tool_stats(
        self, tool: str | None, actor: str | None, since: datetime | None, limit: Limit, offset: int
    ) -> list[reports.ToolStats]:
        return reading.paged(reading.tool_stats(self._settled(), tool, actor, since), limit, offset)

    def tool_trend(self, tool: str, points: int) -> list[reports.TrendPoint]:
        return self._settled().tools.trend(tool, points)

    def failed_calls(
        self, tool: str, kind: str | None, limit: Limit, offset: int
    ) -> reports.Listing[Memory]:
        found = runs.failed_calls(self._settled(), tool, kind, limit=limit, offset=offset)
        return reports.Listing(*found)

    def runs(
        self, wanted: RunFilter, limit: Limit, offset: int
    ) -> reports.Listing[reports.RunSummary]:
        filters = dict(wanted)
        filters["user_id"] = filters.pop("user")
        return reports.Listing(*runs.runs(self._settled(), **filters, limit=limit, offset=offset))

    def overview(self, scope: OverviewScope) -> Overview:
        return overview.overview(self._settled(), scope)

    def events(self, run_id: str, limit: Limit, offset: int) -> list[Event]:
        return reading.events(self._settled(), run_id, limit, offset)

    def entities(self, limit: Limit, offset: int) -> list[reports.EntitySummary]:
        return reading.entities(self._settled(), limit, offset)

    def entity(self, name: str) -> reports.EntityDetail:
        return reading.entity(self._settled(), name)

    # Removing

    @contextmanager
    def _removing(self) -> Iterator[None]:
        """Redis may be put back to a backup the moment that this returns."""
        yield
        rollbacks.copy_now(self.store.redis, self._settings)

    def correct(self, id: str, content: str) -> str:
        with self._removing():
            return correcting.correct(self.store, id, content)

    def forget(self, selector: Selector, timeout: Timeout) -> reports.Removal:
        with self._removing():
            return forgetting.forget(self._reaching(selector), selector, Deadline(timeout))

    def preview_forget(self, selector: Selector, timeout: Timeout) -> RemovalPreview:
        store = self._reaching(selector)
        self.sync(False, timeout)  # forgetting takes what is only just published too
        settle(store)
        return forgetting.preview(store, selector)

    def _reaching(self, selector: Selector) -> Store:
        own = selector.user_id in (None, self._user_id)
        return self.store if own else self._whole("forget another")

    def erase(self) -> reports.Removal:
        with self._removing():
            return erasing.erase(self._whole("erase the namespace"))

    # Operating

    def status(self) -> reports.Status:
        from thence.workers import local  # needed here alone, and slow to import

        try:
            status = health.status(self.store.for_user(None), self._settings)
        except (UnavailableError, IncompatibleDataError) as error:
            status = reports.Status.unreachable(self._namespace, str(error))
        if found := local.diagnose(self._settings):
            unhealthy = {"healthy": False, "state": "unhealthy"}
            status = status.model_copy(update=unhealthy | {"problems": found + status.problems})
        if self._user_id is not None:
            return status.health_alone()
        processes = local.processes(self._settings)
        address = self._settings.http_url_file
        http_url = address.read_text().strip() if processes and address.exists() else None
        return status.model_copy(update={"processes": processes, "http_url": http_url})

    def backlog(self) -> reports.Backlog:
        return health.backlog(self._whole("read the backlog"))

    def metrics(self) -> dict[str, dict[str, int]]:
        return monitoring.metrics(self._whole("read the metrics"))

    def namespaces(self, limit: Limit, offset: int) -> list[str]:
        names = sorted(namespaces.known(self._whole("list namespaces").redis))
        return reading.paged(names, limit, offset)

    def dead_letters(self, limit: Limit, offset: int) -> list[reports.DeadLetter]:
        store = self._whole("read dead letters")
        settle(store)
        return reading.paged(store.dead_letters.all(), limit, offset)

    def retry_dead_letter(self, id: str) -> None:
        operations.retry_dead_letter(self._whole("retry dead letters"), id)

    def drop_dead_letter(self, id: str) -> None:
        letters = self._whole("drop dead letters").dead_letters
        letters.drop(letters.get(id))

    def export(self) -> Iterator[str]:
        return transfer.export(self.store)

    def restore(self, lines: Iterable[str | bytes]) -> int:
        return restoring.restore(self.store, lines)

    def reindex(self, timeout: Timeout) -> None:
        redis = self._whole("rebuild the index").redis
        operations.reindex(redis, self._settings, Deadline(timeout))
