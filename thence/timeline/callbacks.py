"""Functions to call when a step is taken."""

import inspect
import logging
from collections.abc import Callable
from typing import Any

from thence.schemas.steps import MemoryStep

log = logging.getLogger(__name__)


class CallbackRegistry:
    """Calls each function registered for a step's class or a base of it, in registration order."""

    def __init__(self) -> None:
        self._callbacks: list[tuple[type[MemoryStep], Callable[..., object]]] = []

    def register(self, step_cls: type[MemoryStep], fn: Callable[..., object]) -> None:
        if inspect.iscoroutinefunction(fn):
            raise TypeError("a callback is not awaited, so it cannot be an async function")
        self._callbacks.append((step_cls, fn))

    def callback(self, step: MemoryStep, **kwargs: Any) -> None:
        """Pass each function the step and those of `kwargs` that it takes. Errors are logged."""
        for step_cls, fn in list(self._callbacks):
            if isinstance(step, step_cls):
                try:
                    fn(step, **_accepted(fn, kwargs))
                except Exception:
                    log.exception("The callback %r failed on a step of type %s", fn, step.type)


def _accepted(fn: Callable[..., object], kwargs: dict[str, Any]) -> dict[str, Any]:
    try:
        parameters = list(inspect.signature(fn).parameters.values())
    except ValueError:  # some built-ins have no signature
        return {}
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return kwargs
    names = {parameter.name for parameter in parameters[1:]}
    return {name: value for name, value in kwargs.items() if name in names}
