"""What people said is given with its speaker and date, and never without its update."""

import pytest

from tests.pipeline.bench import note


def said(text, time, speaker=None, **fields):
    fields = {"role": "user", "speaker": speaker, "run_id": f"chat-{time}"} | fields
    return {"type": "message", "content": text, "time": time, **fields}


def told(bench, *texts, question):
    bench.publish(said(text, f"2024-{n:02}-01", user_id="ada") for n, text in enumerate(texts, 1))
    return bench.ask(question, user_id="ada").answer


@pytest.mark.parametrize(
    ("earlier", "later", "question", "old", "new"),
    [
        ("I live in Berlin.", "We moved to Hamburg!", "Where do I live?", "Berlin", "Hamburg"),
        (
            "I drive a Civic.",
            "Sold the Civic and bought a Tesla.",
            "What car do I drive?",
            "drive a Civic",
            "Tesla",
        ),
        (
            "I'm flying to Tokyo on October 12.",
            "Tokyo trip is cancelled.",
            "When am I flying to Tokyo?",
            "October",
            "cancelled",
        ),
        (
            "I like playing squash.",
            "I don't like squash anymore, I like climbing now.",
            "What do I like now?",
            "playing squash",
            "climbing",
        ),
        (
            "Our house is heated by an oil boiler.",
            "The heat pump's in and they've taken the old tank away.",
            "How is my house heated?",
            "oil boiler",
            "heat pump",
        ),
    ],
)
def test_an_update_comes_first_or_alone(bench, earlier, later, question, old, new):
    answer = told(bench, earlier, later, question=question)
    assert new in answer.partition(old)[0]


def test_an_addition_leaves_the_first_statement_standing(bench):
    answer = told(bench, "I speak Dutch.", "I speak Polish too.", question="What do I speak?")
    assert ("Dutch" in answer, "Polish" in answer) == (True, True)


def test_much_talk_on_a_topic_is_no_change_of_mind(bench):
    more = [
        f"My {part} at the pottery class {verdict}."
        for part in ("bowl", "vase", "teapot", "mug", "plate")
        for verdict in ("looks lovely", "is lopsided")
    ]
    first = "My pottery teacher is called Imke."
    answer = told(bench, first, *more, question="What is my pottery teacher called?")
    assert "Imke" in answer.partition("”")[0]


def test_what_is_said_to_someone_is_not_of_the_speaker(bench):
    bench.publish(
        [
            said("Hello Marisol.", "2024-03-01T09:00Z", "Anouk", run_id="chat"),
            said("And you work at Halvex, Anouk", "2024-03-01T09:01Z", "Marisol", run_id="chat"),
        ]
    )
    assert "Halvex" in bench.ask("Where does Anouk work?").answer
    assert bench.ask("Where does Marisol work?").status == "insufficient_evidence"


def test_yesterday_is_read_against_the_day_that_it_was_said(bench):
    bench.publish(
        [
            said("Yesterday I replaced the boiler valve.", "2024-03-11T12:00Z", "Bo", id="valve"),
            said("Yesterday I cleaned the gutters.", "2024-03-10T12:00Z", "Bo"),
        ]
    )
    hits = bench.evidence("What did Bo do on 10 March 2024?", searching=True).hits
    assert hits[0].id == "valve"
    assert bench.ask("When did Bo replace the boiler valve?").answer == (
        "Bo, 11 March 2024: “Yesterday [10 March 2024] I replaced the boiler valve.”"
    )


@pytest.mark.parametrize("name", ["StaleLeaseException", "stale_lease_error", "STALE-LEASE-ERROR"])
def test_an_identifier_is_found_by_its_parts(bench, name):
    bench.publish([note(f"{name} means a retry", id="code"), note("The office lease ends in May")])
    assert bench.evidence("stale lease", searching=True).hits[0].id == "code"
