"""Removes copies of forgotten text from the model inputs that timelines record."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import Field

from thence.pipeline.store import Store
from thence.pipeline.store.change import Change
from thence.pipeline.store.records import Record
from thence.pipeline.store.timelines import Step
from thence.pipeline.withdrawal.selecting import names_any, strings
from thence.schemas.base import Model

OPENING_CHARS = 80
"""A copy is known by how the text opens, since a prompt may hold it cut short."""
SHORTEST_CHARS = 8
"""Shorter text, such as "Yes", is too common to call a copy."""
QUOTED_CHARS = 24
"""The same for a turn or a conclusion, which another run may well have arrived at by itself."""
_RUNS_AT_ONCE = 50
_SAID = ("content", "task", "plan", "output", "model_output", "observations", "system_prompt")


class Scrub(Model):
    texts: list[str] = Field(default_factory=list)
    quotes: list[str] = Field(default_factory=list)
    """A message that opens with one of these is that run's own turn, and no copy."""
    names: list[str] = Field(default_factory=list)
    cursor: int = 0

    def finds(self, message: Any) -> bool:
        text = _flat(" ".join(strings(message)))
        quoted = any(text.find(quote) > 0 for quote in self.quotes)
        return quoted or any(copy in text for copy in self.texts) or names_any(message, self.names)


def _flat(text: str) -> str:
    return " ".join(text.split())


def _openings(value: Any, shortest: int = SHORTEST_CHARS) -> list[str]:
    return list({_flat(text)[:OPENING_CHARS] for text in strings(value) if len(text) >= shortest})


def scrub_own_runs(store: Store, doomed: Sequence[Record]) -> None:
    """A step is repeated in the input of every later step of its run."""
    steps = store.timelines.steps(record.entry for record in doomed)
    for entry, _, _ in doomed:
        if entry.run_id is not None and entry.id in steps:
            store.timelines.scrub_inputs([entry.run_id], partial(_repeats, steps[entry.id]))


def _repeats(step: Step, message: Any) -> bool:
    if message in step.get("model_input_messages", ()):
        return False  # it came before the step
    calls = step.get("tool_calls", ())
    said = [step.get(field) for field in _SAID]
    said += [call.get(field) for call in calls for field in ("output", "error")]
    if message.get("role") not in ("system", "user"):  # which is where arguments come from
        said += [call.get("arguments") for call in calls]
    return Scrub(texts=_openings(said)).finds(message)


def schedule(
    store: Store,
    change: Change,
    *,
    texts: Sequence[str] = (),
    quotes: Sequence[str] = (),
    names: Sequence[str] = (),
) -> None:
    """Whatever `context` gives may have been put in any run's prompt, so all are searched."""
    scrub = Scrub(
        texts=_openings(list(texts)),
        quotes=_openings(list(quotes), QUOTED_CHARS),
        names=list(names),
    )
    if scrub != Scrub() and store.redis.exists(store.keys.timelines):
        change.do("HSET", store.keys.scrubs, os.urandom(6).hex(), scrub.compact())
        store.mark_busy(change)


def scrub_next(store: Store) -> bool:
    """Search some more runs. False once no scrub is pending."""
    pending = store.redis.hgetall(store.keys.scrubs)
    if not pending:
        return False
    scrub_id = min(pending)
    scrub = Scrub.model_validate_json(pending[scrub_id])
    cursor, runs = store.redis.zscan(store.keys.timelines, scrub.cursor, count=_RUNS_AT_ONCE)
    store.timelines.scrub_inputs([run_id for run_id, _ in runs], scrub.finds)
    change = store.change()
    change.expect(pending[scrub_id], "HGET", store.keys.scrubs, scrub_id)
    if cursor:
        progress = scrub.model_copy(update={"cursor": cursor})
        change.do("HSET", store.keys.scrubs, scrub_id, progress.compact())
    else:
        change.do("HDEL", store.keys.scrubs, scrub_id)
    change.commit(frees_memory=True)
    return True
