"""The Preview page, in real Chromium."""

import uuid

import pytest
from playwright.sync_api import expect

from tests.http.browsing import PHONE, visit
from tests.http.serving import note
from tests.stackwide.test_lessons import FAILED, POST, POSTED, SIGNED_IN, publish

TASK = "Post the weekly update"


@pytest.fixture(scope="module")
def taught(stack):
    with stack.client(uuid.uuid4().hex) as client:
        publish(client, "careless", 8, FAILED, SIGNED_IN, POSTED)
        publish(client, "careful", 8, SIGNED_IN, POSTED)
        client.for_user("ada").publish(note("Signs posts with a haiku", memory_type="profile"))
        publish(client, "odd", 1, SIGNED_IN, FAILED | {"error": "channel is archived"})
        client.reflect()
        client.sync()
        yield client


def panels(main):
    return main.locator(".columns > section").all()


def test_it_is_exactly_what_an_agent_is_told_and_each_form_keeps_to_itself(page, http, taught):
    begins, calls = panels(visit(page, http, taught, "preview"))
    calls.get_by_label("Tool", exact=True).fill("post")
    begins.get_by_label("Task").fill(TASK)
    begins.get_by_label("User").fill("ada")
    begins.get_by_role("button").click()
    assert begins.locator(".told").text_content() == taught.for_user("ada").context(TASK)
    expect(begins.locator(".told")).to_contain_text("haiku")

    begins.get_by_label("Task").fill("Half a thou")
    with page.expect_request("**/check*") as sent:
        calls.get_by_role("button").click()
    assert "ada" not in sent.value.url.partition("?")[2]
    expect(calls.locator(".told")).to_have_text(taught.check(POST).text)
    expect(calls.get_by_role("button")).to_be_focused()
    expect(begins.get_by_label("Task")).to_have_value("Half a thou")

    calls.get_by_label("Arguments").fill("{oops")
    calls.get_by_role("button").click()
    expect(calls.get_by_role("alert")).to_contain_text("not JSON")


def test_a_lesson_opens_it_on_a_real_failing_call_with_its_history(page, http, taught):
    page.set_viewport_size(PHONE)
    main = visit(page, http, taught, "lesson", id=taught.check(POST).lesson_id)
    expect(main.locator(".calls li").first).to_contain_text('post {"channel":"news"}')
    main.get_by_role("link", name="Try a call").click()
    expect(page.get_by_label("Arguments")).to_contain_text('"channel": "news"')
    expect(main.locator(".reply").last).to_contain_text("After 1 step of its run")
    expect(main.locator(".told")).to_be_in_viewport(ratio=0.99)

    page.get_by_label("After these tools").fill("sign_in")
    page.keyboard.press("Enter")
    expect(main.locator(".notice")).to_contain_text("No lesson or rule speaks against")
    expect(main.locator(".notice")).to_be_in_viewport(ratio=0.99)


def test_a_real_failure_that_no_lesson_foresees_gets_no_all_clear(page, http, taught):
    main = visit(page, http, taught, "run", id="odd0")
    main.get_by_role("link", name="Try it").click()
    expect(main.locator(".notice.warn")).to_contain_text("nothing would have stopped it")


@pytest.mark.parametrize(
    ("params", "warning"),
    [
        ({"tool": "psot"}, "No call of a tool named “psot”"),
        ({"tool": "sign_in", "caller": "adda"}, "no user “adda”"),
        ({"task": "zzqxv", "user": "adda"}, "no user “adda”"),
    ],
)
def test_an_unknown_tool_or_user_gets_no_all_clear(page, http, taught, params, warning):
    main = visit(page, http, taught, "preview", **params)
    expect(main.locator(".notice.warn")).to_contain_text(warning)
    expect(main.locator(".notice.plain")).to_have_count(0)


def test_a_lookup_that_timed_out_is_not_called_empty(page, http, taught):
    def hurried(route):
        route.continue_(url=route.request.url.replace("timeout=3", "timeout=0"))

    page.route("**/context?*", hurried)
    main = visit(page, http, taught, "preview", task=TASK)
    expect(main.get_by_role("alert")).to_contain_text("An agent would have gone on, told nothing")
    expect(main).not_to_contain_text("Nothing bears")
