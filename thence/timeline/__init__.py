"""An agent's timeline: building it, showing it, and recording it as the agent works."""

from thence.timeline.callbacks import CallbackRegistry
from thence.timeline.courier import flush
from thence.timeline.logger import AgentLogger
from thence.timeline.memory import AgentMemory
from thence.timeline.requests import to_anthropic, to_openai
from thence.timeline.run import Run, start_run

__all__ = [
    "AgentLogger",
    "AgentMemory",
    "CallbackRegistry",
    "Run",
    "flush",
    "start_run",
    "to_anthropic",
    "to_openai",
]
