"""How often answers are right: questions over graphs, and the checks on a model's conclusions."""

from statistics import fmean

from benchmarks import grounding
from benchmarks.report import Row
from benchmarks.rig import Options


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
