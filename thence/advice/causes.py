"""Reads an error for what it says of its cause: whose fault it is, and which word of the call."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from thence.advice.parts import CallPart, Parts

_AWAY_CODE = re.compile(r"(?<![\w.#-])(?:408|429|5\d\d)(?![\w-]|\.\d)")
_OF_A_NAME = re.compile(
    r"(?i)no such (?!host)|un(?:known|recogni[sz]ed) (?!error|host)|required|invalid"
)
"""Such an error is about an argument or a column, even one that is called "timeout"."""
_AWAY = re.compile(
    r"(?i)too many (?:requests|connections)|rate.?limit"
    r"|throttl|overload|quota exceeded|deadline.?exceeded"
    r"|time(?:d )?-?out(?:error|exception)?\b(?! (?:must|is|should))"
    r"|(?:service|server|backend|upstream|temporarily)\W?(?:is )?(?:\w+ )?"
    r"(?:unavailable|down|busy)|bad gateway|internal (?:server )?error|unreachable"
    r"|connect(?:ion)? ?(?:error|refused|reset|aborted|closed|failed|lost)|(?:to|not) connect\b"
    r"|\bE(?:CONN\w+|TIMEDOUT|AI_AGAIN|NOTFOUND)\b|name resolution|resolve host|network error"
    r"|try again (?:later|in)|retry (?:later|after)|for maintenance|database is locked"
)
_REPORTED = re.compile(
    r"(?m)AssertionError|^\W*assert(?:ion)?\b|^\W*FAIL(?:ED|URES?)?\b|\btest\w*(?: \S+)? failed\b"
    r"|(?i:\b\d+ (?:\w+ )?(?:failed|failing|failures?|problems?|issues?)\b|\bfound \d+ errors?\b)"
    r"|^\S+\.\w+[:(]\d+[:,)]"  # a compiler's or a linter's finding
)
_UNFINISHED = re.compile(
    r"(?i)\b(?:still|are|is|checks?|job|status\W+) ?(?:pending|running|queued|in.progress)\b"
    r"|\tpending\t|\bnot (?:yet )?(?:ready|finished|done)\b"
)
_FORBIDS = re.compile(r"(?i)\b(?:can(?:not|'t)|must|only|not allowed|already)\b")
_SILENT = re.compile(r"exit code -?\d+")
_ABSENT = re.compile(
    r"(?i)no such|not (?:be )?(?:\w+ )?(?:found|exist|defined|installed|recogni[sz]ed|supported)"
    r"|n't (?:\w+ )?(?:exist|support|find)|no \w+ (?:named|to make|called)|has no"
    r"|not (?:an? )?valid"
    r"|un(?:known|defined|recogni[sz]ed|supported|expected)|not a \w+ (?:sub)?command|not find"
    r"|not match any|missing script|illegal|invalid|syntax|extra (?:input|field)|bad option"
    r"|not (?:allowed|permitted)|no longer|deprecated|ambiguous|not_?found|cannot (?:access|stat)"
)
_UNHEARD_OF = re.compile(
    r"(?i)\b(?:un(?:known|recogni[sz]ed|supported|expected)|no such|extra|additional|invalid)"
    r" (?:\w+ )?(?:arg|param|option|field|propert|key|input|tool|function)"
    r"|not (?:an? )?(?:valid|known|registered|available) (?:tool|function)"
    r"|\btool\b\W+\S+ (?:is |was |does )?not (?:found|exist)|\btool not found|no (?:tool|function) "
)
_NO_PROGRAM = (
    r"(?i)(?:not found: |not find |no such file or directory: )\W?{word}\W?$"
    r"|(?<![\w/.-]){word}\W?(?:: | is )(?:command )?(?:not (?:found|recog|inst)|no such|permission)"
)
_NAME_PIECE = re.compile(r"[a-z]{3,}")
_QUOTED = re.compile(r"(?<!\w)(?:'[^']+'|\"[^\"]+\"|`[^`']+[`']|‘[^’]+’|“[^”]+”)")
_NEAR = re.compile(r"\bnear ['\"`][<({]?([^\s'\"`>)}]+)")
_OFFER = re.compile(
    r"(?i)\b(?:one of|did you mean|perhaps you meant|maybe you meant|most similar \w+ (?:is|are)"
    r"|(?:available|valid|allowed|supported|possible|accepted|expected) \w+(?: are| is|:)"
    r"|choose from|should be(?= ['\"])|candidate bindings)\b:?"
)
_OFFERED = re.compile(r"[^\s,'\"`‘’“”\[\](){}|]+")
_LISTED = re.compile(r"\s*(?:,|\||\bor\b|\band\b)\s*")


def is_outage(kind: str) -> bool:
    """Whether a kind of error says that the service was away, whatever the call was."""
    return bool(_AWAY_CODE.search(kind) or (_AWAY.search(kind) and not _OF_A_NAME.search(kind)))


def reads_as_report(message: str, kind: str) -> bool:
    """Whether a failure reads as what the agent asked for: a red test, findings, "not yet"."""
    is_waiting = _UNFINISHED.search(message) and not _FORBIDS.search(kind)
    return bool(is_waiting or _SILENT.fullmatch(kind) or _REPORTED.search(message))


def rejects(cause: str, part: CallPart) -> bool:
    """Whether the error says that the part is itself wrong, and not that it was used wrongly.

    "limit must be at most 50" names an argument, and calls may well need that argument.
    """
    wording = _UNHEARD_OF if part.role in ("tool", "argument") else _ABSENT
    return bool(wording.search(cause))


class _Mention(NamedTuple):
    """The greater, the likelier to be what the error is about."""

    quoted: bool
    first_quote: int
    role_named: bool
    end: int
    length: int
    has_role: bool


def named(cause: str, parts: Parts) -> dict[CallPart, _Mention]:
    """The parts of a call that the cause of its error mentions."""
    said = _OFFER.split(cause, 1)[0]
    if near := _NEAR.search(said):  # it quotes all the rest of the statement
        said = f"{said[: near.start()]}'{near[1]}'"
    folded, quotes = said.casefold(), [each.span() for each in _QUOTED.finditer(said)]
    found: dict[CallPart, _Mention] = {}
    for part, written in parts.items():
        if written.casefold() in folded or part.word.casefold() in folded:
            mentions = list(_mentions(part, written, said, quotes))
            found |= {part: max(mentions)} if mentions else {}
    return found


def blamed(cause: str, parts: Parts) -> list[CallPart]:
    """The one word that the error is most about, in each place that it may be banned from."""
    mentions = named(cause, parts)
    if not _UNHEARD_OF.search(cause):
        if _ABSENT.search(cause) and all(part.role in ("tool", "argument") for part in mentions):
            return _implied(cause, parts)
        mentions = {p: m for p, m in mentions.items() if p.role not in ("tool", "argument")}
    best = max(mentions.values(), default=None)
    return [part for part, mention in mentions.items() if mention == best]


def _implied(cause: str, parts: Parts) -> list[CallPart]:
    """The value of `file_path`, for "File does not exist", if no other argument fits."""
    said = set(_NAME_PIECE.findall(cause.casefold()))
    values = [
        part
        for part in parts
        if part.role == "value" and said.intersection(_NAME_PIECE.findall(part.argument)[:1])
    ]
    return values if len(values) == 1 else []


def offered(message: str) -> list[str]:
    """What an error says would do: "must be one of a, b or c", "Did you mean status?"."""
    if not (offer := _OFFER.search(message)):
        return []
    rest = message[offer.end() :].strip().splitlines()
    listing = re.split(r"[.?](?:\s|$)|[\])](?!\w)| \[type=", rest[0], maxsplit=1)[0] if rest else ""
    if quoted := _QUOTED.findall(listing):
        return [each[1:-1] for each in quoted]
    items = [_OFFERED.findall(each) for each in _LISTED.split(listing)]
    return [words[0] for words in items if words] if all(len(each) <= 1 for each in items) else []


def _mentions(
    part: CallPart, written: str, said: str, quotes: list[tuple[int, int]]
) -> Iterator[_Mention]:
    if part.role == "program":  # a program puts its own name before whatever it says
        if not re.search(_NO_PROGRAM.format(word=re.escape(written)), said):
            return
    elif not re.search(r"[^\d\W]|^[&|;]", written):
        return
    role_named = bool(re.search(rf"(?i)\b{part.role}\b", said))
    for form in {written, part.word}:
        pattern = rf"(?<![\w-]){re.escape(form)}(?![\w/-]|\.\w)"
        for match in re.finditer(pattern, said, re.I * (part.role != "value")):
            inside = [at for at, (a, b) in enumerate(quotes) if a < match.start() < b]
            # A word of prose is likely to be in an error's own wording too.
            if part.role == "word" and not (inside and quotes[inside[0]][1] == match.end() + 1):
                continue
            if inside or len(form) > 1:
                first = -inside[0] if inside else 0
                structural = (part.role == "word") == ("syntax" in said.casefold())
                yield _Mention(bool(inside), first, role_named, match.end(), len(form), structural)
