"""What HTTP can do to a conversation that a pipe cannot."""

import json
import queue
import threading
from contextlib import contextmanager

import pytest
from mcp.server.streamable_http import EventMessage, EventStore
from starlette.responses import JSONResponse, RedirectResponse, Response

from tests.proxy.forum import forum
from tests.proxy.hosting import hosted
from tests.stack import free_port, wait_until
from thence.proxy.remote import RemoteServer

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "host", "version": "1"},
}
POST = {"name": "post", "arguments": {"text": "Hi", "board": "news"}}


class Host:
    def __init__(self, server):
        self.server, self.lines = server, queue.SimpleQueue()

    def send(self, method, **fields):
        self.server.send(json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode())

    def ask(self, method, **params):
        self.send(method, id="q", params=params)
        while "id" not in (message := self.read()):
            pass
        assert message["id"] == "q"
        return message.get("result") or message["error"]

    def read(self):
        line = self.lines.get(timeout=30)
        assert line.count(b"\n") == 1
        return json.loads(line)

    def greet(self):
        assert self.ask("initialize", **HELLO)["serverInfo"]["name"] == "forum"
        self.send("notifications/initialized")


@contextmanager
def connected(url, *headers):
    host = Host(RemoteServer(url, headers))
    serving = threading.Thread(target=host.server.serve, args=[host.lines.put], daemon=True)
    serving.start()
    yield host
    host.server.hang_up()
    serving.join()


def watched(app, seen):
    async def watching(scope, receive, send):
        if scope["type"] == "http":
            seen.append((scope["method"], dict(scope["headers"])))
        await app(scope, receive, send)

    return watching


class Events(EventStore):
    def __init__(self):
        self.kept = []

    async def store_event(self, stream_id, message):
        self.kept.append((stream_id, message))
        return str(len(self.kept))

    async def replay_events_after(self, last_event_id, send_callback):
        stream = self.kept[int(last_event_id) - 1][0]
        for number, (other, message) in enumerate(self.kept, 1):
            if number > int(last_event_id) and other == stream and message:
                await send_callback(EventMessage(message, str(number)))
        return stream


def test_a_session_has_its_headers_its_unasked_messages_its_resumptions_and_its_end(monkeypatch):
    monkeypatch.setenv("FORUM_TOKEN", "t0ken")
    seen, app = [], forum().streamable_http_app(event_store=Events(), retry_interval=10)
    with hosted(watched(app, seen)) as url:
        with connected(url, "Authorization: Bearer $FORUM_TOKEN") as host:
            host.greet()
            wait_until(lambda: "GET" in dict(seen))
            assert host.ask("tools/call", name="slow")["content"][0]["text"] == "after a break"
            host.send("tools/call", id=1, params={"name": "announce"})
            heard = {host.read().get("method") for _ in range(2)}
            assert heard == {None, "notifications/tools/list_changed"}
        assert seen[-1][0] == "DELETE"
    assert {headers[b"authorization"] for _, headers in seen} == {b"Bearer t0ken"}
    assert {headers[b"mcp-protocol-version"] for _, headers in seen[1:]} == {b"2025-11-25"}
    assert any(b"last-event-id" in headers for _, headers in seen)


def test_a_server_that_restarts_is_greeted_again_and_is_an_error_meanwhile():
    port = free_port()
    with connected(f"http://127.0.0.1:{port}/mcp/?key=hünter 2") as host:  # it redirects to /mcp
        with hosted(forum().streamable_http_app(json_response=True), port):
            host.greet()
        assert host.ask("tools/call", **POST)["message"] == (
            f"The MCP server at http://127.0.0.1:{port} is unavailable: Connection refused."
        )
        with hosted(forum().streamable_http_app(json_response=True), port):
            assert host.ask("tools/call", **POST)["content"][0]["text"] == "news: Hi"


def test_every_request_is_answered_whatever_the_server_does():
    own = {"code": -32600, "message": "No"}
    events = '\ufeff: hi\r\nevent: other\r\ndata: 1\r\n\r\ndata: {"id": "q",\rdata:"result": 1}\n\n'
    cases = [
        (Response(events, media_type="text/event-stream"), 1),
        (Response('{"id": "q",\r\n "result": 2}', media_type="application/json"), 2),
        (JSONResponse({"id": None, "error": own}, 400), own),
        (JSONResponse({"error": "invalid_token"}, 401), "Check the proxy's --header"),
        (Response("<h1>Bad gateway</h1>", 502), "answered HTTP 502"),
        (Response("<h1>Welcome</h1>", media_type="text/html"), "without an answer"),
        (Response(status_code=202), "without an answer"),
        (RedirectResponse(f"http://127.0.0.1:{free_port()}/mcp"), "its final --url"),
    ]
    replies = (reply for reply, _ in cases)

    async def app(scope, receive, send):
        if scope["type"] == "http":
            await next(replies)(scope, receive, send)

    with hosted(app) as url, connected(url) as host:
        for _, expected in cases:
            answer = host.ask("ping")
            assert (
                expected in answer["message"] if isinstance(expected, str) else answer == expected
            )
    with pytest.raises(queue.Empty):
        host.lines.get_nowait()
