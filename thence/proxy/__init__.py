"""`thence proxy`, which stands between an MCP host and a server that it leaves unchanged.

The host starts it as it would any local server. `conversation` decides what Thence adds, and
`local` and `remote` are the two ways of reaching the real server.
"""

import argparse
import logging
import signal
import sys
import threading
from collections.abc import Callable
from typing import Protocol

from thence.client import Client
from thence.pipeline.settings import Settings
from thence.proxy.conversation import McpConversation
from thence.proxy.local import LocalServer
from thence.proxy.messages import LineWriter
from thence.proxy.remote import RemoteServer
from thence.schemas.errors import InvalidInputError
from thence.timeline import courier

_BAD_INPUT = 2


class Upstream(Protocol):
    """The real server."""

    def send(self, line: bytes) -> None:
        """Pass on one line from the host."""

    def hang_up(self) -> None:
        """The host will send no more."""

    def interrupt(self, number: int) -> None:
        """The proxy has been sent this signal."""

    def serve(self, deliver: Callable[[bytes], None]) -> int:
        """Hand each of its lines to `deliver`. When it has ended, return an exit code."""


def main(argv: list[str]) -> int:
    given = _arguments(argv)
    logging.basicConfig(format="thence proxy: %(message)s")  # a host shows stderr in its logs
    try:
        # A host starts it in any project that is opened, whose .env could name another server.
        settings = Settings.load(dotenv=False)
        client = Client(given.namespace, settings=settings, rules=given.rules)
        if given.user is not None:
            client = client.for_user(given.user)
        server: Upstream = (
            LocalServer(given.command) if given.command else RemoteServer(given.url, given.header)
        )
    except InvalidInputError as error:
        print(f"error: {error}", file=sys.stderr)
        return _BAD_INPUT

    courier.never_wait(client)
    to_host = LineWriter(sys.stdout.fileno())
    conversation = McpConversation(
        client, server.send, to_host.write, guard=given.guard or given.rules is not None
    )
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: server.interrupt(number))
    threading.Thread(target=_listen, args=[conversation, server], daemon=True).start()
    try:
        return server.serve(conversation.from_server)
    finally:
        conversation.end()


def _listen(conversation: McpConversation, server: Upstream) -> None:
    # Not `sys.stdin` itself: Python aborts if it exits while a thread is reading that.
    with open(sys.stdin.fileno(), "rb", closefd=False) as lines:
        try:
            for line in lines:
                conversation.from_host(line)
        finally:
            server.hang_up()


def _arguments(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "thence proxy",
        usage="%(prog)s [OPTIONS] -- COMMAND...\n       %(prog)s [OPTIONS] --url URL",
        description="Stand in for an MCP server: record its tool calls, and advise on them.",
    )
    add = parser.add_argument
    add("-n", "--namespace", metavar="NAME", help="instead of THENCE_NAMESPACE")
    add("-u", "--user", metavar="ID", help="record and advise for this user")
    add("--guard", action="store_true", help="stop doomed calls once, and add remedies to errors")
    add("--rules", metavar="FILE", help="guard from this file too, with or without a stack")
    add("--url", help="of a remote MCP server that speaks Streamable HTTP")
    add(
        "-H",
        "--header",
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help="to send to a remote server; $VARIABLE is read from the environment",
    )
    add("command", nargs=argparse.REMAINDER, metavar="COMMAND", help="that starts a local server")
    given = parser.parse_args(argv)
    if given.command[:1] == ["--"]:
        del given.command[0]
    if bool(given.command) == bool(given.url):
        parser.error("give either the server's command, after --, or its --url")
    if given.header and given.command:
        parser.error("--header goes with --url")
    return given
