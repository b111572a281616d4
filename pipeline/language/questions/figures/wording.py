"""Puts a request back into words, so that an answer says exactly what was counted."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time
from itertools import groupby

from thence.pipeline.language.dates import Period, spell_day
from thence.pipeline.language.phrasing import excerpt
from thence.schemas.figures import Amount, Condition, FigureRequest, Window

_ADJECTIVES = {"success": "successful", "failure": "failed", "unknown": "unjudged"}
_VERBS = {"success": "succeeded", "failure": "failed"}
_UNKNOWN = {"runs": "no outcome", "calls": "no known result"}
SPENDING = {"tokens": "used", "seconds": "took", "calls": "had"}
_GROUPS = {"error": ("kind of error", "kinds of error"), "status": ("result", "results")}
_UNITS = {"tokens": "token", "seconds": "second", "calls": "call"}


def number(amount: float) -> str:
    """Whole from 100 up, and otherwise to three digits."""
    small = f"{float(f'{amount:.3g}'):f}".rstrip("0").rstrip(".")
    return f"{round(amount):,}" if amount >= 100 else small


def quantity(amount: float, unit: Amount, request: FigureRequest) -> str:
    """As in "1,200 tokens", "1 second" and "3 failed calls of pay"."""
    noun = _UNITS[unit] + "s" * (number(amount) != "1")
    return f"{number(amount)} {_calls(noun, request.tallied) if unit == 'calls' else noun}"


def population(request: FigureRequest, count: int = 2) -> str:
    """What a figure is about: "calls of pay by Ana on 7 May 2023"."""
    among = [each for each in request.among if each.on != request.grouping or each.negated]
    on_calls = [each for each in among if each.on_calls]
    outcome = " ".join(_adjective(each) for each in among if each.on == "outcome")
    noun = request.subject.removesuffix("s" * (count == 1))
    if request.subject == "runs":
        words = [outcome, noun, *_belonging(among), on_calls and f"that {_did(on_calls)}"]
    else:
        words = [_calls(noun, on_calls), outcome and f"in {outcome} runs", *_belonging(among)]
    if request.grouping != "period":
        words.append(" or ".join(map(period, request.windows)))
    return " ".join(each for each in words if each)


def predicate(request: FigureRequest) -> str:
    """What is said of the part that is counted: "failed with “timeout”"."""
    said, counted = [], request.counted
    on_calls = [each for each in counted if each.on_calls]
    for each in counted:
        if each.on == ("outcome" if request.subject == "runs" else "status"):
            said.append(" or ".join(verb(value, request) for value in each.values))
        elif each.on == "outcome":
            said.append(f"were in {_adjective(each)} runs")
        elif not each.on_calls:
            said.append(f"were {'ones ' * (each.on == 'task')}{_belonging([each])[0]}")
        elif request.subject == "calls" and each.on == "error":
            said = [words for words in said if words != "failed"]
            said.append(f"{'did not fail' if each.negated else 'failed'} with {_quoted(each)}")
        elif request.subject == "calls":
            said.append(f"were {'not ' * each.negated}of {' or '.join(each.values)}")
    if request.subject == "runs" and on_calls:
        said.append(_did(on_calls))
    if bound := request.bound:
        limit = quantity(bound.limit, bound.amount, request)
        said.append(f"{SPENDING[bound.amount]} {bound.relation} {limit}")
    return " and ".join(said)


def verb(result: str, request: FigureRequest) -> str:
    return _VERBS.get(result, f"had {_UNKNOWN[request.subject]}")


def statistic(request: FigureRequest) -> str:
    if isinstance(request.statistic, str):
        return "on average" if request.statistic == "mean" else "in all"
    share = round(100 * request.statistic)
    return "at the median" if share == 50 else f"at percentile {share}"


def heading(request: FigureRequest, groups: int) -> str:
    """What the rows of a breakdown are: "Calls that failed, by tool, the most first"."""
    what = population(request)
    what += f" that {predicate(request)}" * request.has_part
    if request.amount:
        unit = quantity(2, request.amount, request).partition(" ")[2]
        what = f"{unit} {statistic(request)} for {what}"
    if grouping := request.grouping:
        one, many = _GROUPS.get(grouping, (grouping, f"{grouping}s"))
        if request.order == "none":
            return f"{groups:,} {one if groups == 1 else many} had no {what}"
        if request.measure == "variety":
            return f"{groups:,} {one if groups == 1 else many} among {what}"
        what += f", by {one}"
    return what[0].upper() + what[1:]


def verdict(direction: int, request: FigureRequest) -> str:
    if not direction:
        return "no clear change"
    results = [each for each in request.counted if request.is_on_result(each)]
    if not results or "unknown" in results[0].values:
        return "rising" if direction > 0 else "falling"
    better = ("success" in results[0].values) == (direction > 0)
    return "getting better" if better else "getting worse"


def lack(request: FigureRequest) -> str:
    """What keeps a run or call out of a share: "no outcome"."""
    amount = request.bound.amount if request.bound else "calls"
    return _UNKNOWN[request.subject] if amount == "calls" else f"no {amount} recorded"


def group_name(name: str | Window, request: FigureRequest) -> str:
    if isinstance(name, Window):
        return period(name).removeprefix("on ").removeprefix("in ")
    if request.grouping in ("outcome", "status"):
        return _ADJECTIVES[name]
    return f"“{excerpt(name)}”" if request.grouping == "error" else name


def period(window: Window) -> str:
    start, end = window.start, window.end
    if start is None or end is None:
        return f"since {moment(start)}" if start else f"before {moment(end)}" if end else ""
    if start.time() != time() or end.time() != time():
        return f"from {moment(start)} to {moment(end)}"
    spelled = Period(start, end).spelled
    return f"{'from' if ' to ' in spelled else 'on' if (end - start).days == 1 else 'in'} {spelled}"


def moment(when: datetime) -> str:
    return spell_day(when) + ("" if when.time() == time() else f" {when:%H:%M %Z}")


def _adjective(condition: Condition) -> str:
    return " or ".join(_ADJECTIVES[value] for value in condition.values)


def _quoted(condition: Condition) -> str:
    return " or ".join(f"“{value}”" for value in condition.values)


def _belonging(conditions: Sequence[Condition]) -> list[str]:
    phrases = []
    for each in conditions:
        names, denied = " or ".join(each.values), "not " * each.negated
        if each.on in ("actor", "user"):
            phrases.append(f"{denied}{'by' if each.on == 'actor' else 'for user'} {names}")
        elif each.on == "run":
            phrases.append(f"{denied}with the run id {names}")
        elif each.on == "task":
            phrases.append(f"whose task {'lacks' if each.negated else 'mentions'} {_quoted(each)}")
    return phrases


def _calls(noun: str, conditions: Sequence[Condition]) -> str:
    for each in conditions:
        if each.on == "status":
            noun = f"{_adjective(each)} {noun}"
    for each in sorted(conditions, reverse=True):
        if each.on == "tool":
            noun += f" of {'tools other than ' * each.negated}{' or '.join(each.values)}"
        elif each.on == "error":
            noun += f" with{'out' * each.negated} the error {_quoted(each)}"
    return noun


def _did(conditions: Sequence[Condition]) -> str:
    """What a run's calls were: "called pay and had no failed call"."""
    said = []
    for _, grouped in groupby(conditions, lambda each: each.clause):
        clause = list(grouped)
        denied = any(each.negated for each in clause)
        if denied and not clause[0].negated:
            said.append(f"had a {_calls('call', clause[:1])}")
        if [each.on for each in clause] == ["tool"]:
            said.append(f"{'never ' * denied}called {' or '.join(clause[0].values)}")
        else:
            call = _calls("call", [replace(each, negated=False) for each in clause])
            said.append(f"had {'no' if denied else 'an' if call[0] == 'u' else 'a'} {call}")
    return " and ".join(said)
