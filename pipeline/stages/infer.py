"""INFER: a reasoner proposes several answers, and what is grounded and wins the vote stands."""

from thence.pipeline.reasoners.evidence.reasoner import EvidenceReasoner
from thence.pipeline.reasoners.inference import conclude
from thence.pipeline.values.evidence import Evidence
from thence.pipeline.values.proposals import Inference, Reasoner


def infer(evidence: Evidence, reasoner: Reasoner) -> Inference:
    """Where the reasoner fails, the evidence reasoner answers in its place, and says why."""
    draw = reasoner.draw(evidence)
    inference = conclude(evidence, draw.samples, reasoner.name, from_model=reasoner.is_model)
    rejections = [*draw.unusable, *inference.rejections]
    if draw.failure or (draw.or_quote and evidence.quotes and inference.status != "answered"):
        inference = infer(evidence, EvidenceReasoner())
        rejections += inference.rejections
    return inference.model_copy(
        update={
            "rejections": rejections,
            "fallback_reason": draw.failure,
            "token_usage": draw.usage,
        }
    )
