"""Prints the part of the server's OpenAPI document that this client uses, for `make types`."""

import json
import re

from thence.http.app import create_app
from thence.pipeline.settings import Settings

USED = {
    "publish",
    "sync",
    "context",
    "check",
    "remedy",
    "guard_start",
    "guard_before",
    "guard_after",
    "runs",
    "events",
    "users",
    "forget",
}


def without_noise(node: dict[str, object]) -> dict[str, object]:
    """A title repeats a name, and a default of null what the type says. Each would be a comment."""
    if isinstance(node.get("title"), str) and "version" not in node:
        del node["title"]
    if node.get("default", "") is None:
        del node["default"]
    return node


document = create_app(Settings.model_construct(), local=True).openapi()
paths = {
    path: {method: operation}
    for path, methods in document["paths"].items()
    for method, operation in methods.items()
    if operation["operationId"] in USED
}
for [operation] in (methods.values() for methods in paths.values()):
    operation["responses"] = {s: each for s, each in operation["responses"].items() if s < "300"}

schemas, unread = {}, [paths]
while unread:
    for name in re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(unread.pop())):
        if name not in schemas:
            schemas[name] = document["components"]["schemas"][name]
            unread.append(schemas[name])

components = {"schemas": dict(sorted(schemas.items()))}
text = json.dumps(document | {"paths": paths, "components": components})
print(json.dumps(json.loads(text, object_hook=without_noise)))
