from importlib import import_module

import pytest

LIBRARIES = [
    "langchain.Agent",
    "langgraph.Agent",
    "openai_agents.Agent",
    "pydantic_ai.Agent",
    "smolagents.Agent",
    "smolagents.CodeAgent",
]
HOOKS = ["hooks.ClaudeCode", "hooks.Codex"]


def each(names=(*LIBRARIES, *HOOKS), having=None):
    """Runs a test with `build` for each of these, or for those that have a trait."""
    parts = [name.split(".") for name in names]
    kinds = [getattr(import_module(f"{__name__}.with_{module}"), kind) for module, kind in parts]
    chosen = {
        name: kind for name, kind in zip(names, kinds, strict=True) if having in (None, *kind.HAS)
    }
    return pytest.mark.parametrize("build", chosen.values(), ids=chosen)
