"""How often answers are right: questions over graphs, and the checks on a model's conclusions."""

from statistics import fmean

from benchmarks import graph_questions, grounding
from benchmarks.report import Row
from benchmarks.rig import Options, fresh_rig


def graphs(_: Options) -> list[Row]:
    with fresh_rig() as rig, rig.running():
        return graph_questions.measure(rig.client)


def checks(_: Options) -> list[Row]:
    verdicts = list(grounding.verdicts())
    groups = {
        "Sound conclusions wrongly rejected": grounding.SOUND,
        "Invented conclusions wrongly accepted": grounding.INVENTED,
        "Misread conclusions wrongly accepted": grounding.MISREAD,
    }
    return [
        Row(name, 100 * fmean(each.wrong for each in verdicts if each.label in labels), "%")
        for name, labels in groups.items()
    ]
