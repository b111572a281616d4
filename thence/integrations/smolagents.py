"""For smolagents: `capture(agent, client)`.

smolagents' own steps leave out failed calls, and show a `CodeAgent`'s tools as one interpreter.
So the calls are watched as they are made. The tools are not changed, since agents share them.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any, Unpack

import smolagents
from smolagents import memory as theirs

from thence.integrations.agent_run import AgentRun
from thence.integrations.recorder import CaptureOptions, Recorder, with_context
from thence.schemas import limits
from thence.schemas.agent_errors import AgentMaxStepsError
from thence.schemas.chat import ChatMessage, content_text
from thence.schemas.conversations import UNKNOWN
from thence.schemas.events import Outcome
from thence.schemas.steps import ActionStep, PlanningStep, TaskStep, ToolCall
from thence.timeline.guard import NOTE, REMEDY, STOPPED, CallStoppedError
from thence.timeline.live_call import LiveCall, harmless, snapshot
from thence.timeline.recipient import AnyRecipient

__all__ = ["Capture", "capture"]

_FINAL_ANSWER, _INTERPRETER = "final_answer", "python_interpreter"


def capture(agent: Any, client: AnyRecipient, **options: Unpack[CaptureOptions]) -> "Capture":
    """Record and advise every later run of an agent, and of the agents that it manages.

    `agent_id` defaults to the agent's name, and a `user_id` function is given the agent. Capturing
    an agent again replaces the arguments.
    """
    if not isinstance(agent, smolagents.MultiStepAgent):
        raise TypeError(f"capture takes a smolagents agent, not {type(agent).__name__}")
    return _capture(agent, client, options, managed=False)


def _capture(agent: Any, client: AnyRecipient, options: CaptureOptions, managed: bool) -> "Capture":
    recorder: Capture = getattr(agent, "_thence", None) or Capture(agent)
    recorder._configure(client, options)
    recorder._episode, recorder._managed, agent._thence = None, managed, recorder
    for member in agent.managed_agents.values():
        if not hasattr(member, "_thence") or member._thence._managed:
            _capture(member, client, options | {"agent_id": None, "actor": None}, managed=True)
    return recorder


class Capture(Recorder):
    """The recording of one agent. `memory` and `run_id` are those of its latest run."""

    def __init__(self, agent: Any) -> None:
        self._agent = agent
        self._managed = False
        """Whether it has its options from its manager, and so follows a change in those."""
        self._episode: AgentRun | None = None
        self._task: Any = None
        self._calls: list[ToolCall] = []
        self._asides: list[str] = []
        self._images: dict[int, tuple[Any, Any]] = {}
        self._input: list[tuple[Any, ChatMessage]] = []
        executor = getattr(agent, "python_executor", None)
        self._runs_elsewhere = not isinstance(executor, smolagents.LocalPythonExecutor | None)
        if executor is not None and not self._runs_elsewhere:
            executor.send_tools = self._watch_tools(executor.send_tools)
        if hasattr(agent, "execute_tool_call"):
            agent.execute_tool_call = self._watch_calls(agent.execute_tool_call)
        agent.run = self._watch_runs(agent.run)
        agent.write_memory_to_messages = self._inform(agent.write_memory_to_messages)
        agent.step_callbacks.register(theirs.MemoryStep, self._on_step)

    def _watch_runs(self, run: Callable[..., Any]) -> Callable[..., Any]:
        def streamed(steps: Iterator[Any]) -> Iterator[Any]:
            try:
                yield from steps
            except Exception as error:
                self._crashed(error)
                raise

        @functools.wraps(run)
        def watched(task: str, stream: bool = False, *args: Any, **kwargs: Any) -> Any:
            try:
                result = run(task, stream, *args, **kwargs)
            except Exception as error:
                self._crashed(error)
                raise
            return streamed(result) if stream else result

        return watched

    def _inform(self, write: Callable[..., list[Any]]) -> Callable[..., list[Any]]:
        def informed(*args: Any, **kwargs: Any) -> list[Any]:
            messages = write(*args, **kwargs)
            with harmless():
                if messages[0].role == "system" and (context := self._current().context()):
                    text = with_context(content_text(messages[0].content), context)
                    content = [{"type": "text", "text": text}]
                    messages[0] = dataclasses.replace(messages[0], content=content)
            return messages

        return informed

    def _watch_calls(self, execute: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
        def watched(tool_name: str, arguments: Any) -> Any:
            work = functools.partial(execute, tool_name, arguments)
            if tool_name == _FINAL_ANSWER:
                return work()
            return self._attempt(_RequestedCall, tool_name, arguments).make(work)

        return watched

    def _watch_tools(self, send: Callable[..., None]) -> Callable[[dict[str, Any]], None]:
        def watched(tools: dict[str, Any]) -> None:
            seen = {
                name: _WatchedTool(tool, functools.partial(self._attempt, _CodeCall, name))
                for name, tool in tools.items()
                if name != _FINAL_ANSWER
            }
            send(tools | seen)

        return watched

    def _attempt(self, kind: type["_CodeCall"], name: str, arguments: Any) -> LiveCall:
        """A guard must know of a call at once. Without one, calls wait for their step to end."""
        run = self._current().run
        attempt = kind(name, arguments, run.record if run.guard else self._calls.append, run.guard)
        attempt.asides = self._asides
        return attempt

    def _crashed(self, error: Exception) -> None:
        with harmless():
            self._current().crashed(error)

    def _current(self) -> AgentRun:
        """Callbacks are not shown the task or the system prompt, so look for a new one."""
        steps = self._agent.memory.steps
        task = next((s for s in reversed(steps) if isinstance(s, theirs.TaskStep)), None)
        if self._episode and task is self._task:
            return self._episode
        self._task, self._images, self._input = task, {}, []
        text = str(task.task)[: limits.CONTENT_CHARS] if task else ""
        images = [self._image(image) for image in getattr(task, "task_images", None) or ()]
        goes_on = bool(steps) and steps[0] is not task  # as after `reset=False`
        follows = None
        if self._episode and goes_on:
            self._episode.expire_context()
        else:
            prompt = self._agent.memory.system_prompt.system_prompt
            self._episode = self._start(self._agent, name=self._agent.name, system_prompt=prompt)
            follows = UNKNOWN if goes_on else None
        if text.strip():
            with harmless():
                self._episode.run.append(TaskStep(task=text, task_images=images, follows=follows))
        return self._episode

    def _on_step(self, step: Any) -> None:
        with harmless():
            run = self._current().run
            if isinstance(step, theirs.ActionStep):
                for action in (actions := self._actions(step, guarded=run.guard is not None)):
                    run.append(action)
                if self._asides:
                    said = [step.observations, *dict.fromkeys(self._asides)]
                    step.observations = "\n".join(filter(None, said))
                    self._asides.clear()
                if isinstance(actions[-1].error, AgentMaxStepsError):
                    run.memory.append(Outcome(success=False, metadata={"error": str(step.error)}))
            elif isinstance(step, theirs.PlanningStep):
                reply = step.model_output_message and self._message(step.model_output_message)
                messages = [self._message(message) for message in step.model_input_messages or ()]
                work = _work(step, messages)
                run.append(PlanningStep(plan=step.plan, model_output_message=reply, **work))
            elif isinstance(step, theirs.FinalAnswerStep):
                run.answer(_plain(step.output))

    def _actions(self, step: Any, guarded: bool) -> list[ActionStep]:
        calls = [self._calls.pop(0) for _ in range(len(self._calls))]
        if self._runs_elsewhere and step.code_action:
            status = "error" if step.error else "success"
            call = {"name": _INTERPRETER, "arguments": step.code_action, "status": status}
            calls.append(ToolCall.parse(call | {"error": step.error and str(step.error)}))
        calls = _as_requested(calls, getattr(step.model_output_message, "tool_calls", None) or [])
        number, actions = 0 if guarded else step.step_number, []
        while len(calls) > limits.ITEMS_PER_EVENT:  # code can call a tool in a long loop
            early, calls = calls[: limits.ITEMS_PER_EVENT], calls[limits.ITEMS_PER_EVENT :]
            actions.append(ActionStep(step_number=number, tool_calls=early))
        shown = {id(image) for image in getattr(self._task, "task_images", None) or ()}
        images = [image for image in step.observations_images or () if id(image) not in shown]
        observations = content_text(snapshot(step.observations))
        # Thence's own words are no error of the agent's, and nothing to learn from.
        advised = guarded and any(
            mark in f"{step.error}{observations}" for mark in (STOPPED, REMEDY, NOTE)
        )
        last = ActionStep(
            step_number=number,
            tool_calls=calls,
            model_output=content_text(snapshot(step.model_output)) or None,
            observations=None if advised else observations or None,
            observations_images=[self._image(image) for image in images],
            error=None if advised else step.error,
            **_work(step, self._model_input(step.model_input_messages or [])),
        )
        return [*actions, last]

    def _model_input(self, messages: list[Any]) -> list[ChatMessage]:
        """Each input repeats the last, so only what is new in it is converted."""
        same = 0
        for (earlier, _), message in zip(self._input, messages, strict=False):
            if earlier != message:
                break
            same += 1
        self._input[same:] = [(message, self._message(message)) for message in messages[same:]]
        return [converted for _, converted in self._input]

    def _message(self, message: Any) -> ChatMessage:
        fields = message if isinstance(message, dict) else vars(message)
        content = fields.get("content")
        if isinstance(content, list):
            content = [
                part | {"image": self._image(part["image"])} if "image" in part else part
                for part in content
            ]
        calls = snapshot(fields.get("tool_calls"))
        return ChatMessage.parse({"role": fields["role"], "content": content, "tool_calls": calls})

    def _image(self, image: Any) -> Any:
        """Each step's input repeats the earlier images, and encoding one is slow."""
        if id(image) not in self._images:
            encoded = snapshot(_plain(image))
            self._images[id(image)] = image, encoded  # held, so its id stays its own
        return self._images[id(image)][1]


