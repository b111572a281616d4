"""Tells an agent that it is in a loop. It is never stopped for that, since it may be polling."""

import re
from itertools import pairwise

from thence.advice.situation import Situation
from thence.advice.trail import Trail
from thence.schemas.lessons import Rule
from thence.schemas.steps import ToolCall

LOOP = "thence:loop"
TIMES = 3
"""A second try is common sense, and a third can be."""
WAIT_SECONDS = 20
"""From one result to the next. A model may take less than this just to think."""

_WAITS = re.compile(r"(?i)(?<![a-z])(?:sleep|wait|watch|delay)(?![a-z])")


def loop(call: ToolCall, situation: Situation, trail: Trail) -> list[Rule]:
    """A rule to advise by, if the latest calls were this one and all ended alike."""
    last = [each for each in trail.log[-TIMES:] if isinstance(each, ToolCall)]
    asked = (call.name, call.arguments)
    if len(last) < TIMES or any((each.name, each.arguments) != asked for each in last):
        return []
    endings = [(each.status, each.output, each.error) for each in last]
    if endings.count(endings[0]) < TIMES or endings[0] == ("unknown", None, None):
        return []
    gaps = ((b - a).total_seconds() for a, b in pairwise(trail.times[-TIMES:]) if a and b)
    if max(gaps, default=0) >= WAIT_SECONDS:
        return []
    if _WAITS.search(" ".join([call.name, *situation.values, *situation.phrases])):
        return []
    text = (
        f"The {TIMES} calls before this one were this same call of {call.name}, with the same "
        "result each time. Change the call, try another way, or wait before you repeat it."
    )
    return [Rule(lesson_id=LOOP, kind="loop", tool=call.name, action="advise", text=text)]
