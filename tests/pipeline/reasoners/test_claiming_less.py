"""Whose words they are, whom they are about, and whether they still hold."""

import tomllib
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks import changes
from tests.pipeline.bench import note, run
from thence.pipeline.kinds.quotations import closest
from thence.pipeline.language.facts import find_relations
from thence.pipeline.language.standing import standing_sentences
from thence.pipeline.service.context import build_context
from thence.schemas.queries import ReasoningQuery

START = datetime(2025, 9, 2, tzinfo=UTC)


def said(*texts, **fields):
    envelope = {"type": "message", "role": "user", **(fields or {"user_id": "u"})}
    times = (START + timedelta(hours=9 * n) for n in range(len(texts)))
    return [{"content": text, "time": t, **envelope} for text, t in zip(texts, times, strict=True)]


@pytest.mark.parametrize(
    "text",
    [
        'Tobin texted me "I live in Ghent now"',
        "From Tobin, just now: “Big news. I live in Ghent.”",
        "He put 'Hello. I live in Ghent' on the card",
        "Tobin texted me: I live in Ghent now",
        "Can you reply to this email?\n> Hi Ana,\n> I live in Ghent.",
        "Here's his letter\n\nDear Ana,\nI live in Ghent.",
        "Look at this\nTobin: I live in Ghent",
        "Translate into French:\nI live in Ghent.",
    ],
)
def test_the_i_of_quoted_or_pasted_text_is_not_its_writer(text):
    assert find_relations(text, "Ana") == []
    assert not standing_sentences(text)


@pytest.mark.parametrize(
    "text",
    [
        "Update: I live in Ghent.",
        "Remember this: I live in Ghent.",
        "Draft a message to the council\n\nI live in Ghent.",
        'Tobin said "I live in Oslo". I live in Ghent.',
        "It's the kids' idea. I live in Ghent. They're Bo's.",
    ],
)
def test_a_writers_own_words_beside_them_still_count(text):
    assert [(each.subject, each.object) for each in find_relations(text, "Ana")] == [
        ("Ana", "Ghent")
    ]
    assert standing_sentences(text)


def test_a_friends_move_is_not_the_users(bench):
    bench.publish(said("I live in Leeds.", 'Tobin texted me "I live in Ghent now"'))
    answer = bench.ask("Where do I live?", user_id="u").answer
    assert ("Leeds" in answer, "Ghent" in answer) == (True, False)
    assert "Ghent" in bench.ask("Where does Tobin live?", user_id="u").answer


@pytest.mark.parametrize(
    "text",
    [
        "Marek's favourite food is ramen",
        "My brother's favourite food is ramen",
        "He loves ramen",
        "Marek's favourite food is ramen, we should go",
    ],
)
def test_what_someone_said_of_another_is_no_answer_about_them(bench, text):
    bench.publish(said(text, speaker="Priya") + said("My favourite food is pho", speaker="Wen"))
    assert bench.ask("What is Priya's favourite food?").status == "insufficient_evidence"
    assert "pho" in bench.ask("What is Wen's favourite food?").answer


def test_a_refusal_shows_the_closest_words_whole(bench):
    bench.publish(said("I'm a data engineer at Finch btw. Long story.", "I can't stand coriander"))
    assert bench.ask("What's my job?", user_id="u").status == "insufficient_evidence"
    first = closest(bench.evidence("What's my job?", user_id="u"))[0]
    assert first.text == "user, 2 September 2025: “I'm a data engineer at Finch btw. Long story.”"
    assert closest(bench.evidence("What's my job?", user_id="other")) == []


def test_a_change_is_not_lost_among_much_later_talk(bench):
    talk = tomllib.loads((changes.FOLDER / "tuning-1.toml").read_text())["chatter"][:95]
    first = ["We're in Leeds", "Mum's birthday budget is 400 quid", "I'm vegan. Got a plumber?"]
    later = ["we finally did the move! York is lovely", "we can go to 700 for mum's thing now"]
    errands = [
        f"I bought a new {each} yesterday" for each in ["pen", "lamp", "mug", "hat", "rug"] * 8
    ]
    bench.publish(said(*first, *later, *talk, *(f"{e} ({n})" for n, e in enumerate(errands))))
    query = ReasoningQuery(goal="Find me a plumber nearby", constraints={"user_id": "u"})
    context = build_context(query, 1_000, bench.resources)
    assert [context.count(each) for each in ("Leeds", "York", "vegan")] == [1, 1, 1]
    answer = bench.ask("What's my budget for mum's birthday?", user_id="u").answer
    assert answer.index("700") < answer.index("400")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "Odile is the lead of search.",
            "Bram has taken over from Odile as search lead.",
        ),
        ("Odile leads search.", "Bram is taking over search from Odile as of Monday"),
        ("Odile is the search lead.", "Handover done: Bram is the new search lead."),
        ("Odile leads search.", "Bram leads search."),
    ],
)
def test_after_a_handover_the_successor_comes_first_and_both_are_dated(bench, before, after):
    bench.publish([note(before, time="2026-03-02"), note(after, time="2026-05-01")])
    answer = bench.ask("Who leads search?").answer
    assert answer.index("Bram") < answer.index("Odile")
    assert answer.index("1 May 2026") < answer.index("2 March 2026")


@pytest.mark.parametrize(
    "goal",
    [
        "What did these runs cost in dollars?",
        "Which address was on these runs?",
        "What was the cost in dollars?",
        "What is the address?",
    ],
)
def test_a_general_question_is_not_answered_with_one_tools_result(bench, goal):
    result = {
        "name": "get_user",
        "status": "success",
        "output": "address 12 Elm St, cost 3 dollars",
    }
    bench.publish(run("r", "Say what the runs cost in dollars", calls=[result]))
    assert bench.ask(goal).status == "insufficient_evidence"


@pytest.mark.parametrize(
    ("goal", "constraints"),
    [
        ("What was the cost of order 4471?", {}),
        ("What was the cost of the order to Porto?", {}),
        ("What is the shipping quote?", {}),
        ("What was the cost in dollars?", {"run_ids": ["r"]}),
        ("What was the cost of my order?", {"user_id": "u"}),
    ],
)
def test_a_tools_result_is_quoted_to_a_question_that_picks_it_out(bench, goal, constraints):
    output = "order 4471 to Porto, cost 3 dollars"
    result = {"name": "shipping_quote", "status": "success", "output": output}
    bench.publish(run("r", "Send a parcel", calls=[result], user_id="u"))
    assert output in bench.ask(goal, **constraints).answer


def test_a_search_goes_by_when_a_thing_happened_not_when_it_was_said(bench):
    happened = {"Last month I went to Wales": 9, "Back in August I went to Kent": 11}
    told = happened | {"Last month I went to Devon": 8, "In June I went to Fife": 8}
    bench.publish(
        note(text, time=datetime(2025, month, 20, tzinfo=UTC)) for text, month in told.items()
    )
    hits = bench.evidence("in August", searching=True).hits
    assert {hit.content for hit in hits[:2]} == happened.keys()
    assert hits[1].score_parts["date"] > 3 * hits[2].score_parts["date"]


def test_one_everyday_word_in_common_is_no_answer(bench):
    said = {"type": "message", "content": "explain how index funds work like I'm five"}
    bench.publish([said | {"user_id": "u"}])
    assert bench.ask("Where do I work?", user_id="u").status == "insufficient_evidence"
    assert bench.ask("What did I ask about index funds?", user_id="u").basis == "quoted"
