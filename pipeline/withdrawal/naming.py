"""Whether something that is stored names an entity, however the name was written or escaped."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from thence.pipeline.language import mentions
from thence.pipeline.language.dictionary import english
from thence.pipeline.values.normal import name_key
from thence.schemas.base import clean_text

_STRUCTURAL = frozenset(
    {"$type", "base64", "kind", "memory_type", "origin", "role", "status", "type"}
    | {"call_status", "inference_type", "reasoner", "stage", "user_id"}
)
"""Fields whose values are not users' words: an entity called Note is not in every note."""
_FREE_FORM = frozenset({"arguments", "metadata", "output"})
"""Fields in which the sender chooses the keys too."""
_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|([nrt])|([\"'/]))|((?:\\+x[0-9a-fA-F]{2})+)")
"""Any number of backslashes, since JSON is often put inside JSON."""
_ACCENT = re.compile("[\u0300-\u036f]")


def strings(value: Any, *, keys: bool = False, free: bool = False) -> Iterator[str]:
    """Every piece of users' text in a JSON value; with `keys`, the keys that they chose too."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from strings(item, keys=keys, free=free)
    elif isinstance(value, dict):
        ours = not free or "$type" in value
        for key, item in value.items():
            if keys and not ours:
                yield key
            if not (ours and key in _STRUCTURAL and isinstance(item, str)):
                yield from strings(item, keys=keys, free=free or key in _FREE_FORM)


def unescaped(text: str) -> str:
    """Text as it read before JSON, `repr`, HTML or a URL escaped it."""
    if "\\" in text:
        text = clean_text(_ESCAPE.sub(_unescape, text))  # which joins the halves of a pair
    return html.unescape(unquote(text))


def _unescape(match: re.Match[str]) -> str:
    code, space, quote, octets = match.groups()
    if octets:
        raw = bytes.fromhex(octets.replace("\\", "").replace("x", ""))
        return raw.decode(errors="ignore") or raw.decode("latin-1")
    return chr(int(code, 16)) if code else "\n" if space else quote


def names_any(value: Any, names: Sequence[str]) -> bool:
    """Both readings count, since `C:\\nora` is a path and not a line break."""
    written = list(strings(value, keys=True))
    texts = list(dict.fromkeys([*written, *map(unescaped, written)]))
    return any(_names(texts, name) for name in names)


def _names(texts: list[str], name: str) -> bool:
    key, text = name_key(name), "\n\0\n".join(texts)
    if name != name.lower() and english(key):
        # Mark, Bill or Go: in running text, only the capital tells the name from the word.
        written = rf"(?<!\w)(?:{re.escape(name)}|{re.escape(name.upper())})(?!\w)"
        alone = any(each.casefold() == key for each in texts)
        return alone or (mentions(text, name) and re.search(written, text) is not None)
    searched = _unaccented(text) if " " in key else text
    return mentions(text, name) or _other_forms(key).search(searched) is not None


@lru_cache(maxsize=64)
def _other_forms(key: str) -> re.Pattern[str]:
    """An address, a handle or a register joins and orders the words of a name in its own way."""
    if " " not in key:
        return re.compile(rf"_{re.escape(key)}\b|\b{re.escape(key)}_(?!\d)", re.IGNORECASE)
    *given, family = map(re.escape, _unaccented(key).split())
    forwards = r"[\s._+-]*".join([*given, family])
    backwards = rf"{family}(?:,\s*|[ ._/-])" + r"[\s._-]+".join(given)
    return re.compile(rf"(?<![^\W_])(?:{forwards}|{backwards})(?![^\W\d_])", re.IGNORECASE)


def _unaccented(text: str) -> str:
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))
