import pytest

from tests.rules.shop import INSIDE, OUTSIDE, REFUND, refunds
from thence import ForbiddenError, InvalidInputError


def test_rules_are_applied_previewed_given_and_reviewed(either):
    either.hold_lessons()
    either.publish(list(refunds(range(16))))
    either.apply_rules({"rules": [INSIDE], "examples": [{"task": "Pay back", "calls": [REFUND]}]})
    with pytest.raises(InvalidInputError, match="needs `argument`"):
        either.add_rule(INSIDE | {"when": [{"kind": "missing"}]})
    either.add_rule(every := {"id": "a/b", "tool": "ref*", "action": "advise", "text": "Be kind."})
    assert either.preview_rules({"rules": [every]})[0].met == 24
    either.sync()
    either.reflect()
    assert either.check(OUTSIDE).action == "block"
    context = either.context("Refund order B-2", timeout=60)
    assert ("Be kind" in context, "colleagues" in context, "before refund" in context) == (
        True,
        False,
        False,
    )

    either.remove_rule("a/b")
    assert (
        either.approve(either.review().pending[0].lesson.id, text="Sign in.").review == "approved"
    )
    exported = either.rules()
    assert [each.text for each in exported.rules] == ["Mail only colleagues.", "Sign in."]
    assert exported.examples[0].task == "Pay back"


def test_only_an_operators_key_writes_rules(remote):
    for limits in {"user_id": "ann"}, {"read_only": True}:
        with remote("guarded", **limits) as client, pytest.raises(ForbiddenError):
            client.apply_rules({"rules": []})
