"""Questions that the graph, or a plain sentence, answers."""

import pytest

from benchmarks.graph_questions import LEAST_RIGHT, MOST_WRONG, Result, graphs
from tests.pipeline.bench import fact, note
from thence.pipeline.graph.walker import FAN_OUT

PLAINLY_WORDED = ("cinema", "company", "hospital", "lineage", "orchestras")


def test_questions_over_whole_graphs_meet_the_targets_and_no_edge_is_quoted_instead(new_bench):
    results = []
    for graph in (graph for graph in graphs() if graph.name in PLAINLY_WORDED):
        bench = new_bench()
        bench.publish(graph.notes)
        for question, right in graph.questions.items():
            answer = bench.ask(question, depth=3)
            answered = answer.status == "answered"
            results.append(Result(graph.name, question, right, answer.answer_entities, answered))
    answerable = [result for result in results if result.expected]
    assert sum(result.right for result in answerable) >= LEAST_RIGHT * len(answerable) > 0
    assert sum(result.wrong for result in results) <= MOST_WRONG * len(results)
    assert [r.question for r in results if r.answered and not r.given and not r.expected] == []


@pytest.fixture(scope="module")
def office(new_bench):
    bench = new_bench()
    bench.publish(
        [
            fact("Odile", "owns", "billing", id="owns"),
            fact("Odile", "member_of", "Heron", id="member"),
            fact("Heron", "part_of", "Platform"),
            fact("Odile", "reports_to", "Sefa"),
            fact("Bram", "reports_to", "Odile"),
            fact("Sefa", "manages", "Tavi"),
            fact("Sefa", "reports_to", "Yorick"),
            fact("Bram", "knows", "Go"),
            fact("Bram", "knows", "SQL"),
            fact("Ilka", "knows", "Go"),
            fact("Tavi", "knows", "Rust"),
            fact("Bram", "lives_in", "Lisbon"),
            fact("Ilka", "visited", "Lisbon"),
            fact("Ilka", "mentors", "Sefa"),
        ]
    )
    return bench


@pytest.mark.parametrize(
    ("goal", "names"),
    [
        ("Who does Odile report to?", {"Sefa"}),
        ("Who reports to Odile?", {"Bram"}),
        ("Who reports to Sefa?", {"Odile", "Tavi"}),
        ("Who is Odile the manager of?", {"Bram"}),
        ("Whose boss is Odile?", {"Bram"}),
        ("What does Bram know?", {"Go", "SQL"}),
        ("Who knows Go and is in Lisbon?", {"Bram"}),
        ("Who knows Go but does not live in Lisbon?", {"Ilka"}),
        ("Who knows SQL or Rust?", {"Bram", "Tavi"}),
        ("Who in Lisbon knows Go or Rust?", {"Bram"}),
        ("Who owns billing or mentors Sefa?", {"Odile", "Ilka"}),
        ("Which team does the owner of billing belong to?", {"Heron"}),
        ("Which team is Odile in?", {"Heron"}),
        ("Who is responsible for the billing service?", {"Odile"}),
        ("Who is a member of Heron?", {"Odile"}),
        ("What is Odile's team part of?", {"Platform"}),
        ("Who is the mentor of Odile's boss?", {"Ilka"}),
    ],
)
def test_every_true_answer_is_given_and_no_other(office, goal, names):
    answer = office.ask(goal)
    assert set(answer.answer_entities) == names
    assert not answer.contested


@pytest.mark.parametrize(
    "goal",
    [
        "Who reports to Bram?",
        "Who does Yorick report to?",
        "Who is the boss of Odile's mentor?",
        "Who is the mentor of the owner of billing?",
        "Who knows Rust and is in Lisbon?",
        "Who knows Go and lives in Narnia?",
        "Who was Odile's former boss?",
        "What is Odile's favourite colour?",
        "Does Bram know Rust?",
        "Who knows Haskell?",
    ],
)
def test_a_relation_that_is_not_there_is_not_guessed(office, goal):
    assert office.ask(goal).status == "insufficient_evidence"


