"""When two names, or two predicates, are the same. These forms are part of the stored format."""

import re
import unicodedata
from functools import lru_cache

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_GAPS = re.compile(r"[\s_-]+")


@lru_cache(maxsize=4_096)
def name_key(name: str) -> str:
    """Case, spacing, width and a leading "the" are ignored. Nothing else is: no fuzzy matches."""
    words = unicodedata.normalize("NFKC", name).casefold().split()
    return " ".join(words[1:] if len(words) > 1 and words[0] == "the" else words)


@lru_cache(maxsize=1_024)
def predicate_key(predicate: str) -> str:
    """`reportsTo`, `REPORTS_TO` and "reports to" are all `reports_to`."""
    return _GAPS.sub("_", _CAMEL_HUMP.sub("_", predicate.strip())).casefold()


def is_self(name: str) -> bool:
    """Whether `name`, in something that a user owns, is that user. "The user" counts too."""
    return name_key(name) in ("i", "me", "myself", "user")
