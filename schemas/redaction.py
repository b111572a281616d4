"""Removes common shapes of credential from text and JSON. Redacting twice changes nothing."""

import re
from functools import lru_cache
from typing import Any

REDACTED = "[REDACTED]"

_NOT_SECRET = (
    "page|next|prev|continuation|pagination|cursor|sync|idempotency"
    "|cancel|stop|start|first|last|per|max|bos|eos|pad|unk"
)
_TOKEN = "".join(f"(?<!{word})(?<!{word}[_-])" for word in _NOT_SECRET.split("|")) + "token"
_SECRET_NAME = (
    r"pass(?:word|wd|phrase)|secret(?:[_-]?(?:access[_-]?)?key)?|(?:api|private|account)[_-]?key"
    rf"|{_TOKEN}"
)
_SECRET_FIELD = re.compile(
    rf"(?:{_SECRET_NAME}|api[_-]?keys|passwords|authorization|^pwd|^(?:set-)?cookie)$",
    re.IGNORECASE,
)
_SHORTEST_TOKEN = 6
"""A field called just `token` often holds a word or a ticker."""

# Each rule is a few literals, one of which must occur in the lower-cased text, and a pattern whose
# first group is kept. The literals spare nearly all text the cost of the patterns.
_RULES = [
    (hints, re.compile(pattern))
    for hints, pattern in [
        (
            ("private key",),
            r"(?s)()-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----"
            r".*?(?:-----END [A-Z ]+-----|\Z)",
        ),
        (("bearer",), r"(?i)(\bbearer\s+)(?=[a-z]*[\d_~+/=]|[\w.-]{20})[\w.~+/=-]{8,}"),
        (
            ("authorization",),
            r"""(?i)(authorization\\?["']?\s*[:=]\s*\\?["']?(?:basic|bearer|token)\s+)[\w.~+/=-]+""",
        ),
        (("cookie:",), r"""(?i)(\bcookie:[ ]{0,4})[\w.-]{1,99}=[^\n"'\\]+"""),
        (("curl",), r"""((?<!\S)(?:-u|--user)[ =]["']?[^\s:]{1,200}:)[^\s"']+"""),
        (
            ("--",),
            rf"""(?i)((?<!\S)--[\w-]{{0,30}}?(?:{_SECRET_NAME})[ ]["']?)(?![-\[])[^\s"']+""",
        ),
        (("://",), r"(://[^\s/:@]{0,200}:)(?:[^\s/]{1,200}|(?!\d+/)[^\s@]{1,200})(?=@)"),
        (("pwd=",), r"""(?i)(;\s?pwd=|\bpwd=(?=[^\s/;]{1,200};))(?!\[REDACTED)[^\s;"'\\]+"""),
        (("key=", "sig="), r"(?i)([?&](?:key|sig)=)(?=[\w%+/=-]*\d)[\w%+/=-]{16,}"),
        (("eyj",), r"()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
        (("sk-",), r"()(?<![\w-])sk-(?=[\w-]*[\dA-Z]|ant-|proj-)[\w-]{16,}"),
        (("k_live_", "k_test_"), r"()\b[sr]k_(?:live|test)_\w{10,}"),
        (("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"()\bgh[pousr]_\w{20,}"),
        (("github_pat_", "glpat-"), r"()\b(?:github_pat_|glpat-)[\w-]{20,}"),
        (("akia", "asia"), r"()\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
        (("xox",), r"()\bxox[abeprs]-[\w-]{10,}"),
        (("aiza",), r"()\bAIza[\w-]{30,}"),
        (("hf_", "npm_"), r"()\b(?:hf|npm)_[A-Za-z0-9]{30,}"),
        (("thence_",), r"()\bthence_(?=[\w-]*\d)[A-Za-z0-9][\w-]{31,}"),
        (
            ("pass", "secret", "key", "token"),
            # Quoted values may hold spaces. After a colon, a bare word is taken only if it is
            # not plain letters, so that "the secret: patience" stays.
            rf"""(?i)((?:{_SECRET_NAME})\\?["']?\s{{0,4}}"""
            r"""(?:[:=]\s{0,4}\\?["']|=\s{0,4}|:\s{0,4}(?=[a-z]*[\d_@#$%^*+/-])))"""
            r"""(?!\[REDACTED)(?:(?<=["'])[^"'\\\n]{1,500}|[^\s"'&,;\\)}]{4,500})""",
        ),
    ]
]
_ANY_HINT = re.compile("|".join(re.escape(hint) for hints, _ in _RULES for hint in hints))


def redact_text(text: str) -> str:
    lowered = text.lower()
    if not _ANY_HINT.search(lowered):
        return text
    for hints, pattern in _RULES:
        if any(hint in lowered for hint in hints):
            text = pattern.sub(rf"\g<1>{REDACTED}", text)
    return text


def redact(value: Any) -> Any:
    """A copy of a JSON value without its credentials, known by their shape or their field name."""
    if isinstance(value, str):
        return redact_text(value)
    if isinstance(value, list):
        # A name may come just before its value, as in a header pair or a command's arguments.
        named = len(value) == 2 or any(isinstance(item, str) and item[:2] == "--" for item in value)
        names = [None, *value] if named else [None] * len(value)
        return [_redact_field(name, item) for name, item in zip(names, value, strict=False)]
    if not isinstance(value, dict):
        return value
    if "$type" in value and "base64" in value:  # bytes can look like anything, and must not change
        return value
    label = value.get("name") or value.get("key")
    return {
        redact_text(key): _redact_field(label if key == "value" else key, item)
        for key, item in value.items()
    }


def _redact_field(name: Any, value: Any) -> Any:
    """A name is one word: a sentence that happens to end in "secret" is not one."""
    if not (isinstance(name, str) and len(name) < 100 and " " not in name and _is_secret(name)):
        return redact(value)
    if isinstance(value, list):
        return [_redact_field(name, item) for item in value]
    if isinstance(value, dict) and "value" in value and "$type" not in value:
        return redact(value) | {"value": _redact_field(name, value["value"])}
    if isinstance(value, str):
        return REDACTED if len(value) >= (_SHORTEST_TOKEN if name == "token" else 1) else value
    is_pin = type(value) is int and not name.lower().endswith("token")
    return REDACTED if is_pin else redact(value)


@lru_cache(maxsize=4_096)
def _is_secret(name: str) -> bool:
    return _SECRET_FIELD.search(name) is not None
