"""Who fits some work, which tool to use or avoid, why one fails, and what like runs show.

The worlds are invented, and their questions model-labelled. An answer is right if its first
sentence has a labelled name or phrase. Those in `fresh/` are held out.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchmarks.report import Row
from thence import Client, ReasoningQuery

FOLDER = Path(__file__).parent
VERDICTS = ("right", "wrong", "refused", "rightly refused")


def events(world: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield from ({"type": "note", "content": text} for text in world["notes"])
    for fact in world["facts"]:
        subject, predicate, target = fact.split(" > ")
        relation = {"subject": subject, "predicate": predicate, "object": target}
        text = f"{subject} {predicate.replace('_', ' ')} {target}"
        yield {"type": "note", "content": text, "relations": [relation]}
    made: Counter[str] = Counter()
    for row, (actor, task, runs, successes, tools) in enumerate(world["work"]):
        for number in range(runs):
            made.update(tools)
            calls = [_call(tool, made[tool], *world["tools"][tool]) for tool in tools]
            envelope = {"run_id": f"run-{row}-{number}", "actor": actor}
            yield envelope | {"type": "task", "task": task}
            yield envelope | {"type": "action", "step_number": 1, "tool_calls": calls}
            yield envelope | {"type": "outcome", "success": number >= runs - successes}


def _call(tool: str, number: int, failing: float, error: str) -> dict[str, Any]:
    """The share that fails is spread evenly over a tool's calls."""
    if int(number * failing) > int((number - 1) * failing):
        return {"name": tool, "status": "error", "error": error}
    return {"name": tool, "status": "success"}


def _verdicts(path: Path, new_client: Callable[[str], Client]) -> Iterator[str]:
    world = tomllib.loads(path.read_text(encoding="utf-8"))
    with new_client(path.stem) as client:
        client.publish(events(world))
        client.sync()
        for question, labels in world["questions"].items():
            trace = client.reason(ReasoningQuery(goal=question, write_derived=False))
            first = re.split(r"(?<=[.”]) (?=\w)", trace.final_answer)[0].lower()
            if trace.status != "answered":
                yield "refused" if labels else "rightly refused"
            else:
                yield "right" if any(label.lower() in first for label in labels) else "wrong"


def measure(new_client: Callable[[str], Client]) -> list[Row]:
    rows = []
    for name, folder in (("held out", FOLDER / "fresh"), ("used in tuning", FOLDER)):
        paths = sorted(folder.glob("*.toml"))
        counts = Counter(each for path in paths for each in _verdicts(path, new_client))
        title = f"Work {name}, {counts.total()} questions"
        rows += [Row(f"{title}: {each}", counts[each], "questions") for each in VERDICTS]
    return rows
