"""One connection between a host and a server, which is one run.

Only tool calls and lists of tools are looked into. Every line to which Thence has nothing to add
is passed on byte for byte, and so is any line that it fails to understand.
"""

import asyncio
import threading
from collections.abc import Callable
from functools import cached_property

from thence.client import Client
from thence.proxy.calls import ProxiedCall, refusal
from thence.proxy.descriptions import Descriptions
from thence.proxy.lookout import Lookout
from thence.proxy.messages import (
    Message,
    RequestId,
    cancelled_id,
    decode,
    encode,
    id_in,
    messages_in,
    part,
    reply_id,
    request_id,
    stated,
)
from thence.schemas import limits
from thence.schemas.steps import TaskStep, ToolCall
from thence.timeline import Run
from thence.timeline.live_call import harmless

_NEEDS_A_VISIT = -32042
"""The error by which a server sends the user to a web page first. The call has not failed."""


class McpConversation:
    """Each side's lines come from a thread of their own."""

    def __init__(
        self,
        client: Client,
        to_server: Callable[[bytes], None],
        to_host: Callable[[bytes], None],
        *,
        guard: bool,
    ) -> None:
        self._client = client
        self._lookout = Lookout(client.adviser) if guard else None
        self._to_server, self._to_host = to_server, to_host
        self._lock = threading.Lock()
        self._host: str | None = None
        self._listings: set[RequestId] = set()
        self._calls: dict[RequestId, ProxiedCall] = {}
        """Those that await a reply, by the id of their request."""
        self._tasks: dict[RequestId | None, ProxiedCall] = {}
        """Those that go on in the background, by the id of their task."""
        self._unrecorded: list[ToolCall] = []

    def from_host(self, line: bytes) -> None:
        sent = decode(line)
        passed, refusals = [], []
        for message in messages_in(sent):
            reply = None
            with harmless(), self._lock:
                reply = self._asked(message)
            if reply:
                refusals.append(reply)
            else:
                passed.append(message)
        if not refusals:
            self._to_server(line)
            return
        self._to_host(encode(refusals if isinstance(sent, list) else refusals[0]))
        if passed:
            self._to_server(encode(passed))

    def from_server(self, line: bytes) -> None:
        """A success is recorded once the host has it, but before the next call is checked."""
        with self._lock:
            if self._calls or self._listings:
                with harmless():
                    line = self._amended(line)
            self._to_host(line)
            self._record()

    def end(self) -> None:
        if self._lookout:
            self._lookout.close()
        with self._lock:
            for call in (*self._calls.values(), *self._tasks.values()):
                call.raised(asyncio.CancelledError())
            self._record()

    @cached_property
    def _run(self) -> Run:
        """It has no task: a host never tells a server what its user asked for."""
        run = self._client.run("", agent_id=self._host, guard=self._lookout is not None)
        if run.held_out is not None:  # only a task can say which side of a holdout a run is on
            run.append(TaskStep(task=f"MCP connection {run.run_id}"))
        return run

    @cached_property
    def _descriptions(self) -> Descriptions:
        return Descriptions(self._client.adviser, self._run)

    def _asked(self, message: Message) -> Message | None:
        """Take note of a message from the host. Return the reply if the server is not to see it."""
        if (id := request_id(message)) is None:
            if (id := cancelled_id(message)) is not None:
                self._abandon(self._calls.pop(id, None))
            return None
        host = part(stated(message, "clientInfo") or part(message, "params", "clientInfo"), "name")
        if isinstance(host, str):
            self._host = host.strip()[: limits.NAME_CHARS] or None
        task = id_in(message, "params", "taskId")
        match message["method"]:
            case "tools/list":
                self._listings.add(id)
            case "tools/call":
                return self._called(message, id)
            case "tasks/result" if task in self._tasks:
                self._calls[id] = self._tasks.pop(task)
            case "tasks/cancel":
                self._abandon(self._tasks.pop(task, None))
        return None

    def _called(self, request: Message, id: RequestId) -> Message | None:
        name, arguments = part(request, "params", "name"), part(request, "params", "arguments")
        if not (isinstance(name, str) and name.strip()):
            return None
        call = ProxiedCall(name, arguments or {}, self._ended, self._run.guard)
        call.approved = part(request, "params", "inputResponses") is not None
        if self._lookout and self._lookout.objects(call, self._run) and (stop := call.stop()):
            return refusal(request, id, str(stop))
        self._calls[id] = call
        return None

    def _amended(self, line: bytes) -> bytes:
        sent = decode(line)
        messages = messages_in(sent)
        amended = [self._answered(message) for message in messages]
        if all(new is old for new, old in zip(amended, messages, strict=True)):
            return line
        return encode(amended if isinstance(sent, list) else amended[0])

    def _answered(self, message: Message) -> Message:
        if (id := reply_id(message)) is None:
            return message
        if id in self._listings:
            self._listings.remove(id)
            return self._descriptions.amend(message)
        if (call := self._calls.pop(id, None)) is None:
            return message
        kind = part(message, "result", "resultType")
        if kind == "input_required" or part(message, "error", "code") == _NEEDS_A_VISIT:
            return message  # the host will send the call again, with the answers
        if (task := id_in(message, "result", "task", "taskId")) is not None:
            self._tasks[task] = call
        elif kind not in (None, "complete"):  # an extension's, which says nothing that is known
            self._abandon(call)
        else:
            finished: Message = call.finish(lambda: message)
            return finished
        return message

    def _abandon(self, call: ProxiedCall | None) -> None:
        """How it ended will never be known."""
        if call:
            call.raised(asyncio.CancelledError())
            self._record()

    def _ended(self, call: ToolCall) -> None:
        self._unrecorded.append(call)
        if call.status == "error":  # its remedy depends on the history, of which it is part
            self._record()

    def _record(self) -> None:
        while self._unrecorded:
            with harmless():
                self._run.record(self._unrecorded.pop(0))
