"""The headers of a request to a remote server: the operator's, and those that MCP asks for."""

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator
from string import Template
from typing import Any

from thence.proxy.messages import Message, part, stated
from thence.schemas.errors import InvalidInputError

VERSION, SESSION = "mcp-protocol-version", "mcp-session-id"
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_NAMED_BY = ("name", "uri", "taskId")
"""The parameter that says what a request is about."""


def operator_headers(lines: Iterable[str]) -> dict[str, str]:
    """An error never quotes a value, which is likely to be a key."""
    headers = {}
    for line in lines:
        name, colon, value = (piece.strip() for piece in line.partition(":"))
        if not (colon and _TOKEN.fullmatch(name)):
            raise InvalidInputError("--header: should look like 'Authorization: Bearer $TOKEN'")
        try:
            value = Template(value).substitute(os.environ).strip()
        except KeyError as missing:
            raise InvalidInputError(f"--header {name}: the variable {missing} is not set") from None
        except ValueError:
            raise InvalidInputError(f"--header {name}: write a plain $ as $$") from None
        if not (value.isascii() and value.isprintable()):
            raise InvalidInputError(f"--header {name}: the value must be printable ASCII")
        headers[name.lower()] = value
    return headers


class Routing:
    """From 2026-07-28, a request repeats parts of itself in headers, for gateways to route by.

    A host that speaks over a pipe sends none, so they are made here.
    """

    def __init__(self) -> None:
        self._schemas: dict[str, Any] = {}

    def learn(self, reply: Message) -> None:
        """A tool's schema says which of its arguments are repeated."""
        tools = part(reply, "result", "tools")
        for tool in tools if isinstance(tools, list) else ():
            self._schemas[str(part(tool, "name"))] = part(tool, "inputSchema")

    def headers(self, request: Message) -> dict[str, str]:
        if not (version := stated(request, "protocolVersion")):
            return {}
        params = request["params"]
        values = {VERSION: version, "mcp-method": request.get("method")}
        values["mcp-name"] = next((params[name] for name in _NAMED_BY if name in params), None)
        if request.get("method") == "tools/call":
            schema = self._schemas.get(str(params.get("name")))
            values.update(_repeated(schema, params.get("arguments")))
        return {name: _field(value) for name, value in values.items() if value is not None}


def _repeated(schema: Any, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _repeated(part(schema, "properties", name), item)
    elif isinstance(token := part(schema, "x-mcp-header"), str) and _TOKEN.fullmatch(token):
        yield f"mcp-param-{token}", value


def _field(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    if text.isascii() and text.isprintable() and text == text.strip() and text[:2] != "=?":
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="
