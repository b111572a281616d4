"""Everything that calls a language model. An adapter is loaded by the first call."""

from thence.pipeline.reasoners.model.calls import announce
from thence.pipeline.reasoners.model.extraction import EXTRACTION_BATCH, extract

__all__ = ["EXTRACTION_BATCH", "announce", "extract"]
