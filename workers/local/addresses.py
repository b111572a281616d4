"""Chooses the ports and the password of a local stack."""

import secrets
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from thence.pipeline.settings import Settings
from thence.schemas.errors import UnavailableError

LOOPBACK = "127.0.0.1"
DEFAULT_HTTP_PORT = 8765

_SPARE_PORTS = range(20_000, 32_000)
"""Below the ports that systems give to outgoing connections, one of which could otherwise take
a server's port while it restarts."""
_PORT_ATTEMPTS = 100
_WILDCARDS = {"0.0.0.0": LOOPBACK, "::": "::1"}


def redis_address(settings: Settings) -> tuple[int, str]:
    """A port and a password: those of the last start if possible, so that clients reconnect."""
    port = password = None
    with suppress(OSError, ValueError):
        last = urlsplit(settings.redis_url_file.read_text().strip())
        port, password = last.port, last.password
    if port is None or not is_free(LOOPBACK, port):
        port = _spare_port(LOOPBACK)
    return port, password or secrets.token_hex(24)


def http_port(settings: Settings) -> int:
    host, wanted = settings.http_host, settings.http_port
    if wanted is None and is_free(host, DEFAULT_HTTP_PORT):
        return DEFAULT_HTTP_PORT
    if not wanted:
        return _spare_port(host)
    if not is_free(host, wanted):
        raise UnavailableError(
            f"cannot listen on {host} port {wanted}: it is in use or not allowed. "
            "Set THENCE_HTTP_PORT to another port, or to 0 for any free one."
        )
    return wanted


def http_url(host: str, port: int) -> str:
    """The address at which this machine reaches a server that listens on `host`."""
    host = _WILDCARDS.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_free(host: str, port: int) -> bool:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError:
        return False
    return True


def _spare_port(host: str) -> int:
    for _ in range(_PORT_ATTEMPTS):
        if is_free(host, port := secrets.choice(_SPARE_PORTS)):
            return port
    raise UnavailableError(f"cannot listen on any port of {host}. Is it this machine's address?")
