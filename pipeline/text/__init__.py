"""Pure functions over plain text. None uses a model or a store."""

from thence.pipeline.text.facts import find_relations
from thence.pipeline.text.matching import mentions, name_spans
from thence.pipeline.text.names import find_names
from thence.pipeline.text.passages import sentences
from thence.pipeline.text.words import terms

__all__ = ["find_names", "find_relations", "mentions", "name_spans", "sentences", "terms"]
