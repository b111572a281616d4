"""The overview, and the runs that it leads to, in real Chromium."""

import re
import subprocess
import uuid
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.http.browsing import PHONE, fits, visit
from tests.http.serving import command
from tests.pipeline.service.test_overview import many, run
from tests.stackwide.test_lessons import FAILED, POSTED, SIGNED_IN, publish
from thence.schemas.base import now


@pytest.fixture(scope="module")
def weeks(stack):
    with stack.client(uuid.uuid4().hex) as client:
        client.publish(many(6, "old", 9, "declined", success=False, tokens=50, actor="Teller"))
        client.publish(many(5, "new", 3, None, success=True, tokens=50, actor="Teller"))
        client.publish(run("bad", 1, "declined", success=False, tokens=70, actor="Clerk"))
        client.sync()
        yield client


def test_it_compares_two_periods_and_leads_to_the_runs_of_a_cause(page, http, weeks):
    page.set_viewport_size(PHONE)
    main = visit(page, http, weeks, "")
    success = main.locator(".measures section").first
    expect(success).to_contain_text(re.compile("83%5 of 6 runs.*better0% before"))
    expect(success.get_by_role("img")).to_have_accessible_name(re.compile(" 0%.* 100%.* 0%"))
    cause = main.locator(".causes > li")
    expect(cause).to_contain_text(re.compile("Wasted 1 call and 70 tokens.*6 in the period before"))
    expect(cause).to_contain_text('pay {"card":"bad"}')
    assert fits(page)
    cause.get_by_role("link", name="1 run").click()
    expect(main.locator("tbody tr")).to_have_text([re.compile("Task bad")])

    page.go_back()
    page.get_by_label("Period", exact=True).select_option("30")
    expect(cause).to_contain_text("Wasted 7 calls")


def test_undated_runs_show_no_trend_and_a_cause_has_its_sentence(page, http, stack, client):
    publish(client, "careless", 8, FAILED, SIGNED_IN, POSTED)
    publish(client, "careful", 8, SIGNED_IN, POSTED)
    client.reflect()
    main = visit(page, http, client, "overview")
    expect(main).to_contain_text("16 runs came with no time of their own")
    expect(main.locator(".periods")).to_have_count(0)
    expect(main.locator(".fix li")).to_have_text("Call sign_in before post. Covers 100%")

    report = command("report", "--namespace", client.namespace)
    printed = subprocess.run(report, env=stack.env, capture_output=True, text=True, check=True)
    assert re.search(r"Failed calls per run +0\.50\n", printed.stdout)
    assert re.search(r'(?s)8 calls.*"channel": "news".*Call sign_in before post', printed.stdout)


def test_runs_are_filtered_by_failed_call_agent_date_and_any_word(page, http, weeks):
    summary = visit(page, http, weeks, "runs").locator(".summary span")
    page.get_by_label("Failed calls").select_option("Has a failed call")
    expect(summary).to_have_text("7 runs")
    days_ago = [f"{now() - timedelta(days=n):%Y-%m-%d}" for n in (12, 6)]
    for fields, left in [
        ({"Agent": "clerk"}, "1 run"),
        ({"Agent": "", "From": days_ago[0], "To": days_ago[1]}, "6 runs"),
        ({"Words in the run": "declined old2"}, "1 run"),
    ]:
        for label, value in fields.items():
            page.get_by_label(label, exact=True).fill(value)
        page.get_by_role("button", name="Filter").click()
        expect(summary).to_have_text(left)
    expect(page.get_by_role("button", name="Filter")).to_be_focused()


def test_a_tool_says_that_it_has_more_kinds_of_failure_than_are_shown(page, http, client):
    client.publish(run("r", 1, *(f"the {letter * 3} broke" for letter in "ghijklmnopqr")))
    client.sync()
    main = visit(page, http, client, "tool", id="pay")
    expect(main).to_contain_text("the 10 commonest. Other kinds account for 2 more")
