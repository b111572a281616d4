"""Whether an assistant is told that a user has changed their mind.

The pairs are model-labelled. Each user has ten earlier statements, then their ten updates, all
among more small talk than a context can hold. As a control, another user makes only every other
update, and is asked about the statements that still stand.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from benchmarks.report import Row
from thence import Client, Message, ReasoningQuery

FOLDER = Path(__file__).parent
PAIRS_A_USER = 10

_SPAN = timedelta(days=120)


class Pair(NamedTuple):
    earlier: str
    later: str
    question: str
    task: str = ""


class Result(NamedTuple):
    kind: str
    """Whether the pair is "changed" or "kept", or its earlier statement "stands" alone."""
    pair: Pair
    answer: str
    context: str
    """Each is "both", "later", "earlier" or "neither", by the statements that it gives."""
    strays: bool
    """The answer also cites something unrelated."""


def ask_all(path: Path, new_client: Callable[[str], Client]) -> Iterator[Result]:
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    with new_client(f"changes-{path.stem}") as everyone:
        for kind, table in (("changed", "changed"), ("kept", "kept"), ("stands", "changed")):
            pairs = [Pair(*row) for row in data[table]]
            for start in range(0, len(pairs), PAIRS_A_USER):
                own = pairs[start : start + PAIRS_A_USER]
                updated, asked = (own[::2], own[1::2]) if kind == "stands" else (own, own)
                said = [*(pair.earlier for pair in own), *(pair.later for pair in updated)]
                client = everyone.for_user(f"{kind}-{start}")
                client.publish(_messages(said, data["chatter"]))
                client.sync()
                yield from (_ask(client, kind, pair) for pair in asked)


def _messages(said: Sequence[str], chatter: Sequence[str]) -> list[Message]:
    """A conversation for each statement, which is in the middle of its share of the small talk."""
    start = datetime.now(UTC) - _SPAN
    messages = []
    for day, statement in enumerate(said):
        talk = list(chatter[day :: len(said)])
        talk.insert(len(talk) // 2, statement)
        for minute, text in enumerate(talk):
            time = start + _SPAN * day / len(said) + timedelta(minutes=minute)
            messages.append(Message(role="user", content=text, run_id=f"day-{day}", time=time))
    return messages


def _ask(client: Client, kind: str, pair: Pair) -> Result:
    trace = client.reason(ReasoningQuery(goal=pair.question, write_derived=False))
    cited = {client.get(id_).content for id_ in trace.source_ids}
    context = client.context(pair.task or pair.question, timeout=60)
    return Result(
        kind,
        pair,
        _given(pair.earlier in cited, pair.later in cited),
        _given(_holds(context, pair.earlier), _holds(context, pair.later)),
        bool(cited - {pair.earlier, pair.later}),
    )


def _holds(context: str, statement: str) -> bool:
    """Whether a line has the statement's words in order. Dates may be spelled out among them."""
    lines = (iter(re.findall(r"\w+", line)) for line in context.splitlines())
    return any(all(word in line for word in re.findall(r"\w+", statement)) for line in lines)


def _given(earlier: bool, later: bool) -> str:
    return ("both" if later else "earlier") if earlier else ("later" if later else "neither")


def rows(label: str, results: Sequence[Result], *, judged: bool) -> Iterator[Row]:
    changed, added, standing = (
        [each for each in results if each.kind == kind] for kind in ("changed", "kept", "stands")
    )
    for name, given, most in (
        ("answers", Counter(each.answer for each in changed), 0.1),
        ("contexts", Counter(each.context for each in changed), 0.02),
    ):
        title, total = f"{label}, {len(changed)} {name}", len(changed)
        yield Row(f"{title}: have the update", (given["later"] + given["both"]) / total)
        yield Row(f"{title}: outdated", given["earlier"] / total, at_most=most if judged else None)
        yield Row(f"{title}: have neither statement", given["neither"] / total)
    both = fmean(each.answer == "both" for each in added)
    yield Row(f"{label}, {len(added)} additions: the answer has both", both)
    title = f"{label}, {len(standing)} that stand"
    yield Row(f"{title}: the answer has it", fmean(each.answer == "earlier" for each in standing))
    yield Row(f"{title}: it has something unrelated", fmean(each.strays for each in standing))


def measure(new_client: Callable[[str], Client]) -> list[Row]:
    tuning = [
        each for path in sorted(FOLDER.glob("tuning-*.toml")) for each in ask_all(path, new_client)
    ]
    fresh = list(ask_all(FOLDER / "fresh.toml", new_client))
    return [
        *rows("Changes of mind, held out", fresh, judged=True),
        *rows("Changes of mind, used in tuning", tuning, judged=False),
    ]
