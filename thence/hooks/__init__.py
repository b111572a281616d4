"""`thence hook`, which a coding agent runs at each step, and `thence connect`, which sets it up.

The agent waits for the hook, so the command only relays the event to the stack's HTTP server, and
loads nothing but a little of the standard library. `replies` is the part that the server runs.
"""

import sys

PER_USER = "--per-user"
"""Do nothing on a machine where `thence connect --user` has named nobody."""

_USAGE = """usage: thence hook [--namespace NAME] [--user ID] [--per-user]

Reads one hook event of Claude Code or Codex on standard input, and writes the reply.
`thence connect` makes the agent run it."""
_OPTIONS = {"--namespace": "namespace", "-n": "namespace", "--user": "user", "-u": "user"}


def main(argv: list[str]) -> int:
    """Always returns 0, whatever goes wrong: to a coding agent, 2 means "block this step"."""
    try:
        if "-h" in argv or "--help" in argv or sys.stdin.isatty():
            print(_USAGE)
            return 0
        from thence.hooks.relay import relay

        given = sys.stdin.buffer.read()
        sys.stdout.write(relay(given, **_options(argv), per_user=PER_USER in argv))
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt):
        pass
    return 0


def _options(argv: list[str]) -> dict[str, str]:
    """argparse is slow to import, and exits with 2."""
    options, words = {}, iter(argv)
    for word in words:
        flag, has_value, value = word.partition("=")
        if flag in _OPTIONS:
            options[_OPTIONS[flag]] = value if has_value else next(words)
    return options
