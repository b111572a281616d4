"""An operator's questions about the desk. Invented, and model-labelled."""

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

_BOT, _REFUNDER, _MINA = "triage-bot", "refund-agent", "Mina"
_FAILED, _WON, _ERRORS = runs(success=False), runs(success=True), calls(failed=True)
_CHARGES, _LOOKUPS = calls(tool="charge_card"), calls(tool="lookup_order")
_SEARCHES, _REFUNDS = calls(tool="search"), calls(tool="issue_refund")
_EMAILS = calls(tool="send_email")
_DENIED, _DECLINED = "permission denied", "card declined"
_LIMITED, _TIMEOUT = "rate limit exceeded", "request timed out"
_MISSING, _GIFT = "order not found", "gift card balance is too low"
_ACTORS, _USERS = {r.actor for r in RUNS}, {r.user for r in RUNS}
_TOOLS, _KINDS = {c.tool for c in CALLS}, {c.error for c in _ERRORS}


def _lately(days: int, names: set[str], score: Callable[[str, int], float]) -> Label:
    """The top name of the last days, which must be the same with a day more or fewer."""
    (winner,) = {best(names, lambda n, d=d: score(n, d)) for d in (days - 1, days, days + 1)}
    return first(winner)


def _since(days: int, **fields: object) -> list[Run]:
    return runs(lambda r: r.age <= days, **fields)


def _fails(rows: Iterable[Call]) -> float:
    return fmean(c.failed for c in rows)


def _tokens(rows: Iterable[Run]) -> list[int]:
    return [r.tokens for r in rows]


def _seconds(rows: Iterable[Run | Call]) -> list[float]:
    return [row.seconds for row in rows]


def _listed(rows: list[Run]) -> Label:
    assert 0 < len(rows) <= 20, len(rows)
    return named(r.id for r in rows)


def _run(name: str) -> Run:
    return runs(id=name)[0]


