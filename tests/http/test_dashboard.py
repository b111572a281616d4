"""The dashboard, in real Chromium."""

import json
import re
import uuid

import pytest
from playwright.sync_api import expect

from tests.http.browsing import MARKUP, PHONE, fits, tab_to, visit
from tests.http.serving import QUESTION, fact, note
from thence.demo import runs, team
from thence.logs.publishing import publish_logs


@pytest.fixture(scope="module")
def demo(stack):
    with stack.client(uuid.uuid4().hex) as client:
        client.publish([*team.background(), *runs.first_weeks()])
        client.sync()
        yield client


def test_the_keyboard_leads_from_an_answer_down_to_a_source_event(page, http, demo):
    visit(page, http, demo, "ask")
    tab_to(page, page.get_by_label("Question"))
    page.keyboard.type("Who should I contact about backend performance?\n")
    expect(page.locator(".answer")).to_contain_text("John")
    expect(page.locator(".stages li")).to_have_count(6)
    expect(page.locator(".hits .parts").first).to_contain_text("meaning")

    tab_to(page, page.locator(".conclusions a").first)
    page.keyboard.press("Enter")
    expect(page.locator(".wires path").first).to_be_attached()
    tab_to(page, page.locator("a.node.source", has_text="The run succeeded").first)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Source event")
    tab_to(page, page.locator("dt:text-is('Run') + dd a"))
    page.keyboard.press("Enter")
    expect(page.locator(".timeline > li:focus")).to_contain_text("succeeded")


def test_a_link_alone_asks_nothing(page, http, demo):
    visit(page, http, demo, "ask", q="Who leads the Platform team?")
    expect(page.get_by_label("Question")).to_have_value("Who leads the Platform team?")
    expect(page.locator(".answer")).to_have_count(0)


def test_a_refusal_leads_to_the_closest_evidence(page, http, demo):
    question = "What is John's favourite cheese?"
    [closest, *_] = demo.reason(question).closest
    main = visit(page, http, demo, "ask", q=question)
    main.get_by_role("button", name="Ask", exact=True).click()
    evidence = main.locator("section", has_text="Closest evidence (not an answer)")
    expect(evidence.get_by_role("link").first).to_have_text(closest.text)


def test_a_withdrawn_conclusion_says_why(page, http, demo):
    [conclusion, *_] = demo.reason(QUESTION).derived_memories
    demo.publish(team.handover())
    demo.sync()
    main = visit(page, http, demo, "memory", id=conclusion.id)
    expect(main.locator(".notice")).to_contain_text(re.compile("Withdrawn.*was replaced"))
    expect(main.locator("a.node", has_text="owned by Priya")).to_contain_text("replaced")


def test_a_step_deep_in_a_long_run_is_found(page, http, client):
    turns = [{"type": "message", "id": f"m{n}", "content": f"turn {n}"} for n in range(70)]
    client.publish(turns, run_id="talk")
    client.sync()
    main = visit(page, http, client, "run", id="talk", event="m66")
    expect(main.locator("[aria-current=step]")).to_contain_text("turn 66")


def test_markup_stays_text_and_long_words_fit_a_phone(page, http, client):
    odd = client.in_namespace(client.namespace + MARKUP)
    name, long = MARKUP + "W" * 150, "W" * 700
    call = {"name": name, "arguments": {MARKUP: long}, "error": MARKUP + long}
    step = {"type": "action", "run_id": name, "actor": name, "tool_calls": [call]}
    task = {"type": "task", "run_id": name, "task": name}
    odd.publish([fact(name, "Billing", "owned_by", name), task, step, step])
    odd.publish(note(MARKUP, id=name))  # a dead letter
    odd.sync()
    odd.add_rule({"id": name, "tool": name, "action": "advise", "text": MARKUP + long})
    odd.add_example(name, [{"name": name, "arguments": {MARKUP: long}}])
    [conclusion, *_] = odd.reason("Who owns Billing?").derived_memories

    page.set_viewport_size(PHONE)
    places = [
        (view, {}) for view in ("conclusions", "tools", "runs", "entities", "health", "memories")
    ]
    places += [(view, {"id": name}) for view in ("memory", "tool", "failures", "run", "entity")]
    places += [
        ("overview", {}),
        ("rules", {}),
        ("examples", {}),
        ("memory", {"id": conclusion.id}),
        ("search", {"q": "Billing"}),
    ]
    for view, params in places:
        main = visit(page, http, odd, view, **params)
        expect(main).to_contain_text("<img src=x")
        expect(main.locator("img, .empty")).to_have_count(0)
        assert fits(page), view


