"""Paraphrased questions over the invented graphs in `graphs/`, and the plain text in `notes/`.

    python -m benchmarks.graph_questions

The questions and their answers are model-labelled. A question is right if the first name in its
answer is one of those labelled. One with no answer in the graph is right if no name is given.
"""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.report import Row
from benchmarks.rig import fresh_rig
from thence import Client, ReasoningQuery

GRAPHS = Path(__file__).parent / "graphs"
NOTES = Path(__file__).parent / "notes"
HELD_OUT = ("archaeology", "fashion", "power", "racing", "workplace-3", "workplace-4")
"""They show how far the question reader carries. No word list, weight or threshold may be changed
for their sake, and the tests leave them out."""

TARGET = 0.85


@dataclass(frozen=True)
class Graph:
    name: str
    notes: list[dict[str, Any]]
    questions: dict[str, list[str]]
    """Each with its right answers, of which there may be none."""


@dataclass(frozen=True)
class Result:
    graph: str
    question: str
    expected: list[str]
    given: list[str]

    @property
    def right(self) -> bool:
        return self.given[0] in self.expected if self.given else not self.expected

    @property
    def misnamed(self) -> bool:
        return bool(self.given) and not self.right


def graphs() -> Iterator[Graph]:
    for path in sorted(GRAPHS.glob("*.toml")):
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        types = {
            n: kind for kind, names in data.get("types", {}).items() for n in names.split(", ")
        }
        notes = [
            _note(predicate, *pair.split(" > "), types=types)
            for predicate, pairs in (line.split(": ") for line in data["facts"].splitlines())
            for pair in pairs.split("; ")
        ]
        labelled = (line.split(" = ") for line in data["questions"].splitlines())
        yield Graph(path.stem, notes, {q: [] if a == "-" else a.split(", ") for q, a in labelled})


def workplaces() -> Iterator[Graph]:
    """Notes and messages that state no entity and no relation, with "who" questions."""
    for path in sorted(NOTES.glob("*.toml")):
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        events = [{"type": "note", "content": text} for text in data["notes"]]
        events += [
            {"type": "message", "speaker": speaker, "content": text, "run_id": "chat"}
            for speaker, text in data["messages"]
        ]
        yield Graph(path.stem, events, data["questions"])


def _note(predicate: str, subject: str, target: str, *, types: dict[str, str]) -> dict[str, Any]:
    return {
        "type": "note",
        "content": f"{subject} {predicate.replace('_', ' ')} {target}",
        "entities": [{"name": n, "type": types[n]} for n in (subject, target) if n in types],
        "relations": [{"subject": subject, "predicate": predicate, "object": target}],
    }


def ask_all(some: Iterable[Graph], new_client: Callable[[str], Client]) -> list[Result]:
    """`new_client` gives a client for the namespace that it is told."""
    results = []
    for graph in some:
        with new_client(f"graph-{graph.name}") as client:
            client.publish(graph.notes)
            client.sync()
            for question, expected in graph.questions.items():
                trace = client.reason(ReasoningQuery(goal=question, write_derived=False))
                results.append(Result(graph.name, question, expected, trace.answer_entities))
    return results


def rows(label: str, results: list[Result], target: float | None) -> Iterator[Row]:
    for part, held_out in (("used in tuning", False), ("held out", True)):
        some = [result for result in results if (result.graph in HELD_OUT) == held_out]
        answerable = [result for result in some if result.expected]
        others = [result for result in some if not result.expected]
        title = f"{label} {part}, {len(answerable)} questions"
        yield Row(f"{title}: right first name", fmean(r.right for r in answerable), at_least=target)
        yield Row(f"{title}: a wrong name", fmean(r.misnamed for r in answerable))
        yield Row(
            f"{label} {part}, {len(others)} with no answer: no name", fmean(r.right for r in others)
        )


def measure(new_client: Callable[[str], Client]) -> list[Row]:
    return [
        *rows("Graphs", ask_all(graphs(), new_client), TARGET),
        *rows("Plain text", ask_all(workplaces(), new_client), None),
    ]


def main() -> None:
    """List the mistakes, except on what is held out."""
    tuned = [each for each in (*graphs(), *workplaces()) if each.name not in HELD_OUT]
    with fresh_rig() as rig, rig.running():
        results = ask_all(tuned, rig.client)
    for result in results:
        if not result.right:
            print(f"{result.graph}: {result.question} gave {result.given}, not {result.expected}")


if __name__ == "__main__":
    main()
