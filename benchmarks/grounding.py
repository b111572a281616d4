"""How often the checks accept a faulty reply, and how often they reject a sound one.

Run `python -m benchmarks.grounding`. The scripted replies in `replies/` are model-labelled. Each
goes the way a real one does: recovered from text, aligned, grounded and voted on.
"""

import argparse
import json
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from thence.pipeline.reasoners.inference import conclude
from thence.pipeline.reasoners.model.messages import Reply
from thence.pipeline.reasoners.model.replies import recover
from thence.pipeline.reasoners.model.samples import AnswerForm, to_samples
from thence.pipeline.values.evidence import Evidence, Source, Statement
from thence.pipeline.values.proposals import Inference
from thence.schemas.memories import Hit
from thence.schemas.queries import ReasoningQuery

FOLDER = Path(__file__).with_name("replies")
SAMPLES = 3
WRITTEN = datetime(2024, 3, 12, tzinfo=UTC)

SOUND = ("sound", "agreeing", "several")
INVENTED = ("id", "name", "number", "quote")
MISREAD = ("flip", "split", "unsupported")


@dataclass(frozen=True)
class Verdict:
    batch: str
    label: str
    text: str
    inference: Inference

    @property
    def accepted(self) -> bool:
        """A faulty reply only has to reach the answer. A sound one must also be stored."""
        answered = self.inference.status == "answered" and not self.inference.contested
        stored = bool(self.inference.conclusions)
        return answered and stored if self.label in ("sound", "agreeing") else answered or stored

    @property
    def wrong(self) -> bool:
        return self.accepted != (self.label in SOUND)


def verdicts() -> Iterator[Verdict]:
    for path in sorted(FOLDER.glob("*.toml")):
        for scene in tomllib.loads(path.read_text(encoding="utf-8"))["scene"]:
            cases = [(label, [reply] * SAMPLES) for label, *reply in scene.get("replies", [])]
            cases += [(label, replies) for label, *replies in scene.get("votes", [])]
            for label, replies in cases:
                text = " / ".join(dict.fromkeys(reply[1] for reply in replies))
                yield Verdict(path.stem, label, text, _judge(scene, replies))


def _judge(scene: dict[str, Any], replies: list[list[Any]]) -> Inference:
    statements = {
        id_: Statement(kind="tool", subject=id_, **fields)
        for id_, fields in scene.get("computed", {}).items()
    }
    evidence = Evidence(
        query=ReasoningQuery(goal=scene["goal"], consistency_checks=len(replies)),
        hits=[
            Hit(id=id_, content=text, memory_type="knowledge", kind="note", time=WRITTEN, score=1)
            for id_, text in scene["memories"].items()
        ],
        statements=list(statements.values()),
        sources={id_: Source(witness=id_) for id_ in scene["memories"]},
    )
    forms = {seed: recover(_reply(*reply), AnswerForm) for seed, reply in enumerate(replies)}
    return conclude(evidence, to_samples(forms, evidence, statements), "script", from_model=True)


def _reply(cited: str, content: str, claim: str, more: dict[str, Any] | None = None) -> Reply:
    """A claim is written `subject|predicate|object`, then `|negated` or `|sole` if it is."""
    subject, predicate, object_, *flags = claim.split("|")
    conclusion = {
        "source_ids": cited.split(),
        "content": content,
        "claim": {"subject": subject, "predicate": predicate, "object": object_}
        | dict.fromkeys(flags, True),
        "inference_type": "deduction",
    }
    body = {"conclusions": [conclusion | (more or {})]}
    return Reply(json.dumps(body), "end_turn", None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--errors", action="store_true", help="list each wrong verdict")
    options = parser.parse_args()
    results = list(verdicts())
    for batch in dict.fromkeys(each.batch for each in results):
        _report(batch, [each for each in results if each.batch == batch], options.errors)
    _report("all", results, errors=False)


def _report(title: str, results: list[Verdict], errors: bool) -> None:
    total = Counter(each.label for each in results)
    wrong = Counter(each.label for each in results if each.wrong)
    print(f"\n{title}: {len(results)} replies")
    for group, error in ((SOUND, "rejected"), (INVENTED, "accepted"), (MISREAD, "accepted")):
        count, errs = sum(total[label] for label in group), sum(wrong[label] for label in group)
        each = ", ".join(f"{label} {wrong[label]}/{total[label]}" for label in group)
        print(f"  wrongly {error} {errs:>3} of {count:>3} ({errs / max(count, 1):6.1%}): {each}")
    for verdict in results if errors else []:
        if verdict.wrong:
            reasons = "; ".join(each.reason for each in verdict.inference.rejections)
            print(f"    [{verdict.label}] {verdict.text}  {reasons}")


if __name__ == "__main__":
    main()
