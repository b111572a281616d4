"""What a host does to start the proxy, and a server for it to reach over HTTP."""

import os
import sys
import threading
from contextlib import contextmanager

import uvicorn
from mcp import StdioServerParameters

from tests.stack import free_port, wait_until

PROXY = [sys.executable, "-m", "thence", "proxy"]


def proxied(*arguments, **env):
    program, *words = [*PROXY, *map(str, arguments)]
    return StdioServerParameters(command=program, args=words, env=os.environ | env)


def said(result):
    return "\n".join(block.text for block in result.content)


def calls_in(client):
    """The name, status and result of each call of the namespace's one run."""
    client.sync(searchable=False)
    [run] = client.runs()
    calls = [call for step in client.events(run.run_id) for call in getattr(step, "tool_calls", [])]
    return [(call.name, call.status, call.error or call.output) for call in calls]


@contextmanager
def hosted(app, port=None):
    """The address at which a thread of this process serves an ASGI app."""
    port = port or free_port()
    config = uvicorn.Config(app, port=port, log_level="critical", timeout_graceful_shutdown=0)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    wait_until(lambda: server.started)
    try:
        yield f"http://127.0.0.1:{port}/mcp"
    finally:
        server.should_exit = True
        thread.join()
