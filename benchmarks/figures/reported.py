"""Held-out questions, as five kinds of operator might put them. Invented, and model-labelled."""

from collections.abc import Callable, Iterable
from statistics import fmean, median

from benchmarks.figures.desk import CALLS, RUNS, Call, Run
from benchmarks.figures.labels import (
    Label,
    amounts,
    best,
    calls,
    count,
    ended,
    erred,
    first,
    having,
    made,
    named,
    runs,
    says,
    share,
    success_rate,
    top,
)

_TRIAGE, _REFUND, _MINA = "triage-bot", "refund-agent", "Mina"
_FAILED, _WON, _ERRORS = runs(success=False), runs(success=True), calls(failed=True)
_CHARGES = calls(tool="charge_card")
_SEARCHES, _REFUNDS = calls(tool="search"), calls(tool="issue_refund")
_DENIED, _DECLINED = calls(error="permission denied"), calls(error="card declined")
_LIMITED, _TIMEOUTS = calls(error="rate limit exceeded"), calls(error="request timed out")
_MISSING, _GIFT = calls(error="order not found"), calls(error="gift card balance is too low")
_ACTORS, _USERS = {r.actor for r in RUNS}, {r.user for r in RUNS}
_TOOLS, _KINDS = {c.tool for c in CALLS}, {c.error for c in _ERRORS}


def _lately(days: int, names: Iterable[str], score: Callable[[str, list[Run]], float]) -> Label:
    """The top name over the last days, which must hold wherever in a day the period starts."""
    starts = RUNS[::-1][10 * (days - 1) - 1 : 10 * (days + 1)]
    periods = [[r for r in RUNS if r.start >= oldest.start] for oldest in starts]
    winners = {best(names, lambda name, rows=rows: score(name, rows)) for rows in periods}
    assert len(winners) == 1, f"{winners} depend on the edge of the period"
    return first(winners.pop())


def _tokens(rows: Iterable[Run]) -> int:
    return sum(r.tokens for r in rows)


def _mean_tokens(rows: Iterable[Run]) -> float:
    return fmean(r.tokens for r in rows)


def _mean_seconds(rows: Iterable[Run | Call]) -> float:
    return fmean(row.seconds for row in rows)


def _succeeded(rows: list[Run]) -> Label:
    return ended(rows, success=True)


def _lost(rows: list[Run]) -> Label:
    return ended(rows, success=False)


def _listed(rows: list[Run]) -> Label:
    assert 0 < len({r.id for r in rows}) <= 10, f"{len(rows)} runs are no short list"
    return named(r.id for r in rows)


def _about(word: str) -> list[Run]:
    return runs(lambda r: word in r.task)


