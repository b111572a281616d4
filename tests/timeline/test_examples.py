import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import anthropic
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


def test_the_timeline_example_runs_with_no_stack(capsys):
    runpy.run_path(str(EXAMPLES / "timeline.py"), run_name="__main__")
    assert "2 calls · 1 failed · 17.5 s · 902 tokens in, 83 out" in capsys.readouterr().out


class Model(BaseHTTPRequestHandler):
    """Asks for "bolts", corrects that to "bolt", and then repeats what the tool said."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        turn = len(body["messages"]) // 2
        if turn < 2:
            asked = {"name": "count_stock", "input": {"part": ["bolts", "bolt"][turn]}}
            block, stop = {"type": "tool_use", "id": f"toolu_{turn}", **asked}, "tool_use"
        else:
            result = body["messages"][-1]["content"][0]["content"]
            block, stop = {"type": "text", "text": f"{result} bolts"}, "end_turn"
        reply = {"id": "msg", "type": "message", "role": "assistant", "model": body["model"]}
        usage = {"input_tokens": 10, "output_tokens": 2}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        reply |= {"content": [block], "stop_reason": stop, "usage": usage}
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def model():
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_anthropic_loop_records_its_steps_and_is_guarded_by_them(client, model):
    solve = runpy.run_path(str(EXAMPLES / "anthropic_loop.py"))["solve"]
    claude = anthropic.Anthropic(api_key="none", base_url=f"http://127.0.0.1:{model.server_port}")
    task = "How many bolts are in stock?"

    assert solve(task, client, claude) == "1200 bolts"
    client.sync()
    (run,) = client.runs()
    assert (run.task, run.calls, run.failures, run.success) == (task, 2, 1, None)
    assert model.requests[1]["messages"][-1]["content"][0]["is_error"] is True
    assert "singular" not in model.requests[0]["system"]

    for _ in range(2):
        solve(task, client, claude)
    client.sync()
    client.reflect()
    assert solve(task, client, claude) == "1200 bolts"
    stopped = model.requests[-2]["messages"][-1]["content"][0]["content"]
    assert "Thence stopped this call" in stopped
    assert "names are singular" in stopped