def test_a_conclusion_cites_the_notes_on_its_path(office):
    (conclusion,) = office.ask("Which team does the owner of billing belong to?").conclusions
    assert conclusion.source_ids == ["owns", "member"]
    assert conclusion.inference_type == "deduction"


def test_a_name_may_be_spaced_or_shortened(bench):
    bench.publish(
        [
            fact("open_line", "hosted_by", "Dag Moreau"),
            fact("late_line", "hosted_by", "Ana Quispe"),
            fact("Ana Quispe", "owns", "ledger service"),
        ]
    )
    assert bench.names("Who hosts open line?") == ["Dag Moreau"]
    assert bench.names("Who owns the ledger?") == ["Ana Quispe"]
    assert bench.names("Who owns the ledger archive?") == []


@pytest.fixture(scope="module")
def shop(new_bench):
    bench = new_bench()
    bench.publish(
        [
            fact("Onze", "/goods/watch/made_by", "Aubrac"),
            fact("Onze", "case_material", "gold"),
            fact("Onze", "weight_kg", "2"),
            fact("Deepline", "watch.made_by", "Holt"),
            fact("Deepline", "case_material", "titanium"),
            fact("Holt", "headquartered_in", "Lyon"),
            fact("Osric", "parent_of", "Ana", time="2024-01-01"),
            fact("Osric", "died_in", "Lyon", time="2024-02-01"),
        ]
    )
    return bench


@pytest.mark.parametrize(
    ("goal", "answer"),
    [
        ("Who makes Onze?", "Aubrac: Onze is made by Aubrac."),
        ("Onze weight", "2: Onze has weight kg 2."),
        ("titanium watches", "Deepline"),
        ("Who makes the titanium watch?", "Holt"),
        ("Who is the parent of Ana?", "Osric"),
        ("What is the price of titanium?", "Insufficient"),
        ("titanium supplier", "Insufficient"),
        ("How many jewels has Onze?", "Insufficient"),
        ("What licence does Holt have?", "Insufficient"),
    ],
)
def test_terse_questions_over_predicates_as_databases_spell_them(shop, goal, answer):
    assert shop.ask(goal).answer.startswith(answer)


def test_a_word_inside_a_name_does_not_change_what_is_asked(bench):
    bench.publish([fact("Yusuf", "works_for", "Best Help Trust")])
    assert bench.ask("Who funds Best Help Trust?").status == "insufficient_evidence"


def test_a_task_brings_the_edges_of_what_it_names(office):
    assert "owns" in [hit.id for hit in office.evidence("Fix the rounding bug in billing").hits]


def test_letters_that_change_length_with_case_do_not_shift_the_names(bench):
    bench.publish([fact("İpek Weiß", "reports_to", "Jörg"), fact("Ana", "reports_to", "İpek Weiß")])
    assert bench.names("Who is İpek Weiß's boss?") == ["Jörg"]


def test_depth_bounds_the_hops(office):
    goal = "Who is the boss of the boss of the owner of billing?"
    assert office.names(goal, depth=2) == []
    assert office.names(goal, depth=3) == ["Yorick"]


def test_two_entities_are_connected_by_their_shortest_path(office):
    answer = office.ask("How is Bram related to billing?").answer
    assert answer == "Bram reports to Odile, and Odile owns billing."


def test_a_search_puts_the_memories_on_the_path_first(office):
    hits = office.evidence("Which team does the owner of billing belong to?", searching=True).hits
    assert {hit.id for hit in hits[:2]} == {"owns", "member"}


def test_a_hub_is_asked_about_candidates_and_never_listed(bench):
    crowd = [fact(f"user-{n}", "works_at", "Quillon") for n in range(600)]
    crowd += [fact(f"user-{n}", "lives_in", "Porto") for n in range(599, 1_200)]
    bench.publish(crowd, index=False)
    bench.publish([fact("user-598", "knows", "Zig"), fact("Zed", "knows", "Zig")])

    assert bench.names("Who works at Quillon and knows Zig?") == ["user-598"]
    assert bench.names("Who works at Quillon and lives in Porto?") == ["user-599"]
    everyone = bench.ask("Who works at Quillon?")
    assert len(everyone.answer_entities) == FAN_OUT
    assert everyone.answer.endswith("There are more.")


