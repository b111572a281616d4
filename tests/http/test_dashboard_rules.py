"""Writing rules and reviewing lessons in the dashboard, in real Chromium."""

from playwright.sync_api import expect

from tests.http.browsing import PHONE, fits, visit
from tests.rules.shop import OUTSIDE, REFUND, refunds, step


def test_a_rule_is_replayed_before_it_can_be_saved_and_is_then_in_force(page, http, client):
    sent = ("eve@rival.test", "bo@example.com", "cy@example.com")
    client.publish([step("send_mail", {"to": to}, run_id=to) for to in sent])
    client.sync()
    page.set_viewport_size(PHONE)
    main = visit(page, http, client, "rules")
    main.get_by_role("link", name="Write a rule").click()
    page.get_by_label("Name", exact=True).fill("inside-only")
    page.get_by_label("Tool or pattern").fill("send_*")
    page.get_by_role("button", name="Add a test").click()
    page.get_by_role("combobox", name="Test").select_option("unlike")
    page.get_by_label("Argument").fill("to")
    page.get_by_label("The call then").select_option("block")
    page.get_by_label("What the agent is told").fill("Mail only colleagues.")
    replay, save = (main.get_by_role("button", name=name) for name in ("Replay", "Save"))
    replay.click()
    expect(main.get_by_role("alert")).to_contain_text("needs values")
    page.get_by_label("Values").fill("*@example.com")
    replay.click()
    expect(main.locator(".record")).to_contain_text("met 1 of 3 calls: 0 failed and 1 succeeded")
    expect(main.locator(".calls")).to_contain_text("eve@rival.test")
    assert fits(page)
    page.get_by_label("What the agent is told").fill("Mail colleagues only.")
    expect(save).to_have_count(0)
    assert client.check(OUTSIDE) is None
    replay.click()
    save.click()
    expect(main.locator(".items")).to_contain_text("to does not match the pattern *@example.com")

    visit(page, http, client, "preview", tool="send_mail", args='{"to": "eve@rival.test"}')
    expect(main.locator(".reply").last).to_contain_text("colleagues only.The call never runs")
    main.get_by_role("link", name="Open the rule").click()
    expect(page.get_by_label("Values")).to_have_value("*@example.com")
    visit(page, http, client, "rules").get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(main).to_contain_text("No rules yet")
    assert client.check(OUTSIDE) is None


def test_a_held_lesson_shows_its_shadow_record_and_is_decided(page, http, client):
    main, dialog = visit(page, http, client, "review"), page.get_by_role("dialog")
    main.get_by_role("button", name="Hold new lessons").click()
    expect(main.get_by_role("button", name="Stop holding")).to_be_focused()
    client.publish(list(refunds(range(16))))
    client.reflect()
    client.publish(list(refunds(range(16, 18))))
    [lesson] = [each for each in client.lessons() if each.kind == "precondition"]
    visit(page, http, client, "lessons").get_by_role("link", name="to review").click()
    waiting = main.locator(".items > li", has_text="Since it was drawn")
    expect(waiting).to_contain_text("met 1 of 3 calls: 1 failed and 0 succeeded")
    assert client.check(REFUND) is None

    waiting.get_by_role("button", name="Reword or narrow").click()
    dialog.get_by_label("What the agent is told").fill("Sign in, then refund.")
    dialog.get_by_role("button", name="Add a test").click()
    dialog.get_by_label("Argument").fill("order")
    dialog.get_by_label("Values").fill("A-1\nA-3")
    dialog.get_by_role("button", name="Show what").click()
    expect(dialog.locator(".record")).to_contain_text("2 failed and 0 succeeded")
    dialog.get_by_role("button", name="Approve").click()
    expect(waiting).to_have_count(0)
    assert client.check(REFUND).text.startswith("Sign in, then refund.")
    assert client.check(REFUND | {"arguments": {"order": "A-5"}}) is None

    visit(page, http, client, "lesson", id=lesson.id)
    for decision, state, stops in [
        ("Take the decision back", "pending", False),
        ("Approve", "approved", True),
        ("Take the decision back", "pending", False),
        ("Reject", "rejected", False),
    ]:
        main.get_by_role("button", name=decision).click()
        expect(main.locator(".heading .badge")).to_have_text(state)
        assert bool(client.check(REFUND)) is stops
