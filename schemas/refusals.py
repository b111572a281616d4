"""The one rule for whether a person refused a call, or cut it short.

Programs report that as they would an error, but it says nothing about the call. So such a call is
neither a failure nor a success: its status is `unknown`, and its `error` keeps the words.
"""

import re

REFUSED = "The call was refused by the user."
INTERRUPTED = "The call was interrupted by the user."
"""For a source that has a flag, and no words of its own."""

_CALL = r"(?:tool|call|use|command|exec|execution|patch|request|action|operation|permission)"
_ENDED = r"(?:refused|rejected|denied|declined|aborted|cancell?ed|interrupted|skipped)"
_PERSON = r"(?:the\ |a\ )?(?:user|human|operator|reviewer)"

# What was refused must be the call: "the order was cancelled by the user" is a tool's own error.
_REFUSAL = re.compile(
    rf"""\A\s*(?:\{{\s*"error":\s*")?
    (?:<\w+>|(?:exit\ code|wall\ time).*\n|[\w.]*(?:error|failed)[^:\n]{{0,30}}:\ )?
    \W{{0,2}}(?:
        (?:(?:the|this|mcp)\ )?(?:{_CALL}\ ){{0,3}}(?:was\ )?{_ENDED}\ by\ {_PERSON}
            (?![\w'-])(?!\ (?!after|for|with|before)\w)
      | {_PERSON}\ (?:has\ )?
            (?:{_ENDED}|did\ not\ approve|doesn't\ want\ to\ (?:proceed\ with|take))
            (?:(?:\ (?:the|this|mcp))*\ {_CALL}\b|\.?\s*\Z)
      | (?:the\ )?tool\ (?:call|execution)\ was\ (?:denied|not\ approved|interrupted)\b
      | permission\ (?:to\ use\ [^\n]*\ has\ been|for\ this\ (?:tool\ use|action)\ was)\ denied
        # Nobody has said yes.
      | this\ (?:bash\ )?command\ [^\n]{{0,80}}requires?\ approval
      | claude\ requested\ permissions\ [^\n]*haven't\ granted
        # Ctrl-C, in Python and in a shell.
      | KeyboardInterrupt\b | exit\ code\ 130\b | aborted\Z
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def is_refusal(error: str) -> bool:
    """Whether an error, judged by how it begins, is a person's refusal or interrupt.

    >>> is_refusal("aborted by user after 2.5s"), is_refusal("Access denied for user 'ana'")
    (True, False)
    """
    return _REFUSAL.match(error) is not None
