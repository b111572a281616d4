"""`thence demo`: the whole loop on sample data, in a stack of its own."""

import shlex
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from thence.cli import views
from thence.cli.output import count, note, progress, safe, say, spinner
from thence.cli.stack import interrupt_on_signals
from thence.schemas.events import Event, Outcome
from thence.schemas.queries import ReasoningTrace

if TYPE_CHECKING:
    from thence.client import Client
    from thence.pipeline.settings import Settings

_CONTACT = "Who should I contact about backend performance?"
_OWNER = "Which team does the owner of Billing belong to?"
_SOURCES_SHOWN = 5
_LESSONS_SHOWN = 4
"""So that a step fits on a screen."""

_BORROWED_SETTINGS = {"cache", "embedding_model", "embedding_file", "embedding_threads"}
"""All that the demo takes from the user's settings. None of them leads to data or costs money."""


def demo(
    keep: Annotated[
        bool, typer.Option("--keep", help="Leave it running, and print the dashboard's address.")
    ] = False,
) -> None:
    """See the whole loop on sample data, in a throw-away stack."""
    from thence.client import Client
    from thence.workers import local

    with interrupt_on_signals(), ExitStack() as cleanup:
        home = Path(tempfile.mkdtemp(prefix="thence-demo-"))
        cleanup.callback(shutil.rmtree, home, ignore_errors=True)
        settings = _isolated_settings(home, keep)
        with progress("Starting Redis and the workers"):
            cleanup.callback(local.start(settings, tethered=not keep).stop)
        with Client(settings=settings) as client:
            _tour(client)
        say()
        if keep:
            _say_how_to_explore(settings)
            cleanup.pop_all()
        else:
            note("`thence demo --keep` leaves this running, with a dashboard to explore.")
            note("`thence up` starts a stack for your own data.")


def _isolated_settings(home: Path, keep: bool) -> "Settings":
    from thence.pipeline.settings import Settings

    borrowed = Settings.load().model_dump(include=_BORROWED_SETTINGS)
    port = None if keep else 0  # a passing demo leaves the usual port to a real stack
    return Settings.model_construct(home=home, http_port=port, **borrowed)  # reads no variables


def _tour(client: "Client") -> None:
    from thence.demo import runs, team

    asked_for: set[str] = set()

    def ask(question: str) -> ReasoningTrace:
        with spinner("Reasoning"):
            trace = client.reason(question)
        asked_for.update(conclusion.id for conclusion in trace.derived_memories)
        return trace

    _heading("1. Publish an invented team's history")
    _publish(client, [*team.background(), *runs.first_weeks()])

    _heading(f"2. Ask: {_CONTACT}")
    trace = ask(_CONTACT)
    views.show_stages(trace)
    say()
    views.show_answer(trace)
    say()
    _show_why(client, trace)

    _heading("3. Ask again")
    views.show_answer(ask(_CONTACT))

    _heading("4. New outcomes arrive; ask once more")
    _publish(client, runs.latest_days())
    say()
    views.show_answer(ask(_CONTACT))

    _heading(f"5. Follow two hops: {_OWNER}")
    trace = ask(_OWNER)
    views.show_answer(trace)

    _heading(f"6. A fact changes: {team.handover().content}")
    client.publish(team.handover())
    client.sync()
    _show_why(client, trace)
    say()
    views.show_answer(ask(_OWNER))

    _heading("7. Reflect: lessons that nobody asked for")
    with spinner("Reflecting"):
        client.reflect()
    lessons = [each for each in reversed(client.derived()) if each.id not in asked_for]
    for lesson in lessons[:_LESSONS_SHOWN]:
        say("- ", lesson.content)
    if more := lessons[_LESSONS_SHOWN:]:
        say(safe(f"and {len(more)} more", "dim"))


def _heading(text: str) -> None:
    say()
    say(safe(text, "bold blue"))


def _publish(client: "Client", events: Sequence[Event]) -> None:
    began = time.perf_counter()
    with spinner("Publishing"):
        client.publish(events)
        client.sync()
    say(f"{count(len(events), 'event')}, searchable after {time.perf_counter() - began:.1f} s.")
    outcomes = [event for event in events if isinstance(event, Outcome)]
    tried = Counter(outcome.actor for outcome in outcomes)
    won = Counter(outcome.actor for outcome in outcomes if outcome.success)
    say("Runs that succeeded: ", ", ".join(f"{who} {won[who]} of {tried[who]}" for who in tried))


def _show_why(client: "Client", trace: ReasoningTrace) -> None:
    for conclusion in trace.derived_memories[:1]:
        views.show_explanation(client.explain(conclusion.id), _SOURCES_SHOWN)


def _say_how_to_explore(settings: "Settings") -> None:
    from thence.pipeline.settings import Settings

    home = shlex.quote(str(settings.home))
    say("The demo is still running. Dashboard: ", settings.http_url_file.read_text())
    say(f"  export THENCE_HOME={home}")
    say('  thence ask "Why does deploy fail?"')
    say(f"  thence down && rm -r {home}")
    own = Settings.load()
    if own.redis_url or own.namespace != settings.namespace:
        note("First unset THENCE_REDIS_URL and THENCE_NAMESPACE, which lead to your own data.")