def test_empty_and_missing_things_say_what_to_do(page, http, client, demo):
    views = ("overview", "lessons", "ask", "conclusions", "tools", "runs", "memories", "entities")
    for view in views:
        main = visit(page, http, client, view)
        expect(main.locator(".empty code").last).to_contain_text(f"--namespace {client.namespace}")
        expect(main.locator(".empty a.chip").first).to_be_visible()
    expect(visit(page, http, client, "run", id="gone").get_by_role("alert")).to_contain_text("gone")

    visit(page, http, client, "tools")
    page.get_by_label("Namespace").select_option(demo.namespace)
    expect(page.get_by_role("link", name="deploy")).to_be_visible()

    page.route("**/v1/**", lambda route: route.abort())
    page.get_by_label("Sections").get_by_role("link", name="Runs").click()
    expect(page.get_by_role("alert")).to_contain_text("thence up")
    page.unroute("**/v1/**")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("h1")).to_have_text("Runs")


def test_it_asks_for_a_key_when_one_is_needed(page, locked, keys, demo):
    page.goto(f"{locked.base_url.join('/')}#/tools")
    page.get_by_label("API key").fill("thence_key_wrong")
    page.keyboard.press("Enter")
    expect(page.locator(".notice")).to_contain_text("not known")
    page.get_by_label("API key").fill(keys.create([demo.namespace], read_only=True)[0])
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="deploy")).to_be_visible()
    expect(page.locator("#namespace option")).to_have_text([demo.namespace])
    page.get_by_role("button", name="Forget key").click()
    expect(page.get_by_label("API key")).to_be_visible()


def test_real_runs_are_paged_and_lead_to_their_failed_calls(
    page, http, client, shared_data, tmp_path
):
    logs = json.loads((shared_data / "tau-airline/gpt-4o-airline.json").read_text())
    (tmp_path / "runs.json").write_text(json.dumps(logs[:30]))
    publish_logs(client, [tmp_path / "runs.json"])
    client.sync(timeout=150)

    main = visit(page, http, client, "runs")
    expect(main.locator("tbody tr")).to_have_count(25)
    main.get_by_role("link", name="Next").click()
    expect(main.locator("tbody tr")).to_have_count(5)
    page.get_by_label("Outcome").select_option("failure")
    failed = sum(not log["reward"] for log in logs[:30])
    expect(main.locator(".summary")).to_contain_text(f"{failed} runs")
    main.get_by_role("link", name="Failures").click()
    most = max(run.failures for run in client.runs(outcome="failure"))
    expect(main.locator("tbody td[data-title=Failures]").first).to_have_text(str(most))

    worst = max(client.tool_stats(), key=lambda stats: stats.failures)
    visit(page, http, client, "tools").get_by_role("link", name=worst.tool).click()
    expect(main).to_contain_text("a time of their own")  # these logs have none, so no trend
    expect(main.locator("dt:text-is('Last 20 calls') + dd")).to_have_text("–")
    expect(main.locator("tbody tr").first).to_contain_text(worst.common_errors[0].kind)
    main.locator("tbody tr a").first.click()
    expect(main.locator(".calls li")).to_have_count(worst.common_errors[0].count)
    main.locator(".calls .title a").first.click()
    expect(main.locator("[aria-current=step]")).to_contain_text(worst.tool)


def test_a_name_that_is_only_a_tools_opens_the_tool(page, http, demo):
    expect(visit(page, http, demo, "entity", id="deploy")).to_contain_text("Kinds of failure")
    expect(page.get_by_role("img", name="Success rate over time")).to_be_visible()
    expect(visit(page, http, demo, "entity", id="nobody")).to_contain_text("no entity")
