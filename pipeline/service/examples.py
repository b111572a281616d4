"""How people teach: they give an example, judge a run, or correct one."""

from datetime import timedelta
from typing import get_args

from thence.pipeline.examples.conclusions import concluded, stored_examples
from thence.pipeline.examples.ways import Way
from thence.pipeline.ingest.publish import publish
from thence.pipeline.service.operations import apply_backlog
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store, keeping
from thence.pipeline.store.ledger import Entry
from thence.pipeline.values.deadline import Deadline
from thence.pipeline.withdrawal.settling import settled_changes
from thence.schemas.base import from_micros, now
from thence.schemas.errors import InvalidInputError, NotFoundError
from thence.schemas.events import Outcome
from thence.schemas.examples import Example, ExampleCall, ExampleKind, NewExample, RunCorrection
from thence.schemas.redaction import redact, redact_text

_CATCH_UP_SECONDS = 20
_ORDER = get_args(ExampleKind)


def examples(store: Store, kind: ExampleKind | None) -> list[Example]:
    """People's first, and within a kind the latest first. Settle first."""
    stored = stored_examples(store, [kind] if kind else _ORDER)
    stored.sort(key=lambda each: (each.derived.created_at, each.id), reverse=True)
    active = (each.example for each in stored if each.example)
    return sorted(active, key=lambda each: _ORDER.index(each.kind))


def add_example(store: Store, given: NewExample, settings: Settings) -> Example:
    """An operator's is for everyone, and a user's for that user."""
    return _approve(store, given, store.user_id, [], settings)


def mark_run(store: Store, run_id: str, success: bool, settings: Settings) -> None:
    """Give a run its latest outcome. If that is a failure, the examples drawn from it go now."""
    _mark(store, _work_of(store, run_id), success, settings)


def correct_run(store: Store, run_id: str, given: RunCorrection, settings: Settings) -> Example:
    """Mark a run wrong, and approve other calls for its task. The example goes with the run."""
    if given.everyone:
        store.require_operator("give an example to everyone")
    work = _work_of(store, run_id)
    task = store.memories.tasks_of([work[0].run_id or ""]).get(work[0].run_id or "")
    if task is None:
        raise InvalidInputError(
            f"The run {run_id!r} has no task to correct. Add an example with a task of its own."
        )
    teaching = NewExample.parse({"task": given.task or task.content, "calls": given.calls})
    _mark(store, work, False, settings)
    return _approve(store, teaching, None if given.everyone else task.user_id, [task.id], settings)


def _work_of(store: Store, run_id: str) -> list[Entry]:
    apply_backlog(store.for_user(None), Deadline(_CATCH_UP_SECONDS))  # it may have only just ended
    meant = store.owners.run_named(run_id)
    if not (work := store.work.of([meant]).get(meant)):
        raise NotFoundError(
            f"There is no run {run_id!r} with a task or a call in {store.namespace!r}. "
            "`thence runs` lists the runs."
        )
    return work


def _mark(store: Store, work: list[Entry], success: bool, settings: Settings) -> None:
    whole, outcomes = store.for_user(None), [entry for entry in work if entry.type == "outcome"]
    if not outcomes or outcomes[-1].success != success:
        last = from_micros(work[-1].time) + timedelta(microseconds=1)  # its clock may be ahead
        outcome = Outcome(success=success, run_id=work[0].run_id, time=max(now(), last))
        own = whole.for_user(work[0].user_id)
        publish(own, outcome, {}, redacting=False, max_backlog=settings.max_backlog)
        apply_backlog(whole, Deadline(_CATCH_UP_SECONDS))
    for change, turn, _ in () if success else settled_changes(whole):
        resting = whole.conclusions.resting_on([entry.id for entry in outcomes]).values()
        for old in whole.conclusions.get({name for names in resting for name in names}).values():
            if old.example:
                keeping.retire(whole, change, turn, old, "retracted", "its run was marked wrong")
        if change.commit():
            break


def _approve(
    store: Store, given: NewExample, user_id: str | None, sources: list[str], settings: Settings
) -> Example:
    way = Way(" ".join(given.task.split()), given.calls)
    if settings.redact:
        calls = [
            ExampleCall(name=call.name, arguments=redact(call.arguments)) for call in way.calls
        ]
        way = Way(redact_text(way.task), calls)
    whole, new = store.for_user(None), concluded("approved", way, user_id, sources)
    for change, _, _ in settled_changes(whole):
        if whole.memories.missing(sources):
            raise NotFoundError("The run was forgotten while it was being corrected.")
        keeping.keep(whole, change, new, whole.conclusions.get([new.id]).get(new.id), keeping.NEVER)
        if change.commit(new_data=True):
            break
    assert new.example is not None
    return new.example
