"""What an operator does in the dashboard, in real Chromium."""

import gzip
import json
import re
from contextlib import suppress
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.http.browsing import PHONE, fits, sign_in, visit
from tests.http.serving import FACTS, QUESTION, note, serving
from tests.rules.shop import INSIDE
from tests.stack import Stack
from tests.stackwide.test_lessons import FAILED, POST, publish, taught  # noqa: F401 (a fixture)
from thence import AdviceStep, CallStoppedError, TaskStep
from thence.schemas.base import now
from thence.schemas.reports import Process, Room


@pytest.fixture
def advised(taught):  # noqa: F811
    with taught.run("Post the news", guard=True) as run, suppress(CallStoppedError):
        run.tool(lambda channel: None, name="post")("news")
    lesson_id = taught.check(POST).lesson_id
    trial = AdviceStep(
        lesson_id=lesson_id, moment="check", tool="post", arguments=POST["arguments"], trial=True
    )
    publish(taught, "tried", 1, trial, FAILED)
    for n in range(4):
        taught.publish(TaskStep(task="Post", held_out=n > 1), run_id=f"trial{n}")
    taught.sync()
    return taught


def test_a_lesson_shows_its_calls_and_its_effect_and_can_be_muted(page, http, advised):
    main = visit(page, http, advised, "overview")
    expect(main.locator("section", has_text="Does advice help?")).to_contain_text("may be chance")
    visit(page, http, advised, "lessons")
    expect(main.locator("li", has_text="Call sign_in before")).to_contain_text("stopped 1 call")
    main.get_by_role("link", name="Call sign_in before post").click()
    expect(main.locator("section", has_text="Failing calls").locator("li")).to_have_count(8)
    expect(main.locator("section", has_text="Succeeding calls").locator("li")).to_have_count(16)
    expect(main.locator("dt:text-is('Was a trial') + dd")).to_have_text("0 succeeded, 1 failed")
    main.get_by_role("button", name="Mute").click()
    expect(main.get_by_role("button", name="Unmute")).to_be_focused()
    assert advised.check(POST) is None
    page.keyboard.press("Enter")
    expect(main.get_by_role("button", name="Mute", exact=True)).to_be_focused()


def test_a_conclusion_leads_to_its_source_which_can_be_corrected(page, http, client):
    client.publish(FACTS)
    client.sync()
    [conclusion] = client.reason(QUESTION).derived_memories
    main = visit(page, http, client, "memory", id=conclusion.id)
    main.get_by_text("How it is worked out").click()
    expect(main).to_contain_text("inferred 3 times")
    main.locator("a.node", has_text="owned by Priya").click()
    main.get_by_role("button", name="Correct").click()
    expect(page.get_by_role("dialog")).to_contain_text(conclusion.content)
    page.get_by_label("What is true").fill("Sefa owns Billing.")
    page.get_by_role("button", name="Save").click()
    expect(main.locator(".notice")).to_contain_text("were corrected")
    client.sync()
    assert client.reason("Who owns Billing?").answer_entities == ["Sefa"]


def test_a_corrected_turn_is_marked_in_its_timeline(page, http, client):
    client.publish({"type": "message", "id": "m", "content": "It is in Bern"}, run_id="talk")
    client.sync()
    client.correct("m", "It is in Basel")
    main = visit(page, http, client, "run", id="talk")
    expect(main.locator(".timeline > li")).to_have_text([re.compile("corrected.*Basel")])
    main.get_by_role("link", name="The old words").click()
    expect(main.locator(".said")).to_have_text("It is in Bern")


def test_a_memory_and_a_user_are_forgotten_only_once_confirmed(page, http, client):
    client.for_user("ada").publish([note("Likes tea"), note("Lives in Lima"), note("Has a cat")])
    client.for_user("bo").publish(note("Likes coffee"))
    client.sync()
    main, dialog = visit(page, http, client, "memories", user="ada"), page.get_by_role("dialog")
    for choice, left in (("Cancel", 3), ("Forget", 2)):
        main.locator("li", has_text="Likes tea").get_by_role("button", name="Forget").click()
        expect(dialog).to_contain_text("removes 1 event, 1 memory")
        dialog.get_by_role("button", name=choice).click()
        expect(main.locator(".items li")).to_have_count(left)
    main.get_by_role("button", name="Forget this user").click()
    dialog.get_by_role("button", name="Forget").click()
    expect(page.get_by_role("status")).to_contain_text("Forgotten: 2 events")
    assert [each.content for each in client.memories()] == ["Likes coffee"]


