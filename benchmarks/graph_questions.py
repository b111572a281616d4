"""Questions over the invented graphs in `graphs/`, and the plain text in `notes/`.

    python -m benchmarks.graph_questions

The questions and their answers are model-labelled. An answer is right if every name in it is one of
those labelled, and wrong if it has any other. What is in a `fresh/` folder was written after the
code, by a model that had not seen it. Once it is tuned on, it moves up a folder.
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
FRESH = GRAPHS / "fresh"

LEAST_RIGHT = 0.80
MOST_WRONG = 0.05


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
    answered: bool
    """There was an answer, if only a quotation."""

    @property
    def right(self) -> bool:
        return bool(self.given) and set(self.given) <= set(self.expected)

    @property
    def exact(self) -> bool:
        """It is right, and leaves out none of the names."""
        return self.right and set(self.given) == set(self.expected)

    @property
    def wrong(self) -> bool:
        return bool(self.given) and not self.right


def graphs(folder: Path = GRAPHS) -> Iterator[Graph]:
    for path in sorted(folder.glob("*.toml")):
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


def workplaces(folder: Path = NOTES) -> Iterator[Graph]:
    """Notes and messages that state no entity and no relation, with "who" questions."""
    for path in sorted(folder.glob("*.toml")):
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
                names, answered = trace.answer_entities, trace.status == "answered"
                results.append(Result(graph.name, question, expected, names, answered))
    return results


def rows(label: str, results: list[Result], *, judged: bool = False) -> Iterator[Row]:
    answerable = [result for result in results if result.expected]
    others = [result for result in results if not result.expected]
    least, most = (LEAST_RIGHT, MOST_WRONG) if judged else (None, None)
    if answerable:
        title = f"{label}, {len(answerable)} questions"
        yield Row(f"{title}: right", fmean(r.right for r in answerable), at_least=least)
        yield Row(f"{title}: exactly the right names", fmean(r.exact for r in answerable))
        yield Row(f"{title}: a wrong name", fmean(r.wrong for r in answerable), at_most=most)
        yield Row(f"{title}: no name", fmean(not r.given for r in answerable))
    if others:
        title = f"{label}, {len(others)} with no answer"
        yield Row(f"{title}: a wrong name", fmean(r.wrong for r in others), at_most=most)
        yield Row(f"{title}: a quotation", fmean(r.answered and not r.given for r in others))
        yield Row(f"{title}: unanswered", fmean(not r.answered for r in others))


def measure(new_client: Callable[[str], Client]) -> list[Row]:
    return [
        *rows("Fresh graphs", ask_all(graphs(FRESH), new_client), judged=True),
        *rows("Graphs used in tuning", ask_all(graphs(), new_client)),
        *rows("Fresh plain text", ask_all(workplaces(NOTES / "fresh"), new_client)),
        *rows("Plain text used in tuning", ask_all(workplaces(), new_client)),
    ]


def main() -> None:
    """List the mistakes on what is used in tuning."""
    with fresh_rig() as rig, rig.running():
        results = ask_all([*graphs(), *workplaces()], rig.client)
    for result in results:
        if result.wrong or (result.expected and not result.given):
            print(f"{result.graph}: {result.question} gave {result.given}, not {result.expected}")


if __name__ == "__main__":
    main()
