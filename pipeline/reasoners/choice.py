"""Which reasoner answers a question. A new one implements `Reasoner`, and is chosen here."""

from thence.pipeline.lessons.proposals import Propose
from thence.pipeline.reasoners.evidence.reasoner import EvidenceReasoner
from thence.pipeline.reasoners.model.proposer import Proposer
from thence.pipeline.reasoners.model.reasoner import ModelReasoner
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store
from thence.pipeline.values.evidence import Evidence
from thence.pipeline.values.proposals import Reasoner


def reasoner_for(
    evidence: Evidence, store: Store, settings: Settings, attempt: int = 1
) -> Reasoner:
    """`attempt` counts, from 1, the times that INFER has run for this job."""
    # A small model can read notes, but only spoils what code has computed.
    settled = evidence.exact or (settings.prompts_briefly and evidence.statements)
    if settings.uses_model and not settled:
        return ModelReasoner(store, settings, attempt)
    return EvidenceReasoner()


def proposer_for(store: Store, settings: Settings) -> Propose | None:
    """Who may suggest conditions for failures that no rule explains."""
    return Proposer(store, settings) if settings.uses_model else None
