"""Questions in natural words over chats and team notes, put to the default reasoner and a model.

    python -m benchmarks DATA --only natural --model-url http://127.0.0.1:11434/v1 --model NAME

An answer is right if it has one of the labelled phrases, and wrong if it has none or the question
has no answer. A model is judged by its own words, without the quotations that come with them.
"""

import os
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from benchmarks.in_process import LoneClient, lone_clients
from benchmarks.natural import extraction
from benchmarks.report import Row
from benchmarks.rig import Options
from thence import ReasoningQuery
from thence.pipeline.kinds.quotations import quotations_of
from thence.pipeline.reasoners.choice import reasoner_for
from thence.pipeline.reasoners.evidence.reasoner import EvidenceReasoner
from thence.pipeline.reasoners.inference import conclude
from thence.pipeline.reasoners.model.reasoner import MAX_ATTEMPTS
from thence.pipeline.settings import Settings
from thence.pipeline.stages.infer import infer
from thence.pipeline.values.evidence import Evidence
from thence.pipeline.values.proposals import Sample
from thence.schemas.errors import UnavailableError

FOLDER = Path(__file__).parent
STEPS = ("model, unchecked", "model, grounded", "model, grounded and voted on")
_START = datetime(2026, 3, 2, 9, tzinfo=UTC)


class Case(NamedTuple):
    client: LoneClient
    question: str
    phrases: list[str]

    def evidence(self) -> Evidence:
        return self.client.evidence(ReasoningQuery(goal=self.question))

    def verdict(self, answer: str | None) -> str:
        if answer is None:
            return "refused" if self.phrases else "rightly refused"
        starts = (rf"(?i)(?<!\w){re.escape(each)}" for each in self.phrases)
        return "right" if any(re.search(each, answer) for each in starts) else "wrong"


def cases(name: str, new_client: Callable[[str], LoneClient]) -> Iterator[Case]:
    files = (path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob(f"{name}*.toml")))
    scenes = (scene for text in files for scene in tomllib.loads(text)["scene"])
    for number, scene in enumerate(scenes):
        client = new_client(f"natural-{name}-{number}")
        client = client.for_user(scene["user"]) if "user" in scene else client
        lines = enumerate(scene["said"].splitlines())
        client.publish([_event(line, day, "user" in scene) for day, line in lines])
        client.sync()
        yield from (Case(client, *each) for each in scene["questions"].items())


def _event(line: str, day: int, of_user: bool) -> dict[str, Any]:
    envelope = {"id": f"e{day}", "time": _START + timedelta(days=day)}
    if line.startswith("- "):
        return {"type": "note", "content": line[2:], **envelope}
    speaker, text = (None, line) if of_user else line.split(": ", 1)
    said = {"role": "user", "speaker": speaker, "content": text, "run_id": f"day-{day}"}
    return {"type": "message", **said, **envelope}


def by_default(evidence: Evidence) -> str | None:
    inference = infer(evidence, EvidenceReasoner())
    return inference.answer if inference.status == "answered" else None


def by_model(case: Case, evidence: Evidence, settings: Settings) -> dict[str, str | None]:
    """The answer of the first sample alone, of that sample once grounded, and of the vote."""
    reasoner = reasoner_for(evidence, case.client.whole, settings, MAX_ATTEMPTS)
    if not reasoner.is_model:
        return dict.fromkeys(STEPS, by_default(evidence))
    draw = reasoner.draw(evidence)
    if draw.failure:
        raise UnavailableError(draw.failure)

    otherwise = by_default(evidence) if draw.or_quote else None

    def answer(samples: list[Sample]) -> str | None:
        inference = conclude(evidence, samples, reasoner.name, from_model=True)
        if inference.status != "answered":
            return otherwise
        if inference.basis == "quoted":
            return inference.answer
        quoted = (each.text for each in quotations_of(evidence, inference.source_ids))
        return reduce(lambda text, quote: text.replace(quote, ""), quoted, inference.answer)

    first = draw.samples[:1]
    unchecked = " ".join(each.content for sample in first for each in sample.proposals)
    return dict(
        zip(STEPS, (unchecked or otherwise, answer(first), answer(draw.samples)), strict=True)
    )


def measure(options: Options) -> list[Row]:
    with lone_clients() as new_client:
        rows = _rows("Used in tuning", cases("tuning", new_client), None)
        if options.model is None:
            return _rows("Held out", cases("reported", new_client), None) + rows
        name = options.model.name
        settings = Settings(
            reasoner="openai", prompt="brief", openai_model=name, openai_extraction_model=name
        )
        with patch.dict(os.environ, OPENAI_BASE_URL=options.model.url, OPENAI_API_KEY="none"):
            rows = _rows("Held out", cases("reported", new_client), settings) + rows
            return rows + extraction.measure(new_client("extraction"), settings)


def _rows(label: str, asked: Iterator[Case], settings: Settings | None) -> list[Row]:
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    for case in asked:
        evidence = case.evidence()
        answers = {"default": by_default(evidence)}
        answers |= by_model(case, evidence, settings) if settings else {}
        for who, answer in answers.items():
            verdicts[who][case.verdict(answer)] += 1
    return [
        Row(f"{label}, {counts.total()} questions, {who}: {each}", counts[each], "questions")
        for who, counts in verdicts.items()
        for each in ("right", "wrong", "refused", "rightly refused")
    ]
