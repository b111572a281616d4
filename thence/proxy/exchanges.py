"""HTTP requests to one address, whose replies are read as they come and can be broken off.

It uses `http.client`, since a pool of urllib3's cannot abort a request that awaits its headers.
"""

import contextlib
import io
import socket
import ssl
import string
from collections import deque
from collections.abc import Iterator, Mapping
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from urllib.parse import quote, urljoin, urlsplit

from urllib3.util import wait_for_read

from thence.schemas.errors import InvalidInputError

NETWORK_ERRORS = (OSError, HTTPException, ValueError)
"""A `ValueError` is for a header that cannot be sent, such as a server's own session id."""
_CONNECT_SECONDS = 10
_RESUME_SECONDS = 1.0
"""The pause before a stream is opened again, unless the server has named its own."""


class Endpoint:
    """A server's address, and the connections to it that are not in use."""

    def __init__(self, url: str) -> None:
        try:
            self._url = urlsplit(url.strip())
            self._port = self._url.port
        except ValueError as error:
            raise InvalidInputError(f"--url: {error}") from None
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise InvalidInputError("--url: should look like https://host/mcp")
        if self._url.username is not None:
            raise InvalidInputError("--url: give credentials with --header, not in the address")
        self.origin = f"{self._url.scheme}://{self._url.netloc}"
        """For messages. The rest of the address may hold a key."""
        self.idle: deque[HTTPConnection] = deque()

    @property
    def target(self) -> str:
        path = self._url._replace(scheme="", netloc="", fragment="").geturl()
        return quote(path, string.punctuation) or "/"

    def move(self, location: str) -> bool:
        """Follow a redirect from now on, unless it would take the headers to another server."""
        moved = urlsplit(urljoin(self._url.geturl(), location))
        if moved[:2] == self._url[:2]:
            self._url = moved
        return moved == self._url

    def connection(self) -> HTTPConnection:
        with contextlib.suppress(IndexError):
            while wait_for_read((kept := self.idle.pop()).sock, 0):  # the server has closed it
                kept.close()
            return kept
        host = self._url.netloc
        fresh = (
            HTTPSConnection(host, timeout=_CONNECT_SECONDS, context=self._tls)
            if self._url.scheme == "https"
            else HTTPConnection(host, timeout=_CONNECT_SECONDS)
        )
        fresh.connect()
        return fresh

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return ssl.create_default_context()


class Bookmark:
    """How far a stream of events has been read, and so how to resume it."""

    event_id: str | None = None
    pause = _RESUME_SECONDS


class HttpExchange:
    """One request, which is sent at once. With no `seconds`, its reply may take any time."""

    def __init__(
        self,
        endpoint: Endpoint,
        method: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        seconds: float | None = None,
    ) -> None:
        self._endpoint, self._connection = endpoint, endpoint.connection()
        self._socket: socket.socket | None = self._connection.sock
        self._connection.sock.settimeout(seconds)
        self._connection.request(method, endpoint.target, body, headers)

    @cached_property
    def reply(self) -> HTTPResponse:
        return self._connection.getresponse()

    def texts(self, bookmark: Bookmark) -> Iterator[str]:
        """The body, or the data of each event if the body is a stream of them."""
        if self.reply.headers.get_content_type() == "text/event-stream":
            yield from _events(self.reply, bookmark)
        elif body := self.reply.read().strip():
            yield body.decode("utf-8-sig", "replace")
        if self._socket and self._connection.sock:
            self._socket = None
            self._endpoint.idle.append(self._connection)

    def abort(self) -> None:
        """Another thread may be waiting for the reply, and is woken."""
        if connected := self._socket:
            self._socket = None
            with contextlib.suppress(OSError):
                socket.socket.shutdown(connected, socket.SHUT_RDWR)  # beneath any TLS


def _events(reply: HTTPResponse, bookmark: Bookmark) -> Iterator[str]:
    fields: list[tuple[str, str]] = []
    for line in io.TextIOWrapper(reply, "utf-8-sig", "replace"):
        if line != "\n":
            name, _, value = line.removesuffix("\n").partition(":")
            fields.append((name, value.removeprefix(" ")))
            continue
        event, data = dict(fields), "\n".join(value for name, value in fields if name == "data")
        fields = []
        bookmark.event_id = event.get("id", bookmark.event_id)
        if event.get("retry", "").isdecimal():
            bookmark.pause = int(event["retry"]) / 1000
        if data and event.get("event", "") in ("", "message"):
            yield data
