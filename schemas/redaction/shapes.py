"""Finds credentials by their own shape: a vendor's prefix, a header, a URL, a command's option.

No pattern searches ahead without a bound unless it also consumes what it passes, so each is linear.
"""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import starmap

from thence.schemas.redaction.looks import REDACTED, is_random, is_stand_in, is_wordy
from thence.schemas.redaction.names import names_a_secret

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,8}-----"
    # Code that reads keys names the first line too, but has no key after it.
    r"(?=(?:\s|\\[rn]){1,20}[A-Za-z0-9+/=]{4,}+(?:[\r\n\\]|\Z| ?-)|.{0,160}?[A-Za-z0-9+/]{40})"
    r".*?(?:-----END [A-Z0-9 ]{1,40}-----|\Z)",
    re.DOTALL,
)

_PREFIXES = """
    sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt- glptt-
    xoxa- xoxb- xoxe- xoxp- xoxr- xoxs- xapp- AIza GOCSPX- ya29. hf_ npm_ pypi-AgE rubygems_ gsk_
    xai- pplx- r8_ nvapi- tvly- pcsk_ lsv2_ dop_v1_ doo_v1_ shpat_ shpss_ shpca_ sq0atp- sq0csp- SG.
    hvs. hvb. dckr_pat_ glsa_ glc_ sbp_ lin_api_ ntn_ figd_ PMAK- ATATT sntrys_ sntryu_ dp.st.
    dp.pt. pscale_tkn_ pscale_pw_ tskey- xkeysib- AGE-SECRET-KEY- thence_
""".split()  # noqa: SIM905 (as a list it takes seventy lines)
"""What issuers put before their keys so that scanners can find them."""
_START = r"(?:(?<![A-Za-z0-9_])|(?<=\\[nrt])|(?<=%3D))"
_OPTION_VALUE = r"""(?P<secret>(?<=')[^'\n]{1,200}|(?<=")[^"\n]{1,200}|[^\s"']++)"""
_ARGUMENTS = r"(?:[^\n|;&]|(?<=\\)\n){0,200}?"
"""What may lie between a program and one of its options."""
_PASSWORD_OPTIONS = [
    ("mysql mariadb", "mysql|mariadb", "-p"),
    ("sshpass login mongo", r"(?:sshpass|(?:docker|podman|az|oc) login|mongosh)(?= )", "-p "),
    ("-cli", "(?:redis|valkey)-cli", "-a "),
    ("ldap", r"\bldap[a-z]{3,8}(?= )", "-w "),
    ("zip", r"\b(?:un)?zip(?= )", "-[a-z]{0,4}P ?"),
    ("7z rar", r"\b(?:7z[arz]?|(?:un)?rar)(?:\.exe)?(?= [a-z] )", "-h?p"),
    ("secret", r"\bgh secret set", "--body[ =]|-b ?"),
    ("openssl", r"\bopenssl(?= )", "-k "),
    ("pass:", "", """-pass(?:in|out|word)? ["']?pass:"""),
    ("storepass keypass", "", "-(?:src|dest)?(?:store|key)pass "),
    ("sqlcmd", r"\bsqlcmd", "-P ?"),
    ("ssh-keygen", r"\bssh-keygen", "-[NP] "),
    ("smbclient", r"\bsmbclient", r"-U ?[^\s%]{1,99}+%"),
]
"""Hints, programs, and the option after which each takes a password. "" is any program."""
_EXAMPLE_PASSWORDS = ("pass", "password", "passwd", "pwd", "pw", "token", "key")


def _is_filled_in(value: str) -> bool:
    return not is_stand_in(value) and value.lower().strip("[]") not in _EXAMPLE_PASSWORDS


def _is_generated(value: str) -> bool:
    """Some stretch of it is long and no word, which `sk-learn-0.24-compatible` has not."""
    parts = re.split(r"[_.-]", value[:200])
    is_noise = any(len(part) >= 20 or (len(part) >= 9 and not is_wordy(part)) for part in parts)
    return is_noise and not is_stand_in(value)


class _Shape:
    """A pattern whose `secret` group goes if it passes `test`.

    It is only compiled and run if one of its `hints` occurs, which spares most text the cost.
    """

    def __init__(
        self, hints: str, pattern: str, test: Callable[[str], bool] = _is_filled_in
    ) -> None:
        self.hints, self._pattern, self._test = hints.lower().split(), pattern, test

    @cached_property
    def _compiled(self) -> re.Pattern[str]:
        return re.compile(self._pattern)

    def redact(self, text: str) -> str:
        return self._compiled.sub(self._replacement, text)

    def _replacement(self, found: re.Match[str]) -> str:
        if not self._test(found["secret"]):
            return found[0]
        start, end = (position - found.start() for position in found.span("secret"))
        return found[0][:start] + REDACTED + found[0][end:]


def _option(hints: str, program: str, option: str) -> _Shape:
    command = f"(?:{program}){_ARGUMENTS}" if program else ""
    return _Shape(hints, rf"""{command} (?:{option})["']?{_OPTION_VALUE}""")


