"""The back end that calls a server's HTTP API. Most calls are one row of a table."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, wraps
from itertools import chain
from string import Formatter
from typing import Any, Concatenate, ParamSpec, TypeVar, get_args, get_origin

import orjson
from pydantic import BaseModel, TypeAdapter
from pydantic_core import to_jsonable_python
from urllib3 import BaseHTTPResponse

from thence.backends.interface import QUICK_SECONDS, Backend, Timeout
from thence.backends.wire import REPLY_SECONDS, Wire, segment
from thence.pipeline.values.deadline import Deadline
from thence.schemas import limits
from thence.schemas.batches import Publishable, prepare
from thence.schemas.errors import (
    JobFailedError,
    TimedOutError,
    UnavailableError,
)
from thence.schemas.lessons import Playbook, TrialMoment
from thence.schemas.parsing import AnyEvent
from thence.schemas.queries import ReasoningTrace
from thence.schemas.reports import Listing

_P = ParamSpec("_P")
_T = TypeVar("_T")
_SLACK_SECONDS = 2
"""After a wait has run out, for the server to say so."""


@dataclass
class _Route:
    """How one call travels.

    An argument that the path names goes there. The others go in the query of a GET, and else in
    a JSON body. The argument `spread` is a model, whose fields are sent in its place. `field` is
    the part of the reply to return. A GET with a `limit` is read page by page.
    """

    method: str
    path: str
    spread: str | None
    field: str | None
    returns: Any

    @cached_property
    def _reader(self) -> TypeAdapter[Any]:
        rows: Any = list
        return TypeAdapter(rows[get_args(self.returns)] if self._has_total else self.returns)

    @property
    def _has_total(self) -> bool:
        return get_origin(self.returns) is Listing

    def call(self, backend: "HttpBackend", arguments: dict[str, Any]) -> Any:
        names = [name for _, name, _, _ in Formatter().parse(self.path) if name]
        path = self.path.format_map({name: segment(arguments.pop(name)) for name in names})
        waits, timeout = "timeout" in arguments, arguments.pop("timeout", None)
        given = {name: _plain(value) for name, value in arguments.items()}
        given |= given.pop(self.spread or "", {})
        query, body = (given, None) if self.method == "GET" else ({}, given)
        if waits:
            reply = backend.wait(path, query, body, Deadline(timeout))
        elif "limit" in query:
            reply = backend.pages(path, query)
        else:
            reply = backend.ask(self.method, path, query, body)
        # A newer server may send fields that this client does not know.
        part = reply[self.field] if self.field else reply
        result = self._reader.validate_python(part, extra="ignore")
        return Listing(result, reply.total) if self._has_total else result


def _route(
    call: Callable[Concatenate[Backend, _P], _T],
    route: str,
    *,
    spread: str | None = None,
    field: str | None = None,
    returns: Any = None,
) -> Callable[Concatenate["HttpBackend", _P], _T]:
    signature = inspect.signature(call)
    method, path = route.split()
    way = _Route(method, path, spread, field, returns or signature.return_annotation)

    @wraps(call)
    def remote(self: "HttpBackend", /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        arguments = signature.bind(self, *args, **kwargs).arguments
        del arguments["self"]
        result: _T = way.call(self, arguments)
        return result

    return remote


class HttpBackend:
    def __init__(self, wire: Wire, namespace: str, user_id: str | None = None) -> None:
        self._wire, self._namespace, self._user_id = wire, namespace, user_id

    @property
    def server(self) -> str:
        return self._wire.server

    def at(self, namespace: str, user_id: str | None) -> Backend:
        return HttpBackend(self._wire, namespace, user_id)

    def close(self) -> None:
        self._wire.close()

    known = _route(Backend.known, "POST known", field="ids")
    get = _route(Backend.get, "GET memories/{id}")
    search = _route(Backend.search, "POST search")
    context = _route(Backend.context, "POST context", field="context")
    lessons = _route(Backend.lessons, "GET lessons")
    holdout = _route(Backend.holdout, "GET holdout")
    mute = _route(Backend.mute, "POST lessons/{id}/mute")
    unmute = _route(Backend.unmute, "POST lessons/{id}/unmute")
    rules = _route(Backend.rules, "GET rules")
    apply_rules = _route(Backend.apply_rules, "PUT rules", spread="file")
    add_rule = _route(Backend.add_rule, "POST rules", spread="rule")
    remove_rule = _route(Backend.remove_rule, "DELETE rules/{id}")
    preview_rules = _route(Backend.preview_rules, "POST preview-rules", spread="file")
    hold_lessons = _route(Backend.hold_lessons, "PUT review")
    review = _route(Backend.review, "GET review")
    decide = _route(Backend.decide, "POST lessons/{id}/review", spread="verdict")
    examples = _route(Backend.examples, "GET examples")
    add_example = _route(Backend.add_example, "POST examples", spread="example")
    mark_run = _route(Backend.mark_run, "POST runs/{run_id}/mark")
    correct_run = _route(Backend.correct_run, "POST runs/{run_id}/correction", spread="correction")
    reason = _route(Backend.reason, "POST reason", spread="query")
    submit = _route(Backend.submit, "POST jobs", spread="query", field="id")
    job_status = _route(Backend.job_status, "GET jobs/{id}", field="status")
    cancel = _route(Backend.cancel, "DELETE jobs/{id}", field="cancelled")
    watch = _route(Backend.watch, "POST watches", spread="query")
    unwatch = _route(Backend.unwatch, "POST unwatch", spread="query", field="unwatched")
    watches = _route(Backend.watches, "GET watches")
    reflect = _route(Backend.reflect, "POST reflect")
    derived = _route(Backend.derived, "GET derived")
    conclusion = _route(Backend.conclusion, "GET derived/{id}")
    explain = _route(Backend.explain, "GET explain/{id}")
    conclude = _route(Backend.conclude, "POST derived", spread="conclusion")
    verify = _route(Backend.verify, "POST derived/{id}/verify")
    prune = _route(Backend.prune, "POST prune", field="pruned")
    memories = _route(Backend.memories, "GET memories")
    users = _route(Backend.users, "GET users")
    tool_stats = _route(Backend.tool_stats, "GET tools")
    tool_trend = _route(Backend.tool_trend, "GET tools/{tool}/trend")
    failed_calls = _route(Backend.failed_calls, "GET tools/{tool}/failures")
    runs = _route(Backend.runs, "GET runs", spread="wanted")
    overview = _route(Backend.overview, "GET overview", spread="scope")
    events = _route(Backend.events, "GET runs/{run_id}/events", returns=list[AnyEvent])
    entities = _route(Backend.entities, "GET entities")
    entity = _route(Backend.entity, "GET entities/{name}")
    correct = _route(Backend.correct, "POST memories/{id}/correct", field="id")
    forget = _route(Backend.forget, "POST forget", spread="selector")
    preview_forget = _route(Backend.preview_forget, "POST forget/preview", spread="selector")
    erase = _route(Backend.erase, "POST erase")
    status = _route(Backend.status, "GET status")
    backlog = _route(Backend.backlog, "GET backlog")
    metrics = _route(Backend.metrics, "GET metrics")
    namespaces = _route(Backend.namespaces, "GET /v1/namespaces")
    dead_letters = _route(Backend.dead_letters, "GET dead-letters")
    retry_dead_letter = _route(Backend.retry_dead_letter, "POST dead-letters/{id}/retry")
    drop_dead_letter = _route(Backend.drop_dead_letter, "DELETE dead-letters/{id}")

    def publish(
        self, events: Publishable | Iterable[Publishable], envelope: Mapping[str, Any]
    ) -> list[str]:
        """Each event is given its id here, so it counts once even if a proxy sends it twice."""
        batch = prepare(
            events,
            envelope,
            namespace=self._namespace,
            user_id=self._user_id,
            redacting=self._wire.settings.redact,
        )
        body = b"[%b]" % b",".join(event.line for event in batch.events)
        ids: list[str] = self._wire.json(self._send("POST", "events", {}, body))["ids"]
        return ids

    def sync(self, searchable: bool, timeout: Timeout) -> None:
        deadline = Deadline(timeout)
        if searchable:
            self._wire.locate()  # with no stack at all, there is no restart to wait for
            deadline.persist(lambda: self.wait("sync", {}, None, deadline))
        else:
            self.wait("sync", {"searchable": False}, None, deadline)

    def playbook(self, known: str | None) -> Playbook | None:
        reply = self._send("GET", "playbook", {"known": known}, None, seconds=QUICK_SECONDS)
        fields = self._wire.json(reply)
        return None if fields is None else Playbook.read(fields)

    def trial(self, id: str, run_id: str, moment: TrialMoment) -> bool:
        path, query = f"lessons/{segment(id)}/trial", {"run_id": run_id, "moment": moment}
        reply = self._send("POST", path, query, None, seconds=QUICK_SECONDS)
        return bool(self._wire.json(reply)["trial"])

    def job_result(self, id: str, timeout: Timeout) -> ReasoningTrace:
        deadline, status = Deadline(timeout), "out of reach"
        while True:
            with deadline.riding_out():
                wait = _part(deadline)
                job = self.ask("GET", f"jobs/{segment(id)}", {"wait": wait}, wait=wait)
                if job["error"]:
                    raise JobFailedError(job["error"])
                if job["result"]:
                    return ReasoningTrace.model_validate(job["result"], extra="ignore")
                status = job["status"]
            deadline.check(f"Job {id} is still {status}")

    def export(self) -> Iterator[str]:
        return self._wire.lines(self._send("GET", "export", {}, None, stream=True, seconds=None))

    def restore(self, lines: Iterable[str | bytes]) -> int:
        encoded = (e.encode(errors="surrogatepass") if isinstance(e, str) else e for e in lines)
        body = (line if line.endswith(b"\n") else line + b"\n" for line in encoded)
        first = next(body, b"")  # a file that will not open must not pass for a broken connection
        reply = self._send("POST", "restore", {}, chain([first], body), seconds=None)
        return int(self._wire.json(reply)["records"])

    def reindex(self, timeout: Timeout) -> None:
        deadline = Deadline(timeout)
        with suppress(TimedOutError):  # asking again would start it again
            wait = _part(deadline)
            self.ask("POST", "/v1/reindex", {"timeout": wait}, wait=wait)
            return
        deadline.check("The index is still being rebuilt")
        for namespace in self.namespaces(None, 0):
            self.at(namespace, None).sync(True, deadline.rest)

    def ask(
        self,
        method: str,
        path: str,
        query: dict[str, Any],
        body: Any = None,
        wait: float | None = None,
    ) -> Any:
        """The JSON that one request is answered with. The server may take `wait` seconds."""
        data = None if body is None else orjson.dumps(body)
        seconds = REPLY_SECONDS if wait is None else wait + _SLACK_SECONDS
        late = UnavailableError if wait is None else TimedOutError
        return self._wire.json(self._send(method, path, query, data, seconds=seconds, late=late))

    def wait(self, path: str, query: dict[str, Any], body: Any, deadline: Deadline) -> Any:
        """A wait that is longer than the server allows is made in parts."""
        while True:
            wait = _part(deadline)
            try:
                return self.ask("POST", path, query | {"timeout": wait}, body, wait)
            except TimedOutError:
                if wait < limits.WAIT_SECONDS or deadline.left <= 0:
                    raise

    def pages(self, path: str, query: dict[str, Any]) -> Listing[Any]:
        rows: list[Any] = []
        limit, offset = query["limit"], query["offset"]
        while True:
            size = limits.PAGE_ITEMS if limit is None else min(limit - len(rows), limits.PAGE_ITEMS)
            place = {"limit": size, "offset": offset + len(rows)}
            reply = self._send("GET", path, query | place, None)
            rows += (page := self._wire.json(reply))
            if len(page) < size or len(rows) == limit:
                return Listing(rows, int(reply.headers.get("X-Total-Count", len(rows))))

    def _send(
        self, method: str, path: str, query: dict[str, Any], body: Any, **options: Any
    ) -> BaseHTTPResponse:
        if not path.startswith("/"):
            path = f"/v1/namespaces/{segment(self._namespace)}/{path}"
        return self._wire.send(method, path, query | {"user_id": self._user_id}, body, **options)


def _plain(value: object) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    return to_jsonable_python(value)


def _part(deadline: Deadline) -> float:
    return round(min(max(deadline.left, 0), limits.WAIT_SECONDS), 3)
