"""Answers, evidence, conclusions and tool statistics, laid out for people."""

import re
from collections.abc import Sequence

from rich.text import Text
from rich.tree import Tree

from thence.cli.output import brief, count, out, print_table, safe, say, when
from thence.schemas.memories import DerivedMemory, Explanation, Hit
from thence.schemas.queries import ReasoningTrace, StageTrace
from thence.schemas.reports import ToolStats

_STATUS_STYLES = {"active": "green", "stale": "yellow"}
_BASES = {"computed": "computed", "quoted": "quoted from memory", "model": "written by the model"}
_CONTENT_WIDTH = 240
_LEADERS = 3


def show_stages(trace: ReasoningTrace) -> None:
    rows = (
        (
            step.stage.replace("_", " ").upper(),
            step.count_in,
            step.count_out,
            f"{step.time_ms:.1f}",
            brief(_findings(step), style="dim"),
        )
        for step in trace.steps
    )
    print_table(["stage", ">in", ">out", ">ms", ""], rows, whole=["stage"])


def show_answer(trace: ReasoningTrace) -> None:
    best, *others = _by_candidate(trace)
    say(safe(best, "bold green" if trace.status == "answered" else "bold yellow"))
    for other in others:
        say(other)
    facts = [_BASES[trace.basis]] if trace.basis else []
    facts.append(f"{trace.execution_time_ms:,.1f} ms")
    facts.append("stored answer, still valid" if trace.cached else f"{trace.reasoner} reasoner")
    if tokens := trace.token_usage.input_tokens + trace.token_usage.output_tokens:
        facts.append(count(tokens, "token"))
    if trace.contested:
        facts.append("contested, so nothing was stored")
    if trace.fallback_reason:
        facts.append(f"the model was not used: {trace.fallback_reason}")
    say(safe(f"({'; '.join(facts)})", "dim"))
    if trace.closest:
        say()
        say(safe("Closest evidence (not an answer):", "yellow"))
    for each in trace.closest:
        say("  ", each.text, " ", safe(each.memory_id, "cyan"))


def show_trace(trace: ReasoningTrace) -> None:
    """The stages, the answer, and what it rests on."""
    if trace.steps:
        show_stages(trace)
        say()
    show_answer(trace)
    shown = {each.memory_id for each in trace.closest}
    if evidence := [hit for hit in trace.evidence if hit.id not in shown]:
        say()
        show_hits(evidence, "evidence")
    if trace.derived_memories:
        say()
        show_conclusions(trace.derived_memories)
    for rejection in trace.rejections:
        say(safe("Rejected: ", "yellow"), brief(rejection.content), f" ({rejection.reason})")


def show_hits(hits: Sequence[Hit], title: str = "memory") -> None:
    rows = (
        (
            f"{hit.score:.2f}",
            safe(hit.id, "cyan"),
            hit.time.date(),
            brief(f"{hit.speaker}: {hit.content}" if hit.speaker else hit.content, _CONTENT_WIDTH),
        )
        for hit in hits
    )
    print_table([">score", "id", "date", title], rows, whole=["id", "date"])


def show_conclusions(conclusions: Sequence[DerivedMemory]) -> None:
    rows = []
    for conclusion in conclusions:
        content = brief(conclusion.content, 2 * _CONTENT_WIDTH)
        if conclusion.status != "active":
            content += _status(conclusion.status, conclusion.status_reason)
        rows.append((safe(conclusion.id, "cyan"), f"{conclusion.confidence_score:.2f}", content))
    print_table(["id", ">confidence", "conclusion"], rows, whole=["id"])


def show_explanation(root: Explanation, most: int | None = None) -> None:
    """Draw the tree, with at `most` so many sources under each conclusion."""
    tree = Tree(_describe(root, safe(root.content, "bold")), guide_style="dim")
    waiting = [(tree, root)]
    while waiting:
        branch, node = waiting.pop()
        shown = node.sources[:most]
        for source in shown:
            label = _describe(source, brief(source.content, _CONTENT_WIDTH))
            waiting.append((branch.add(label), source))
        if hidden := len(node.sources) - len(shown):
            branch.add(safe(f"and {hidden:,} more", "dim"))
    out.print(tree)


def show_tools(tools: Sequence[ToolStats]) -> None:
    unknown = any(tool.unknown for tool in tools)
    timed = any(tool.avg_time_cost is not None for tool in tools)
    columns: dict[str, Sequence[object] | None] = {
        "tool": [tool.tool for tool in tools],
        ">calls": [tool.total_calls for tool in tools],
        ">ok": [tool.successes for tool in tools],
        ">failed": [tool.failures for tool in tools],
        ">unknown": [tool.unknown for tool in tools] if unknown else None,
        ">success (95%)": [_rate_with_interval(tool) for tool in tools],
        ">recent": [_percent(tool.recent_success_rate) for tool in tools],
        ">avg s": [_seconds(tool.avg_time_cost) for tool in tools] if timed else None,
    }
    shown = {name: cells for name, cells in columns.items() if cells}
    print_table(list(shown), zip(*shown.values(), strict=True))
    failures = [
        (tool.tool, error.count, brief(error.kind))
        for tool in tools
        for error in tool.common_errors
    ]
    if failures:
        say()
        print_table(["tool", ">times", "kind of failure"], failures, whole=["tool"])


def _findings(step: StageTrace) -> str:
    """The gist of a stage's details."""
    match step.stage, step.details:
        case "retrieve", {"entities": [*names]} if names:
            return f"named: {', '.join(names)}"
        case "traverse", {"related_runs": int(runs)} if runs:
            return count(runs, "related run")
        case "filter", {"removed": dict(removed)} if removed:
            return "removed " + ", ".join(f"{number} by {rule}" for rule, number in removed.items())
        case "score", {"candidates": [*ranked]}:
            leaders = (f"{each['name']} {each['score']:.2f}" for each in ranked[:_LEADERS])
            return ", ".join(dict.fromkeys(leaders))
        case "infer", {"reused": True}:
            return "skipped: the evidence is the same"
        case "infer", {"seeds": [*seeds]} if seeds:
            return count(len(seeds), "sample")
    return ""


def _by_candidate(trace: ReasoningTrace) -> list[str]:
    """The answer, with a new line where it turns to another candidate."""
    if not trace.answer_entities:
        return [trace.final_answer]
    names = "|".join(map(re.escape, trace.answer_entities))
    return re.split(rf"(?<=\.) (?=(?:{names}): )", trace.final_answer)


def _describe(node: Explanation, content: Text) -> Text:
    facts = []
    if conclusion := node.conclusion:
        facts = [conclusion.inference_type, f"confidence {conclusion.confidence_score:.2f}"]
    elif memory := node.memory:
        facts = [memory.kind.replace("_", " "), when(memory.time)]
        facts += [f"run {memory.run_id}"] if memory.run_id else []
    status = "" if node.status == "active" else _status(node.status, node.reason)
    details = safe("".join(f", {fact}" for fact in facts), "dim")
    return Text.assemble(content, status, "\n", safe(node.id, "cyan"), details)


def _status(status: str, reason: str | None) -> Text:
    label = f"{status}: {reason}" if reason else status
    return safe(f" [{label}]", _STATUS_STYLES.get(status, "red"))


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.0%}"


def _seconds(seconds: float | None) -> str:
    return "-" if seconds is None else f"{seconds:.2f}"


def _rate_with_interval(tool: ToolStats) -> str:
    if tool.success_rate is None:
        return "-"
    low, high = tool.success_interval
    return f"{tool.success_rate:.0%} ({100 * low:.0f}-{100 * high:.0f})"
