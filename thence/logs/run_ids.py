"""The ids of a run that is read whole, such as a list of messages, and of its events."""

from thence.logs.fields import text_of
from thence.logs.growth import unfinished
from thence.logs.identity import content_of
from thence.logs.reading import FileReading
from thence.schemas.base import digest
from thence.schemas.events import Event
from thence.schemas.steps import ActionStep


def identify(events: list[Event], envelope: Event, reading: FileReading) -> tuple[str, list[str]]:
    """An event's id comes from its run, its place and its content, unless it already has one."""
    published = reading.options.published
    forms = [[_content(form) for form in (event, *unfinished(event))] for event in events]
    run_id = _run_id(events, forms, envelope, reading)
    Event.parse({"type": "", "run_id": run_id})
    names = [[_event_id(run_id, place, form) for form in each] for place, each in enumerate(forms)]
    held = published.among(name for each in names for name in each)
    ids = []
    for event, (name, *earlier) in zip(events, names, strict=True):
        before = held.intersection(earlier)
        if name in held:
            ids.append(name)
        elif isinstance(event, ActionStep):
            ids.append(_by_calls(event, reading) or name)
            published.outdated |= before
        else:  # a reply that was the final answer when the log ended there
            ids.append(min(before, default=name))
    published.read.update(ids)
    return run_id, ids


def _content(event: Event) -> str:
    """It is taken before verdicts and reflowing, and ignores model input and the user. So neither
    another rule for failures nor the succinct dump of a run makes its calls count again."""
    return content_of(event, "model_input_messages", "user_id")


def _event_id(run_id: str, place: int, content: str) -> str:
    return digest(run_id, str(place), content, size=10)


def _run_id(
    events: list[Event], forms: list[list[str]], envelope: Event, reading: FileReading
) -> str:
    """A nameless run goes on under the name of its longest beginning that was published.

    Until its first call a conversation may be like any other, so shorter beginnings do not count.
    """
    contents, time = [content for content, *_ in forms], str(envelope.time)
    own = reading.ids.for_run(envelope.run_id, digest(time, *contents, size=12))
    calls = [place for place, event in enumerate(events) if getattr(event, "tool_calls", None)]
    if envelope.run_id is not None or not calls:
        return own
    runs = [own]
    for place in reversed(range(calls[0], len(events))):
        for last in forms[place]:
            beginning = digest(time, *contents[:place], last, size=12)
            # A record of this same file is a run of its own, unless it broke off amid a call.
            if not reading.ids.has_seen(beginning) or (place in calls and last != contents[place]):
                runs.append(reading.ids.first_run(beginning))
    openings = {_event_id(run, 0, contents[0]): run for run in runs}
    held = reading.options.published.among(openings)
    return next((run for opening, run in openings.items() if opening in held), own)


def _by_calls(step: ActionStep, reading: FileReading) -> str | None:
    """Finished calls that have ids and a time are the same calls in whatever run repeats them."""
    calls = step.tool_calls
    if not (step.time and calls and all(c.id and (c.error or c.output is not None) for c in calls)):
        return None
    made = text_of([[c.id, c.name, c.arguments, c.output, c.error] for c in calls])
    return digest(reading.options.source or "", made, step.time.isoformat(), size=10)