QUESTIONS: dict[str, Label] = {
    # An on-call engineer
    "failed tool calls yesterday, how many": count(made(runs(age=1), failed=True)),
    "how many 'order not found' errors": count(_MISSING),
    "search errors count": count(calls(tool="search", failed=True)),
    "how many times did search get rate limited": count(_LIMITED),
    "how many charge_card calls failed yesterday?": count(
        made(runs(age=1), tool="charge_card", failed=True)
    ),
    "any timeouts yesterday? how many": count(made(runs(age=1), error="request timed out")),
    "number of permission denied errors for refund-agent": count(
        made(runs(actor=_REFUND), error="permission denied")
    ),
    "how many runs took longer than 15 seconds": count(runs(lambda r: r.seconds > 15)),
    "how many search calls went over 3s": count([c for c in _SEARCHES if c.seconds > 3]),
    "How many runs had at least one tool error?": count(runs(having(failed=True))),
    "how many runs never reported an outcome": count(runs(success=None)),
    "how many runs called charge_card more than once": count(
        runs(lambda r: sum(c.tool == "charge_card" for c in r.calls) > 1)
    ),
    "error rate across all tool calls": erred(CALLS),
    "charge_card error rate yesterday": erred(made(runs(age=1), tool="charge_card")),
    "what % of search calls time out": share(_TIMEOUTS, _SEARCHES),
    "issue_refund failure rate when triage-bot calls it": erred(
        made(runs(actor=_TRIAGE), tool="issue_refund")
    ),
    "what share of the errors are card declined": share(_DECLINED, _ERRORS),
    "top error in the last 7 days": _lately(7, _KINDS, lambda e, rs: len(made(rs, error=e))),
    "which tool failed the most in the past 5 days": _lately(
        5, _TOOLS, lambda t, rs: len(made(rs, tool=t, failed=True))
    ),
    "slowest tool, last 3 days": _lately(3, _TOOLS, lambda t, rs: _mean_seconds(made(rs, tool=t))),
    "most frequent error yesterday": top(_KINDS, lambda e: len(made(runs(age=1), error=e))),
    "what does search mostly fail with": top(_KINDS, lambda e: len(calls(tool="search", error=e))),
    "which agent is hitting the rate limit most": top(
        _ACTORS, lambda a: sum(c.run.actor == a for c in _LIMITED)
    ),
    "which run took the longest": first(max(RUNS, key=lambda r: r.seconds).id),
    "errors by type": amounts(*(len(calls(error=e)) for e in _KINDS)),
    "break down issue_refund failures by error message": amounts(len(_GIFT), len(_DENIED)),
    "median search latency": amounts(median(c.seconds for c in _SEARCHES)),
    "max charge_card duration": amounts(max(c.seconds for c in _CHARGES)),
    "how long does a failing charge_card call take on average": amounts(_mean_seconds(_DECLINED)),
    "avg run duration yesterday": amounts(_mean_seconds(runs(age=1))),
    "list yesterday's failed runs": _listed(runs(age=1, success=False)),
    "run ids with a card declined yesterday": _listed(runs(having(error="card declined"), age=1)),
    "which runs went over 20 seconds": _listed(runs(lambda r: r.seconds > 20)),
    "charge_card error rate over the last 14 days, going up or down?": says("getting worse"),
    "is search getting slower": says("no clear change"),
    "are lookup_order errors trending up": says("no clear change"),
    "which host had the most errors": None,
    "peak memory usage of triage-bot": None,
    "how many HTTP 502s did search return": None,
    "how many times was on-call paged yesterday": None,
    # A product manager
    "What's our overall success rate?": _succeeded(RUNS),
    "How often does triage-bot finish its task successfully?": _succeeded(runs(actor=_TRIAGE)),
    "What's the success rate on parcel tracking tasks?": _succeeded(_about("parcel")),
    "What proportion of all runs come from u-ana?": share(runs(user="u-ana"), RUNS),
    "What percentage of runs run into a tool error along the way?": share(
        runs(having(failed=True)), RUNS
    ),
    "How much of the failed runs is down to refund-agent, as a percentage?": share(
        runs(actor=_REFUND, success=False), _FAILED
    ),
    "Of the runs that use search, what share succeed?": _succeeded(runs(having(tool="search"))),
    "What fraction of runs take more than 10 seconds?": share(runs(lambda r: r.seconds > 10), RUNS),
    "What is the failure rate for runs that had a card declined?": _lost(
        runs(having(error="card declined"))
    ),
    "How many unique users have the agents served?": count(_USERS),
    "How many different users did we have yesterday?": count({r.user for r in runs(age=1)}),
    "How many runs have completed successfully so far?": count(_WON),
    "How many runs succeeded even though a tool call failed?": count(
        runs(having(failed=True), success=True)
    ),
    "How many runs used both search and lookup_order?": count(
        runs(lambda r: {"search", "lookup_order"} <= {c.tool for c in r.calls})
    ),
    "I need the number of parcel tracking runs for a slide.": count(_about("parcel")),
    "Which agent performs best in terms of success rate?": top(
        _ACTORS, lambda a: success_rate(runs(actor=a))
    ),
    "Which agent had the worst success rate over the last 14 days?": _lately(
        14, _ACTORS, lambda a, rs: -success_rate(r for r in rs if r.actor == a)
    ),
    "Who is our most active user?": top(_USERS, lambda u: len(runs(user=u))),
    "Which tool gets the least use?": top(_TOOLS, lambda t: -len(calls(tool=t))),
    "What was the most used tool in the past 7 days?": _lately(
        7, _TOOLS, lambda t, rs: len(made(rs, tool=t))
    ),
    "Which user sees the lowest success rate?": top(_USERS, lambda u: -success_rate(runs(user=u))),
    "Which agent gets through its runs fastest on average?": top(
        _ACTORS, lambda a: -_mean_seconds(runs(actor=a))
    ),
    "Can I get a breakdown of runs by agent?": amounts(*(len(runs(actor=a)) for a in _ACTORS)),
    "Success rate per agent, please.": amounts(
        *(len(runs(actor=a, success=True)) for a in _ACTORS)
    ),
    "How many runs succeeded versus failed?": amounts(len(_WON), len(_FAILED)),
    "How does triage-bot compare to refund-agent on success rate?": amounts(
        *(len(runs(actor=a, success=True)) for a in (_TRIAGE, _REFUND))
    ),
    "Who uses the agents more, u-bo or u-cyd?": top(("u-bo", "u-cyd"), lambda u: len(runs(user=u))),
    "How long does a run take end to end, on average?": amounts(_mean_seconds(RUNS)),
    "What's the median run time for refund-agent?": amounts(
        median(r.seconds for r in runs(actor=_REFUND))
    ),
    "On average, how many tool calls does a run need?": amounts(len(CALLS) / len(RUNS)),
    "How many runs do we average per day?": amounts(len(RUNS) / len({r.age for r in RUNS})),
    "Is triage-bot's success rate improving over time?": says("no clear change"),
    "Are runs taking longer than they used to?": says("no clear change"),
    "How has charge_card's reliability changed over the past 21 days?": says("getting worse"),
    "Is our overall tool error rate getting better or worse?": says("getting worse"),
    "Show me the runs Mina handled yesterday.": _listed(runs(actor=_MINA, age=1)),
    "What's our NPS among people who used refund-agent?": None,
    "Which prompt variant won the A/B test?": None,
    "How do the runs split by country?": None,
    "What's the success rate for users on the enterprise plan?": None,
    # A support lead
    "How many runs did Mina take on yesterday?": count(runs(actor=_MINA, age=1)),
    "How many of Mina's runs went wrong?": count(runs(actor=_MINA, success=False)),
    "u-bo is complaining. How many of their runs have failed?": count(
        runs(user="u-bo", success=False)
    ),
    "How many times has u-ana had a card declined?": count(
        made(runs(user="u-ana"), error="card declined")
    ),
    "How often did a refund bounce because the gift card balance was too low?": lambda a, n: any(
        label and label(a, n) for label in (count(_GIFT), share(_GIFT, _REFUNDS))
    ),
    "Morning! How many runs failed yesterday?": count(runs(age=1, success=False)),
    "How many address change runs failed?": count(
        [r for r in _about("address") if r.success is False]
    ),
    "how many runs did triage-bot get right for u-cyd": count(
        runs(actor=_TRIAGE, user="u-cyd", success=True)
    ),
    "How many customers have been affected by permission denied errors?": count(
        {c.run.user for c in _DENIED}
    ),
    "How many runs did u-ana have yesterday?": count(runs(user="u-ana", age=1)),
    "In how many runs did we get order not found?": count(runs(having(error="order not found"))),
    "How many of refund-agent's last 20 runs were successful?": count(
        [r for r in runs(actor=_REFUND)[-20:] if r.success]
    ),
    "How many runs were handled by someone other than triage-bot?": count(
        runs(lambda r: r.actor != _TRIAGE)
    ),
    "What's Mina's success rate looking like?": _succeeded(runs(actor=_MINA)),
    "When refund-agent works for u-ana, what percent of the runs fail?": _lost(
        runs(actor=_REFUND, user="u-ana")
    ),
    "success rate for customer u-dev pls": _succeeded(runs(user="u-dev")),
    "What share of yesterday's runs went to refund-agent?": share(
        runs(actor=_REFUND, age=1), runs(age=1)
    ),
    "What percentage of Mina's tool calls end in an error?": erred(made(runs(actor=_MINA))),
    "Who on the team has the most failed runs?": top(
        _ACTORS, lambda a: len(runs(actor=a, success=False))
    ),
    "Which agent handled the most runs yesterday?": top(
        _ACTORS, lambda a: len(runs(actor=a, age=1))
    ),
    "Which agent failed the most runs in the last 7 days?": _lately(
        7, _ACTORS, lambda a, rs: sum(r.actor == a and r.success is False for r in rs)
    ),
    "Which customer runs into the most tool errors?": top(
        _USERS, lambda u: len(made(runs(user=u), failed=True))
    ),
    "What error does u-ana get most often?": top(
        _KINDS, lambda e: len(made(runs(user="u-ana"), error=e))
    ),
    "Which agent deals with u-bo the most?": top(
        _ACTORS, lambda a: len(runs(actor=a, user="u-bo"))
    ),
    "Which customer had the most runs over the past 14 days?": _lately(
        14, _USERS, lambda u, rs: sum(r.user == u for r in rs)
    ),
    "Which tool gives triage-bot the most errors?": top(
        _TOOLS, lambda t: len(made(runs(actor=_TRIAGE), tool=t, failed=True))
    ),
    "Could you give me failed runs for each customer?": amounts(
        *(len(runs(user=u, success=False)) for u in _USERS)
    ),
    "Is Mina or triage-bot more likely to succeed?": top(
        (_MINA, _TRIAGE), lambda a: success_rate(runs(actor=a))
    ),
    "How long do u-cyd's runs take on average?": amounts(_mean_seconds(runs(user="u-cyd"))),
    "Pull up Mina's failed runs for me": _listed(runs(actor=_MINA, success=False)),
    "Which runs failed for u-dev?": _listed(runs(user="u-dev", success=False)),
    "I'd like to review the refund-agent runs that hit permission denied. Which are they?": _listed(
        runs(having(error="permission denied"), actor=_REFUND)
    ),
    "Which of yesterday's runs have no outcome recorded?": _listed(runs(age=1, success=None)),
    "Which users had a card declined yesterday?": named(
        c.run.user for c in _DECLINED if c.run.age == 1
    ),
    "Which agents were working yesterday?": named(r.actor for r in runs(age=1)),
    "Are card declined errors on the rise?": says("getting worse"),
    "Has Mina's success rate been slipping?": says("no clear change"),
    "What's the average CSAT rating on Mina's runs?": None,
    "How many tickets were reopened?": None,
    "What share of runs came in by phone rather than chat?": None,
    # A finance person
    "What is the total number of tokens consumed to date?": amounts(_tokens(RUNS)),
    "Please provide total token usage for triage-bot.": amounts(_tokens(runs(actor=_TRIAGE))),
    "How many tokens should be attributed to user u-bo?": amounts(_tokens(runs(user="u-bo"))),
    "Average tokens per run?": amounts(_mean_tokens(RUNS)),
    "What does a failed run use in tokens, on average?": amounts(_mean_tokens(_FAILED)),
    "Total input tokens, all agents": amounts(_tokens(RUNS) - 100 * len(RUNS)),
    "How many output tokens did Mina produce?": amounts(100 * len(runs(actor=_MINA))),
    "How many tokens did refund-agent burn yesterday?": amounts(
        _tokens(runs(actor=_REFUND, age=1))
    ),
    "Tokens spent on refund-agent's failed runs, in total": amounts(
        _tokens(runs(actor=_REFUND, success=False))
    ),
    "What is the highest token count of any single run?": amounts(max(r.tokens for r in RUNS)),
    "What is the median token usage of a triage-bot run?": amounts(
        median(r.tokens for r in runs(actor=_TRIAGE))
    ),
    "What is our average daily token consumption?": amounts(
        _tokens(RUNS) / len({r.age for r in RUNS})
    ),
    "How many tokens went to address change tasks?": amounts(_tokens(_about("address"))),
    "Mean tokens per run for u-dev, please": amounts(_mean_tokens(runs(user="u-dev"))),
    "Token totals by agent": amounts(*(_tokens(runs(actor=a)) for a in _ACTORS)),
    "For the chargeback sheet I need token usage per user.": amounts(
        *(_tokens(runs(user=u)) for u in _USERS)
    ),
    "Average tokens per run for each agent": amounts(
        *(_mean_tokens(runs(actor=a)) for a in _ACTORS)
    ),
    "Do failed runs consume more tokens on average than successful ones?": amounts(
        _mean_tokens(_FAILED), _mean_tokens(_WON)
    ),
    "Compare total tokens for Mina and refund-agent.": amounts(
        *(_tokens(runs(actor=a)) for a in (_MINA, _REFUND))
    ),
    "Input versus output tokens, in total": amounts(
        _tokens(RUNS) - 100 * len(RUNS), 100 * len(RUNS)
    ),
    "What percentage of all tokens goes to runs that fail?": amounts(
        100 * _tokens(_FAILED) / _tokens(RUNS)
    ),
    "Which agent accounts for the most tokens overall?": top(
        _ACTORS, lambda a: _tokens(runs(actor=a))
    ),
    "Which user consumes the fewest tokens in total?": top(
        _USERS, lambda u: -_tokens(runs(user=u))
    ),
    "Which agent is the most economical in tokens per run?": top(
        _ACTORS, lambda a: -_mean_tokens(runs(actor=a))
    ),
    "Which user used the most tokens in the last 14 days?": _lately(
        14, _USERS, lambda u, rs: _tokens(r for r in rs if r.user == u)
    ),
    "Over the past 10 days, which agent averaged the most tokens per run?": _lately(
        10, _ACTORS, lambda a, rs: _mean_tokens(r for r in rs if r.actor == a)
    ),
    "Which run used the most tokens yesterday?": first(max(runs(age=1), key=lambda r: r.tokens).id),
    "Please list the runs above 5,700 tokens.": _listed(runs(lambda r: r.tokens > 5700)),
    "What are the three biggest runs by token usage?": _listed(
        sorted(RUNS, key=lambda r: r.tokens)[-3:]
    ),
    "How many runs stayed below 1,000 tokens?": count(runs(lambda r: r.tokens < 1000)),
    "We are billed per search call. How many have been made?": count(_SEARCHES),
    "How many charge_card calls were successful?": count(calls(tool="charge_card", failed=False)),
    "Number of issue_refund calls made yesterday": count(made(runs(age=1), tool="issue_refund")),
    "What proportion of issue_refund calls succeed?": share(
        calls(tool="issue_refund", failed=False), _REFUNDS
    ),
    "What is the total time spent in search calls, in seconds?": amounts(
        sum(c.seconds for c in _SEARCHES)
    ),
    "Is triage-bot's token usage per run creeping up?": says("no clear change"),
    "What did the agents cost us in dollars yesterday?": None,
    "How much of the monthly token budget is left?": None,
    "What is the average amount charged per charge_card call?": None,
    "How much revenue did we lose to declined cards?": None,
    # A new hire
    "Hi, I just joined. How many runs are there in total?": count(RUNS),
    "how many agents do we have?": count(_ACTORS),
    "How many different tools do the agents use?": count(_TOOLS),
    "how many tool calls have been made all together": count(CALLS),
    "Sorry if this is obvious, but how many runs have failed?": count(_FAILED),
    "has send_email ever failed, and if so how many times?": count(
        calls(tool="send_email", failed=True)
    ),
    "how many time did mina call search": count(made(runs(actor=_MINA), tool="search")),
    "How many runs didn't call any tools at all?": count(runs(lambda r: not r.calls)),
    "how many runs have more than 5 tool calls in them": count(runs(lambda r: len(r.calls) > 5)),
    "How many runs never used lookup_order?": count(
        runs(lambda r: all(c.tool != "lookup_order" for c in r.calls))
    ),
    "How many tool calls were there in run-272?": count(made(runs(id="run-272"))),
    "how many runs has the refund agent done": count(runs(actor=_REFUND)),
    "What are the tools that the agents call?": named(_TOOLS),
    "who are all the users?": named(_USERS),
    "Is there a tool that has never had an error? Which one?": named(
        _TOOLS - {c.tool for c in _ERRORS}
    ),
    "which tool gives the permission denied error": named(c.tool for c in _DENIED),
    "What's the most common error I should expect to see?": top(
        _KINDS, lambda e: len(calls(error=e))
    ),
    "what tool gets called the most": top(_TOOLS, lambda t: len(calls(tool=t))),
    "Which tool is the slow one, generally speaking?": top(
        _TOOLS, lambda t: _mean_seconds(calls(tool=t))
    ),
    "which tool is most reliable": top(_TOOLS, lambda t: -fmean(c.failed for c in calls(tool=t))),
    "Which agent does the least work, going by number of runs?": top(
        _ACTORS, lambda a: -len(runs(actor=a))
    ),
    "who calls issue_refund the most?": top(
        _ACTORS, lambda a: len(made(runs(actor=a), tool="issue_refund"))
    ),
    "which agent has been the busiest in the last 21 days": _lately(
        21, _ACTORS, lambda a, rs: sum(r.actor == a for r in rs)
    ),
    "Is it normal for runs to fail? What percent of them do?": _lost(RUNS),
    "what percent of the time does search work": share(
        calls(tool="search", failed=False), _SEARCHES
    ),
    "How likely is a refund-agent run to fail?": _lost(runs(actor=_REFUND)),
    "what fraction of the runs does Mina do": share(runs(actor=_MINA), RUNS),
    "What share of runs use send_email?": share(runs(having(tool="send_email")), RUNS),
    "how long does issue_refund take on average": amounts(_mean_seconds(_REFUNDS)),
    "What's the quickest a charge_card call has ever been?": amounts(
        min(c.seconds for c in _CHARGES)
    ),
    "How many tokens did run-150 use?": amounts(_tokens(runs(id="run-150"))),
    "could someone show me how many errors each tool has had": amounts(
        *(len(calls(tool=t, failed=True)) for t in {c.tool for c in _ERRORS})
    ),
    "what's the average duration of each tool": amounts(
        *(_mean_seconds(calls(tool=t)) for t in _TOOLS)
    ),
    "is search slower than issue_refund?": amounts(
        _mean_seconds(_SEARCHES), _mean_seconds(_REFUNDS)
    ),
    "Which gets used more, charge_card or send_email?": top(
        ("charge_card", "send_email"), lambda t: len(calls(tool=t))
    ),
    "can I see the 5 most recent failed runs": _listed(_FAILED[-5:]),
    "has search been failing more over the last 28 days or is it about the same": says(
        "no clear change"
    ),
    "what is the success rate of billing-bot": None,
    "Which LLM do the agents call most often?": None,
    "how many lines of code is triage-bot": None,
}
