"""Posts to the stack over a bare socket: `http.client` takes too long to import."""

import json
import os
import socket
import time

from thence.hooks.payloads import Json
from thence.hooks.projects import home

_FOR_GOOD = (b"400", b"413", b"422")


class UnacceptableError(Exception):
    """The stack will never take what was sent."""


def post(path: str, sent: Json, deadline: float) -> Json:
    """The reply. Raises `OSError` if it is worth sending again later."""
    url = os.environ.get("THENCE_URL") or (home() / "http.url").read_text("utf-8")
    scheme, _, rest = url.strip().partition("://")
    authority, slash, prefix = rest.rstrip("/").partition("/")
    body = json.dumps(sent).encode()
    head = [f"POST {slash}{prefix}{path} HTTP/1.1", f"Host: {authority}", "Connection: close"]
    head += ["Content-Type: application/json", f"Content-Length: {len(body)}"]
    if key := os.environ.get("THENCE_API_KEY", "").strip():
        head.append(f"Authorization: Bearer {key}")
    reply = b""
    with _connect(scheme, authority, _left(deadline)) as connection:
        connection.sendall("\r\n".join([*head, "", ""]).encode() + body)
        while True:
            connection.settimeout(_left(deadline))
            if not (piece := connection.recv(65536)):
                break
            reply += piece
    try:
        return json.loads(_body(reply))
    except ValueError:
        raise OSError("the reply was cut short") from None


def _left(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _connect(scheme: str, authority: str, seconds: float) -> socket.socket:
    host, _, port = authority.rpartition(":")
    if not port.isdigit():
        host, port = authority, "443" if scheme == "https" else "80"
    host = host.strip("[]")
    # A host given as text would be passed through the IDNA codec, another slow import.
    connection = socket.create_connection((host.encode(), int(port)), seconds)  # type: ignore[arg-type]
    if scheme != "https":
        return connection
    import ssl

    return ssl.create_default_context().wrap_socket(connection, server_hostname=host)


def _body(reply: bytes) -> bytes:
    head, _, body = reply.partition(b"\r\n\r\n")
    if (status := head.partition(b" ")[2][:3]) != b"200":
        raise UnacceptableError if status in _FOR_GOOD else OSError("the stack refused the event")
    if b"\r\ntransfer-encoding:chunked" not in head.lower().replace(b" ", b""):
        return body
    whole = b""
    while size := int(body.partition(b"\r\n")[0].partition(b";")[0], 16):
        body = body.partition(b"\r\n")[2]
        whole, body = whole + body[:size], body[size + 2 :]
    return whole