class _CodeCall(LiveCall):
    """A call made by the agent's code, which must not carry on as if a stopped one had run."""

    asides: list[str]
    """For the step's observations: advice on results that the agent goes on to use."""

    def read(self, result: Any) -> tuple[Any, str | None]:
        return super().read(_plain(result))

    def takes_remedy(self, result: Any) -> bool:
        return True

    def amend(self, result: Any, remedy: str) -> Any:
        if self._failed and super().takes_remedy(result):
            return super().amend(result, remedy)
        self.asides.append(remedy)
        return result


class _RequestedCall(_CodeCall):
    """A call that the model asked for. Raising would lose the results of those beside it."""

    def stopped(self, stop: CallStoppedError) -> str:
        return str(stop)

    def cause(self, error: BaseException) -> BaseException:
        return (isinstance(error, smolagents.AgentError) and error.__cause__) or error

    def amend_error(self, error: BaseException, remedy: str) -> None:
        super().amend_error(error, remedy)
        if isinstance(error, smolagents.AgentError):
            error.message = str(error)


class _WatchedTool:
    """Stands for a tool in the agent's interpreter."""

    def __init__(self, tool: Any, begin: Callable[[Any], LiveCall]) -> None:
        self._tool, self._begin = tool, begin

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        named = dict(zip(getattr(self._tool, "inputs", ()), args, strict=False))
        return self._begin(named | kwargs).make(lambda: self._tool(*args, **kwargs))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._tool, name)


def _work(step: Any, messages: list[ChatMessage]) -> dict[str, Any]:
    return {
        "model_input_messages": messages or None,
        "timing": step.timing.dict(),
        "token_usage": step.token_usage and step.token_usage.dict(),
    }


def _plain(value: Any) -> Any:
    """The image inside smolagents' wrapper, which only looks like one."""
    if isinstance(value, smolagents.AgentImage):
        with harmless():
            return value.to_raw()
    return value


def _as_requested(calls: list[ToolCall], requests: list[Any]) -> list[ToolCall]:
    """Parallel calls end in any order. Give them the model's order, and its ids."""
    rest, ordered = list(calls), []
    for request in requests:
        asked = snapshot(request.function.arguments) or {}
        for call in rest:
            if (call.name, call.arguments) == (request.function.name, asked):
                rest.remove(call)
                ordered.append(ToolCall.parse(dict(call) | {"id": request.id or None}))
                break
    return ordered + rest