def test_an_entity_goes_with_only_those_doubtful_matches_that_are_ticked(page, http, client):
    sure = note("Ask Mark about the audit", entities=[{"name": "Mark", "type": "Person"}])
    client.publish([sure, note("Mark the invoice as paid"), note("Mark the date, he said")])
    client.sync()
    dialog = page.get_by_role("dialog")
    visit(page, http, client, "entity", id="Mark").get_by_role("button", name="Forget it").click()
    dialog.get_by_label("Mark the date").check()
    dialog.get_by_role("button", name="Forget").click()
    expect(page.get_by_role("status")).to_contain_text("Forgotten: 2 events")
    assert [each.content for each in client.memories()] == ["Mark the invoice as paid"]


def test_a_read_only_key_sees_no_control_that_changes_anything(page, locked, keys, advised):
    advised.for_user("ada").publish(note("Likes tea", id="tea"))
    advised.sync()
    sign_in(page, locked, keys.create([advised.namespace], read_only=True)[0])
    advised.add_rule(INSIDE)
    advised.add_example("Post the news", [POST])
    places = [("lessons", {}), ("memories", {"user": "ada"}), ("tool", {"id": "post"})]
    for view, params in [*places, ("examples", {}), ("rules", {}), ("run", {"id": "careless0"})]:
        main = visit(page, locked, advised, view, **params)
        expect(main.locator(".items li, .timeline li").first).to_be_visible()
        expect(
            main.get_by_role(
                "button", name=re.compile("Mute|Forget|Correct|Add|It was|Remove|Reject")
            )
        ).to_have_count(0)


def test_a_key_for_one_user_meets_no_refusal_on_any_page(page, locked, keys, client):
    sign_in(page, locked, keys.create([client.namespace], user_id="ada")[0])
    for section in page.get_by_label("Sections").get_by_role("link").all_inner_texts():
        main = visit(page, locked, client, section.lower())
        expect(main.get_by_role("alert")).to_have_count(0)
    client.for_user("ada").publish(note("Likes tea"))
    client.sync()
    expect(visit(page, locked, client, "ask")).to_contain_text("There is 1 memory")


def test_search_says_whose_each_hit_is(page, http, client):
    client.publish([note("Heron eggs are blue"), note("Saw a heron", user_id="ada")])
    client.sync()
    main = visit(page, http, client, "search", q="heron")
    expect(main.locator(".hits > li", has_text="Saw a heron")).to_contain_text("user ada")
    expect(main.locator(".hits > li", has_text="eggs")).to_contain_text("shared")


def test_page_two_of_a_run_counts_from_its_start_under_its_task_and_outcome(page, http, client):
    start = now() - timedelta(days=1)
    events = [{"type": "task", "task": "Count the sheep"}]
    events += [{"type": "message", "content": f"sheep {n}"} for n in range(60)]
    events += [{"type": "outcome", "success": False}]
    timed = [each | {"time": start + timedelta(seconds=n)} for n, each in enumerate(events)]
    client.publish(timed, run_id="long")
    client.sync()
    main = visit(page, http, client, "run", id="long", offset=50)
    expect(main.locator(".heading")).to_contain_text(re.compile("Count the sheep.*failed"))
    expect(main.locator(".timeline li").first).to_contain_text("+50.0 s")


