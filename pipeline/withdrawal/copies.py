"""Removes copies of forgotten text from the model inputs that timelines record.

In a run of the text's own user, a message that holds a copy is removed. In anyone else's run, only
the lines that are copies go, and the rest of the message stays.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any

from pydantic import Field

from thence.pipeline.ingest.naming import names_any, strings, unescaped
from thence.pipeline.store import Store, audiences, disk
from thence.pipeline.store.change import Change
from thence.pipeline.store.ledger import Entry
from thence.pipeline.store.owners import Owner
from thence.pipeline.store.recorded import ModelMessage, RunInputs
from thence.pipeline.store.records import Record
from thence.pipeline.store.timelines import Step
from thence.schemas.base import Model
from thence.schemas.memories import Memory

OPENING_CHARS = 80
"""A copy is known by how the text opens, since a prompt may hold it cut short."""
SHORTEST_CHARS = 8
"""Shorter text, such as "Yes", is too common to call a copy."""
QUOTED_CHARS = 24
"""The same for a turn or a conclusion, which another run may well have arrived at by itself."""
_RUNS_AT_ONCE = 50
_MOST_CLUES = 40
"""With more to look for, Redis would be held too long, so the messages are fetched instead."""
_SAID = ("content", "task", "plan", "output", "model_output", "observations", "system_prompt")
_PLAIN_WORDS = re.compile(r"[^\W\d]+(?:[ -][^\W\d]+)?\W?")
_BLOCK = re.compile(r"<memory>.*?(?:</memory>|$)", re.DOTALL)
"""What `context` returned."""


class Original(Model):
    """A forgotten text, of which prompts may hold copies."""

    opening: str
    noted: bool
    """If not, it was said, and a message that opens with it is that run's own turn."""
    metadata: dict[str, Any] = Field(default_factory=dict)

    @cached_property
    def _copy(self) -> re.Pattern[str]:
        text = r"\s+".join(map(re.escape, self.opening.split()))
        if len(self.opening) < QUOTED_CHARS and _PLAIN_WORDS.fullmatch(self.opening):
            # Anyone may say "vegetarian". It is a copy only where it is an item by itself.
            return re.compile(rf"(?:\n|[:\]*•-] |\"){text}[.\"]?(?:$|(?<=\"))", re.MULTILINE)
        return re.compile(text if self.noted else rf"(?<=[\s\S]){text}")

    @property
    def clue(self) -> tuple[str, ...]:
        """Words that a copy holds however it was escaped: the longest, as likely to be rare."""
        return tuple(sorted(re.findall(r"[A-Za-z0-9]+", self.opening), key=len)[:-4:-1])

    def is_in(self, text: str) -> bool:
        return self._copy.search(text) is not None

    def is_at_odds_with(self, metadata: Iterable[dict[str, Any]]) -> bool:
        """As {"customer": "a"} is with {"customer": "b"}: that run is someone else's."""
        return any(each.get(k, v) != v for each in metadata for k, v in self.metadata.items())


class Scrub(Model):
    """A search for copies that is not finished."""

    originals: list[Original] = Field(default_factory=list)
    names: list[str] = Field(default_factory=list)
    unsure: bool = False
    user_id: str | None = None
    """Whose text it was."""
    layer: str | None = None
    """Whose runs are searched. None for everyone's."""
    cursor: str = ""

    @property
    def clues(self) -> set[tuple[str, ...]]:
        clues = {original.clue for original in self.originals}
        return {()} if self.names or len(clues) > _MOST_CLUES else clues

    def cleaned(
        self, message: ModelMessage, owner: Owner, metadata: Callable[[], list[dict[str, Any]]]
    ) -> ModelMessage | None:
        """The message without its copies, or None if it goes whole."""
        if self.names and names_any(message, self.names, unsure=self.unsure):
            return None
        text = unescaped("\n".join(strings(message)))
        for original in (each for each in self.originals if each.is_in(text)):
            foreign = original.is_at_odds_with(metadata())
            if owner.user_id == self.user_id and not foreign:
                return None
            # What was never everyone's can have reached another's prompt only through `context`.
            message = _without(message, original, in_blocks=foreign or self.layer is not None)
        return message


def _without(value: Any, original: Original, *, in_blocks: bool) -> Any:
    def cut(text: str) -> str:
        first, *rest = text.split("\n")
        kept = [line for line in rest if not original.is_in(unescaped(f"\n{line}"))]
        return "\n".join(kept if original.is_in(unescaped(first)) else [first, *kept])

    if isinstance(value, dict):
        return {k: _without(item, original, in_blocks=in_blocks) for k, item in value.items()}
    if isinstance(value, list):
        return [_without(item, original, in_blocks=in_blocks) for item in value]
    if not isinstance(value, str):
        return value
    return _BLOCK.sub(lambda block: cut(block[0]), value) if in_blocks else cut(value)


def _flat(text: str) -> str:
    return " ".join(unescaped(text).split())


