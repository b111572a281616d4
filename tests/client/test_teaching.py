import pytest

from thence import ForbiddenError, NotFoundError, ToolCall


def test_a_person_teaches_by_example_by_verdict_and_by_correction(either):
    convert = ToolCall(name="convert", arguments={"amount": 12, "to": "EUR"})
    given = either.add_example("Convert 12 dollars to euros", [convert])
    with either.run("Restart the billing service", run_id="ci/7") as run:
        run.record(ToolCall(name="kill", status="success"))
    either.mark_run("ci/7", True)
    assert either.runs()[0].success
    corrected = either.correct_run("ci/7", [{"name": "restart", "arguments": {"unit": "billing"}}])
    assert either.runs()[0].success is False
    assert either.examples("approved") == [corrected, given]
    either.sync()
    assert 'restart(unit="billing")' in either.context("Restart the search service", timeout=60)
    assert "convert(amount=12, " in either.context("Convert 30 dollars to euros", timeout=60)
    with pytest.raises(NotFoundError, match="no run"):
        either.mark_run("ci/8", True)


def test_a_read_only_key_cannot_teach(remote):
    with remote("taught", read_only=True) as reader, pytest.raises(ForbiddenError):
        reader.add_example("Wipe the disk", [{"name": "wipe"}])
