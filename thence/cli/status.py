"""`thence status`: the health of the stack, and of one namespace in it."""

import typer
from rich.filesize import decimal

from thence.cli.options import AsJson, Namespace, open_client
from thence.cli.output import count, print_json, safe, say
from thence.schemas.reports import Backlog, Room, Spend, Status

_UNITS = {"year": 365 * 86_400, "day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
_STATE_STYLES = {"healthy": "bold green", "degraded": "bold yellow", "unhealthy": "bold red"}


def status(namespace: Namespace = None, as_json: AsJson = False) -> None:
    """Show health, backlog, dead letters and spend. Exits with 1 when unhealthy."""
    with open_client(namespace) as client:
        report = client.status()
    if as_json:
        print_json(report)
    else:
        _show(report)
    raise typer.Exit(0 if report.healthy else 1)


def _show(report: Status) -> None:
    say(safe(report.state, _STATE_STYLES[report.state]))
    for problem in report.problems:
        say(safe("problem: ", "red"), problem)
    for namespace, cause in report.failing_reflections.items():
        say(safe("  reflection in ", "dim"), f"{namespace}: {cause}")
    for warning in report.warnings:
        say(safe("warning: ", "yellow"), warning)
    rows = _stored_state(report) if report.workers else {}  # none are listed if Redis is down
    rows["dashboard"] = report.http_url
    rows["processes"] = ", ".join(f"{each.role} {each.pid}" for each in report.processes)
    for label, value in rows.items():
        if value:
            say(safe(f"  {label:<14}", "dim"), value)


def _stored_state(report: Status) -> dict[str, str | None]:
    beat = report.last_beat_seconds
    stored = [
        count(report.events, "event"),
        count(report.memories, "memory", "memories"),
        count(report.conclusions, "conclusion"),
    ]
    return {
        "namespace": report.namespace,
        "stored": ", ".join(stored),
        "room": _room(report.room) if report.room else None,
        "waiting": _waiting(report.backlog),
        "dead letters": f"{report.dead_letters:,}",
        "workers": ", ".join(f"{queue} {live}" for queue, live in report.workers.items()),
        "last beat": "never" if beat is None else f"{beat:,.0f} s ago",
        "reasoner": report.reasoner,
        "spend today": _spent(report.spend) if report.spend else None,
    }


def _room(room: Room) -> str:
    used = decimal(room.used_bytes)
    if room.max_bytes is None:
        return f"{used} in use, and Redis has no maxmemory"
    if room.bytes_per_day is None:
        outlook = "it is too soon to say how long the rest will last"
    elif room.days_left is None:
        outlook = f"it has not grown in the last {_span(room.measured_seconds)}"
    else:
        lasts, since = _span(room.days_left * _UNITS["day"]), _span(room.measured_seconds)
        outlook = f"the rest will last {lasts} at the rate of the last {since}"
    return f"{used} of {decimal(room.max_bytes)}; {outlook}"


def _span(seconds: float) -> str:
    unit = next((name for name, size in _UNITS.items() if seconds >= 2 * size), "second")
    return count(round(seconds / _UNITS[unit]), unit)


def _spent(spend: Spend) -> str:
    calls = f"{spend.calls:,} of {spend.max_calls:,} calls"
    return f"{calls}, {spend.tokens:,} of {spend.max_tokens:,} tokens"


def _waiting(backlog: Backlog) -> str:
    def aged(what: str, number: int, seconds: float) -> str:
        return f"{what} (oldest {seconds:,.0f} s)" if number else what

    batches = count(backlog.index_batches, "index batch", "index batches")
    return ", ".join(
        [
            aged(count(backlog.events, "event"), backlog.events, backlog.oldest_event_seconds),
            aged(batches, backlog.index_batches, backlog.oldest_index_seconds),
            count(backlog.jobs, "job"),
        ]
    )
