"""An operator's questions about an invented support desk.

The questions are model-labelled. Each label is worked out from the desk's plain rows, with none of
Thence's code. Those in `reported` are held out, and nothing may be changed for their sake.
"""

from collections import Counter
from collections.abc import Callable

from benchmarks.figures import loose, reported, terse, tuning, varied
from benchmarks.figures.desk import events
from benchmarks.figures.labels import verdict
from benchmarks.report import Row
from thence import Client

SETS = {
    "used in tuning": tuning.QUESTIONS | loose.QUESTIONS | terse.QUESTIONS | varied.QUESTIONS,
    "held out": reported.QUESTIONS,
}


def measure(new_client: Callable[[str], Client]) -> list[Row]:
    rows = []
    with new_client("figures") as client:
        client.publish(list(events()))
        client.sync()
        for name, questions in SETS.items():
            verdicts: Counter[str] = Counter()
            for question, label in questions.items():
                trace = client.reason(question)
                answer = trace.final_answer if trace.status == "answered" else None
                verdicts[verdict(label, answer, trace.answer_entities)] += 1
            title = f"Figures {name}, {verdicts.total()} questions"
            rows += [
                Row(f"{title}: {each}", verdicts[each] / verdicts.total())
                for each in ("right", "wrong", "unanswered")
            ]
    return rows