def _opening(text: str) -> str:
    return _flat(text[: 10 * OPENING_CHARS])[:OPENING_CHARS].strip()


def schedule(store: Store, change: Change, memories: Iterable[Memory]) -> None:
    """Search the runs whose prompts could have been given these memories."""
    groups: dict[tuple[str | None, bool], list[Original]] = {}
    for memory in memories:
        noted, opening = memory.kind == "note", _opening(memory.content)
        said = memory.kind in ("message", "task") and memory.independent
        quotable = noted or said or memory.kind == "conclusion"
        if quotable and len(opening) >= (SHORTEST_CHARS if noted else QUOTED_CHARS):
            original = Original(opening=opening, noted=noted, metadata=memory.metadata)
            groups.setdefault((memory.user_id, memory.shared), []).append(original)
    for (user_id, shared), originals in groups.items():
        own = audiences.layer_of(user_id)
        for layer in [None] if shared else {own, audiences.OPERATOR}:
            _begin(store, change, Scrub(originals=originals, user_id=user_id, layer=layer))


def schedule_names(
    store: Store, change: Change, names: list[str], user_id: str | None, unsure: bool
) -> None:
    layer = audiences.user_tag(user_id) if user_id else None
    _begin(store, change, Scrub(names=names, unsure=unsure, layer=layer))


def _begin(store: Store, change: Change, scrub: Scrub) -> None:
    if store.recorded.runs(scrub.layer, "", 1)[0]:
        store.removals.begin(change, "scrubs", scrub.compact())


def scrub_next(store: Store) -> bool:
    """Search some more runs. False once no scrub is pending."""
    unfinished = store.removals.unfinished("scrubs")
    if not unfinished:
        return False
    scrub, change = Scrub.model_validate_json(unfinished[0].progress), store.change()
    runs, cursor = store.recorded.runs(scrub.layer, scrub.cursor, _RUNS_AT_ONCE)
    found = store.recorded.holding(runs, scrub.clues)
    for run_id, owner in store.owners.of(list(found)).items():
        metadata = cache(lambda run_id=run_id: store.recorded.metadata(run_id))
        for name, message in found[run_id].items():
            cleaned = scrub.cleaned(message, owner, metadata)
            if cleaned is None:
                store.recorded.remove(change, run_id, [name])
            elif cleaned != message:
                store.recorded.replace(change, run_id, name, cleaned)
            store.state.count(change, "model_inputs", cleaned != message)
    progress = scrub.model_copy(update={"cursor": cursor}).compact() if cursor else None
    store.removals.advance(change, unfinished[0], progress)
    change.commit()
    return True


def scrub_own_runs(
    store: Store,
    change: Change,
    doomed: Sequence[Record],
    goes_too: Callable[[Entry], bool] | None = None,
) -> None:
    """A step is repeated in the input of every later step of its run.

    A run loses its inputs with its last step. So it is passed over if each of its events is doomed
    or `goes_too`.
    """
    by_run: dict[str, set[str]] = {}
    for entry, _, step in doomed:
        if entry.run_id is not None and step is not None:
            by_run.setdefault(entry.run_id, set()).add(entry.id)
    for run_id, ids in by_run.items():
        others = store.ledger.get(list(store.timelines.kept(run_id) - ids)).values()
        if all(goes_too and goes_too(entry) for entry in others):
            continue
        if run := store.recorded.read(change, run_id):
            unneeded = run.unseen_by(run.steps.keys() - ids)
            repeats = _repeats(run, ids & run.steps.keys(), unneeded)
            store.recorded.remove(change, run_id, unneeded | repeats)
            store.state.count(change, "model_inputs", len(repeats))
            disk.note_removal(change)


def _repeats(run: RunInputs, event_ids: Iterable[str], unneeded: set[str]) -> set[str]:
    """The names of the messages that repeat these steps, and did not come before them."""
    messages = [
        (name, _flat(" ".join(strings(message))), message.get("role") in ("system", "user"))
        for name, message in run.messages().items()
        if name not in unneeded
    ]
    repeats: set[str] = set()
    for event_id in event_ids:
        said, arguments = _openings(run.steps[event_id])
        found = {
            name
            for name, text, prompting in messages
            # A prompt is where arguments come from, so one that holds them is no copy.
            if any(each in text for each in (said if prompting else said + arguments))
        }
        repeats |= found - run.seen_by([event_id]) if found - repeats else set()
    return repeats


def _openings(step: Step) -> tuple[list[str], list[str]]:
    """Of what a step said or was told, and of its calls' arguments."""
    calls = step.get("tool_calls", ())
    said = [step.get(field) for field in _SAID]
    said += [call.get(field) for call in calls for field in ("output", "error")]
    first, second = (
        [each for each in set(map(_opening, strings(value))) if len(each) >= SHORTEST_CHARS]
        for value in (said, [call.get("arguments") for call in calls])
    )
    return first, second
