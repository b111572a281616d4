"""Evidence that is nearly about what was asked must not answer it."""

import pytest

from tests.pipeline.bench import call, fact, note, record, run


@pytest.fixture(scope="module")
def depot(new_bench):
    bench = new_bench()
    bench.publish(
        [
            note("Room 12 has a projector and seats twenty."),
            note("Hanne restarted shard-3 after the alert."),
            note("Piet sold the forklift in March."),
            note("Neither Ruta nor Emeka approved the budget."),
            fact("Odile", "owns", "billing"),
            fact("Bram", "knows", "Go"),
            fact("Ilka", "knows", "Go"),
            fact("Tavi", "knows", "Rust"),
            *run("r", "Look up a customer", calls=[call("get_user", "no such user")] * 3),
        ]
    )
    return bench


@pytest.mark.parametrize(
    ("answered", "answer", "unanswered"),
    [
        ("Does room 12 have a projector?", "projector", "Does room 14 have a projector?"),
        ("Who restarted shard-3?", "Hanne", "Who restarted shard-8?"),
        ("Who sold the forklift?", "Piet", "Who bought the forklift?"),
        ("Why does get_user fail?", "no such user", "Why does delete_user fail?"),
        ("Who knows Go?", "Bram", "Who knows Go and Rust?"),
        ("Who owns billing?", "Odile", "Who is the manager of the owner of billing?"),
    ],
)
def test_a_sibling_an_opposite_or_a_half_is_no_answer(depot, answered, answer, unanswered):
    assert answer in depot.ask(answered).answer
    assert depot.ask(unanswered).status == "insufficient_evidence"


def test_those_who_did_not_do_it_are_not_named(depot):
    assert depot.names("Who approved the budget?") == []


@pytest.mark.parametrize("goal", ["Tell me about Odile", "Who is Odile?"])
def test_a_bare_name_is_summarised(depot, goal):
    assert depot.evidence(goal).kind == "summary"
    assert "Odile owns billing" in depot.ask(goal).answer


@pytest.mark.parametrize(
    "goal",
    ["Who other than Bram knows Go?", "Who knows Go, besides Bram?", "Who knows Go except Bram?"],
)
def test_a_lookup_leaves_out_whom_the_goal_rules_out(depot, goal):
    assert depot.names(goal) == ["Ilka"]


def test_the_next_best_is_offered_and_its_conclusion_says_so(bench):
    tasks = ["Tune the orders database {n}"]
    bench.publish(record("John", tasks, 19, 20) + record("Priya", tasks, 15, 20))
    answer = bench.ask("Who can help with the database, other than John?")
    assert answer.answer_entities == ["Priya"]
    assert "other than John" in answer.conclusions[0].content


@pytest.mark.parametrize(
    "denial", ["Odile no longer owns the ledger service.", "Odile does not own the ledger service."]
)
def test_a_later_denial_ends_a_fact_that_was_read_from_text(bench, denial):
    goal = "Who owns the ledger service?"
    bench.publish([note("Odile owns the ledger service.", time="2024-01-01")])
    bench.publish([note(denial, time="2024-06-01")])
    assert bench.names(goal) == []
    assert bench.names(goal, as_of="2024-03-01") == ["Odile"]
    bench.publish([note("Odile owns the ledger service.", time="2024-09-01")])
    assert bench.names(goal) == ["Odile"]


def test_a_task_that_shares_only_its_verb_is_not_related(bench):
    bench.publish(record("Mirela", ["File the patent application {n}"], 10, 10))
    assert bench.names("Who should I ask to file a patent?") == ["Mirela"]
    assert bench.names("Who should I ask to file my nails?") == []


