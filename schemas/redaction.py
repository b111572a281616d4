"""Removes common shapes of credential from text and JSON. Redacting twice changes nothing."""

import re
from typing import Any

REDACTED = "[REDACTED]"

_SECRET_NAME = (
    r"pass(?:word|wd|phrase)|secret(?:[_-]?(?:access[_-]?)?key)?|(?:api|private)[_-]?key"
    r"|(?:access|auth|api|refresh|session|bearer|bot|id|github|gitlab|slack|hf|npm)[_-]?token"
)
_SECRET_FIELD = re.compile(
    rf"(?:{_SECRET_NAME}|authorization|^token|^pwd|^(?:set-)?cookie)$", re.IGNORECASE
)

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
        (("://",), r"(://[^\s/:@]{0,200}:)[^\s/]{1,200}(?=@)"),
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
            rf"""(?i)((?:{_SECRET_NAME}|(?<![\w-])token)\\?["']?\s{{0,4}}"""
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
        return [redact(item) for item in value]
    if isinstance(value, dict):
        return {redact_text(key): _redact_field(key, item) for key, item in value.items()}
    return value


def _redact_field(name: str, value: Any) -> Any:
    if name == "base64":  # encoded bytes can look like anything, and must not be altered
        return value
    if isinstance(value, str) and value and _SECRET_FIELD.search(name):
        return REDACTED
    return redact(value)
