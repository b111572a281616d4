"""Which rules and examples bear on a task, going by words alone. It needs no index or model."""

import re
from collections.abc import Callable, Iterable

from thence.schemas.examples import NewExample
from thence.schemas.lessons import Rule
from thence.schemas.rules import for_a_prompt

MOST_RULES, MOST_EXAMPLES = 5, 2
_SHARED = 1 / 3
"""Of a rule's words, for a task that does not name its tool."""
_ALIKE = 1 / 2
"""Of the words of an example's task."""
_STEM = 5
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[^\W\d_]{4,}")


def _share(text: str, task: str) -> float:
    """How many of the text's longer words are in the task, in some form."""
    stems = {w.casefold().removesuffix("s")[:_STEM] for w in _WORD.findall(text) if len(w) > 3}
    return sum(stem in task for stem in stems) / len(stems) if stems else 0


def bearing_rules(
    rules: Iterable[Rule], task: str, is_called: Callable[[Rule], bool] = lambda rule: False
) -> list[Rule]:
    """The closest first. `is_called` says that runs of like tasks have called a rule's tool."""
    words, scored = task.casefold(), []
    for rule in for_a_prompt(rules):
        named, echoed = _share(rule.tool, words), _share(rule.brief, words)
        is_for_all = rule.tool == "*" and not rule.condition
        if named or echoed >= _SHARED or is_for_all or is_called(rule):
            scored.append((rule.kind == "written", named + echoed + is_called(rule), rule))
    return [rule for *_, rule in sorted(scored, key=lambda each: each[:2], reverse=True)][
        :MOST_RULES
    ]


def bearing_examples(examples: Iterable[NewExample], task: str) -> list[NewExample]:
    words = task.casefold()
    alike = [each for each in examples if _share(each.task, words) >= _ALIKE]
    return sorted(alike, key=lambda each: -_share(each.task, words))[:MOST_EXAMPLES]


def as_line(rule: Rule) -> str:
    """For a prompt, where no call shows which tool is meant."""
    text = " ".join(rule.brief.split())
    return text if rule.tool == "*" or rule.tool in text else f"{rule.tool}: {text}"
