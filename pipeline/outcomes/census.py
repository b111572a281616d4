"""Every run, with what was counted of it. Listings of runs and figures both start here."""

from collections.abc import Iterator, Sequence

from thence.pipeline.constraints import Constraints
from thence.pipeline.language.words import terms
from thence.pipeline.outcomes.runs import CountedRun, allowed_work, counted
from thence.pipeline.store import Store
from thence.pipeline.store.change import chunks

_PAGE = 500


def census(started: dict[str, int], store: Store, allowed: Constraints) -> Iterator[CountedRun]:
    """The runs in the order given. Under constraints on events, those with none are left out."""
    for page in chunks(list(started), _PAGE):
        work = allowed_work(page, store, allowed)
        for run_id in page:
            if work.get(run_id) or not allowed.narrows_events:
                yield counted(run_id, started[run_id], work.get(run_id, []))


def with_task(run_ids: Sequence[str], words: str, store: Store) -> set[str]:
    """Those of the runs whose task has these words."""
    tasks = (
        item for ids in chunks(run_ids, _PAGE) for item in store.memories.tasks_of(ids).items()
    )
    return {run_id for run_id, task in tasks if has_words(task.content, words)}


def has_words(text: str, wanted: str) -> bool:
    """Whether an error or a task holds all of some words, in any form and order."""
    words = set(terms(wanted))
    return words <= set(terms(text)) if words else wanted.casefold() in text.casefold()