@pytest.fixture(scope="module")
def prose(new_bench):
    notes = [
        "Dana spent last week tuning the Postgres indexes.",
        "Tom knows nothing about databases.",
        "Odile owns the ledger service.",
        "For anything about payroll, ask Ingrid.",
        "The on-call lead is Maya Chen.",
        "Priya wrote the onboarding guide, and Leo translated it into German.",
        "If Sefa owns search, we ship.",
        "Ilka manages Tavi.",
        "Our office in Porto closes at six.",
        "shard-17 ran out of disk on Monday.",
        "shard-18 is healthy.",
        "账单服务由王芳负责。",
        "李明修复了缓存问题。",
    ]
    said = [
        ("Nils", "Can anyone help with Kubernetes? My pods keep crashing."),
        ("Rosa", "I migrated our whole cluster to Kubernetes last year."),
        ("Yuki", "I rolled back the checkout release this morning."),
    ]
    bench = new_bench()
    bench.publish(
        [note(text) for text in notes]
        + [{"type": "message", "speaker": s, "content": text, "run_id": "chat"} for s, text in said]
    )
    return bench


@pytest.mark.parametrize(
    ("goal", "names"),
    [
        ("Who should I ask about database performance?", ["Dana"]),
        ("Who is responsible for the ledger?", ["Odile"]),
        ("Who handles payroll?", ["Ingrid"]),
        ("Who is the on-call lead?", ["Maya Chen"]),
        ("Who translated the onboarding guide?", ["Leo"]),
        ("Who can help with Kubernetes?", ["Rosa"]),
        ("Who rolled back the checkout release?", ["Yuki"]),
        ("Who owns the payments service?", []),
        ("Who owns search?", []),
        ("Who manages Ilka?", []),
    ],
)
def test_who_is_answered_from_plain_notes_and_messages(prose, goal, names):
    answer = prose.ask(goal)
    assert answer.answer_entities == names
    assert answer.status == ("answered" if names else "insufficient_evidence")


@pytest.mark.parametrize(
    ("goal", "summary"),
    [
        ("When does the Porto office close?", "Our office in Porto closes at six."),
        ("Who optimised the Postgres indexes?", "tuning the Postgres indexes"),
        ("What happened to shard-17?", "shard-17 ran out of disk on Monday."),
        ("谁负责账单服务？", "账单服务由王芳负责。"),
    ],
)
def test_other_questions_get_the_memory_that_answers_them(prose, goal, summary):
    answer = prose.ask(goal)
    assert summary in answer.answer
    assert (answer.basis, answer.conclusions) == ("quoted", [])


@pytest.mark.parametrize(
    "goal", ["What is the capital of Peru?", "?", "'s", "where", "Odile 's of"]
)
def test_an_odd_or_unrelated_goal_names_nobody(prose, goal):
    assert prose.names(goal) == []


@pytest.mark.parametrize(
    "goal",
    [
        "When did Maria go to the beach?",
        "Why did Maria choose the beach?",
        "How often does Maria go to the beach?",
        "What online group did Maria join?",
    ],
)
def test_a_question_about_someones_life_is_no_request_for_a_recommendation(bench, goal):
    said = [
        "I went to the beach last month, because it is quiet. I go twice a year.",
        "I am part of the fire brigade.",
        "Last week an online group for carers took me in.",
    ]
    bench.publish({"type": "message", "speaker": "Maria", "content": text} for text in said)
    answer = bench.ask(goal)
    assert (answer.basis, answer.answer_entities, answer.conclusions) == ("quoted", [], [])


def test_what_an_agent_repeats_is_neither_cited_nor_counted(bench):
    goal = "When is the release freeze?"
    bench.publish([note("The release freeze starts on Friday.", id="first-hand")])
    alone = bench.ask(goal)
    echo = {"type": "final_answer", "output": "The release freeze is on Friday, as noted."}
    bench.publish([echo | {"run_id": f"run-{n}"} for n in range(10)])
    assert bench.ask(goal) == alone
    assert alone.source_ids == ["first-hand"]
