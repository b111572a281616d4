"""Reduces an error to its kind. Kinds are stored, so these rules are part of the format."""

import re
from collections.abc import Iterator
from typing import Any

from thence.advice.arguments import flatten
from thence.advice.results import structure
from thence.schemas.chat import ToolCall, content_text

KIND_CHARS = 200
MASK = "#"
NO_MESSAGE = "no error message"

_LINE_CHARS = 500
_CHARS_READ = 50_000
"""From each end of an output."""
_SHORT_LINES = 3
"""A message of no more lines is one statement, unless a line of it stands out."""
_DEEPEST = 8
_LEAST_ECHO = 3
"""A shorter argument would match by chance."""

_DECORATION = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|</?[a-z]+(?:_[a-z]+)+>|</?(?:error|output|warning)>"
)
_EXIT = re.compile(
    r"(?i)(?:[\w.]*(?:error|exception): )?(?:(?:\w+ ){0,3}|command .+ )(?:non-zero )?"
    r"(?:exit(?:ed with)?|return) (?:code|status):? (-?\d{1,3})[.:]?"
)
_ASIDE = re.compile(
    r"(?i)^[\W\d_]*$|^([=*_#~-])\1{2}|\1{3}$"  # a rule or a banner
    r"|^\W*(?:\w+ )?(?:warn(?:ing)?|note|hint|help|info|debug|usage|docs?)\b|\wWarning:"
    r"|^(?:at |File \"|Traceback \(|During handling|The above exception)"  # a stack
    r"|^(?:At line:|\+ |LINE \d+:|\[(?:SQL|parameters):|\(Background on)"  # the input, quoted
    r"|\b(?:for (?:more|further|help|details|usage)|see|visit|report\w*|log of this run)\b.*[/-]\w"
    r"|\d%|\[ *\d+ ?/ ?\d+\]|\.\.\. ?(?:done|ok)$|\b(?:0|no) (?:errors|failures|failed)"
)
_RAISED = re.compile(
    r"^(?:E +|Caused by: )?((?:\w+\.)*\w*[a-z](?:Error|Exception|Failed)(?::.*)?)$"
)
_SUMMED_UP = re.compile(
    r"(?i)\b\d+ (?:\w+ )?(?:failed|passed|errors?)\b|\berror \d+$|\bexit (?:code|status)"
    r"|\baborting\b|\b(?:build|command|compilation|tests?) failed\W*$|\bcould not compile\b"
)
_LABELLED = re.compile(
    r"(?i)(?:^|[\s\]])(?:error|fatal|panic|err!)(?: ?\[?[A-Z]+\d+\]?)?[:! ] *\S.*\s"
)
_CAUSE = re.compile(
    r"(?i)\b(?:no such|no \w+ (?:named|to|found)"
    r"|not? (?:\w+ )?(?:found|exist|allowed|permitted|defined|valid|recogni[sz]ed|\w+ command)"
    r"|can(?:not|'t)|could(?: not|n't)|unable|denied|refused|rejected|invalid|illegal|missing|must"
    r"|un(?:defined|known|expected|resolved|recogni[sz]ed|supported|authori[sz]ed)|forbidden"
    r"|timed? ?out|exceeded|too many|out of|conflict|fault|killed|already)\b"
)
_COUNTED = re.compile(r"(?i)\b[1-9]\d* (?:\w+ )?(?:failed|failures?|errors?|exceptions?)\b")
_FAILING = re.compile(r"(?i)\b(?:fail\w*|errors?|exception)\b")
_POINTER = re.compile(r"(?<=\w\.) (?:See|Run|Try|Use) \S.*(?:help|https?://).*")
_TEST_RESULT = re.compile(r"^(?:FAILED|ERROR) \S+ - ")
_QUOTED_BODY = re.compile(r"""\{.*?['"](?:message|detail)['"]: ?(['"])(.+?)\1[,}].*""")
_REPR = re.compile(r"""^([A-Z]\w+)\((?:\d+, )?(['"])(?=\S+ )(.+)\2,?\)$""")
"""An exception's `repr`, as LangGraph reports it. A single quoted word is a value, as a key is."""
_MESSAGE_KEYS = (
    "error",
    "errors",
    "message",
    "msg",
    "detail",
    "reason",
    "stderr",
    "content",
    "text",
)
_FIELD_ERROR = re.compile(r"\d+ validation errors? for .*\n(\S+)\n +(.+?)(?: \[type=|$)", re.M)
_JSON_START = re.compile(r"""[{\[]\s*[{"']""")
_PREFIX_CHARS = 200
_NEAR = re.compile(r"(?<= near )'.*'")
_CODE_KEYS = ("status_code", "status", "code")

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?"
)
_WEEKDAY = r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?"
_LABEL = re.compile(r"(?i)^(?:error|exception)\s*[:-]\s*")
_CODE = (
    r"(?i:\b(?:HTTP(?:/[\d.]+)?|status|code|errno|error|signal)[ :=_'\"(]{1,3})"
    r"(?:[1-5]\d\d|(?<=(?i:code|rrno|gnal|atus) )\d{1,3})\b(?![.,/-]?\d)"
    r"|(?<=returned )[45]\d\d\b"
    r"|(?:^|(?<=[:(] )|(?<=\())[45]\d\d(?=:? [A-Z]|\)|$)"  # "429 Too Many Requests"
    r"|(?i:\berror)[ \[][A-Z]{1,3}-?\d{3,5}\b"  # a compiler's: "error TS2304"
)
_OS_REASON = (
    r"(?:No such file(?: or directory)?|Permission denied|(?:Is|Not) a directory|File exists)"
)
_VARYING = re.compile(
    rf"(?P<code>{_CODE})"
    r"|(?<!\w)(?:'[^']*'|\"[^\"]*\"|`[^`]*`|‘[^’]*’|“[^”]*”)(?!\w)"
    r"|(?<![^\s(=\[])(?:[^\s/\\]*[/\\])+(?:[^\s:,;)\]]|[:,](?=\S))*"  # a path or an address
    rf"|(?<!\S)[^\s:]+(?=: {_OS_REASON})|(?:(?<=directory: )|(?<=such file: ))\S+"
    r"|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+"  # an email address
    r"|(?<![\w.-])[\w.-]*\w\.[a-z][a-z0-9]{0,3}\b(?!\.\w|\(\D)(?::\d+)*"  # a file name
    r"|[$€£#]?(?<![\w-])[\w-]*\d(?:[\w+-]|[.:,](?=\w))*"  # a number, or a word with a digit in it
    r"|(?i:\b[a-f]{8,}\b)"  # hex that happens to have no digit
    r"|(?<=[ _](?i:id)[ =])[A-Z]{4,}\b"
)
_DATE = re.compile(
    rf"(?:\b{_WEEKDAY},? )?(?:\b{_MONTH} #|# (?:of )?{_MONTH}\b|\b{_WEEKDAY},? #)|# ?[AaPp][Mm]\b"
)
_RUNS = re.compile(r"#(?:[,:]? ?#)+")


