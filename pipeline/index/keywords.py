"""BM25 as sparse vectors. A point holds the term-frequency half; Qdrant supplies the IDF."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from thence.schemas.base import digest

Keywords = dict[int, float]

_SATURATION = 1.2
"""BM25's k1, at its usual value."""

_LENGTH_PENALTY = 0.3
"""BM25's b. Low, because passages are bounded and a very short memory seldom holds an answer."""

_TYPICAL_TERMS = 30
"""Stands in for the mean length, so that a point never depends on the rest of the corpus."""


def passage_keywords(terms: list[str]) -> Keywords:
    damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * len(terms) / _TYPICAL_TERMS)
    counts = Counter(map(term_id, terms))
    return {term: n * (_SATURATION + 1) / (n + damping) for term, n in counts.items()}


def query_keywords(terms: Iterable[str]) -> Keywords:
    return dict.fromkeys(map(term_id, terms), 1.0)


@lru_cache(maxsize=32_768)
def term_id(term: str) -> int:
    return int(digest(term, size=4), 16)
