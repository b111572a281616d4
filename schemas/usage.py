"""What a step or a model call cost."""

from typing import Annotated

from pydantic import Field

from thence.schemas.base import Model

_Tokens = Annotated[int, Field(ge=0, le=10**12)]


class Timing(Model):
    """When a step began and ended, in epoch seconds."""

    start_time: float
    end_time: float | None = None

    @property
    def duration(self) -> float | None:
        return None if self.end_time is None else self.end_time - self.start_time


class TokenUsage(Model):
    input_tokens: _Tokens = 0
    output_tokens: _Tokens = 0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "TokenUsage") -> "TokenUsage":
        return TokenUsage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
        )