def test_search_has_pages_and_back_returns_to_the_same_place(page, http, client):
    client.publish([note(f"The heron nests by pond number {n}") for n in range(60)])
    client.sync()
    expect(visit(page, http, client, "search", q="zzqxv")).to_contain_text("Nothing matches")
    page.set_viewport_size(PHONE)
    for view, params in (("search", {"q": "heron nests"}), ("memories", {})):
        main = visit(page, http, client, view, **params)
        main.get_by_role("link", name="Next").click()
        expect(main.locator(".pager")).to_contain_text("26–50")
        last = main.locator(".items > li .title a").last
        last.scroll_into_view_if_needed()
        last.click()
        expect(page.locator("h1")).to_have_text("Source event")
        page.go_back() if view == "search" else main.locator("a.back").click()
        expect(main.locator(".pager")).to_contain_text("26–50")
        expect(last).to_be_in_viewport()


def test_a_suggestion_keeps_the_options_and_a_blank_question_asks_nothing(page, http, advised):
    main = visit(page, http, advised, "ask")
    page.get_by_label("Question").fill("  ")
    page.keyboard.press("Enter")
    page.get_by_label("Hops").select_option("4")
    page.get_by_label("As of").fill("2020-01-02")
    main.get_by_role("button", name="Why does post fail?").click()
    expect(main.locator(".answer")).to_contain_text("Not enough evidence")
    assert re.search("depth=4&as_of=2020-01-02", page.url)


def test_a_finding_that_is_a_lesson_and_an_answer_is_listed_once(page, http, advised):
    answers = advised.reason("Why does post fail?").derived_memories
    assert len(advised.derived()) > len(answers) > 0
    expect(visit(page, http, advised, "conclusions").locator(".items li")).to_have_count(
        len(answers)
    )


def test_a_retried_dead_letter_says_what_came_of_it(page, http, client):
    client.publish(note("One thing", id="same"))
    client.publish(note("Another", id="same"))
    client.sync()
    visit(page, http, client, "health").get_by_role("button", name="Retry").click()
    expect(page.get_by_role("status")).to_contain_text("It failed again")


def test_health_follows_the_workers_and_ask_does_not_wait_for_dead_ones(page, tmp_path):
    with Stack(tmp_path) as own, serving(own.env, own.folder) as http, own.client("n") as client:
        main = visit(page, http, client, "health")
        expect(page.locator("#standing")).to_have_text("healthy")
        for role in list(own.processes):
            own.kill(role)
        expect(page.locator("#standing")).to_have_text("unhealthy")
        expect(main.locator(".heading .badge")).to_have_text("unhealthy")
        expect(main).to_contain_text(re.compile("No worker serves.*on ingest went from 1 to 0"))
        visit(page, http, client, "ask")
        page.get_by_label("Question").fill("Who owns billing?")
        page.keyboard.press("Enter")
        expect(main.get_by_role("alert")).to_contain_text("No worker serves")


def test_health_names_a_replaced_process_and_how_long_the_room_will_last(page, http, client):
    worker = Process(role="ingest", pid=7, started_at=now(), replaced=2)
    room = Room(used_bytes=10**9, max_bytes=4 * 10**9, bytes_per_day=10**8, days_left=30)
    status = client.status().model_copy(update={"processes": [worker], "room": room})
    page.route("**/status", lambda route: route.fulfill(json=status.model_dump(mode="json")))
    main = visit(page, http, client, "health")
    expect(main.locator(".notice", has_text="ingest process ended")).to_be_visible()
    expect(main.locator("td[data-title='Times replaced']")).to_have_text("2")
    expect(main).to_contain_text(re.compile("1.0 GB of 4.0 GB.*will last 30 days"))


def test_real_lessons_lead_to_real_calls_and_fit_a_phone(page, http, client, shared_data):
    with gzip.open(shared_data / "replay/office-learn.jsonl.gz") as lines:
        client.publish([json.loads(next(lines)) for _ in range(1_000)])
    client.reflect()
    page.set_viewport_size(PHONE)
    main = visit(page, http, client, "lessons")
    expect(main.locator(".items li")).to_have_count(len(client.lessons()))
    for link in (".items .title a", ".calls .title a"):
        main.locator(link).first.click()
        expect(main.locator(".calls, .timeline").first).to_be_visible()
        assert fits(page)
    arguments = main.locator("[aria-current=step] .call pre").first
    assert arguments.bounding_box()["width"] > 0.65 * PHONE["width"]
