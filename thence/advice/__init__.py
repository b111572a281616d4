"""Checks a call against rules, in the agent's own process. Nothing here does any I/O itself."""

from thence.advice.adviser import Adviser
from thence.advice.guard import Guard
from thence.advice.rulebook import Rulebook
from thence.advice.trail import Trail
from thence.schemas.lessons import Advice

__all__ = ["Advice", "Adviser", "Guard", "Rulebook", "Trail"]
