"""An answer accounts for the whole question and is of the sort asked for, or there is none."""

import pytest

from tests.pipeline.bench import fact, note


@pytest.fixture(scope="module")
def town(new_bench):
    bench = new_bench()
    bench.publish(
        [
            fact("Ana", "plays_in_orchestra", "Lindau Phil"),
            fact("Ana", "nationality", "Peru"),
            fact("Gus", "nationality", "Ghana"),
            fact("Ilse", "works_for", "Norda"),
            fact("Norda", "located_in", "Kiel"),
            fact("Jon", "works_for", "Sunda"),
            note("Dagny lives in Bergen."),
            fact("Varn Dam", "built_by", "Ironvale"),
            fact("Longacre", "vet", "Rory Blaine", id="vet"),
            fact("Longacre", "threatened_by", "floods", id="threat"),
            fact("Rory Blaine", "place_of_birth", "Tarnby"),
            fact("Rory Blaine", "parents", "Tam Blaine"),
            fact("Tam Blaine", "gender", "male"),
            note("The barn at Longacre was repainted green after the storm."),
        ]
    )
    return bench


@pytest.mark.parametrize(
    ("goal", "name"),
    [
        ("Name an orchestra that has a member from Peru", "Lindau Phil"),
        ("Where is the firm that Ilse works for?", "Kiel"),
        ("Where does Ilse work?", "Norda"),
        ("Where does Dagny live?", "Bergen"),
        ("Who made the Varn Dam?", "Ironvale"),
        ("what is the gender of the father of Longacre 's vet ?", "male"),
        ("What endangers Longacre?", "floods"),
    ],
)
def test_the_answer_is_where_the_whole_question_leads(town, goal, name):
    assert town.names(goal, depth=3) == [name]


@pytest.mark.parametrize(
    "goal",
    [
        "Name an orchestra that has a member from Ghana",
        "Which orchestra does Ana conduct?",
        "Where is the firm that Jon works for?",
        "Where does Dagny work?",
        "Who designed the Varn Dam?",
        "Where does Rory Blaine live?",
        "Where did Rory Blaine die?",
        "When was Rory Blaine born?",
        "What is Rory Blaine's city?",
        "What are Sunda's products?",
        "Who is Rory Blaine's mother?",
        "Who is the deputy vet of Longacre?",
        "Who is the husband of the vet of Longacre?",
        "How old is the vet of Longacre?",
        "Who is my vet at Longacre?",
    ],
)
def test_a_near_edge_is_neither_named_nor_quoted(town, goal):
    answer = town.ask(goal, depth=3)
    assert (answer.status, answer.conclusions) == ("insufficient_evidence", [])


def test_a_match_by_meaning_is_less_certain_than_one_by_words(town):
    loose, plain = (town.ask(f"What {verb} Longacre?") for verb in ("endangers", "threatens"))
    assert loose.conclusions[0].source_ids == ["threat"]
    assert loose.conclusions[0].confidence < plain.conclusions[0].confidence


def test_two_readings_with_different_answers_give_none(bench):
    bench.publish([fact("Bo", "plays_sport", "squash"), fact("Bo", "plays_instrument", "oboe")])
    assert bench.names("What does Bo play?") == []
    assert bench.names("What instrument does Bo play?") == ["oboe"]


def test_a_note_that_says_more_than_edges_is_still_quoted(town):
    assert "repainted green" in town.ask("What colour is the barn at Longacre?").answer


def test_a_noun_does_not_stand_for_another_that_the_graph_also_has(bench):
    bench.publish(
        [
            fact("Tiago", "captain_of", "Port Selby"),
            fact("Bea", "manager_of", "Port Selby"),
            fact("Ivo", "manager_of", "Ashby"),
        ]
    )
    assert bench.names("Who is the captain of Port Selby?") == ["Tiago"]
    assert bench.names("Who is the captain of Ashby?") == []
    assert bench.names("Who is the boss of Ashby?") == ["Ivo"]


def test_an_edge_to_another_thing_names_nobody(bench):
    bench.publish([fact("Bramble", "owns", "login-svc")])
    assert bench.names("Who owns refund-svc?") == []


def test_an_entity_with_an_everyday_name_may_be_only_a_word(bench):
    bench.publish([fact("Red Reef", "directed_by", "Ben Ito"), fact("Tin Moon", "tagged", "film")])
    assert bench.names("Who directed the film Red Reef?") == ["Ben Ito"]
