"""Whether advice helped: what followed each piece of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from thence.advice.arguments import identity
from thence.pipeline.store import Store
from thence.pipeline.store.ledger import Entry
from thence.schemas.lessons import Effect
from thence.schemas.steps import ActionStep, AdviceStep

RUNS_READ = 5_000
"""The latest that were advised or held out."""


def effects(store: Store) -> dict[str, Effect]:
    """By lesson. They are read from the runs' own steps, so a forgotten run counts no more."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entries in _advised_runs(store):
        given = [(at, entry) for at, entry in enumerate(entries) if entry.type == "advice"]
        steps = store.timelines.steps([entry for _, entry in given])
        for at, entry in (each for each in given if each[1].id in steps):
            advice = AdviceStep.parse(steps[entry.id])
            sequel = _sequel(advice, entries[at + 1 :], store)
            fields = ["given", sequel, *["stopped"] * advice.stopped]
            if advice.trial:
                ending = sequel.partition("_")[2]
                fields = ["trials", *[f"trials_{ending}"] * bool(ending)]
            counts[advice.lesson_id].update(fields)
    return {lesson_id: Effect(**tally) for lesson_id, tally in counts.items()}


def _advised_runs(store: Store) -> Iterator[list[Entry]]:
    runs = store.lessons.event_ids(store.lessons.advised_runs(RUNS_READ))
    while page := [[id_ for id_, _ in events] for _, events in islice(runs, 50)]:
        entries = store.ledger.get([id_ for ids in page for id_ in ids])
        yield from ([entries[id_] for id_ in ids if id_ in entries] for ids in page)


def _sequel(advice: AdviceStep, later: Sequence[Entry], store: Store) -> str:
    """The field of `Effect` under which the tool's next call counts."""
    prepared = False
    for entry in later:
        for index, call in enumerate(entry.calls):
            if call.tool != advice.tool:
                prepared |= call.status != "error"
            elif call.status != "unknown" and (
                step := store.timelines.steps([entry], with_inputs=False)
            ):
                arguments = ActionStep.parse(step[entry.id]).tool_calls[index].arguments
                same = identity(call.tool, arguments) == identity(call.tool, advice.arguments)
                choice = "overridden" if same and not prepared else "heeded"
                return f"{choice}_{'succeeded' if call.status == 'success' else 'failed'}"
    return "dropped"
