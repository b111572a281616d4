from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from thence.pipeline.ingest.naming import names_any
from thence.pipeline.language.dates import find_periods
from thence.pipeline.language.facts import find_relations
from thence.pipeline.language.matching import located_spans, mentions
from thence.pipeline.language.names import find_names
from thence.pipeline.language.passages import sentences
from thence.pipeline.language.roots import meaning
from thence.pipeline.language.words import terms

TODAY = datetime(2024, 6, 12, 15, tzinfo=UTC)
PIECES = "Odile I my The the owns is a of and , . 's ’s ( ) - : Dr not in May 31 2024 İ ß 账 ſep \n"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("She bought the paintings", "buys a painting"),
        ("Café ＭＥＮＵ", "cafe menu"),
        ("Odile's", "odile"),
        ("серверы", "сервера"),
    ],
)
def test_forms_of_a_word_are_one_term(one, other):
    assert terms(one) == terms(other) != []


def test_an_identifier_is_a_term_and_so_are_its_parts():
    assert terms("shard-17 book_flight") == [
        *("shard", "17", "shard-17"),
        *("book", "flight", "book_flight"),
    ]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("张伟负责账本服务", "账本"),
        ("สมชายดูแลระบบบัญชี", "บัญชี"),
        ("서버가 느리다", "서버"),
        ("हिन्दी भाषा", "भाषा"),
    ],
)
def test_a_word_is_found_inside_text_of_any_script(text, word):
    assert set() < set(terms(word)) <= set(terms(text))


def test_sentences_end_at_stops_but_not_at_abbreviations_or_decimals():
    text = "Dr. J. Fenn shipped v1.2 today. Really?\nYes! 好。对"
    assert sentences(text) == ["Dr. J. Fenn shipped v1.2 today.", "Really?", "Yes!", "好。", "对"]


@pytest.mark.parametrize(
    ("text", "first_day", "days"),
    [
        ("on 8 May, 2023", "2023-05-08", 1),
        ("on May 8th 2023", "2023-05-08", 1),
        ("on 2023-05-08?", "2023-05-08", 1),
        ("in Feb 2024", "2024-02-01", 29),
        ("in October", "2023-10-01", 31),
        ("during 2022", "2022-01-01", 365),
        ("what broke yesterday", "2024-06-11", 1),
    ],
)
def test_a_date_in_a_question_is_a_period(text, first_day, days):
    ((period, _, _),) = find_periods(text, TODAY)
    assert (str(period.start.date()), (period.end - period.start).days) == (first_day, days)


@pytest.mark.parametrize("text", ["May I ask?", "Who is April?", "31 June 2023", "INC-2023-05"])
def test_what_only_looks_like_a_date_is_none(text):
    assert find_periods(text, TODAY) == []


def test_a_month_with_no_year_is_that_month_of_any_year():
    ((october, _, _),) = find_periods("in October", TODAY)
    assert october.days_outside(datetime(2019, 10, 15, tzinfo=UTC)) == 0
    assert october.days_outside(datetime(2019, 11, 4, tzinfo=UTC)) == pytest.approx(3, abs=1)


@settings(max_examples=300, deadline=None)
@given(st.text() | st.lists(st.sampled_from(PIECES.split(" "))).map(" ".join))
def test_no_text_breaks_the_rules_and_every_name_comes_from_the_text(text):
    for entity in find_names(text):
        assert all(word in text for word in entity.name.replace(".", " ").split())
    find_relations(text, "Ana")
    find_periods(text, TODAY)
    terms(text)
    for key, _, _ in located_spans(text)[:3]:
        mentions(text, key)


@pytest.mark.parametrize("name", ["StaleLeaseError", "staleLease", "STALE_LEASE", "HTTPStaleLease"])
def test_an_identifier_has_the_terms_of_its_parts_in_any_casing_style(name):
    assert {*terms("stale lease"), *terms(name.lower())} <= set(terms(name))


@pytest.mark.parametrize("name", ["Lawson", "Salesforce", "Facebook"])
def test_a_name_that_is_made_of_words_is_forgotten_in_any_case(name):
    assert names_any(f"asked {name.lower()} about the refund", [name])


@pytest.mark.parametrize("word", ["May", "over", "outside", "done"])
def test_a_small_word_that_changes_the_sense_counts_in_grounding(word):
    assert meaning(word)
