"""The reasoner that needs no model. `pipeline.claude` holds the other."""

from thence.pipeline.reasoners.evidence import EvidenceReasoner

__all__ = ["EvidenceReasoner"]
