"""Thence: memory that draws conclusions.

The public interface is what can be imported from here, and `thence.integrations`. Every other
module is private. Each name is loaded on first use, so importing Thence costs almost nothing.
"""

from importlib import import_module

TYPE_CHECKING = False  # `thence hook` starts in less time than it takes to import typing

if TYPE_CHECKING:
    from thence.async_client import AsyncClient, AsyncJob
    from thence.client import Client
    from thence.jobs import Job
    from thence.pipeline.settings import Settings
    from thence.schemas.agent_errors import (
        AgentError,
        AgentExecutionError,
        AgentGenerationError,
        AgentMaxStepsError,
        AgentParsingError,
        AgentToolCallError,
        AgentToolExecutionError,
    )
    from thence.schemas.chat import ChatMessage, MessageRole
    from thence.schemas.errors import (
        BacklogFullError,
        ForbiddenError,
        IncompatibleDataError,
        InvalidInputError,
        JobFailedError,
        LimitExceededError,
        NotFoundError,
        ThenceError,
        TimedOutError,
        UnavailableError,
    )
    from thence.schemas.events import Entity, Event, Note, Outcome, Relation
    from thence.schemas.examples import Example
    from thence.schemas.figures import FigureRequest
    from thence.schemas.lessons import Advice, Holdout, Lesson
    from thence.schemas.memories import DerivedMemory, Explanation, Hit, Memory
    from thence.schemas.overview import Overview
    from thence.schemas.queries import ReasoningConstraints, ReasoningQuery, ReasoningTrace
    from thence.schemas.reports import (
        DeadLetter,
        ReflectionReport,
        Removal,
        RunSummary,
        Status,
        ToolStats,
    )
    from thence.schemas.rules import RulesFile, WrittenRule
    from thence.schemas.steps import (
        ActionStep,
        AdviceStep,
        FinalAnswerStep,
        MemoryStep,
        Message,
        PlanningStep,
        SystemPromptStep,
        TaskStep,
        ToolCall,
    )
    from thence.schemas.usage import Timing, TokenUsage
    from thence.schemas.users import RemovalPreview, UserSummary
    from thence.timeline import (
        AgentLogger,
        AgentMemory,
        CallbackRegistry,
        CallStoppedError,
        Run,
        to_anthropic,
        to_openai,
    )
    from thence.views import DerivedMemoryStore, MemoryReasoner

__all__ = [
    "ActionStep",
    "Advice",
    "AdviceStep",
    "AgentError",
    "AgentExecutionError",
    "AgentGenerationError",
    "AgentLogger",
    "AgentMaxStepsError",
    "AgentMemory",
    "AgentParsingError",
    "AgentToolCallError",
    "AgentToolExecutionError",
    "AsyncClient",
    "AsyncJob",
    "BacklogFullError",
    "CallStoppedError",
    "CallbackRegistry",
    "ChatMessage",
    "Client",
    "DeadLetter",
    "DerivedMemory",
    "DerivedMemoryStore",
    "Entity",
    "Event",
    "Example",
    "Explanation",
    "FigureRequest",
    "FinalAnswerStep",
    "ForbiddenError",
    "Hit",
    "Holdout",
    "IncompatibleDataError",
    "InvalidInputError",
    "Job",
    "JobFailedError",
    "Lesson",
    "LimitExceededError",
    "Memory",
    "MemoryReasoner",
    "MemoryStep",
    "Message",
    "MessageRole",
    "NotFoundError",
    "Note",
    "Outcome",
    "Overview",
    "PlanningStep",
    "ReasoningConstraints",
    "ReasoningQuery",
    "ReasoningTrace",
    "ReflectionReport",
    "Relation",
    "Removal",
    "RemovalPreview",
    "RulesFile",
    "Run",
    "RunSummary",
    "Settings",
    "Status",
    "SystemPromptStep",
    "TaskStep",
    "ThenceError",
    "TimedOutError",
    "Timing",
    "TokenUsage",
    "ToolCall",
    "ToolStats",
    "UnavailableError",
    "UserSummary",
    "WrittenRule",
    "to_anthropic",
    "to_openai",
]

_MODULES = (
    "schemas.agent_errors",
    "schemas.chat",
    "schemas.errors",
    "schemas.events",
    "schemas.examples",
    "schemas.figures",
    "schemas.lessons",
    "schemas.memories",
    "schemas.overview",
    "schemas.queries",
    "schemas.reports",
    "schemas.rules",
    "schemas.steps",
    "schemas.usage",
    "schemas.users",
    "pipeline.settings",
    "client",
    "jobs",
    "timeline",
    "async_client",
    "views",
)
"""Where the names are defined, the lightest first."""

if not TYPE_CHECKING:  # a type checker would take any misspelt name to be valid

    def __getattr__(name: str) -> object:
        if name in __all__:
            for module in _MODULES:
                if value := getattr(import_module(f"thence.{module}"), name, None):
                    globals()[name] = value
                    return value
        raise AttributeError(f"module 'thence' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
