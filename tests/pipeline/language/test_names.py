import pytest

from thence.pipeline.language.matching import located_spans, mentions
from thence.pipeline.language.names import MOST_NAMES, find_names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Odile owns the ledger service", ["Odile"]),
        ("Brisa fixed the cache", ["Brisa"]),
        ("Odile Fenn met ODILE FENN's team", ["Odile Fenn"]),
        ("Yesterday Bram moved shard-17 to shard-18.", ["Bram", "shard-17", "shard-18"]),
        ("Ask Ludwig van Beethoven about C++ on Monday.", ["Ludwig van Beethoven", "C++"]),
        ("Tests failed. Painting helps. Thanks! Deploys are slow. I agree.", []),
        ("Restart it. Error: it broke. See https://example.com/Some/Page", []),
        (
            "Hey Mel, read Lord of the Rings or J.K. Toole!",
            ["Mel", "Lord of the Rings", "J.K. Toole"],
        ),
        ("Deploy failed on Tuesday. Timeout occurred. Email Tom about it.", ["Tom"]),
        ("Meeting with John Smith: the Total is fine", ["John Smith"]),
        ("Ask Romana about Romania.", ["Romana", "Romania"]),
    ],
)
def test_names_are_told_from_words_that_merely_open_a_sentence(text, expected):
    assert [entity.name for entity in find_names(text)] == expected


def test_a_name_has_a_type_only_where_the_text_gives_a_cue():
    found = find_names("Dr. Brandt lives in Porto, leads the Heron team at Acme Ltd and uses Go.")
    assert {entity.name: entity.type for entity in found} == {
        "Brandt": "Person",
        "Porto": "Place",
        "Heron": "Team",
        "Acme Ltd": "Concept",
        "Go": "Concept",
    }


def test_a_long_text_yields_a_bounded_number_of_names():
    assert len(find_names(" ".join(f"on shard-{n}" for n in range(500)))) == MOST_NAMES


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("we moved shard-17.", "shard-17"),
        ("ODILE\n  FENN's desk", "Odile Fenn"),
        ("an Odile-owned service", "Odile"),
        ('{"owner":"odile"}', "Odile"),
        ("张伟负责账本", "张伟"),
        ("请问Odile在吗", "Odile"),
        ("김민수는 서울에 산다", "김민수"),
        ("in der Hauptstraße", "HAUPTSTRASSE"),
        ("Bram knows Go", "Go"),
        ("the ledger service", "The Ledger Service"),
    ],
)
def test_a_whole_name_is_a_mention(text, name):
    assert mentions(text, name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("shard-170 is full", "shard-17"),
        ("shard-17 is full", "shard"),
        ("shard-17-b is full", "shard-17"),
        ("off to Romania", "Roman"),
        ("off to Romania", "Romana"),
        ("Jean-Luc called", "Jean"),
        ("Jean-Luc called", "Luc"),
        ("book_flight failed", "flight"),
        ("written in C++", "C"),
        ("release v1.2.3", "v1.2"),
        ("time to go home", "Go"),
        ("रामायण पढ़ो", "राम"),
    ],
)
def test_part_of_a_longer_name_is_not(text, name):
    assert not mentions(text, name)


def test_spans_hold_the_keys_that_a_question_could_name():
    def name_spans(text):
        return [key for key, _, _ in located_spans(text)]

    spans = set(name_spans("Is Odile Fenn's shard-17 in the Bank of Mali, on .NET or Acme Inc.?"))
    assert {"odile fenn", "shard-17", "bank of mali", ".net", "acme inc."} <= spans
    assert not {"shard", "17", "the"} & spans
    assert {"张伟", "账本服务"} <= set(name_spans("张伟负责账本服务吗"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Please give me your user ID and the reservation IDs.", []),
        ("- **Flight Number:** 271\n- **Payment Method:** card", []),
        ("Sure. Tracking Number 1Z9981 is on its way.", []),
        ("Blood Group: unknown. Head Nurse: Ilka Brandt", ["Ilka Brandt"]),
        ("Odile: I joined ARM and work on the Go compiler for Heron.", ["ARM", "Go", "Heron"]),
    ],
)
def test_the_label_of_a_field_is_no_name(text, expected):
    assert [entity.name for entity in find_names(text)] == expected
