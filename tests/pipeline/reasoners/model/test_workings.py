"""The model names an offset or the items; code computes the date or the count."""

from datetime import UTC, datetime

import pytest

from tests.fake_models import answer, conclusion
from tests.pipeline.checks.scenes import evidence, hit
from thence.pipeline.reasoners.model.reasoner import ModelReasoner
from thence.pipeline.stages.infer import infer
from thence.schemas.base import now

MONDAY_8_MAY = datetime(2023, 5, 8, 13, 56, tzinfo=UTC)
DOGS = ["My dog Rex is two years old.", "I also have Bo, and we adopted Kit."]


@pytest.fixture
def ask(fake, store, settings):
    return lambda scene: infer(scene, ModelReasoner(store, settings, 1))


def said(text, **fields):
    return hit("m1", text, **{"speaker": "Caro", "time": MONDAY_8_MAY} | fields)


def rules(inference):
    return [each.rule for each in inference.rejections]


@pytest.mark.parametrize(
    ("text", "offset", "when", "rule"),
    [
        ("I went yesterday", None, "7 May 2023", None),
        ("I went yesterday", None, "Sunday", None),
        ("I went yesterday", None, "8 May 2023", "number"),
        ("I went yesterday", ("yesterday", 0, "day"), "8 May 2023", "working"),
        ("I went there", None, "8 May 2023", None),
        ("I went last year", None, "2022", None),
        ("I went on Friday", ("on Friday", -3, "day"), "5 May 2023", None),
        ("I went on Friday", ("on Friday", -3, "day"), "4 May 2023", "number"),
        ("I went on Friday", ("on Friday", -4, "day"), "4 May 2023", "working"),
        ("I went three months back", ("three months back", -3, "month"), "February 2023", None),
        ("I went three months back", ("three months back", -2, "month"), "March 2023", "working"),
        ("I went there", ("a while ago", -9, "day"), "29 April 2023", "working"),
        ("I went there", ("went", -(10**9), "year"), "29 April 2023", "working"),
    ],
)
def test_a_date_is_when_it_happened(ask, fake, text, offset, when, rule):
    offsets = [dict(zip(("quote", "amount", "unit"), offset, strict=True))] if offset else []
    reply = conclusion(f"Caro went on {when}.", ["m1"], f"Caro|went on|{when}")
    fake.reasoning = answer(reply | {"offsets": [o | {"source_id": "m1"} for o in offsets]})
    inference = ask(evidence(said(text)))
    assert rules(inference) == ([rule] if rule else [])
    assert len(inference.conclusions) == (rule is None)


@pytest.mark.parametrize(
    ("count", "items", "rule"),
    [
        ("three", ["Rex", "Bo", "Kit"], None),
        ("3", ["Rex", "Bo", "Kit"], None),
        ("two", ["Rex", "Bo", "Kit"], "number"),
        ("two", None, "number"),
        ("four", ["Rex", "Bo", "Kit", "Fido"], "working"),
        ("four", ["Rex", "Bo", "Kit", "My dog Rex"], "working"),
    ],
)
def test_a_count_is_of_the_items_named(ask, fake, count, items, rule):
    reply = conclusion(f"Caro has {count} dogs.", ["m1", "m2"], f"Caro|has|{count} dogs")
    counted = [{"what": "dogs", "items": items}] if items else []
    fake.reasoning = answer(reply | {"counted": counted})
    inference = ask(evidence(said(DOGS[0]), DOGS[1]))
    assert rules(inference) == ([rule] if rule else [])
    assert len(inference.conclusions) == (rule is None)


@pytest.mark.parametrize(
    ("fields", "agreed"),
    [
        (["counseling", "counseling or mental health", "mental health and counseling"], True),
        (["counseling", "mental health", "law"], False),
    ],
)
def test_an_answer_alone_and_in_a_longer_list_is_one_answer(ask, fake, fields, agreed):
    fake.script.extend(
        answer(conclusion(f"Caro studies {field}.", ["m1"], f"Caro|studies|{field}", sole=True))
        for field in fields
    )
    inference = ask(evidence(said("I am to study counseling, mental health or law.")))
    assert inference.contested != agreed
    assert [each.content for each in inference.conclusions] == ["Caro studies counseling."] * agreed


def test_the_prompt_has_today_and_each_time_with_its_zone_and_asks_for_little_effort(ask, fake):
    ask(evidence(said("I went yesterday", utc_offset=11 * 60)))
    [item], [question] = fake.calls[0].items, fake.calls[0].block("question")
    assert item["time"] == "Tuesday 2023-05-09T00:56:00+11:00"
    assert item["dates"] == ["yesterday = 8 May 2023"]
    assert str(now().year) in question["today"]
    assert fake.calls[0].body["output_config"]["effort"] == "low"
