"""The protocol's reference servers, unchanged, each confined to a scratch folder."""

import asyncio
import shutil
import subprocess
import sys

import mcp
import pytest

from tests.client.test_typescript import PACKAGE, needs_node
from tests.proxy.hosting import calls_in, proxied, said
from thence.proxy.descriptions import HEADING

FILESYSTEM = [
    "node",
    PACKAGE / "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js",
]


@pytest.mark.skipif(not shutil.which("git"), reason="it needs git")
def test_the_git_server_works_as_it_does_alone(stack, client, tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "notes.txt").write_text("Sow in May")
    server, repo = [sys.executable, "-m", "mcp_server_git", "-r", tmp_path], str(tmp_path)

    async def work():
        started = proxied("-n", client.namespace, "--guard", "--", *server, **stack.env)
        async with mcp.Client(started) as host:
            assert "git_commit" in [tool.name for tool in (await host.list_tools()).tools]
            await host.call_tool("git_add", {"repo_path": repo, "files": ["notes.txt"]})
            await host.call_tool("git_commit", {"repo_path": repo, "message": "Add notes"})
            assert "Add notes" in said(await host.call_tool("git_log", {"repo_path": repo}))
            wrong = {"repo_path": repo, "branch_name": "nowhere"}
            assert (await host.call_tool("git_checkout", wrong)).is_error

    asyncio.run(work())
    calls = calls_in(client)
    assert [status for _, status, _ in calls] == ["success"] * 3 + ["error"]
    assert "nowhere" in calls[-1][2]


@needs_node
def test_the_filesystem_server_teaches_one_connection_what_the_next_is_told(
    stack, client, tmp_path
):
    """It makes no folders on the way to a file."""
    options = ["-n", client.namespace, "--user", "ann", "--guard"]
    started = proxied(*options, "--", *FILESYSTEM, tmp_path, **stack.env)

    async def learn(*topics):
        async with mcp.Client(started, mode="legacy") as host:
            for topic in topics:
                file = {"path": str(tmp_path / topic / "notes.txt"), "content": topic}
                assert (await host.call_tool("write_file", file)).is_error
                await host.call_tool("create_directory", {"path": str(tmp_path / topic)})
                assert not (await host.call_tool("write_file", file)).is_error

    async def be_told():
        async with mcp.Client(started, mode="legacy") as host:
            tools = {tool.name: tool.description for tool in (await host.list_tools()).tools}
            assert [name for name in tools if HEADING in tools[name]] == ["write_file"]
            assert "create_directory" in tools["write_file"].partition(HEADING)[2]
            file = {"path": str(tmp_path / "maps" / "notes.txt"), "content": "maps"}
            assert "create_directory" in said(await host.call_tool("write_file", file))

    async def teach():
        pairs = [("harvest", "invoices"), ("weather", "choir"), ("parking", "backups")]
        await asyncio.gather(*(learn(*topics) for topics in pairs))

    asyncio.run(teach())
    client.sync()
    client.reflect()
    asyncio.run(be_told())
    assert (tmp_path / "choir/notes.txt").read_text() == "choir"
