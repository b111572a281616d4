"""Finds the runs in which some words occur: in a task, a turn, a call, a result or an answer."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from thence.pipeline.language.words import terms
from thence.pipeline.outcomes.census import with_task
from thence.pipeline.store import Store

_SAID = ("task", "content", "plan", "model_output", "observations", "output", "error")
"""Not the system prompt or a model's input, which are much the same in every run."""
_OF_A_CALL = ("name", "arguments", "output", "error")


def runs_with(run_ids: Sequence[str], words: str, store: Store) -> set[str]:
    """Those that hold every word, or whose id holds the text.

    A task outlives its run's raw steps, and is matched in any form of its words.
    """
    found = with_task(run_ids, words, store) | {each for each in run_ids if words in each}
    patterns = [_pattern(word) for word in words.casefold().split()]
    for run_id, steps in store.lessons.steps([each for each in run_ids if each not in found]):
        text = "\n".join(part for step in steps for part in _said(step)).casefold()
        if all(pattern.search(text) for pattern in patterns):
            found.add(run_id)
    return found


def _pattern(word: str) -> re.Pattern[str]:
    """A word that begins with this one's stem: "refunds" finds "refunded"; "art", no "start"."""
    stem = next((each for each in terms(word) if word.isalpha() and word.startswith(each)), word)
    literal = re.escape(stem if word.isascii() else word)
    # The literal comes first, since that lets the search skip ahead.
    return re.compile(f"{literal}(?<![a-z0-9]{literal})" if "0" <= word[0] <= "z" else literal)


def _said(step: dict[str, Any]) -> Iterator[str]:
    yield from _texts([step.get(field) for field in _SAID])
    for call in step.get("tool_calls") or ():
        yield from _texts([call.get(field) for field in _OF_A_CALL])


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _texts([*value, *value.values()])
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
