"""Figures in Prometheus's text format. They are kept in Redis, so any server can give them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import get_args

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    Metric,
    SummaryMetricFamily,
)

from thence.client import Client
from thence.schemas.chat import CallStatus
from thence.schemas.lessons import Lesson
from thence.schemas.queries import STAGES
from thence.schemas.reports import Status

MEDIA_TYPE = CONTENT_TYPE_PLAIN_0_0_4

_BACKLOG = {
    "events": ("backlog_events", "Events that are stored but not yet applied."),
    "oldest_event_seconds": ("ingest_lag_seconds", "How long the oldest such event has waited."),
    "index_batches": ("backlog_index_batches", "Batches of memories that are not yet searchable."),
    "oldest_index_seconds": ("index_lag_seconds", "How long the oldest such batch has waited."),
    "jobs": ("backlog_jobs", "Reasoning jobs that have not ended."),
    "dead_letters": ("dead_letters", "Events and jobs that could not be processed."),
}
_TOTALS: dict[str, tuple[str, tuple[str, ...], str]] = {
    "calls": ("status", get_args(CallStatus), "Tool calls that were recorded, by how they ended."),
    "advice": ("kind", ("stop", "warning", "remedy"), "Advice that agents were given on a call."),
    "webhooks": ("result", ("delivered", "retried", "dropped"), "Tries at sending a webhook."),
    "answers": ("source", ("stored", "reused", "inferred"), "Answers, by how they were reached."),
    "rejections": ("rule", (), "Proposed conclusions that a check refused."),
    "tokens": ("direction", ("input", "output"), "Model tokens spent on answers."),
    "done_jobs": ("purpose", ("ask", "watch", "verify"), "Reasoning jobs that gave an answer."),
    "failed_jobs": ("stage", STAGES, "Reasoning jobs that failed for good."),
}
"""Each total's label, the values that start at 0 so that a rate sees the first, and its help."""
_LESSON_KINDS = get_args(Lesson.model_fields["kind"].annotation)


@dataclass
class _Snapshot:
    families: list[Metric]

    def collect(self) -> list[Metric]:
        return self.families


def render(status: Status, clients: Iterable[Client]) -> bytes:
    return generate_latest(_Snapshot([*_of_stack(status), *_of_namespaces(clients)]))


def _of_stack(status: Status) -> Iterator[Metric]:
    yield GaugeMetricFamily("thence_healthy", "1 if the stack can do all its work.", status.healthy)
    workers = GaugeMetricFamily("thence_workers", "Live workers.", labels=["queue"])
    for queue, count in status.workers.items():
        workers.add_metric([queue], count)
    yield workers
    if (age := status.last_beat_seconds) is not None:
        yield GaugeMetricFamily("thence_beat_age_seconds", "Time since beat last ticked.", age)


def _of_namespaces(clients: Iterable[Client]) -> list[Metric]:
    gauges = {
        field: GaugeMetricFamily(f"thence_{name}", text, labels=["namespace"])
        for field, (name, text) in _BACKLOG.items()
    }
    counters = {
        name: CounterMetricFamily(f"thence_{name}", text, labels=["namespace", label])
        for name, (label, _, text) in _TOTALS.items()
    }
    stages = SummaryMetricFamily(
        "thence_stage_seconds", "Time spent in each stage.", labels=["namespace", "stage"]
    )
    lessons = GaugeMetricFamily(
        "thence_lessons", "Lessons that hold now.", labels=["namespace", "kind"]
    )
    for client in clients:
        for field, value in client.backlog():
            if field in gauges:
                gauges[field].add_metric([client.namespace], value)
        totals = client.metrics()
        for name, (_, expected, _) in _TOTALS.items():
            for label, total in (dict.fromkeys(expected, 0) | totals.get(name, {})).items():
                counters[name].add_metric([client.namespace, label], total)
        for kind, count in (dict.fromkeys(_LESSON_KINDS, 0) | totals.get("lessons", {})).items():
            lessons.add_metric([client.namespace, kind], count)
        runs, micros = totals.get("stage_runs", {}), totals.get("stage_microseconds", {})
        for stage in STAGES:
            seconds = micros.get(stage, 0) / 1e6
            stages.add_metric([client.namespace, stage], runs.get(stage, 0), seconds)
    return [*gauges.values(), lessons, *counters.values(), stages]
