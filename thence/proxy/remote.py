"""A server at a URL, reached by MCP's Streamable HTTP, with sessions (to 2025) or without."""

import contextlib
import logging
import queue
import re
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from http import HTTPStatus

from thence.proxy.exchanges import NETWORK_ERRORS, Bookmark, Endpoint, HttpExchange
from thence.proxy.headers import SESSION, VERSION, Routing, operator_headers
from thence.proxy.messages import (
    INTERNAL_ERROR,
    Message,
    RequestId,
    cancelled_id,
    decode,
    encode,
    messages_in,
    part,
    reply_id,
    reply_to,
    request_id,
    stated,
)

log = logging.getLogger(__name__)

_CONTENT = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
_INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
_MOVED = (HTTPStatus.TEMPORARY_REDIRECT, HTTPStatus.PERMANENT_REDIRECT)
_ACCEPT_SECONDS = 10
"""For what a server need only accept. A request has no limit but its host's patience."""
_PARTING_SECONDS = 1
"""For replies that are under way, and then for ending the session. Hosts allow about two."""
_RESUMPTIONS = 3
"""Tries in a row at opening a broken stream again."""
_LONGEST_PAUSE_SECONDS = 30


@dataclass
class _Post:
    """One line from the host, on its way."""

    line: bytes
    message: Message
    """Its first, if it is a batch."""
    owed: set[RequestId]
    """The requests in it that have had no reply."""
    session: str | None = None
    exchange: HttpExchange | None = None
    bookmark: Bookmark = field(default_factory=Bookmark)


