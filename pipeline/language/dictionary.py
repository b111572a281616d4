"""Tells English words from names where capitals do not: at a sentence's start, or in lower case.

Words are given in lower case.
"""

import gzip
import re
from functools import cache
from importlib.resources import files

from thence.pipeline.language.english import ADVERBS, GREETINGS, STOP_WORDS, is_negation, word_set

_ENDING = re.compile(r"(?:s|ed|ing|ly|ion|ment|ness|[ae]nce|[ae]ncy|ity|ive|al|ous|ble|ful|ery)$")
_JARGON = word_set("api app btw config fyi login lol ok rollback rollout timeout todo uptime url")
"""Everyday words that the dictionary lacks."""
_EVERYDAY = (STOP_WORDS | ADVERBS | GREETINGS | _JARGON) - {"may", "will"}


def ordinary(word: str) -> bool:
    """Whether it is so frequent that it is not taken for a name."""
    return word in _listed("frequent") or word in _EVERYDAY or is_negation(word)


def may_open(word: str, *, takes_object: bool = False) -> bool:
    """Whether opening a sentence explains its capital.

    A bare noun's is not explained, for teams and products are named Heron and Stripe. That of
    "Renewing", "Suppliers" and the verb of "Renew the certificate" is.
    """
    return ordinary(word) or (only_a_word(word) and (takes_object or bool(_ENDING.search(word))))


def english(word: str) -> bool:
    return word in _listed("words") or word in _EVERYDAY


def only_a_word(word: str) -> bool:
    """Whether it is English and is not also a name, as "mark" and "rose" are."""
    return english(word) and word.title() not in _listed("words")


@cache
def _listed(name: str) -> frozenset[str]:
    packed = (files(__package__) / "scowl" / f"{name}.txt.gz").read_bytes()
    return frozenset(gzip.decompress(packed).decode().split())
