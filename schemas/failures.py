"""The one rule for whether a tool's result reports a failure.

It judges results that carry no verdict of their own, whether they come from a log, a span, a hook
or a live agent. It looks only at how a text begins and at the top level of an object, because a
good result may well mention an error further in.
"""

import re
from collections.abc import Mapping
from typing import Any

from thence.schemas.chat import content_text, parse_arguments
from thence.schemas.refusals import is_refusal

_FAILED_TEXT = re.compile(
    r"""\A\s*(?:
        # "Error: no seat", "[ERROR] 42", "error[E0308]: …", "Error 404", "fatal: not a repository"
        (?:[^\w\s"{]+\s*)? (?i:error|exception|fatal(?:\ error)?|failed|failure)
            (?: [ \t]*(?:[:!(\[\]*\n]|\Z) | \.(?!\w) | \ +(?:[-–—]\ |\d) )
        # "Error executing tool", "Error in call", "Failed to connect"; but not "Error codes are…"
      | (?i:error|exception)\ (?i:(?!handling|logging|reporting|tracking|monitoring)\w+ing
            |occurred|encountered|raised|thrown|in|on|at|from|while|when|during|with)\b
      | (?i:error\ (?:code|message))(?::|\ \d)
      | (?i:failed\ (?:to|with)|an\ (?:\w+\ )?(?:error|exception)\ (?:has\ )?occurred)\b
      | (?i:(?:tool|mcp|http|api|input\ validation)\ error)(?::|\ -?\d)
      | (?:[a-z_][\w.]*\.)?[A-Z][\w.]*(?:Error|Exception)(?::|\(|\s*\Z)
      | Traceback\ \(most\ recent\ call\ last\)
      | <(?:tool_use_)?error>
      | (?i:(?:(?:command|process)\ )?(?:exit|exited\ with|failed\ with\ exit|return)
            \ (?:code|status)):?\ -?[1-9]
        # An object that was cut short, or printed by Python.
      | \{\s*["']error["']\s*:(?!\s*(?:null|None|false|False|0|""|''|\[\]|\{\})\s*[,}])
      | \{\s*["'](?:ok|success)["']\s*:\s*[fF]alse
      | \{\s*["']status["']\s*:\s*["'](?i:error)["']
    )""",
    re.VERBOSE,
)
_EXIT_CODE_KEYS = ("exitcode", "returncode", "exitstatus")
_OUTPUT_KEYS = ("output", "stdout", "stderr")
_REPORT_KEYS = frozenset(("status", "message", "reason", "detail", "details", "code", "output"))
"""An object with only such keys reports on the call. One with others describes some thing."""
_PAUSES = re.compile(
    r"\A\s*(?:[\w.]+\.)?(?:ApprovalRequired|CallDeferred|(?:Graph|Node)Interrupt|ParentCommand)\b"
)


def failure_in(result: Any) -> str | None:
    """The error text if `result`, a text or plain JSON, reports a failure. Otherwise None.

    A person's refusal is returned too. A `ToolCall` that is given it counts as no failure.

    >>> failure_in({"exit_code": 2, "stderr": "no such file"})
    'Exit code 2\\nno such file'
    >>> failure_in("Error codes are listed below")
    """
    text = content_text(result)
    fields = result if isinstance(result, Mapping) else _object_in(text)
    if fields is None:
        return text if _FAILED_TEXT.match(text) or is_refusal(text) else None
    named = {str(key).lower().replace("_", ""): value for key, value in fields.items()}
    if _word(named.get("iserror")) == "true":
        return content_text(named.get("content")) or text
    if _says_it_failed(named):
        return text
    if code := _exit_code(named):
        return exit_error(code, *(content_text(named.get(key)) for key in _OUTPUT_KEYS))
    return None


def exit_error(code: int, *outputs: str) -> str:
    """The error of a command that ended with `code`, in the form that every source is given."""
    return f"Exit code {code}\n" + "\n".join(filter(None, outputs))


def is_pause(error: str) -> bool:
    """Whether an exception, given as its class name and message, only suspends or redirects a run.

    Frameworks raise these to wait for a person's approval. The call has not failed.
    """
    return _PAUSES.match(error) is not None


def _object_in(text: str) -> Mapping[str, Any] | None:
    parsed = parse_arguments(text) if text.lstrip().startswith("{") else None
    return parsed if isinstance(parsed, dict) else None


def _says_it_failed(fields: Mapping[str, Any]) -> bool:
    verdicts = {_word(fields.get(key)) for key in ("ok", "success")}
    status = _word(fields.get("status"))
    if "false" in verdicts or status == "error":
        return True
    if "true" in verdicts or status in ("ok", "success"):
        return False
    # A payment or a build whose status is "failed" may have been looked up perfectly well.
    if status in ("failed", "failure", "fail") and fields.keys() <= _REPORT_KEYS:
        return True
    errors = fields.get("errors")  # a number here is a statistic
    return bool(fields.get("error")) or (isinstance(errors, list | dict | str) and bool(errors))


def _exit_code(fields: Mapping[str, Any]) -> int:
    codes = (_word(fields.get(key)).removesuffix(".0") for key in _EXIT_CODE_KEYS)
    return next((int(code) for code in codes if re.fullmatch(r"-?[0-9]{1,10}", code)), 0)


def _word(value: Any) -> str:
    return str(value).strip().lower() if isinstance(value, str | int | float) else ""