@pytest.mark.parametrize(
    ("earlier", "later", "goal", "names"),
    [
        ("Kofi works at Acme.", "Kofi left Acme.", "Who works at Acme?", []),
        ("Mei is on the ops team.", "Mei has left the ops team.", "Who is on the ops team?", []),
        ("Ravi leads Heron.", "Ravi stepped down from Heron.", "Who leads Heron?", []),
        ("Ravi leads Heron.", "Sam took over Heron from Ravi.", "Who leads Heron?", ["Sam"]),
        ("Ravi leads Heron.", "Ravi handed Heron over to Sam.", "Who leads Heron?", ["Sam"]),
        ("Ravi leads Heron.", "Sam replaced Ravi as head of Heron.", "Who leads Heron?", []),
        ("Uma owns billing.", "Uma handed over billing to Vic.", "Who owns billing?", ["Vic"]),
        ("Uma owns billing.", "Uma never handed billing off to Vic.", "Who owns billing?", ["Uma"]),
        ("Uma owns the van.", "Uma handed the van to Vic.", "Who owns the van?", ["Uma"]),
        ("Uma owns billing.", "Vic now owns billing.", "Who owns billing?", ["Vic"]),
        ("Uma owns billing.", "Vic now owns billing, as of May.", "Who owns billing?", ["Vic"]),
        ("Uma owns billing.", "Uma now owns search.", "Who owns billing?", ["Uma"]),
        ("Ana lives in Oslo.", "Ana moved to Bergen.", "Where does Ana live?", ["Bergen"]),
        ("Ana lives in Oslo.", "Ana moved to the data team.", "Where does Ana live?", ["Oslo"]),
        ("Lu works at Acme.", "Lu now works at Globex.", "Who works at Acme?", []),
        ("Lu works at Acme.", "Lu now also works at Globex.", "Who works at Acme?", ["Lu"]),
        ("Lu knows Go.", "Lu now knows Rust.", "Who knows Go?", ["Lu"]),
    ],
)
def test_news_of_a_change_ends_what_it_changes_and_no_more(bench, earlier, later, goal, names):
    bench.publish([note(later, time="2024-06-01"), note(earlier, time="2024-01-01")])
    assert bench.names(goal) == names
    assert bench.names(goal, as_of="2024-03-01") == [
        earlier.split()[-1][:-1] if goal.startswith("Where") else earlier.split()[0]
    ]


@pytest.mark.parametrize(
    ("text", "goal"),
    [
        ("Anouk refused to sign the lease.", "Who signed the lease?"),
        ("Anouk was supposed to order the clay.", "Who ordered the clay?"),
        ("Anouk asked Pavel to repair the kiln.", "Who repaired the kiln?"),
        ("I doubt Anouk owns the kiln.", "Who owns the kiln?"),
        ("Anouk's brother owns the kiln.", "Who owns the kiln?"),
        ("Anouk is the former manager of the studio.", "Who manages the studio?"),
        ("Anouk owns the billing service.", "Who owns the billing dashboard?"),
    ],
)
def test_a_sentence_that_does_not_say_so_names_nobody(bench, text, goal):
    bench.publish([note(text)])
    assert bench.names(goal) == []


def test_one_may_ask_who_refused(bench):
    bench.publish([note("Dr. Anouk refused to sign the lease.")])
    assert bench.names("Who refused to sign the lease?") == ["Anouk"]


@pytest.mark.parametrize("predicate", ["does_not_own", "no_longer_owns", "formerly_owned"])
def test_a_predicate_that_denies_is_not_the_one_that_it_denies(bench, predicate):
    bench.publish([fact("Ada", predicate, "Orion")])
    assert bench.names("Who owns Orion?") == []


def test_an_end_of_another_type_is_not_the_sort_asked_for(bench):
    bench.publish(
        [
            fact("Chiyo", "specializes_in", "cardiology", types=("Person", "Specialty")),
            fact("Dario", "speaks", "Polish", types=("Person", "Language")),
        ]
    )
    assert bench.names("What language does Dario speak?") == ["Polish"]
    assert bench.names("What language does Chiyo speak?") == []


def test_go_is_a_topic_and_not_any_work(bench):
    bench.publish(record("John", ["Speed up the orders database"], 9, 9))
    assert bench.names("Who knows Go?") == []
    bench.publish(record("Ann", ["Port the parser to Go"], 3, 3))
    assert bench.names("Who knows Go?") == ["Ann"]
    assert bench.names("Route this task: speed up the orders database") == ["John"]
