"""How people teach in the dashboard, in real Chromium."""

from playwright.sync_api import expect

from tests.http.browsing import PHONE, fits, visit
from tests.stackwide.test_lessons import FAILED, SIGNED_IN, publish

SNOWFLAKE = 1234567890123456789
"""Too long for a JavaScript number."""


def test_a_run_is_marked_and_its_failed_call_corrected_into_an_example(page, http, client):
    ada = client.for_user("ada")
    publish(ada, "r", 1, FAILED, SIGNED_IN, FAILED | {"arguments": {"channel": SNOWFLAKE}})
    client.sync()
    page.set_viewport_size(PHONE)
    main, dialog = visit(page, http, client, "run", id="r0"), page.get_by_role("dialog")
    main.get_by_role("button", name="It was right").click()
    expect(main.get_by_role("button", name="It was right", pressed=True)).to_be_focused()
    assert client.runs()[0].success is True

    main.get_by_role("button", name="It was wrong").click()
    main.get_by_role("button", name="Correct this call").last.click()
    expect(dialog.get_by_role("group")).to_have_count(2)
    dialog.get_by_role("button", name="Approve").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Change or remove the call that failed")
    arguments = dialog.get_by_label("Arguments").last
    recorded = arguments.input_value()
    arguments.fill("{oops")
    dialog.get_by_role("button", name="Approve").click()
    expect(dialog.get_by_role("alert")).to_contain_text("call 2 are not JSON")
    arguments.fill(recorded.replace("channel", "channel_id"))
    dialog.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("The example is approved")
    [example] = client.examples()
    assert example.user_id == "ada"
    assert [(call.name, call.arguments) for call in example.calls] == [
        ("sign_in", {}),
        ("post", {"channel_id": SNOWFLAKE}),
    ]
    expect(visit(page, http, client, "examples").locator(".items")).to_contain_text("Only for ada")
    assert fits(page)


def test_an_example_is_added_and_forgotten(page, http, client):
    main, dialog = visit(page, http, client, "examples"), page.get_by_role("dialog")
    main.get_by_role("button", name="Add an example").click()
    dialog.get_by_label("Task").fill("Count the rivers")
    dialog.get_by_role("button", name="Add a call").click()
    page.keyboard.type("sql")
    dialog.get_by_role("button", name="Remove this call").first.click()
    dialog.get_by_role("button", name="Approve").click()
    expect(main.locator(".script li")).to_have_text(["sql {}"])
    main.get_by_role("button", name="Forget").click()
    dialog.get_by_role("button", name="Forget").click()
    expect(main).to_contain_text("No examples yet")
    assert client.examples() == []
