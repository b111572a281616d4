"""`thence publish`."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from thence.cli.options import AsJson, Namespace, Timeout, User, open_client
from thence.cli.output import count, note, print_json, progress, report_error, say

if TYPE_CHECKING:
    from thence.logs.report import Report

_PROGRESS_SECONDS = 2.0


def publish(
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="Files, gzipped or not; folders; or - for stdin."),
    ],
    wait: Annotated[
        bool, typer.Option("--wait", help="Return once it is all counted and searchable.")
    ] = False,
    source: Annotated[
        str | None,
        typer.Option("--source", help="A name that keeps this log apart from one just like it."),
    ] = None,
    error_pattern: Annotated[
        str | None,
        typer.Option(
            "--error-pattern",
            metavar="REGEX",
            help="A tool result with no error flag is a failure if this is found in it.",
        ),
    ] = None,
    format: Annotated[
        str | None,
        typer.Option(
            "--format", help="Accept only this format, such as claude-code. Detected by default."
        ),
    ] = None,
    timeout: Timeout = 600,
    namespace: Namespace = None,
    user: User = None,
    as_json: AsJson = False,
) -> None:
    """Publish events, or the logs of agents. Publishing a file again changes nothing."""
    from thence.logs.publishing import publish_logs

    with open_client(namespace, user) as client:
        report = publish_logs(
            client,
            files,
            format=format,
            source=source,
            error_pattern=error_pattern,
            routing=namespace is None,
            timeout=timeout,
            progress=_now_and_then(),
        )
        _print(report, as_json)
        if report.namespaces - {client.namespace} and not as_json:
            say(f"Namespaces, as the events name them: {', '.join(sorted(report.namespaces))}")
        if wait and report.events:
            with progress("Waiting for the workers"):
                for name in report.namespaces:
                    client.in_namespace(name).sync(timeout)
    if report.error_count:
        raise typer.Exit(1)


def _now_and_then() -> Callable[["Report"], None]:
    shown = time.monotonic()

    def show(report: "Report") -> None:
        nonlocal shown
        if time.monotonic() - shown >= _PROGRESS_SECONDS:
            shown = time.monotonic()
            note(f"{count(report.events, 'event')} so far")

    return show


def _print(report: "Report", as_json: bool) -> None:
    for problem in report.errors:
        report_error(str(problem))
    if unlisted := report.error_count - len(report.errors):
        note(f"and {count(unlisted, 'more error')}")
    if as_json:
        print_json(report.summary())
        return
    formats = f" ({', '.join(sorted(report.formats))})" if report.formats else ""
    say(
        f"Published {count(report.events, 'event')} from {count(report.files, 'file')}{formats}: "
        f"{count(len(report.run_ids), 'run')}, {count(report.steps, 'step')}, "
        f"{count(report.calls, 'call')}, {count(report.failures, 'failure')}."
    )
    if old := report.already_stored:
        say(f"Already stored: {count(old, 'event')}. New: {report.events - old:,}.")
    for reason, times in report.skipped.items():
        say(f"Skipped {reason}" + (f" ({times:,} times)" if times > 1 else ""))
    if report.error_count:
        say(f"{count(report.error_count, 'error')}: what an error names was not published.")
