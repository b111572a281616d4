"""What the proxy adds to a conversation, with lessons that it has itself recorded."""

import json

import pytest

from tests.client.test_typescript import RULES
from tests.proxy.hosting import calls_in
from tests.stack import wait_until
from thence import Client
from thence.proxy import lookout
from thence.proxy.conversation import McpConversation
from thence.proxy.descriptions import HEADING
from thence.schemas.lessons import FIRST_TRIAL_GAP
from thence.timeline.guard import REMEDY, STOPPED

TOOLS = [{"name": "post", "description": "Post a text.", "x-new": 1}, {"name": "sign_in"}]
MODERN = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}


def text(words, **fields):
    return {"content": [{"type": "text", "text": words}], **fields}


def request(id, method="tools/call", **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


class Connection:
    """A test plays both the host and the server. Unless told, that is a forum."""

    def __init__(self, client, guard=True):
        self.server_got, self.host_got, self.signed_in = [], [], False
        self.conversation = McpConversation(
            client,
            lambda line: self.server_got.append(json.loads(line)),
            lambda line: self.host_got.append(json.loads(line)),
            guard=guard,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.conversation.end()

    def host_sends(self, message):
        self.conversation.from_host(json.dumps(message).encode())

    def server_sends(self, message):
        self.conversation.from_server(json.dumps(message).encode())

    def exchange(self, asked, **reply):
        """What the host gets. The server answers only if the request has reached it."""
        self.server_got.clear()
        self.host_sends(asked)
        if self.server_got:
            self.server_sends({"id": asked["id"], **reply})
        return self.host_got[-1].get("result") or self.host_got[-1]["error"]

    def tools(self):
        return self.exchange(request(0, "tools/list"), result={"tools": TOOLS})["tools"]

    def call(self, name, **arguments):
        self.signed_in |= name == "sign_in"
        result = text("done") if self.signed_in else text("the session is anonymous", isError=True)
        reply = self.exchange(request(1, name=name, arguments=arguments), result=result)
        return [block["text"] for block in reply["content"]]


def teach(client):
    for topic in (
        "harvest",
        "invoices",
        "weather",
        "choir",
        "parking",
        "backups",
        "recipes",
        "maps",
    ):
        with Connection(client, guard=False) as forum:
            forum.call("post", text=topic)
            forum.call("sign_in")
            forum.call("post", text=topic)
    client.sync()
    client.reflect()
    return client


@pytest.fixture
def taught(client):
    return teach(client)


def test_a_lesson_is_in_the_description_stops_a_call_once_and_is_its_remedy(taught):
    with Connection(taught) as forum:
        post, sign_in = forum.tools()
        assert post["description"].startswith(f"Post a text.\n\n{HEADING}\n- ")
        assert ("sign_in" in post["description"], post["x-new"], sign_in) == (True, 1, TOOLS[1])

        [stop] = forum.call("post", text="Hi")
        assert (stop.startswith(STOPPED), "sign_in" in stop, forum.server_got) == (True, True, [])
        error, remedy = forum.call("post", text="Hi")
        assert (error, remedy.startswith(REMEDY)) == ("the session is anonymous", True)

        refused = {"code": -32000, "message": "the session is anonymous"}
        again = request(2, name="post", arguments={"text": "Hi"})
        assert forum.exchange(again, error=refused) == refused | {"message": f"{error}\n{remedy}"}

        modern = forum.exchange(request(3, name="post", arguments={"text": "2"}, _meta=MODERN))
        assert (modern["isError"], modern["resultType"]) == (True, "complete")
        as_task = forum.exchange(request(4, name="post", arguments={"text": "3"}, task={}))
        assert as_task["message"].startswith(STOPPED)
        answered = request(5, name="post", arguments={"text": "4"}, inputResponses={})
        assert "anonymous" in forum.exchange(answered, error=refused)["message"]

        ping = request(7, "ping")
        forum.host_sends([request(6, name="post", arguments={"text": "5"}), ping])
        assert (forum.server_got[-1], forum.host_got[-1][0]["id"]) == ([ping], 6)

        forum.call("sign_in")
        assert forum.call("post", text="Hello") == ["done"]

    with Connection(taught, guard=False) as forum:
        assert HEADING in forum.tools()[0]["description"]
        assert forum.call("post", text="Hi") == ["the session is anonymous"]

    held_out = Client(taught.namespace, settings=taught.settings.model_copy(update={"holdout": 1}))
    with held_out, Connection(held_out) as forum:
        assert forum.tools() == TOOLS
        assert forum.call("post", text="Hi") == ["the session is anonymous"]
        held_out.sync()
    assert taught.holdout().held_out.runs == 1

    let_through = []
    for _ in range(FIRST_TRIAL_GAP - 1):
        with Connection(taught) as forum:
            let_through.append(STOPPED not in forum.call("post", text="Hi")[0])
    assert sum(let_through) == 1


def test_a_new_lesson_soon_applies_and_a_withdrawn_one_stops_no_further_call(client, monkeypatch):
    monkeypatch.setattr(lookout, "REFRESH_SECONDS", 0.01)
    with Connection(client) as early:
        assert early.tools() == TOOLS
        teach(client)
        wait_until(lambda: early.conversation._lookout._rulebook.rules)
        assert STOPPED in early.call("post", text="Hi")[0]
        assert early.tools() == TOOLS

    monkeypatch.setattr(lookout, "REFRESH_SECONDS", 600)
    with Connection(client) as late:
        described = late.tools()
        for lesson in client.lessons():
            client.mute(lesson.id)
        assert late.call("post", text="Hi") == ["the session is anonymous"]
        assert late.tools() == described != TOOLS


def test_a_result_gains_a_rules_advice_and_word_of_a_loop(client):
    client.apply_rules(RULES)
    with Connection(client) as forum:
        forum.call("sign_in")
        done, note = forum.call("refund", amount=5)
        assert (done, note.endswith("Tell the customer.")) == ("done", True)
        assert [len(forum.call("status")) for _ in range(4)] == [1, 1, 1, 2]


def test_each_way_in_which_a_call_can_end_is_recorded_once(client):
    image = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    with Connection(client) as both:
        both.exchange(request(0, "initialize", clientInfo={"name": "desk"}), result={"a": 1})
        both.host_sends(request(1, name="slow"))
        both.host_sends(request("1", name="quick"))
        both.server_sends(request(1, "sampling/createMessage"))  # the server's own first request
        both.host_sends({"id": 1, "result": text("not a tool's")})
        both.server_sends([{"id": "1", "result": {"content": [image]}}])
        both.server_sends({"id": 1, "result": text("Error: is how this file begins")})
        both.exchange(request(2, name="lost"), error={"code": -32602, "message": "Unknown tool"})
        both.exchange(request(3, name="sum"), result={"structuredContent": {"n": 3}})
        both.exchange(request(4, name="log_in"), error={"code": -32042, "message": "Visit this"})
        both.exchange(request(5, name="ask"), result={"resultType": "input_required"})
        both.exchange(request(6, name="ask", inputResponses={}), result=text("thanks"))
        both.exchange(request(7, name="build", task={}), result={"task": {"taskId": "t"}})
        both.exchange(request(8, "tasks/result", taskId="t"), result=text("red", isError=True))
        both.host_sends(request(9, name="hang"))
    assert calls_in(client) == [
        ("quick", "success", "[image]"),
        ("slow", "success", "Error: is how this file begins"),
        ("lost", "error", "Unknown tool"),
        ("sum", "success", {"n": 3}),
        ("ask", "success", "thanks"),
        ("build", "error", "red"),
        ("hang", "unknown", None),
    ]
    assert client.runs()[0].actors == ["desk"]