_SHAPES = [
    _Shape(
        "authorization",
        r"""(?i)(?<![a-z_])authorization\\?["']?\]?\s{0,4}[:=]\s{0,4}\\?["']?"""
        r"(?:[a-z-]{3,12} )?(?P<secret>[\w.~+/=:-]{6,}+)(?![(\[])",
        lambda value: not is_wordy(value) and _is_filled_in(value),
    ),
    _Shape(
        "authorization",
        r"""(?i)authorization\\?["']?: ?\\?["']?(?:bearer|basic|token) (?P<secret>[\w.~+/=-]++)""",
        lambda value: _is_filled_in(value) and not (is_wordy(value) and names_a_secret(value)),
    ),
    _Shape("bearer", r"(?i)\bbearer\s{1,4}(?P<secret>[\w.~+/=-]{8,}+)", is_random),
    _Shape(
        "cookie",
        r"""(?i)\bcookie\\?(?:["']: ?\\?["']|: {0,4}|[ ]["'])"""
        r"""(?P<secret>[\w.-]{1,99}=[^\n"'\\]++)""",
        lambda pairs: any(is_random(pair.partition("=")[2]) for pair in pairs.split(";")),
    ),
    _Shape(
        "://",
        # What follows a port number is a path or a query, even if an "@" comes later in it.
        r"""://[^\s/:?#"']{0,200}+:(?!\d{1,5}[/?#,;"'])"""
        r"""(?P<secret>[^\s/"']{1,200}|[^\s@"']{1,200})@(?=[\w\[{$<%/])""",
    ),
    _Shape("://", r"https?://(?P<secret>[A-Za-z0-9_-]{20,200}+):?@", is_random),
    _Shape(
        "key= sig= signature=",
        r"(?i)[?&](?:key|sig|[\w-]{0,12}signature)=(?P<secret>[\w%+/=-]{16,}+)",
        is_random,
    ),
    _Shape("pwd=", r"""(?i)(?:;\s?pwd=|\bpwd=(?=[^\s/;]{1,200};))(?P<secret>[^\s;"'\\]++)"""),
    _Shape("curl", rf"""(?<!\S)(?:-u|--user)[ =]?["']?[^\s:]{{1,200}}+:{_OPTION_VALUE}"""),
    *starmap(_option, _PASSWORD_OPTIONS),
    _Shape(
        "htpasswd",
        # With -b the password comes last: after the file, which -n leaves out, and the user.
        rf"\bhtpasswd(?={_ARGUMENTS} -[A-Za-z]{{0,6}}b)(?>(?: -\w{{0,6}}C ?\d+| -\w++)+)"
        r"""(?: (?:""|''|[^\s|;&<>)`]{1,200}+)){1,2} (?![|;&<>#]|\d>)["']?"""
        r"""(?P<secret>(?<=')[^'\n]{1,200}|(?<=")[^"\n]{1,200}|[^\s"'`;|)]++)""",
    ),
    _Shape("chpasswd", r"""echo ["']?\w{1,40}:(?P<secret>[^\s"'|]{1,200}+).{0,12}chpasswd"""),
    _Shape("identified", rf"""(?i)identified (?:with \w{{1,40}} )?by ["']{_OPTION_VALUE}"""),
    _Shape("sudo", r"""echo ["']?(?P<secret>[^\s"']{1,200}+)["']? ?\| ?sudo -S"""),
    _Shape(
        "auth",
        r"""(?i)(?:auth=\(|basic_?auth\()["'][^"'\n]{1,99}["'], ?["'](?P<secret>[^"'\n]{1,200})""",
        lambda value: not is_wordy(value) and _is_filled_in(value),
    ),
    _Shape("securestring", rf"""ConvertTo-SecureString (?:-String )?["']{_OPTION_VALUE}"""),
    _Shape("machine", r"\bmachine\s\S{1,99}\s+login\s\S{1,99}\s+password\s(?P<secret>\S++)"),
    _Shape(
        "hooks.slack.com /api/webhooks/",
        r"(?:hooks\.slack\.com/services|/api/webhooks/\d{1,30})/(?P<secret>[\w/-]{20,}+)",
        _is_generated,
    ),
    _Shape(":aa", r"(?<!\d)(?P<secret>\d{8,10}:AA[\w-]{30,}+)"),  # Telegram's
    _Shape(
        "eyj",
        rf"{_START}(?P<secret>eyJ[\w-]{{8,}}+(?:\.[\w-]*+){{0,4}})",
        lambda token: token.count(".") >= 2,
    ),
    _Shape("akia asia", rf"{_START}(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{{16}})\b"),
    *(
        _Shape(
            prefix,
            rf"{_START}(?P<secret>{re.escape(prefix)}[\w-]{{14,}}+(?>(?:\.[\w-]{{16,}}+)*)=*)",
            _is_generated,
        )
        for prefix in _PREFIXES
    ),
]
_HINTS = [(hint, shape) for shape in _SHAPES for hint in shape.hints]
_ANY_HINT = re.compile("|".join(re.escape(hint) for hint, _ in _HINTS))
_SHORT_CHARS = 200
"""Below this, one search for all hints is quicker than a search for each."""


def redact_private_keys(text: str) -> str:
    return _PRIVATE_KEY.sub(REDACTED, text) if "PRIVATE KEY" in text else text


def redact_shapes(text: str) -> str:
    lowered = text.lower()
    if len(text) < _SHORT_CHARS and not _ANY_HINT.search(lowered):
        return text
    for shape in dict.fromkeys(shape for hint, shape in _HINTS if hint in lowered):
        text = shape.redact(text)
    return text
