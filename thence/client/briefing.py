"""What a client's own rules file has to say as a task begins."""

from thence.advice import Adviser
from thence.advice.bearing import as_line, bearing_examples, bearing_rules
from thence.advice.block import EXAMPLES, LESSONS, RULES, Block

_LEAVING = 0.5
"""Of the budget, for what a stack remembers."""


def briefing(
    adviser: Adviser, task: str, max_tokens: int, run_id: str | None, alone: bool
) -> Block:
    block, file = Block(max_tokens), adviser.own.file
    leaving = 0 if alone else _LEAVING
    for rule in bearing_rules(adviser.own.by_id.values(), task):
        is_tried = rule.kind == "precondition" and run_id
        if not (is_tried and adviser.on_trial(rule.lesson_id, run_id or "", "told")):
            block.add(
                RULES if rule.kind == "written" else LESSONS, [[as_line(rule)]], leaving=leaving
            )
    examples = bearing_examples(file.examples if file else [], task)
    lines = ([f"{each.task} → {', then '.join(map(str, each.calls))}"] for each in examples)
    block.add(EXAMPLES, lines, leaving=leaving, cut=False)
    return block
