"""Removes forgotten text from the places that quote it: questions, answers and dead letters."""

from collections.abc import Callable, Iterable, Iterator

import orjson

from thence.pipeline.ingest.naming import names_any
from thence.pipeline.store import Store, audiences, disk, keeping
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.jobs import background_id
from thence.pipeline.store.owners import own_id
from thence.pipeline.withdrawal.selecting import Purge
from thence.schemas.queries import ReasoningQuery
from thence.schemas.reports import DeadLetter

_WORDS = {"content", "source_entities"}


def drop_citing_the_gone(store: Store, change: Change) -> None:
    """Drop every stored answer and trace that cites a memory that no longer exists."""
    answers = [(key, cites) for key, _, cites in store.answers.asked()]
    jobs = [
        (job_id, orjson.loads(cites or "[]")) for job_id, (cites,) in store.jobs.fields("cites")
    ]
    gone = store.memories.missing(list({i for _, cites in answers + jobs for i in cites}))
    for key, cites in answers:
        if not gone.isdisjoint(cites):
            store.answers.drop(change, key)
    _clear_jobs(store, change, (job_id for job_id, cites in jobs if not gone.isdisjoint(cites)))
    disk.note_removal(change)


def _clear_jobs(store: Store, change: Change, job_ids: Iterable[str]) -> None:
    for job in filter(None, map(store.jobs.read, job_ids)):
        store.jobs.clear(change, job)


def drop_questions(store: Store, change: Change, turn: int, purge: Purge) -> None:
    """Drop the questions that a purge covers, wherever they are kept, and what they gave."""
    for key, query, _ in store.answers.asked():
        if purge.covers_json(query):
            store.answers.drop(change, key)
    jobs, watches = questions(store, purge)
    for job_id in jobs:
        store.jobs.delete(change, job_id)
    for watched in watches:
        store.watches.drop(change, watched)
        store.jobs.delete(change, background_id("watch", watched))  # it may be starting just now
    store.state.count(change, "questions", len(jobs) + len(watches))
    for conclusion in conclusions(store, purge):
        keeping.delete(store, change, turn, conclusion, "forgotten")
        if conclusion.query:
            store.jobs.delete(change, background_id("verify", conclusion.query))
        store.state.count(change, "conclusions", conclusion.derived.status == "active")
    if purge.names or purge.of_a_whole_user:
        _drop_uncited_mentions(store, change, purge, set(jobs))
    store.state.note_withdrawal(change, turn)


def questions(store: Store, purge: Purge) -> tuple[list[str], list[ReasoningQuery]]:
    """The ids of the jobs, and the standing questions, that a purge covers."""
    asked = store.jobs.fields("query")
    jobs = [
        job_id for job_id, (query,) in asked if query and purge.covers_json(orjson.loads(query))
    ]
    return jobs, [q for q in store.watches.all() if purge.covers_json(q.model_dump(mode="json"))]


def conclusions(store: Store, purge: Purge) -> Iterator[StoredConclusion]:
    """Those that a purge removes for their own words, their user or their question."""
    if purge.names:
        for each in {c.id: c for c in store.for_user(purge.user_id).conclusions.scan()}.values():
            words: list[object] = [each.derived.model_dump(include=_WORDS)]
            words += [each.query and each.query.model_dump()]
            if example := each.example:
                words += [example.task, *(call.arguments for call in example.calls)]
            if purge.is_named_in(words):
                yield each
    elif purge.run_id is None:
        wanted = (
            [*purge.labels, audiences.user_tag(purge.user_id)] if purge.user_id else purge.labels
        )
        ids = set.intersection(*(set(store.conclusions.labelled(label)) for label in wanted))
        yield from store.conclusions.get(ids).values()


def _drop_uncited_mentions(store: Store, change: Change, purge: Purge, deleted: set[str]) -> None:
    """An answer can hold words without citing them: an entity's name, or a kind of error.

    Those that name a forgotten entity go. When a user goes, so do all of the operator's, since any
    may have counted that user. Each is worked out again when it is next asked for.
    """

    def mentions(query: object, stored: Callable[[], list[str]]) -> bool:
        if purge.names:
            held = [orjson.loads(text) for text in stored() if text]
            return names_any(held, purge.names, unsure=True)
        return ReasoningQuery.parse(query).constraints.user_id is None

    for key, query, _ in store.answers.asked():
        if mentions(query, lambda key=key: store.answers.stored(key)):  # type: ignore[misc]
            store.answers.drop(change, key)
    fields = store.jobs.fields("query", *(["trace", "state"] if purge.names else []))
    quoting = [
        job_id
        for job_id, (query, *texts) in fields
        if query and job_id not in deleted and mentions(orjson.loads(query), texts.copy)
    ]
    _clear_jobs(store, change, quoting)


def dead_letters(
    store: Store, change: Change, chosen: Callable[[object], bool]
) -> list[DeadLetter]:
    """Those that `chosen` picks by what they hold, and those that hold a forgotten event."""
    held = ((letter, held_in(letter)) for letter in store.dead_letters.all())
    return [
        letter for letter, event in held if chosen(event) or is_forgotten(store, change, letter)
    ]


def drop_dead_letters(store: Store, change: Change, chosen: Callable[[object], bool]) -> None:
    for letter in dead_letters(store, change, chosen):
        store.dead_letters.remove(change, letter)
        store.state.count(change, "dead_letters")
        disk.note_removal(change)


def is_forgotten(store: Store, change: Change, letter: DeadLetter) -> bool:
    """Whether its event would be dropped if it were sent again."""
    event = held_in(letter)
    if not isinstance(event, dict):
        return False
    user_id = None if event.get("user_id") is None else str(event["user_id"])
    ids, runs = (
        [name, own_id(name, user_id)] for name in (str(event.get("id")), str(event.get("run_id")))
    )
    buried = None in store.ledger.watch(change, ids).values()
    return buried or bool(store.owners.forgotten_among(change, runs))


def held_in(letter: DeadLetter) -> object:
    """Its payload: as JSON if that parses, else as text."""
    try:
        return orjson.loads(letter.payload)
    except orjson.JSONDecodeError:
        return letter.payload