def failure_text(call: ToolCall, step_error: object = None) -> str:
    """What a failed call said, wherever its sender put that."""
    return call.error or content_text(call.output) or str(step_error or "")


def error_kind(message: str, arguments: Any = None) -> str:
    """The telling line, without what varies from call to call: "flight # is full on #".

    An error often repeats one of the call's `arguments`, so those are masked too.
    """
    text = _NEAR.sub(MASK, cause_of(message, arguments))
    for echo in _echoes(text, arguments):
        text = re.sub(rf"(?<![\w/.-]){re.escape(echo)}(?![\w/-]|\.\w)", MASK, text)
    text = _VARYING.sub(lambda match: match["code"] or MASK, text)
    return _RUNS.sub(MASK, _DATE.sub(MASK, text))[:KIND_CHARS].rstrip(" .") or NO_MESSAGE


def cause_of(message: str, arguments: Any = None) -> str:
    """The telling line, without its wrapping and with nothing masked."""
    text = _LABEL.sub("", _QUOTED_BODY.sub(r"\2", telling_line(message, arguments)))
    text = _REPR.sub(r"\1: \3", text)
    if len(text) > 2 and text[0] == text[-1] in "'\"" and text[0] not in text[1:-1]:
        return text[1:-1]
    return text


def telling_line(message: str, arguments: Any = None) -> str:
    """The line of an output that gives the cause, past banners, progress and help."""
    text = _unwrapped(message.strip())
    if len(text) > 2 * _CHARS_READ:
        text = f"{text[:_CHARS_READ]}\n{text[-_CHARS_READ:]}"
    if field := _FIELD_ERROR.search(text):
        return f"{field[1].rpartition('.')[2]}: {field[2]}"[:_LINE_CHARS]
    raw = _without_documents(text, arguments).splitlines()
    lines = [" ".join(_DECORATION.sub("", line).split())[:_LINE_CHARS] for line in raw]
    lines = [_POINTER.sub("", _TEST_RESULT.sub("", line)) for line in lines if line]
    exits = [match for line in lines[:3] + lines[-1:] if (match := _EXIT.fullmatch(line))]
    lines = [line for line in lines if all(line != match[0] for match in exits)]
    if len(lines) <= 1:
        return lines[0] if lines else f"exit code {exits[0][1]}" if exits else ""
    # A traceback ends with its cause, while a compiler's first error causes the rest.
    if raised := next(filter(None, map(_RAISED.match, reversed(lines))), None):
        rest = lines[len(lines) - lines[::-1].index(raised[0]) :]
        return " ".join([raised[1], *rest[: raised[1].endswith(":")]])
    said = [line for line in lines if not _ASIDE.search(line)]
    pointed = [line for line in said if not _SUMMED_UP.search(line)]
    for pattern, ordered in ((_LABELLED, pointed), (_CAUSE, pointed[::-1]), (_FAILING, pointed)):
        if line := next(filter(pattern.search, ordered), None):
            return line
    if summary := next(filter(_COUNTED.search, reversed(lines)), None):
        return summary.strip("=*_#~- ")
    if len(lines) <= _SHORT_LINES:
        return " ".join(said or lines)
    return (pointed or said or lines)[-1]


