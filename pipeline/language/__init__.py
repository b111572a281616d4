"""Pure functions over plain text. None uses a model or a store."""

from thence.pipeline.language.facts import find_relations
from thence.pipeline.language.matching import mentions
from thence.pipeline.language.names import find_names
from thence.pipeline.language.passages import sentences
from thence.pipeline.language.words import terms

__all__ = ["find_names", "find_relations", "mentions", "sentences", "terms"]
