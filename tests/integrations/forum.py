"""A forum where posting needs a sign-in, and the script that a model follows there.

Each module in `frameworks/` builds a real agent from the recipe in docs/integrations.md, with the
framework's own means for whichever of these traits it `HAS`:

    approval    a person must approve `post`; `pause` returns what another process can `resume`
    final       the result of `post` is the answer
    redaction   the model is shown no email address
    summary     `run(after=...)` has lost the earlier turn's calls
"""

import re

from thence import ActionStep, AdviceStep

ANSWER = "All done."
TOPICS = ("harvest", "invoices", "weather", "choir", "parking", "backups", "recipes", "elections")


class Forum:
    """One run's world, and what its model is to do and was shown."""

    made = 0
    """Calls so far, which gives each its id."""

    def __init__(self):
        self.welcome, self.denial = "welcome", "the session is anonymous"
        self.receipt = "posted"
        self.reset([])

    def reset(self, calls, signed_in=False):
        self.calls, self.signed_in = list(calls), signed_in
        self.refused, self.posted, self.prompt, self.shown = 0, 0, "", []

    def next_call(self, prompt, results):
        """The model's turn: `(id, name, arguments)`, or None once it should answer."""
        self.prompt, self.shown = prompt, results
        if not self.calls:
            return None
        Forum.made += 1
        return (f"call_{Forum.made}", *self.calls.pop(0))

    def sign_in(self):
        self.signed_in = True
        return self.welcome

    def post(self, text):
        if not self.signed_in:
            self.refused += 1
            raise PermissionError(self.denial)
        self.posted += 1
        return self.receipt


SIGN_IN = ("sign_in", {})


def post(text):
    return ("post", {"text": text})


def redacted(text):
    return re.sub(r"\w+@\w+\.com", "[REDACTED_EMAIL]", text)


def teach(agent):
    """Eight runs that fail, sign in and succeed, each with a task of its own."""
    for topic in TOPICS:
        agent.forum.reset([post(f"About {topic}"), SIGN_IN, post(f"About {topic}")])
        agent.run(f"Post the news on {topic}")


def story(events):
    """The calls and the advice of a run, in order."""
    told = []
    for step in getattr(events, "steps", events):
        if isinstance(step, AdviceStep):
            told.append(f"{'stopped' if step.stopped else step.moment} {step.tool}")
        elif isinstance(step, ActionStep):
            told += [f"{call.name} {call.status}" for call in step.tool_calls]
    return told
