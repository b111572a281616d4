"""Plays a coding agent, which sends the events that its documentation describes."""

import json
import uuid

from tests.integrations.forum import ANSWER, Forum
from thence.hooks.replies import reply_to


class ClaudeCode:
    HAS = ()

    def __init__(self, client, *, guard, context=True):
        self.client, self.forum, self.context = client, Forum(), context

    def run(self, task, after=None):
        self.run_id = after or uuid.uuid4().hex
        prompt, results = (
            self.send("UserPromptSubmit", prompt=task).get("additionalContext", ""),
            [],
        )
        while call := self.forum.next_call(prompt, results):
            results = [*results, self.make(*call)]
        self.send("Stop", last_assistant_message=ANSWER)
        return self.run_id

    def make(self, call_id, name, arguments):
        made = {"tool_use_id": call_id, "tool_name": name, "tool_input": arguments}
        before = self.send("PreToolUse", **made)
        if before.get("permissionDecision") == "deny":
            return before["permissionDecisionReason"]
        try:
            result, failed = getattr(self.forum, name)(**arguments), False
        except PermissionError as error:
            result, failed = str(error), True
        added = (
            said.get("additionalContext") for said in (before, self.ended(made, result, failed))
        )
        return "\n".join(filter(None, [result, *added]))

    def ended(self, made, result, failed):
        if failed:
            return self.send("PostToolUseFailure", **made, error=result)
        return self.send("PostToolUse", **made, tool_response=result)

    def send(self, name, **fields):
        event = {"hook_event_name": name, "session_id": self.run_id, **fields}
        if name == "UserPromptSubmit" and not self.context:
            event = [event]  # one that has waited is recorded, and gets no context
        return reply_to(self.client, event).get("hookSpecificOutput", {})


class Codex(ClaudeCode):
    def ended(self, made, result, failed):
        item = {"id": made["tool_use_id"], "status": "failed" if failed else "completed"}
        line = json.dumps({"payload": {"type": "item_completed", "item": item}})
        return self.send("PostToolUse", **made, tool_response=result, transcript_tail=[line])

    def send(self, name, **fields):
        return super().send(name, turn_id="1", **fields)
