"""Splits text into words and roots, the same way for a conclusion and for its sources."""

import re
import unicodedata

from py_rust_stemmers import SnowballStemmer

from thence.pipeline.language.english import IRREGULAR, word_set

_STEMMER = SnowballStemmer("english")
_PLAIN_MARKS = str.maketrans("‘’“”„‐‑−", '\'\'"""---')
_PART = re.compile(r"[^\W\d_]+(?:\+\+|#)?|\d+")
_CONTRACTED_NOT = re.compile(r"\b(?:can't|cannot|won't|shan't)|n't\b")


ARTICLES = word_set("a an the")
AUXILIARIES = word_set("is are was were be been being am do does did has have had having s")
FUNCTION_WORDS = (
    ARTICLES
    | AUXILIARIES
    | word_set("""
    about also and any as at both but by can could currently each for from he her hers him his i
    in into it its longer of on one or our she should so still such than that their them then there
    these they this those to too we what when where which while who whom whose why with would yes
    you your
    """)
)


def plain(text: str) -> str:
    """One form for characters that have several: widths, ligatures, curly quotes, hyphens."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_PLAIN_MARKS)


def parts(text: str) -> list[str]:
    """Runs of letters or of digits, in lower case: `Shard-17` and "shard 17" have the same."""
    return _PART.findall(_CONTRACTED_NOT.sub(" not", plain(text).casefold()))


def stem(word: str) -> str:
    """The root of a word given in lower case."""
    root: str = _STEMMER.stem_word(IRREGULAR.get(word, word))
    return root


def meaning(text: str) -> set[str]:
    """The roots of the words that carry the sense of `text`."""
    return {stem(word) for word in parts(text) if word not in FUNCTION_WORDS}
