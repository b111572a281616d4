"""A Messages API and Chat Completions on loopback, with the real ones' rules and failures."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "fake-key-for-loopback"
MODELS = {"claude-sonnet-5-6", "claude-haiku-5-5", "small"}
CHAT = "/v1/chat/completions"
FIELDS = {"model", "max_tokens", "messages", "system", "output_config", "metadata", "thinking"}
FIELDS |= {"stop_sequences", "stream", "tools", "tool_choice", "cache_control", "service_tier"}
BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
BOUNDS |= {"minLength", "maxLength", "maxItems"}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
INPUT_TOKENS, CACHED_TOKENS, OUTPUT_TOKENS = 100, 20, 30
CALL_TOKENS = INPUT_TOKENS + CACHED_TOKENS + OUTPUT_TOKENS


@dataclass
class Say:
    """A reply: text, or a value to send as JSON."""

    text: object
    stop_reason: str = "end_turn"
    usage: bool = True


@dataclass
class Fail:
    status: int
    message: str = "scripted failure"
    error_code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    """What a proxy might send with status 200."""

    body: str
    content_type: str = "text/html"


class Hang:
    """No reply until the server stops."""


class Drop:
    """The connection closes with no reply."""


@dataclass
class Call:
    body: dict

    @property
    def data(self):
        return self.body["messages"][-1]["content"]

    @property
    def extracting(self):
        return self.data.startswith("<memories>")

    @property
    def items(self):
        """The memories or the evidence, in the order sent."""
        return self.block("memories" if self.extracting else "evidence")

    def block(self, tag):
        lines = self.data.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip("\n")
        return [json.loads(line) for line in lines.split("\n") if line]


def conclusion(content, sources, claim, *, kind="deduction", quotes=(), entities=(), **flags):
    """One conclusion as the model writes it. `claim` is "subject|predicate|object"."""
    subject, predicate, object_ = claim.split("|")
    return {
        "source_ids": list(sources),
        "quotes": list(quotes),
        "content": content,
        "claim": {"subject": subject, "predicate": predicate, "object": object_}
        | {"negated": False, "sole": False, **flags},
        "inference_type": kind,
        "entities": list(entities),
    }


def answer(*conclusions, names=None):
    return {
        "conclusions": list(conclusions),
        "answer_entities": [c["claim"]["subject"] for c in conclusions] if names is None else names,
    }


class FakeModels:
    """Plays `script` in order, then `reasoning` or `extraction` for ever.

    A step is one of the classes above, a value to say, or a function from a `Call` to a step.
    """

    def __init__(self):
        self.stopping = threading.Event()
        self.reset()
        self.server = _Server(("127.0.0.1", 0), _Handler)
        self.server.fake = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.env = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url}
        self.env |= {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": f"{self.url}/v1"}

    def reset(self):
        self.script = deque()
        self.reasoning = answer()
        self.extraction = {"memories": []}
        self.calls = []
        self.invalid = []
        """Why each malformed request was turned away."""

    @property
    def questions(self):
        return [call for call in self.calls if call.data.startswith("<evidence>")]

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        self.server.shutdown()
        self.server.server_close()

    def respond(self, path, headers, body):
        if path not in ("/v1/messages", CHAT):
            return Fail(404, "Not found")
        key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if key != KEY:
            return Fail(401, f"invalid key: {key}")
        if problem := next(
            _chat_problems(body) if path == CHAT else _problems(headers, body), None
        ):
            self.invalid.append(problem)
            return Fail(400, problem)
        if body["model"] not in MODELS:
            return Fail(404, f"model: {body['model']}")
        call = Call(body)
        self.calls.append(call)
        try:
            step = self.script.popleft()
        except IndexError:
            step = self.extraction if call.extracting else self.reasoning
        step = step(call) if callable(step) else step
        return step if isinstance(step, Say | Fail | Raw | Hang | Drop) else Say(step)


def _problems(headers, body):
    if not headers.get("anthropic-version"):
        yield "anthropic-version: header is required"
    yield from (f"{name}: Extra inputs are not permitted" for name in body.keys() - FIELDS)
    for name in ("model", "max_tokens", "messages"):
        if not body.get(name):
            yield f"{name}: Field required"
    if body["messages"][-1]["role"] != "user":
        yield "This model does not support assistant message prefill"
    for message in body["messages"]:
        if message["role"] not in ("user", "assistant") or not str(message["content"]).strip():
            yield "messages: each needs a valid role and non-empty content"
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "tool_choice: this model does not support forced tool use"
    if form := body.get("output_config", {}).get("format"):
        if form.get("type") != "json_schema":
            yield "output_config.format.type: must be json_schema"
        yield from _schema_problems(form["schema"], form["schema"].get("$defs", {}), ())


def _chat_problems(body):
    schema = body["response_format"]["json_schema"]["schema"]
    for each in (schema, *schema.get("$defs", {}).values()):
        if set(each["required"]) != set(each["properties"]) or each["additionalProperties"]:
            yield "schema: every field must be required, and no other allowed"
        if any("default" in field for field in each["properties"].values()):
            yield "schema: default is not permitted"


def _schema_problems(schema, definitions, path):
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        if name in path:
            yield "schema: recursion is not supported"
        yield from _schema_problems(definitions[name], definitions, (*path, name))
    yield from (f"schema: {word} is not supported" for word in schema.keys() & BOUNDS)
    if schema.get("type") == "object" and schema.get("additionalProperties") is not False:
        yield "schema: additionalProperties must be false"
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
    for each in inner + ([schema["items"]] if "items" in schema else []):
        yield from _schema_problems(each, definitions, path)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        fake = self.server.fake
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        match step := fake.respond(self.path, self.headers, body):
            case Hang():
                fake.stopping.wait()
            case Raw():
                self._send(200, step.body, {"content-type": step.content_type})
            case Fail():
                error = {"type": ERROR_TYPES.get(step.status, "api_error"), "message": step.message}
                if step.error_code:
                    error["code"] = step.error_code
                    error["details"] = {"error_code": step.error_code}
                self._send(step.status, json.dumps({"type": "error", "error": error}), step.headers)
            case Say() if self.path == CHAT:
                self._send(200, json.dumps(_completion(step)), {})
            case Say():
                self._send(200, json.dumps(_message(step, body["model"])), {})

    def _send(self, status, text, headers):
        payload = text.encode()
        try:
            self.send_response(status)
            for name, value in ({"content-type": "application/json"} | headers).items():
                self.send_header(name, value)
            self.send_header("content-length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)
        except ConnectionError:  # the caller gave up
            pass

    def log_message(self, *_):
        pass


def _completion(step):
    text = step.text if isinstance(step.text, str) else json.dumps(step.text)
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": step.stop_reason}
    usage = {"prompt_tokens": INPUT_TOKENS + CACHED_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return {"choices": [choice], "usage": usage if step.usage else None}


def _message(step, model):
    text = step.text if isinstance(step.text, str) else json.dumps(step.text)
    thinking = {"type": "thinking", "thinking": '{"conclusions": []}', "signature": "c2ln"}
    message = {
        "id": "msg_fake",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [thinking, *([{"type": "text", "text": text}] if text else [])],
        "stop_reason": step.stop_reason,
    }
    if step.usage:
        message["usage"] = {
            "input_tokens": INPUT_TOKENS,
            "cache_read_input_tokens": CACHED_TOKENS,
            "output_tokens": OUTPUT_TOKENS,
        }
    return message
