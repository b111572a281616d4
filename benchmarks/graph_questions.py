"""Paraphrased one- and two-hop questions over small invented graphs, in `graphs/`.

    python -m benchmarks.graph_questions

The questions and their answers are model-labelled. A question is right if the first name in its
answer is one of those labelled. One with no answer in the graph is right if no name is given.
"""

import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.report import Row
from benchmarks.rig import fresh_rig
from thence import Client, ReasoningQuery

GRAPHS = Path(__file__).parent / "graphs"
HELD_OUT = ("council", "kitchen")
"""Written last, to see how far the question reader carries. No word list or threshold may be
changed for their sake, and the tests leave them out."""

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


def _note(predicate: str, subject: str, target: str, *, types: dict[str, str]) -> dict[str, Any]:
    return {
        "type": "note",
        "content": f"{subject} {predicate.replace('_', ' ')} {target}",
        "entities": [{"name": n, "type": types[n]} for n in (subject, target) if n in types],
        "relations": [{"subject": subject, "predicate": predicate, "object": target}],
    }


def ask_all(new_client: Callable[[str], Client]) -> list[Result]:
    """`new_client` gives a client for the namespace that it is told."""
    results = []
    for graph in graphs():
        with new_client(f"graph-{graph.name}") as client:
            client.publish(graph.notes)
            client.sync()
            for question, expected in graph.questions.items():
                trace = client.reason(ReasoningQuery(goal=question, write_derived=False))
                results.append(Result(graph.name, question, expected, trace.answer_entities))
    return results


def rows(results: list[Result]) -> list[Row]:
    def row(label: str, some: list[Result], at_least: float | None = None) -> Row:
        share = sum(result.right for result in some) / len(some)
        return Row(f"{label} ({len(some)} questions)", share, at_least=at_least)

    answerable = [result for result in results if result.expected]
    tuned = [result for result in answerable if result.graph not in HELD_OUT]
    later = [result for result in answerable if result.graph in HELD_OUT]
    return [
        row("Right first answer, graphs used in tuning", tuned, TARGET),
        row("Right first answer, held-out graphs", later, TARGET),
        row("No name given where the graph has none", [r for r in results if not r.expected]),
    ]


def measure(new_client: Callable[[str], Client]) -> list[Row]:
    return rows(ask_all(new_client))


def main() -> None:
    with fresh_rig() as rig, rig.running():
        results = ask_all(rig.client)
    for result in results:
        if not result.right:
            print(f"{result.graph}: {result.question} gave {result.given}, not {result.expected}")
    for row in rows(results):
        print(f"{row.figure:.3f}  {row.measure}")


if __name__ == "__main__":
    main()
