"""Whether something that is stored names an entity, however the name was written or escaped."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from thence.pipeline.language.dictionary import english
from thence.pipeline.language.matching import mentions
from thence.pipeline.language.namesakes import is_surely_named
from thence.pipeline.language.words import MARKS, UNSPACED
from thence.pipeline.values.normal import name_key
from thence.schemas.base import clean_text, digest

_STRUCTURAL = frozenset(
    {"$type", "base64", "kind", "memory_type", "origin", "role", "status", "type"}
    | {"call_status", "inference_type", "reasoner", "stage", "user_id"}
)
"""Fields whose values are not users' words: an entity called Note is not in every note."""
_FREE_FORM = frozenset({"arguments", "metadata", "output"})
"""Fields in which the sender chooses the keys too."""
_NAMING = frozenset({"actor", "speaker", "entities", "source_entities", "subject", "object"})
"""Fields that hold nothing but names."""
_WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{MARKS}])+[+#]*")
_AS_WRITTEN = 0
"""In a hash, in place of the number of words: it is one word, whose capitals matter."""
_EXCERPT_CHARS = 60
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


def names_any(value: Any, names: Sequence[str], *, unsure: bool = False) -> bool:
    """With `unsure`, also where what is written may be an ordinary word and not the name."""
    texts = _readings(value)
    return any(_names(value, texts, name, unsure) for name in names)


def is_also_a_word(name: str) -> bool:
    """As Mark, Bill and Go are. A name in lower case is taken to mean the word itself."""
    return name != name.lower() and english(name_key(name))


def _readings(value: Any) -> list[str]:
    """Both readings count, since `C:\\nora` is a path and not a line break."""
    written = list(strings(value, keys=True))
    return list(dict.fromkeys([*written, *map(unescaped, written)]))


def _names(value: Any, texts: list[str], name: str, unsure: bool) -> bool:
    key, text = name_key(name), "\n\0\n".join(texts)
    if not is_also_a_word(name):
        searched = _unaccented(text) if " " in key else text
        return mentions(text, name) or _other_forms(key).search(searched) is not None
    if name in texts or any(name_key(each) == key for each in _given_as_names(value)):
        return True
    if not unsure:
        return any(is_surely_named(each, name) for each in texts)
    written = rf"(?<!\w)(?:{re.escape(name)}|{re.escape(name.upper())})(?!\w)"
    alone = any(each.casefold() == key for each in texts)
    return alone or (mentions(text, name) and re.search(written, text) is not None)


def _given_as_names(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _given_as_names(item)
    elif isinstance(value, dict):
        for key in value.keys() - _FREE_FORM:
            yield from strings(value[key]) if key in _NAMING else _given_as_names(value[key])


def excerpt(value: Any, names: Sequence[str]) -> str:
    """The words around the first place where a JSON value may hold one of these names."""
    text = next((each for each in _readings(value) if names_any(each, names, unsure=True)), "")
    found = re.search(rf"\b(?:{'|'.join(map(re.escape, names))})\b", text, re.IGNORECASE)
    start, end = found.span() if found else (0, 0)
    return " ".join(text[max(start - _EXCERPT_CHARS, 0) : end + _EXCERPT_CHARS].split())


def name_hash(name: str) -> str:
    """What is kept of a forgotten name, so that `spellings_in` can know it again."""
    if is_also_a_word(name):
        return f"{_AS_WRITTEN}:{digest(name)}"
    words = [_plain(word) for word in _WORD.findall(name_key(name))]
    return f"{len(words)}:{digest(*words)}"


def spellings_in(value: Any, hashes: Set[str]) -> list[str]:
    """The names with these hashes that a JSON value may hold, for `names_any` to look for."""
    sizes, found = {int(each.partition(":")[0]) for each in hashes}, set[str]()
    for text in _readings(value) if hashes else ():
        matches = list(_WORD.finditer(text))
        words = [_plain(match[0]) for match in matches]
        if _AS_WRITTEN in sizes:
            cased = {c for m in matches for c in (m[0], m[0].title(), m[0].upper())}
            found |= {each for each in cased if f"{_AS_WRITTEN}:{digest(each)}" in hashes}
        for size in sizes - {_AS_WRITTEN}:
            for at in range(len(words) - size + 1):
                run = words[at : at + size]
                orders = (run, [*run[1:], run[0]])[:size]  # the family name may come first
                if any(f"{size}:{digest(*order)}" in hashes for order in orders):
                    found.add(name_key(text[matches[at].start() : matches[at + size - 1].end()]))
    return sorted(found)


@lru_cache(maxsize=4_096)
def _plain(word: str) -> str:
    return _unaccented(word).casefold()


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