class RemoteServer:
    """Every request gets a reply: if the server gives none, an error that says why."""

    def __init__(self, url: str, headers: Iterable[str]) -> None:
        self._endpoint = Endpoint(url)
        self._headers = _CONTENT | operator_headers(headers)
        self._routing = Routing()
        self._session: dict[str, str] = {}
        """The headers that a handshake has settled."""
        self._handshake = b""
        self._renewing = threading.Lock()
        self._posts: dict[RequestId, _Post] = {}
        self._stateless = False
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def send(self, line: bytes) -> None:
        """Lines go out in order. Each request's reply is then awaited by a thread of its own."""
        if not (messages := messages_in(decode(line))):
            return
        ids = {id for message in messages if (id := request_id(message)) is not None}
        post = _Post(line, messages[0], ids)
        if ids:
            self._stateless = bool(stated(post.message, "protocolVersion"))
            self._posts.update(dict.fromkeys(ids, post))
        if post.message.get("method") == "initialize":
            self._handshake, self._session = line, {}
        if (id := cancelled_id(post.message)) is not None:
            self._cancel(id)
            if self._stateless:  # there, hanging up on a request is what cancels it
                return
        try:
            self._begin(post)
        except NETWORK_ERRORS as error:
            self._give_up(post, _unreachable(error))
            return
        if ids:
            threading.Thread(target=self._finish, args=[post], daemon=True).start()
        else:
            self._finish(post)
            if post.message.get("method") == _INITIALIZED["method"]:
                self._start_listening()

    def hang_up(self) -> None:
        deadline = time.monotonic() + _PARTING_SECONDS
        while self._posts and time.monotonic() < deadline:
            time.sleep(0.01)
        self._lines.put(None)

    def interrupt(self, number: int) -> None:
        self._lines.put(None)

    def serve(self, deliver: Callable[[bytes], None]) -> int:
        for line in iter(self._lines.get, None):
            deliver(line)
        if SESSION in self._session:
            with contextlib.suppress(*NETWORK_ERRORS):
                self._ask("DELETE", {}, seconds=_PARTING_SECONDS).reply.close()
        return 0

    def _ask(
        self,
        method: str,
        headers: dict[str, str],
        body: bytes | None = None,
        seconds: float | None = None,
    ) -> HttpExchange:
        every = self._headers | self._session | headers
        return HttpExchange(self._endpoint, method, every, body, seconds)

    def _begin(self, post: _Post) -> HttpExchange:
        post.session = self._session.get(SESSION)
        seconds = None if post.owed else _ACCEPT_SECONDS
        post.exchange = self._ask("POST", self._routing.headers(post.message), post.line, seconds)
        return post.exchange

    def _finish(self, post: _Post) -> None:
        assert post.exchange is not None
        try:
            exchange = post.exchange
            if self._may_try_again(post, exchange):
                exchange = self._begin(post)
            if exchange.reply.status >= HTTPStatus.MULTIPLE_CHOICES:
                self._refused(post, exchange)
                return
            if post.message.get("method") == "initialize":
                self._join(exchange)
            self._relay(post, exchange)
            why = "ended its reply without an answer"
        except NETWORK_ERRORS as error:
            why = _unreachable(error)
        self._resume(post)
        if post.owed:
            self._give_up(post, why)

    def _may_try_again(self, post: _Post, exchange: HttpExchange) -> bool:
        """After a redirect, or the end of the session. Either way, the request was not run."""
        reply = exchange.reply
        if reply.status in _MOVED:
            return self._endpoint.move(reply.headers.get("location", ""))
        if reply.status != HTTPStatus.NOT_FOUND or post.session is None or not post.owed:
            return False
        with self._renewing:
            if self._session.get(SESSION) == post.session:
                self._renew()
        return True

    def _renew(self) -> None:
        """Shake hands again as the host did. It cannot, since over a pipe no session ever ends."""
        greeting = HttpExchange(
            self._endpoint, "POST", self._headers, self._handshake, _ACCEPT_SECONDS
        )
        list(greeting.texts(Bookmark()))
        if greeting.reply.status == HTTPStatus.OK:
            self._join(greeting)
            list(self._ask("POST", {}, encode(_INITIALIZED), _ACCEPT_SECONDS).texts(Bookmark()))
            self._start_listening()

    def _join(self, greeting: HttpExchange) -> None:
        if session := greeting.reply.headers.get(SESSION):
            self._session[SESSION] = session

    def _relay(self, post: _Post, exchange: HttpExchange) -> None:
        for text in exchange.texts(post.bookmark):
            if not (messages := messages_in(decode(text))):
                continue
            answered = post.owed.intersection(map(reply_id, messages))
            if answered and post.message.get("method") == "initialize":
                if isinstance(version := part(messages[0], "result", "protocolVersion"), str):
                    self._session[VERSION] = version
            elif answered and post.message.get("method") == "tools/list":
                self._routing.learn(messages[0])
            self._lines.put(re.sub("[\r\n]", " ", text).encode() + b"\n")
            self._settle(post, answered)

    def _resume(self, post: _Post) -> None:
        """A server that numbers its events may close a stream, and give the rest on request."""
        tries = 0
        while post.owed and (before := post.bookmark.event_id) and tries < _RESUMPTIONS:
            time.sleep(post.bookmark.pause)
            with contextlib.suppress(*NETWORK_ERRORS):
                post.exchange = self._ask("GET", {"last-event-id": before})
                if post.exchange.reply.status == HTTPStatus.OK:
                    self._relay(post, post.exchange)
            tries = tries + 1 if post.bookmark.event_id == before else 0

    def _start_listening(self) -> None:
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        """For what the server says unasked, as long as the session lasts."""
        stream, session, failures = _Post(b"", {}, set()), self._session.get(SESSION), 0
        while self._session.get(SESSION) == session:
            last = stream.bookmark.event_id
            failures += 1
            with contextlib.suppress(*NETWORK_ERRORS):
                exchange = self._ask("GET", {"last-event-id": last} if last else {})
                if exchange.reply.status == HTTPStatus.OK:
                    failures = 1
                    self._relay(stream, exchange)
                elif exchange.reply.status < HTTPStatus.INTERNAL_SERVER_ERROR:  # it offers none
                    return
            time.sleep(min(stream.bookmark.pause * failures, _LONGEST_PAUSE_SECONDS))

    def _cancel(self, id: RequestId) -> None:
        if post := self._posts.get(id):
            self._settle(post, {id})
            if self._stateless and post.exchange:
                post.exchange.abort()

    def _refused(self, post: _Post, exchange: HttpExchange) -> None:
        """The server's own error is passed on, under the id that it may not have read."""
        status = exchange.reply.status
        error = part(decode("".join(exchange.texts(post.bookmark))), "error")
        if post.owed and isinstance(part(error, "code"), int) and part(error, "message"):
            self._fail(post, error)
        elif status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            self._give_up(post, f"answered HTTP {status}. Check the proxy's --header")
        elif status < HTTPStatus.BAD_REQUEST:
            self._give_up(post, f"redirects (HTTP {status}). Give the proxy its final --url")
        else:
            self._give_up(post, f"answered HTTP {status}")

    def _give_up(self, post: _Post, why: str) -> None:
        text = f"The MCP server at {self._endpoint.origin} {why}."
        log.warning("%s", text)
        self._fail(post, {"code": INTERNAL_ERROR, "message": text})

    def _fail(self, post: _Post, error: Message) -> None:
        for id in (owed := set(post.owed)):
            self._lines.put(encode(reply_to(id, error=error)))
        self._settle(post, owed)

    def _settle(self, post: _Post, ids: set[RequestId]) -> None:
        post.owed -= ids
        for id in ids:
            self._posts.pop(id, None)


def _unreachable(error: Exception) -> str:
    cause = error.strerror if isinstance(error, OSError) else None
    return f"is unavailable: {cause or type(error).__name__}"
