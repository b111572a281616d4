"""A made-up company of any size, and synthetic vectors that let it load quickly."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from thence.pipeline.index.embedder import Embedder, Vectors
from thence.pipeline.settings import Settings

HUB = "Quillon"
"""Every second note adds an edge here, so 100,000 memories make a hub of some 45,000."""

_SYLLABLES = ("ba", "de", "fi", "go", "ka", "lu", "me", "no", "pi", "ra", "so", "ti", "vu", "za")
_SKILLS = ("database", "frontend", "billing", "network", "search", "security", "storage", "mobile")
_CHORES = ("Speed up", "Repair", "Migrate", "Monitor", "Document")
_WORKERS = 40


def person(n: int) -> str:
    digits = [n // len(_SYLLABLES) ** place % len(_SYLLABLES) for place in range(5)]
    return "".join(_SYLLABLES[digit] for digit in digits).title()


def notes(start: int, stop: int) -> Iterator[dict[str, Any]]:
    """Short notes in plain text. Their relations are read from the text, as in real use."""
    for n in range(start, stop):
        who, skill = person(n // 2), _SKILLS[n // 2 % len(_SKILLS)]
        content = (
            f"{who} works at {HUB} and reports to {person(n // 20)}."
            if n % 2
            else f"{who} owns service-{n // 2}, which is part of the {skill} platform."
        )
        yield {"type": "note", "content": content}


def runs(start: int, stop: int) -> Iterator[dict[str, Any]]:
    """Each run is four memories: a task, two calls and an outcome."""
    for n in range(start, stop):
        run = {"run_id": f"run-{n}", "actor": person(n % _WORKERS)}
        skill, chore = _SKILLS[n // 3 % len(_SKILLS)], _CHORES[n % len(_CHORES)]
        failed = {"status": "error", "error": f"timed out after {n % 60} s"}
        calls = [
            {"name": f"inspect_{skill}", "status": "success", "output": f"checked {n} items"},
            {"name": "deploy"} | (failed if n % 7 == 0 else {"status": "success"}),
        ]
        yield run | {"type": "task", "task": f"{chore} the {skill} part of service-{n}"}
        yield run | {"type": "action", "step_number": 1, "tool_calls": calls}
        yield run | {"type": "outcome", "success": n % 7 != 0}


def questions(start: int, stop: int) -> Iterator[str]:
    """No two are alike. They take turns: one hop, two hops, through the hub, and who delivers."""
    for n in range(start, stop):
        skill = _SKILLS[n // 4 % len(_SKILLS)]
        yield (
            f"Who owns service-{n}?",
            f"Who is the manager of the owner of service-{n}?",
            f"Who works at {HUB} and owns service-{n}?",
            f"Who should I ask about {skill} problem number {n}?",
        )[n % 4]


class SyntheticEmbedder(Embedder):
    """Sums a vector for each word: the model's for plain words, noise for names and numbers.

    So a real question still lands near the texts that share its topic, as it would in real use.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        noise = np.random.default_rng(0).normal(size=(4_096, self.size)) / self.size**0.5
        self._noise = noise.astype(np.float32)

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows = np.array([sum(map(self._word, text.split())) for text in texts], dtype=np.float32)
        rows = rows.reshape(len(texts), self.size)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def _word(self, word: str) -> Vectors:
        word = word.strip(".,:")
        if word.isalpha() and word.islower():
            return self._vector(word)
        return self._noise[zlib.crc32(word.encode()) % len(self._noise)]
