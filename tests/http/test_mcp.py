import asyncio
import json
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.http.serving import FACTS, QUESTION, bearer, command, note

READING = {"search", "ask", "figure", "explain", "tool_advice", "check", "remedy"}


def talk(env, namespace, conversation):
    async def run():
        arguments = ["-m", "thence", "mcp", "--namespace", namespace]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=env)
        async with Client(server) as session:
            await conversation(session)

    asyncio.run(run())


def test_a_model_can_remember_ask_explain_and_forget(stack, client):
    failing = {"type": "action", "tool_calls": [{"name": "deploy", "error": "lock 17 is held"}]}
    client.publish([failing] * 3)
    client.reflect()

    async def conversation(session):
        async def call(name, **arguments):
            result = await session.call_tool(name, arguments)
            assert not result.is_error, result.content
            return result.structured_content

        async def refusal(name, **arguments):
            result = await session.call_tool(name, arguments)
            assert result.is_error
            return result.content[0].text

        tools = {tool.name: tool for tool in (await session.list_tools()).tools}
        assert set(tools) == READING | {"remember", "forget"}
        assert [name for name, t in tools.items() if t.annotations.destructive_hint] == ["forget"]
        for tool in tools.values():
            assert all("description" in p for p in tool.input_schema["properties"].values())

        owner, team = [
            (await call("remember", content=each["content"], relations=each["relations"]))["id"]
            for each in FACTS
        ]
        answer = await call("ask", question=QUESTION["goal"])
        assert "Payments" in answer["answer"]
        why = await call("explain", id=answer["conclusions"][0]["id"])
        assert {source["id"] for source in why["sources"]} == {owner, team}
        assert (await call("search", query="Who owns Billing?"))["memories"][0]["id"] == owner

        advice = await call("tool_advice", tool="deploy")
        assert advice["tools"][0]["failures"] == 3
        assert "is held" in advice["advice"]
        assert (await call("tool_advice", tool="deplyo"))["known_tools"] == ["deploy"]
        assert (await call("tool_advice", tool=""))["tools"] == advice["tools"]

        failed = [{"on": "status", "values": ["failure"]}]
        counted = await call("figure", request={"subject": "calls", "counted": failed})
        assert counted["figures"] == [{"name": "", "value": 3, "counted": 3, "among": 3}]
        assert "grouping" in await refusal("figure", request={"subject": "runs", "order": "none"})
        refused = await call("ask", question="Who pays for Billing's snacks?")
        assert owner in [each["id"] for each in refused["closest_but_no_answer"]]

        zed = {"entities": [{"name": "Zed", "type": "Robot"}], "memory_type": "profile"}
        kept = client.get((await call("remember", content="Zed likes oil", **zed))["id"])
        assert (kept.memory_type, client.entity("Zed").type) == ("profile", "Robot")

        assert "YYYY-MM-DD" in await refusal("remember", content="Bo leads", expires_at="2031")
        assert "exactly one" in await refusal("forget", entity="")
        assert "no memory" in await refusal("explain", id="made-up")
        assert (await call("forget", id=team, run_id=""))["removed"]["events"] == 1
        assert "Payments" not in (await call("ask", question=QUESTION["goal"]))["answer"]

    talk(stack.env, client.namespace, conversation)


def test_with_no_stack_the_model_is_told_what_to_do_and_stdout_stays_protocol(monkeypatch):
    monkeypatch.setenv("THENCE_LOG_LEVEL", "debug")
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    search = {"name": "search", "arguments": {"query": "x"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(command("mcp"), **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin)

        send(id=1, method="initialize", params=hello)
        assert json.loads(server.stdout.readline())["id"] == 1
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params=search)
        result = json.loads(server.stdout.readline())["result"]
        rest, _ = server.communicate()
    assert result["isError"]
    assert "thence up" in result["content"][0]["text"]
    assert (rest, server.returncode) == ("", 0)


def over_http(server, path, key, conversation):
    async def run():
        async with (
            httpx2.AsyncClient(headers=bearer(key), trust_env=False, timeout=60) as http,
            Client(
                streamable_http_client(str(server.base_url.join(path)), http_client=http)
            ) as mcp,
        ):
            return await conversation(mcp)

    return asyncio.run(run())


def test_over_http_the_key_fixes_the_user_and_the_model_cannot(locked, keys, client):
    client.publish(note("I keep bees", id="bees"), user_id="bo")
    key, _ = keys.create([client.namespace], user_id="ann")

    async def conversation(session):
        for tool in (await session.list_tools()).tools:
            assert not {"user", "user_id", "namespace"} & set(tool.input_schema["properties"])
        await session.call_tool("remember", {"content": "I keep wasps", "user_id": "bo"})
        assert (await session.call_tool("explain", {"id": "bees"})).is_error
        return await session.call_tool("search", {"query": "Who keeps bees or wasps?"})

    found = over_http(locked, "/mcp", key, conversation).structured_content["memories"]
    assert [each["content"] for each in found] == ["I keep wasps"]
    assert client.get(found[0]["id"]).user_id == "ann"


def test_a_read_only_key_is_offered_only_what_reads(locked, keys, client, here):
    client.publish(FACTS)
    client.sync()

    async def conversation(session):
        assert {tool.name for tool in (await session.list_tools()).tools} == READING
        assert (await session.call_tool("forget", {"id": "team"})).is_error
        return await session.call_tool("ask", {"question": QUESTION["goal"]})

    answer = over_http(locked, f"{here}/mcp", keys.create(None, read_only=True)[0], conversation)
    assert "Payments" in answer.structured_content["answer"]
    assert client.derived(None) == []


@pytest.mark.parametrize(("namespaces", "status"), [(None, 401), (["another"], 403)])
def test_mcp_is_behind_the_keys(locked, keys, here, namespaces, status):
    headers = bearer(keys.create(namespaces)[0]) if namespaces else {}
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert locked.post(f"{here}/mcp", json=ping, headers=headers).status_code == status
