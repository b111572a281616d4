"""Shows steps in a terminal. Whatever a step holds is printed as text, never as markup."""

import re
from collections.abc import Sequence

from rich.console import Console
from rich.padding import Padding
from rich.text import Text

from thence.schemas.chat import ChatMessage, content_text
from thence.schemas.events import Outcome
from thence.schemas.steps import (
    ActionStep,
    FinalAnswerStep,
    MemoryStep,
    Message,
    PlanningStep,
    SystemPromptStep,
    TaskStep,
    ToolCall,
)
from thence.schemas.usage import Timing, TokenUsage
from thence.schemas.values import as_text

_BRIEF_CHARS = 600
"""About eight lines of a prompt, argument or result, unless the replay is detailed."""

_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STATUS_STYLES = {"success": "green", "error": "red", "unknown": "yellow"}


def visible(text: str) -> str:
    """`text` with terminal escapes and direction overrides spelled out, as in `\\x1b`."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


class AgentLogger:
    """Prints runs and steps with rich. `log_step` also serves as a callback."""

    def __init__(self, console: Console | None = None) -> None:
        self.console = console or Console()

    def log_run(
        self,
        run_id: str,
        steps: Sequence[MemoryStep],
        outcome: Outcome | None = None,
        detailed: bool = False,
    ) -> None:
        """Print every step, then the outcome and the totals."""
        actors = dict.fromkeys(name for step in steps if (name := step.actor or step.agent_id))
        self._heading(f"Run {run_id}", "bold", *actors)
        actions = 0
        for step in steps:
            if isinstance(step, ActionStep):
                actions += 1
                step = step.model_copy(update={"step_number": step.step_number or actions})
            self.log_step(step, detailed)
        if outcome is not None:
            score = "" if outcome.score is None else f"score {outcome.score:g}"
            word, style = ("success", "green") if outcome.success else ("failure", "red")
            self._heading(f"Outcome: {word}", f"bold {style}", score)
            self._body(as_text(outcome.metadata.get("error")), "red")
        self._heading("Total", "bold", *_totals(steps))

    def log_step(self, step: MemoryStep, detailed: bool = False) -> None:
        """Print one step. `detailed` adds the model's input and shortens nothing."""
        match step:
            case SystemPromptStep(system_prompt=prompt) if prompt:
                self._heading("System prompt", "bold")
                self._body(_brief(prompt, detailed), "dim")
            case TaskStep():
                self._heading("Task", "bold cyan", _count(len(step.task_images), "image"))
                self._body(step.task)
            case Message():
                self._heading(step.speaker or (step.role or "message").capitalize(), "bold cyan")
                self._body(step.content)
            case PlanningStep():
                self._heading("Plan", "bold magenta", *_cost(step.timing, step.token_usage))
                self._model_input(step.model_input_messages if detailed else None)
                self._body(step.plan)
            case ActionStep():
                self._action(step, detailed)
            case FinalAnswerStep():
                self._heading("Final answer", "bold green")
                self._body(content_text(step.output))

    def _action(self, step: ActionStep, detailed: bool) -> None:
        images = _count(len(step.observations_images), "image")
        cost = _cost(step.timing, step.token_usage)
        self._heading(f"Step {step.step_number}", "bold blue", *cost, images)
        self._model_input(step.model_input_messages if detailed else None)
        self._body(step.model_output or "")
        for call in step.tool_calls:
            self._call(call, detailed)
        if step.observations and all(step.observations != call.output for call in step.tool_calls):
            self._body(f"Observations: {_brief(step.observations, detailed)}", "dim")
        if step.error is not None:
            self._body(f"{type(step.error).__name__}: {step.error}", "red")

    def _call(self, call: ToolCall, detailed: bool) -> None:
        took = "" if call.duration is None else f" in {_seconds(call.duration)}"
        line = Text.assemble(
            (visible(call.name), "bold"),
            visible(f"({_brief(as_text(call.arguments), detailed)}) "),
            (call.status + took, _STATUS_STYLES[call.status]),
        )
        self._print(line, 2)
        if (output := content_text(call.output)) != call.error:
            self._body(_brief(output, detailed), "dim", 4)
        self._body(_brief(call.error or "", detailed), "red", 4)

    def _model_input(self, messages: list[ChatMessage] | None) -> None:
        if messages:
            self._body("Model input:", "italic")
        for message in messages or ():
            calls = (f"{call.name}({as_text(call.arguments)})" for call in message.tool_calls)
            self._body(f"{message.role}: {' '.join([message.text, *calls]).strip()}", "dim", 4)

    def _heading(self, title: str, style: str, *notes: str) -> None:
        details = "".join(f" · {note}" for note in notes if note)
        self._print(Text.assemble((visible(title), style), (visible(details), "dim")), 0)

    def _body(self, text: str, style: str = "", indent: int = 2) -> None:
        if text.strip():
            self._print(Text(visible(text.strip("\n")), style), indent)

    def _print(self, text: Text, indent: int) -> None:
        if self.console.is_terminal:
            self.console.print(Padding(text, (0, 0, 0, indent), expand=False))
        else:  # for a file or a pipe, lines stay whole so that they can be searched
            for line in text.split(allow_blank=True):
                self.console.print(Text(" " * indent) + line, soft_wrap=True)


def _brief(text: str, detailed: bool) -> str:
    if detailed or len(text) <= _BRIEF_CHARS:
        return text
    return f"{text[:_BRIEF_CHARS]}… [{len(text) - _BRIEF_CHARS:,} more characters]"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}" if number else ""


def _seconds(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def _cost(timing: Timing | None, usage: TokenUsage | None) -> list[str]:
    cost = [] if timing is None or timing.duration is None else [_seconds(timing.duration)]
    if usage is not None:
        cost.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    return cost


def _totals(steps: Sequence[MemoryStep]) -> list[str]:
    worked = [step for step in steps if isinstance(step, ActionStep | PlanningStep)]
    calls = [call for step in worked if isinstance(step, ActionStep) for call in step.tool_calls]
    failed = sum(call.status == "error" for call in calls)
    totals = [_count(len(calls), "call") or "no calls", f"{failed:,} failed" if calls else ""]
    timings = [step.timing for step in worked if step.timing]
    if ends := [timing.end_time for timing in timings if timing.end_time is not None]:
        totals.append(_seconds(max(0, max(ends) - min(timing.start_time for timing in timings))))
    if usages := [step.token_usage for step in worked if step.token_usage]:
        read = sum(usage.input_tokens for usage in usages)
        written = sum(usage.output_tokens for usage in usages)
        totals.append(f"{read:,} tokens in, {written:,} out")
    return totals