def gist(text: str, limit: int) -> str:
    """At most `limit` characters of a long output: its two ends, and its telling line."""
    if len(text) <= limit:
        return text
    line, gap = telling_line(text)[: limit // 3], " … "
    end = (limit - len(line)) // 2 - len(gap)
    head, tail = text[:end], text[-end:]
    return gap.join([head, tail] if line in head else [line, head, tail])


def _without_documents(text: str, arguments: Any) -> str:
    """An error may quote a long argument whole, and its lines are not the error's own."""
    for value in arguments.values() if isinstance(arguments, dict) else ():
        if isinstance(value, str) and "\n" in value.strip():
            text = text.replace(value, "")
    return text


def _unwrapped(text: str) -> str:
    """The message of an error that is, or ends in, a printed object. Its code comes first."""
    start = _JSON_START.search(text, 0, _PREFIX_CHARS)
    before, body = (text[: start.start()], text[start.start() :]) if start else ("", text)
    data = structure(body) if before.count("\n") <= 1 else body
    said = "\n".join(_messages(data, 0)) if isinstance(data, dict | list) else ""
    return before + said if said else text


def _messages(value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list) and value and depth < _DEEPEST:
        yield from _messages(value[0], depth + 1)
    elif isinstance(value, dict) and depth < _DEEPEST:
        said = dict.fromkeys(
            t for key in _MESSAGE_KEYS for t in _messages(value.get(key), depth + 1)
        )
        code = next((value[key] for key in _CODE_KEYS if type(value.get(key)) is int), None)
        place = value.get("loc") or value.get("path") or [value.get("field")]
        fields = [each for each in place if isinstance(each, str)] if type(place) is list else []
        if said:
            text = ": ".join(filter(None, [*fields[-1:], *said]))
            yield text if code is None else f"status {code}: {text}"


def _echoes(text: str, arguments: Any) -> list[str]:
    values = (value for found in flatten(arguments).values() for value in found)
    echoed = {v for v in values if isinstance(v, str) and _LEAST_ECHO <= len(v) < len(text)}
    return sorted((v for v in echoed if v in text and not v.isdigit()), key=lambda v: (-len(v), v))