QUESTIONS: dict[str, Label] = {
    # Counts of runs
    "How many runs are on record?": count(RUNS),
    "how many runs ended badly": count(_FAILED),
    "Number of successful runs, please.": count(_WON),
    "How many runs never got an outcome?": count(runs(success=None)),
    "Mina run count": count(runs(actor=_MINA)),
    "How many runs has triage-bot failed so far?": count(runs(actor=_BOT, success=False)),
    "How many runs did refund-agent complete successfully?": count(
        runs(actor=_REFUNDER, success=True)
    ),
    "how many runs have we done for u-bo": count(runs(user="u-bo")),
    "u-dev is complaining. How many of their runs failed?": count(
        runs(user="u-dev", success=False)
    ),
    "How many times has Mina handled a run for u-ana?": count(runs(actor=_MINA, user="u-ana")),
    "count of failed refund-agent runs for u-bo": count(
        runs(actor=_REFUNDER, user="u-bo", success=False)
    ),
    "Morning! How many of yesterday's runs failed?": count(runs(age=1, success=False)),
    "How many runs did Mina do yesterday?": count(runs(age=1, actor=_MINA)),
    "u-ana runs yesterday, how many": count(runs(age=1, user="u-ana")),
    "In how many runs was send_email called?": count(runs(having(tool="send_email"))),
    "How many runs were affected by a declined card?": count(runs(having(error=_DECLINED))),
    "How many runs had at least one tool error?": count(runs(having(failed=True))),
    "How many runs succeeded even though a call failed?": count(
        runs(having(failed=True), success=True)
    ),
    "how many runs never called lookup_order": count(
        runs(lambda r: all(c.tool != "lookup_order" for c in r.calls))
    ),
    "How many runs used both search and issue_refund?": count(
        runs(lambda r: {"search", "issue_refund"} <= {c.tool for c in r.calls})
    ),
    "How many runs used fewer than 1,000 tokens?": count(runs(lambda r: r.tokens < 1000)),
    "How many runs took longer than 15 seconds?": count(runs(lambda r: r.seconds > 15)),
    "runs with more than 6 tool calls - how many?": count(runs(lambda r: len(r.calls) > 6)),
    "How many runs were about tracking a parcel?": count(runs(lambda r: "parcel" in r.task)),
    "How many of the failed runs had an issue_refund error?": count(
        runs(having(tool="issue_refund", failed=True), success=False)
    ),
    "How many of the last 20 runs succeeded?": count([r for r in RUNS[-20:] if r.success]),
    "Did any runs make no tool calls at all? How many?": count(runs(lambda r: not r.calls)),
    "how many parcel tracking runs failed": count(
        runs(lambda r: "parcel" in r.task, success=False)
    ),
    # Counts of calls, errors and names
    "total number of tool calls": count(CALLS),
    "How many tool calls have failed in all?": count(_ERRORS),
    "How many times was search called?": count(_SEARCHES),
    "issue_refund failures count": count(calls(tool="issue_refund", failed=True)),
    "Could you tell me how many charge_card calls succeeded?": count(
        calls(tool="charge_card", failed=False)
    ),
    "How many send_email calls failed?": count(calls(tool="send_email", failed=True)),
    'How many "order not found" errors are there?': count(calls(error=_MISSING)),
    "how many times did we get gift card balance is too low": count(calls(error=_GIFT)),
    "How many times has search been rate limited?": count(calls(error=_LIMITED)),
    "How many tool calls has Mina made?": count(made(runs(actor=_MINA))),
    "How many times did triage-bot call issue_refund?": count(
        made(runs(actor=_BOT), tool="issue_refund")
    ),
    "how many of refund-agent's search calls errored": count(
        made(runs(actor=_REFUNDER), tool="search", failed=True)
    ),
    "How many card declined errors has u-ana had?": count(
        made(runs(user="u-ana"), error=_DECLINED)
    ),
    "number of failed calls in u-cyd's runs": count(made(runs(user="u-cyd"), failed=True)),
    "How many tool errors were there yesterday?": count(made(runs(age=1), failed=True)),
    "how many lookup_order calls yesterday": count(made(runs(age=1), tool="lookup_order")),
    "How many search calls took more than 3 seconds?": count(
        [c for c in _SEARCHES if c.seconds > 3]
    ),
    "How many tool calls were made in runs that failed?": count(made(_FAILED)),
    "How many calls did run-276 make?": count(_run("run-276").calls),
    "How many different users have we served?": count(_USERS),
    "how many tools are in use": count(_TOOLS),
    "How many agents were active yesterday?": count({r.actor for r in runs(age=1)}),
    "How many different users has Mina worked with?": count({r.user for r in runs(actor=_MINA)}),
    # Shares
    "What's our overall success rate?": ended(RUNS, success=True),
    "What proportion of runs fail?": ended(RUNS, success=False),
    "triage-bot success rate": ended(runs(actor=_BOT), success=True),
    "How often do Mina's runs fail, as a percentage?": ended(runs(actor=_MINA), success=False),
    "I need the run failure rate for refund-agent.": ended(runs(actor=_REFUNDER), success=False),
    "success rate for user u-cyd?": ended(runs(user="u-cyd"), success=True),
    "What's triage-bot's success rate on u-ana's runs?": ended(
        runs(actor=_BOT, user="u-ana"), success=True
    ),
    "What percent of runs failed yesterday?": ended(runs(age=1), success=False),
    "What is the success rate of runs that use issue_refund?": ended(
        runs(having(tool="issue_refund")), success=True
    ),
    "When a card gets declined, what share of those runs end up failing?": ended(
        runs(having(error=_DECLINED)), success=False
    ),
    "success rate on address change tasks": ended(
        runs(lambda r: "address" in r.task), success=True
    ),
    "What fraction of runs over 2500 tokens fail?": ended(
        runs(lambda r: r.tokens > 2500), success=False
    ),
    "What's the error rate across all tool calls?": erred(CALLS),
    "search error %": erred(_SEARCHES),
    "What fraction of issue_refund calls come back with an error?": erred(_REFUNDS),
    "What's the success rate of lookup_order calls?": share(
        calls(tool="lookup_order", failed=False), _LOOKUPS
    ),
    "What was the charge_card failure rate yesterday?": erred(
        made(runs(age=1), tool="charge_card")
    ),
    "What share of Mina's tool calls fail?": erred(made(runs(actor=_MINA))),
    "issue_refund error rate when refund-agent calls it": erred(
        made(runs(actor=_REFUNDER), tool="issue_refund")
    ),
    "What percentage of all errors are card declined?": share(calls(error=_DECLINED), _ERRORS),
    "Of the search failures, what share are timeouts?": share(
        calls(error=_TIMEOUT), calls(tool="search", failed=True)
    ),
    "what % of issue_refund calls hit permission denied": share(calls(error=_DENIED), _REFUNDS),
    "What share of the failed runs belong to refund-agent?": share(
        runs(actor=_REFUNDER, success=False), _FAILED
    ),
    "What percentage of our runs come from u-ana?": share(runs(user="u-ana"), RUNS),
    "What proportion of runs hit at least one error?": share(runs(having(failed=True)), RUNS),
    "In what percent of its runs does triage-bot use search?": share(
        runs(having(tool="search"), actor=_BOT), runs(actor=_BOT)
    ),
    "send_email as a share of all calls": share(_EMAILS, CALLS),
    "What share of runs have no recorded outcome?": share(runs(success=None), RUNS),
    "how did Mina do yesterday, success rate wise": ended(runs(actor=_MINA, age=1), success=True),
    "How reliable is send_email? Give me its error rate.": erred(_EMAILS),
    # Tokens
    "How many tokens have we used altogether?": amounts(sum(_tokens(RUNS))),
    "avg tokens per run": amounts(fmean(_tokens(RUNS))),
    "What's the median token count of a run?": amounts(median(_tokens(RUNS))),
    "How many tokens has triage-bot burned through?": amounts(sum(_tokens(runs(actor=_BOT)))),
    "How many tokens does Mina use per run on average?": amounts(fmean(_tokens(runs(actor=_MINA)))),
    "Please total up the tokens spent on u-bo.": amounts(sum(_tokens(runs(user="u-bo")))),
    "mean token usage of a failed run": amounts(fmean(_tokens(_FAILED))),
    "How many tokens went into refund-agent's failed runs?": amounts(
        sum(_tokens(runs(actor=_REFUNDER, success=False)))
    ),
    "tokens used by refund-agent yesterday": amounts(sum(_tokens(runs(actor=_REFUNDER, age=1)))),
    "What did the average run use in tokens yesterday?": amounts(fmean(_tokens(runs(age=1)))),
    "What's the most tokens a single run has used?": amounts(max(_tokens(RUNS))),
    "total input tokens": amounts(sum(_tokens(RUNS)) - 100 * len(RUNS)),
    "How many tokens did run-142 use?": amounts(_run("run-142").tokens),
    "Average tokens for runs that call search?": amounts(
        fmean(_tokens(runs(having(tool="search"))))
    ),
    "whats the smallest number of tokens any run needed": amounts(min(_tokens(RUNS))),
    # Time and other averages
    "How long does a run take on average?": amounts(fmean(_seconds(RUNS))),
    "median run duration": amounts(median(_seconds(RUNS))),
    "How long was the longest run?": amounts(max(_seconds(RUNS))),
    "What's the mean duration of refund-agent's runs?": amounts(
        fmean(_seconds(runs(actor=_REFUNDER)))
    ),
    "average run time for u-dev": amounts(fmean(_seconds(runs(user="u-dev")))),
    "How long did runs take yesterday, on average?": amounts(fmean(_seconds(runs(age=1)))),
    "How long did run-200 take?": amounts(_run("run-200").seconds),
    "What's the average response time of search?": amounts(fmean(_seconds(_SEARCHES))),
    "issue_refund median latency": amounts(median(_seconds(_REFUNDS))),
    "How slow was the slowest charge_card call?": amounts(max(_seconds(_CHARGES))),
    "What's the fastest that search has ever returned?": amounts(min(_seconds(_SEARCHES))),
    "How many seconds in total have we spent in lookup_order?": amounts(sum(_seconds(_LOOKUPS))),
    "On average how long does a failed charge_card call take?": amounts(
        fmean(_seconds(calls(tool="charge_card", failed=True)))
    ),
    "mean duration of a tool call, any tool": amounts(fmean(_seconds(CALLS))),
    "How many tool calls does a run make on average?": amounts(len(CALLS) / len(RUNS)),
    "triage-bot avg calls per run": amounts(fmean(len(r.calls) for r in runs(actor=_BOT))),
    "Total time spent on failed runs, in seconds?": amounts(sum(_seconds(_FAILED))),
    # Rankings
    "Which tool gets called the most?": top(_TOOLS, lambda t: len(calls(tool=t))),
    "least used tool": top(_TOOLS, lambda t: -len(calls(tool=t))),
    "Which tool has the largest number of failed calls?": top(
        _TOOLS, lambda t: len(calls(tool=t, failed=True))
    ),
    "What's our most reliable tool?": top(_TOOLS, lambda t: -_fails(calls(tool=t))),
    "Which tool is slowest per call?": top(_TOOLS, lambda t: fmean(_seconds(calls(tool=t)))),
    "Sort the tools by failure rate, worst first.": top(_TOOLS, lambda t: _fails(calls(tool=t))),
    "Which tool failed most yesterday?": top(
        _TOOLS, lambda t: len(made(runs(age=1), tool=t, failed=True))
    ),
    "what tool does refund-agent call most often": top(
        _TOOLS, lambda t: len(made(runs(actor=_REFUNDER), tool=t))
    ),
    "Which tool gives triage-bot the most errors?": top(
        _TOOLS, lambda t: len(made(runs(actor=_BOT), tool=t, failed=True))
    ),
    "What error do we see most?": top(_KINDS, lambda e: len(calls(error=e))),
    "top error for search": top(_KINDS, lambda e: len(calls(tool="search", error=e))),
    "What was the most frequent error yesterday?": top(
        _KINDS, lambda e: len(made(runs(age=1), error=e))
    ),
    "Which error does u-ana run into most often?": top(
        _KINDS, lambda e: len(made(runs(user="u-ana"), error=e))
    ),
    "In the runs that succeeded, what's the most common error?": top(
        _KINDS, lambda e: len(made(_WON, error=e))
    ),
    "Which agent has the best success rate?": top(_ACTORS, lambda a: success_rate(runs(actor=a))),
    "who's our worst performing agent": top(_ACTORS, lambda a: -success_rate(runs(actor=a))),
    "Which actor has done the fewest runs?": top(_ACTORS, lambda a: -len(runs(actor=a))),
    "Which agent has consumed the most tokens in total?": top(
        _ACTORS, lambda a: sum(_tokens(runs(actor=a)))
    ),
    "Which agent is the most economical in tokens per run?": top(
        _ACTORS, lambda a: -fmean(_tokens(runs(actor=a)))
    ),
    "Which agent's runs take the longest on average?": top(
        _ACTORS, lambda a: fmean(_seconds(runs(actor=a)))
    ),
    "Which agent calls charge_card the most?": top(
        _ACTORS, lambda a: len(made(runs(actor=a), tool="charge_card"))
    ),
    "which agent handled the most runs yesterday": top(
        _ACTORS, lambda a: len(runs(actor=a, age=1))
    ),
    "Which agent deals with u-bo most often?": top(
        _ACTORS, lambda a: len(runs(actor=a, user="u-bo"))
    ),
    "Who is our most active user?": top(_USERS, lambda u: len(runs(user=u))),
    "Which user has the lowest success rate?": top(_USERS, lambda u: -success_rate(runs(user=u))),
    "top user by token spend": top(_USERS, lambda u: sum(_tokens(runs(user=u)))),
    "Which user gets the most rate limit errors?": top(
        _USERS, lambda u: len(made(runs(user=u), error=_LIMITED))
    ),
    "Which run used the most tokens?": first(max(RUNS, key=lambda r: r.tokens).id),
    "Which run was the slowest?": first(max(RUNS, key=lambda r: r.seconds).id),
    "Which of yesterday's runs had the most failed calls?": top(
        [r.id for r in runs(age=1)], lambda i: sum(c.failed for c in _run(i).calls)
    ),
    "Which user do we hear from least?": top(_USERS, lambda u: -len(runs(user=u))),
    # Rankings over a period
    "Which tool failed the most in the last 7 days?": _lately(
        7, _TOOLS, lambda t, d: len(made(_since(d), tool=t, failed=True))
    ),
    "most common error, past 5 days": _lately(
        5, _KINDS, lambda e, d: len(made(_since(d), error=e))
    ),
    "Which agent ran the most in the past 14 days?": _lately(
        14, _ACTORS, lambda a, d: len(_since(d, actor=a))
    ),
    "Over the last 10 days, which agent had the worst success rate?": _lately(
        10, _ACTORS, lambda a, d: -success_rate(_since(d, actor=a))
    ),
    "Which user had the most runs in the last 14 days?": _lately(
        14, _USERS, lambda u, d: len(_since(d, user=u))
    ),
    "slowest tool last 3 days": _lately(
        3, _TOOLS, lambda t, d: fmean(_seconds(made(_since(d), tool=t)))
    ),
    "What was the most used tool over the past 7 days?": _lately(
        7, _TOOLS, lambda t, d: len(made(_since(d), tool=t))
    ),
    "Which tool had the highest error rate in the past 6 days?": _lately(
        6, _TOOLS, lambda t, d: _fails(made(_since(d), tool=t))
    ),
    "Which agent used the most tokens in the last 21 days?": _lately(
        21, _ACTORS, lambda a, d: sum(_tokens(_since(d, actor=a)))
    ),
    "which user had the most failed runs in the past 10 days": _lately(
        10, _USERS, lambda u, d: len(_since(d, user=u, success=False))
    ),
    # Breakdowns
    "runs per agent": amounts(*(len(runs(actor=a)) for a in _ACTORS)),
    "Break the failed runs down by agent.": amounts(
        *(len(runs(actor=a, success=False)) for a in _ACTORS)
    ),
    "How many failed runs does each user have?": amounts(
        *(len(runs(user=u, success=False)) for u in _USERS)
    ),
    "Show me the success rate of each agent": amounts(
        *(len(runs(actor=a, success=True)) for a in _ACTORS)
    ),
    "success rate by user": amounts(*(len(runs(user=u, success=True)) for u in _USERS)),
    "Can I get error counts by tool?": amounts(
        *(len(calls(tool=t, failed=True)) for t in {c.tool for c in _ERRORS})
    ),
    "Give me a breakdown of errors by type.": amounts(*(len(calls(error=e)) for e in _KINDS)),
    "What errors does issue_refund return, and how many of each?": amounts(
        len(calls(error=_GIFT)), len(calls(error=_DENIED))
    ),
    "token totals by agent": amounts(*(sum(_tokens(runs(actor=a))) for a in _ACTORS)),
    "What's the average tokens per run for each user?": amounts(
        *(fmean(_tokens(runs(user=u))) for u in _USERS)
    ),
    "average latency for each tool": amounts(*(fmean(_seconds(calls(tool=t))) for t in _TOOLS)),
    "Average run duration per agent, please": amounts(
        *(fmean(_seconds(runs(actor=a))) for a in _ACTORS)
    ),
    "Split Mina's calls by tool": amounts(*(len(made(runs(actor=_MINA), tool=t)) for t in _TOOLS)),
    "card declined errors per user": amounts(
        *(
            len(made(runs(user=u), error=_DECLINED))
            for u in {c.run.user for c in calls(error=_DECLINED)}
        )
    ),
    "How were yesterday's runs divided among the users?": amounts(
        *(len(runs(age=1, user=u)) for u in {r.user for r in runs(age=1)})
    ),
    "How many search calls did each agent make?": amounts(
        *(len(made(runs(actor=a), tool="search")) for a in _ACTORS)
    ),
    "For refund-agent, show failed runs per user": amounts(
        *(
            len(runs(actor=_REFUNDER, user=u, success=False))
            for u in {r.user for r in runs(actor=_REFUNDER, success=False)}
        )
    ),
    # Comparisons
    "Compare the success rates of triage-bot and refund-agent.": amounts(
        *(len(runs(actor=a, success=True)) for a in (_BOT, _REFUNDER))
    ),
    "Who has done more runs, Mina or refund-agent?": top(
        (_MINA, _REFUNDER), lambda a: len(runs(actor=a))
    ),
    "Which has the higher error rate, charge_card or issue_refund?": top(
        ("charge_card", "issue_refund"), lambda t: _fails(calls(tool=t))
    ),
    "which is slower, search or charge_card": top(
        ("search", "charge_card"), lambda t: fmean(_seconds(calls(tool=t)))
    ),
    "Do failed runs use more tokens on average than successful ones?": amounts(
        fmean(_tokens(_FAILED)), fmean(_tokens(_WON))
    ),
    "u-ana vs u-bo, number of runs": amounts(*(len(runs(user=u)) for u in ("u-ana", "u-bo"))),
    "Who used more tokens in total, u-cyd or u-dev?": top(
        ("u-cyd", "u-dev"), lambda u: sum(_tokens(runs(user=u)))
    ),
    "Is permission denied more common than order not found?": amounts(
        len(calls(error=_DENIED)), len(calls(error=_MISSING))
    ),
    "Mina vs triage-bot average tokens per run": amounts(
        *(fmean(_tokens(runs(actor=a))) for a in (_MINA, _BOT))
    ),
    "Do we call search more often than charge_card?": amounts(len(_SEARCHES), len(_CHARGES)),
    "How does issue_refund's average latency compare with lookup_order's?": amounts(
        fmean(_seconds(_REFUNDS)), fmean(_seconds(_LOOKUPS))
    ),
    "successes vs failures, all runs": amounts(len(_WON), len(_FAILED)),
    "Who had more failed runs yesterday, Mina or refund-agent?": top(
        (_MINA, _REFUNDER), lambda a: len(runs(actor=a, age=1, success=False))
    ),
    "Are triage-bot's runs faster than refund-agent's?": amounts(
        *(fmean(_seconds(runs(actor=a))) for a in (_BOT, _REFUNDER))
    ),
    # Trends
    "How is the charge_card error rate trending?": says("getting worse"),
    "Has charge_card got worse over the last 14 days?": says("getting worse"),
    "is charge_card getting any better": says("getting worse"),
    "charge_card failure trend, past 21 days": says("getting worse"),
    "Are card declined errors on the rise?": says("getting worse"),
    "Is search failing more often than before?": says("no clear change"),
    "Has the lookup_order error rate changed over time?": says("no clear change"),
    "Is issue_refund improving over the past 14 days?": says("no clear change"),
    "Is charge_card getting slower?": says("no clear change"),
    "search latency trend": says("no clear change"),
    "Is triage-bot's success rate going up or down?": says("no clear change"),
    "Are runs taking longer than they used to?": says("no clear change"),
    "Is our token usage per run creeping up?": says("no clear change"),
    "Which tools are getting worse?": named(["charge_card"]),
    # Lists
    "List yesterday's failed runs.": _listed(runs(age=1, success=False)),
    "Which runs did Mina fail?": _listed(runs(actor=_MINA, success=False)),
    "show failed runs for u-dev": _listed(runs(user="u-dev", success=False)),
    "Which runs got a permission denied error?": _listed(runs(having(error=_DENIED))),
    "Which runs had a card declined yesterday?": _listed(runs(having(error=_DECLINED), age=1)),
    "Pull up the runs refund-agent did yesterday": _listed(runs(actor=_REFUNDER, age=1)),
    "Which runs went over 5500 tokens?": _listed(runs(lambda r: r.tokens > 5500)),
    "list runs longer than 20 seconds": _listed(runs(lambda r: r.seconds > 20)),
    "Which of yesterday's runs have no outcome?": _listed(runs(age=1, success=None)),
    "I'd like the IDs of Mina's runs for u-cyd, please.": _listed(runs(actor=_MINA, user="u-cyd")),
    "Show me u-bo's runs where issue_refund failed": _listed(
        runs(having(tool="issue_refund", failed=True), user="u-bo")
    ),
    "Which failed runs hit a rate limit?": _listed(runs(having(error=_LIMITED), success=False)),
    "Which runs had 3 or more errors?": _listed(
        runs(lambda r: sum(c.failed for c in r.calls) >= 3)
    ),
    "What are the last 5 runs that failed?": _listed(_FAILED[-5:]),
    "top 3 runs by tokens": _listed(sorted(RUNS, key=lambda r: r.tokens)[-3:]),
    "Which tools have never failed?": named(_TOOLS - {c.tool for c in _ERRORS}),
    "Which agents worked yesterday?": named(r.actor for r in runs(age=1)),
    "Which users have had a request time out?": named(c.run.user for c in calls(error=_TIMEOUT)),
    "What tools did run-273 call?": named(c.tool for c in _run("run-273").calls),
    "which tool throws permission denied": named(c.tool for c in calls(error=_DENIED)),
    "Which triage-bot runs ran into order not found?": _listed(
        runs(having(error=_MISSING), actor=_BOT)
    ),
    # No answer
    "How much did yesterday's runs cost in dollars?": None,
    "What's the average customer satisfaction score for triage-bot?": None,
    "Which region has the most failed runs?": None,
    "How many runs used GPT-4o?": None,
    "track_shipment average latency": None,
    "What is billing-bot's success rate?": None,
    "What's the average order value in refund runs?": None,
    "peak memory usage per run": None,
    "How many runs breached the SLA?": None,
    "Which prompt version uses the fewest tokens?": None,
    "What share of runs came in by phone?": None,
    "How many of the declined cards were Visa?": None,
    "Which product gets refunded the most?": None,
    "average time to first token": None,
    "How many tickets were reopened yesterday?": None,
    "Do enterprise users see more failures than free users?": None,
    "How many thumbs down did Mina get?": None,
    "Which carrier loses the most parcels?": None,
    "How much of our monthly token budget is left?": None,
    "How many results does a search call return on average?": None,
}
