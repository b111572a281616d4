"""Questions that are terse, or put in a roundabout way."""

from statistics import fmean, median

from benchmarks.figures.desk import CALLS, RUNS
from benchmarks.figures.labels import (
    Label,
    amounts,
    calls,
    count,
    having,
    judged,
    named,
    runs,
    says,
    share,
    top,
)

_FAILED, _WON, _ERRORS = runs(success=False), runs(success=True), calls(failed=True)
_CHARGES, _LOOKUPS = calls(tool="charge_card"), calls(tool="lookup_order")
_EMAILS = calls(tool="send_email")
_DENIED, _DECLINED = calls(error="permission denied"), calls(error="card declined")
_LIMITED, _TIMEOUTS = calls(error="rate limit exceeded"), calls(error="request timed out")
_ACTORS, _USERS = {r.actor for r in RUNS}, {r.user for r in RUNS}
_TOOLS, _KINDS = {c.tool for c in CALLS}, {c.error for c in _ERRORS}


QUESTIONS: dict[str, Label] = {
    # Counts of runs
    "refund-agent failed runs, count": count(runs(actor="refund-agent", success=False)),
    "Quick one: how many runs has triage-bot handled altogether?": count(runs(actor="triage-bot")),
    "total runs for u-cyd": count(runs(user="u-cyd")),
    "How many of u-ana's runs ended in success?": count(runs(user="u-ana", success=True)),
    "how many runs did refund-agent do for u-dev": count(runs(actor="refund-agent", user="u-dev")),
    "Can you tell me how many runs we got through yesterday?": count(runs(age=1)),
    "How many runs hit a rate limit?": count(runs(having(error="rate limit exceeded"))),
    "Count the runs that involved charge_card.": count(runs(having(tool="charge_card"))),
    "How many runs failed without a single tool error?": count(
        runs(lambda r: not any(c.failed for c in r.calls), success=False)
    ),
    "number of runs over 4000 tokens": count(runs(lambda r: r.tokens > 4000)),
    "How many runs finished in under 3 seconds?": count(runs(lambda r: r.seconds < 3)),
    "How many address change runs have we had?": count(runs(lambda r: "address" in r.task)),
    "How many runs had two or more failed calls?": count(
        runs(lambda r: sum(c.failed for c in r.calls) >= 2)
    ),
    "Out of the 50 most recent runs, how many failed?": count(
        [r for r in RUNS[-50:] if r.success is False]
    ),
    # Counts of calls
    "lookup_order call count": count(_LOOKUPS),
    "How many times has charge_card errored out?": count(calls(tool="charge_card", failed=True)),
    "I keep seeing permission denied in the logs. How many times has that happened?": count(
        _DENIED
    ),
    "# of timeouts": count(_TIMEOUTS),
    "How many issue_refund calls went through OK?": count(calls(tool="issue_refund", failed=False)),
    "how many tool errors did triage-bot run into": count(
        calls(lambda c: c.run.actor == "triage-bot", failed=True)
    ),
    "How many cards were declined yesterday?": count([c for c in _DECLINED if c.run.age == 1]),
    "How many times did refund-agent use send_email?": count(
        [c for c in _EMAILS if c.run.actor == "refund-agent"]
    ),
    "charge_card calls slower than 6s, how many?": count([c for c in _CHARGES if c.seconds > 6]),
    "How many tool calls did we make the day before yesterday?": count(
        calls(lambda c: c.run.age == 2)
    ),
    "How many distinct error messages have we seen?": count(_KINDS),
    # Shares
    "lookup_order failure rate": share(calls(tool="lookup_order", failed=True), _LOOKUPS),
    "What percent of refund-agent's runs succeed?": share(
        runs(actor="refund-agent", success=True), judged(actor="refund-agent")
    ),
    "What are the odds that a charge_card call fails?": share(
        calls(tool="charge_card", failed=True), _CHARGES
    ),
    "How much of all our tool traffic is lookup_order?": share(_LOOKUPS, CALLS),
    "Of all the failed calls, what portion came from issue_refund?": share(
        calls(tool="issue_refund", failed=True), _ERRORS
    ),
    "% of runs handled by triage-bot": share(runs(actor="triage-bot"), RUNS),
    "What was our run success rate yesterday?": share(runs(age=1, success=True), judged(age=1)),
    "For user u-bo, what fraction of runs end in failure?": share(
        runs(user="u-bo", success=False), judged(user="u-bo")
    ),
    "What share of runs call issue_refund at all?": share(runs(having(tool="issue_refund")), RUNS),
    "What percentage of search calls get rate limited?": share(_LIMITED, calls(tool="search")),
    "If a run has a failed lookup_order call, how likely is it to succeed?": share(
        runs(having(tool="lookup_order", failed=True), success=True),
        judged(having(tool="lookup_order", failed=True)),
    ),
    # Rankings and breakdowns
    "busiest agent?": top(_ACTORS, lambda a: len(runs(actor=a))),
    "Which of our tools is the flakiest, by error rate?": top(
        _TOOLS, lambda t: len(calls(tool=t, failed=True)) / len(calls(tool=t))
    ),
    "fastest tool on average": top(_TOOLS, lambda t: -fmean(c.seconds for c in calls(tool=t))),
    "Which tool eats up the most time overall?": top(
        _TOOLS, lambda t: sum(c.seconds for c in calls(tool=t))
    ),
    "When issue_refund breaks, what's the usual error?": top(
        _KINDS, lambda e: len(calls(tool="issue_refund", error=e))
    ),
    "What's the rarest kind of error?": top(_KINDS, lambda e: -len(calls(error=e))),
    "Which user has been hit by the most failed runs?": top(
        _USERS, lambda u: len(runs(user=u, success=False))
    ),
    "Who gets the most card declined errors, of the agents?": top(
        _ACTORS, lambda a: sum(c.run.actor == a for c in _DECLINED)
    ),
    "Which tool does Mina lean on most?": top(
        _TOOLS, lambda t: sum(c.run.actor == "Mina" for c in calls(tool=t))
    ),
    "Rank the agents by average tokens per run, highest first": top(
        _ACTORS, lambda a: fmean(r.tokens for r in runs(actor=a))
    ),
    "Which agent has the fewest failed runs?": top(
        _ACTORS, lambda a: -len(runs(actor=a, success=False))
    ),
    "Show me the runs where a request timed out": named(c.run.id for c in _TIMEOUTS),
    "Which tools have thrown at least one error?": named(c.tool for c in _ERRORS),
    "Give me run counts split by user": amounts(*(len(runs(user=u)) for u in _USERS)),
    "calls per tool": amounts(*(len(calls(tool=t)) for t in _TOOLS)),
    # Tokens and time
    "refund-agent total token usage": amounts(sum(r.tokens for r in runs(actor="refund-agent"))),
    "How many tokens have we wasted on runs that failed?": amounts(sum(r.tokens for r in _FAILED)),
    "What was yesterday's token consumption?": amounts(sum(r.tokens for r in runs(age=1))),
    "median tokens for a successful run": amounts(median(r.tokens for r in _WON)),
    "How many output tokens were generated in all?": amounts(100 * len(RUNS)),
    "avg charge_card latency": amounts(fmean(c.seconds for c in _CHARGES)),
    "What's the longest a single search call has ever taken?": amounts(
        max(c.seconds for c in calls(tool="search"))
    ),
    "On average, how long do Mina's runs last?": amounts(
        fmean(r.seconds for r in runs(actor="Mina"))
    ),
    "How many seconds have gone on tool calls that failed?": amounts(
        sum(c.seconds for c in _ERRORS)
    ),
    # Comparisons and trends
    "Who has the higher success rate, refund-agent or Mina?": top(
        ("refund-agent", "Mina"), lambda a: len(runs(actor=a, success=True)) / len(judged(actor=a))
    ),
    "lookup_order vs search error rate": amounts(
        *(len(calls(tool=t, failed=True)) for t in ("lookup_order", "search"))
    ),
    "Which is quicker, issue_refund or send_email?": top(
        ("issue_refund", "send_email"), lambda t: -fmean(c.seconds for c in calls(tool=t))
    ),
    "Do we get more rate limit errors or more timeouts?": amounts(len(_LIMITED), len(_TIMEOUTS)),
    "Do successful runs take less time than failed ones?": amounts(
        fmean(r.seconds for r in _WON), fmean(r.seconds for r in _FAILED)
    ),
    "Token usage yesterday compared with the day before": amounts(
        *(sum(r.tokens for r in runs(age=age)) for age in (1, 2))
    ),
    "It feels like charge_card is failing more than it used to. Is it?": says("getting worse"),
    "issue_refund failure rate trend": says("no clear change"),
    "Has lookup_order slowed down over time?": says("no clear change"),
    "Has any tool become less reliable lately?": named(["charge_card"]),
    # No answer
    "Which model has the best success rate?": None,
    "What's the total dollar amount we refunded?": None,
    "How many runs were escalated to a supervisor?": None,
    "cache hit rate for lookup_order": None,
    "How many of the emails we sent were opened?": None,
    "How long do runs sit in the queue before they start?": None,
    "failures in staging vs production": None,
    "What is the error rate of cancel_subscription?": None,
    "What percentage of our users are on mobile?": None,
    "Did the error rate go up after the latest deploy?": None,
}
