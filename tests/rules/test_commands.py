import json

from tests.rules.shop import INSIDE, deletions, refunds, step
from thence import TaskStep
from thence.schemas.rule_files import parse_rules


def log(path, events):
    path.write_text("\n".join(json.dumps(event.dict()) for event in events))
    return path.name


def test_lessons_go_from_an_export_to_a_file_that_gates_ci(cli, direct, tmp_path):
    client = direct()
    client.publish(list(refunds(range(16))))
    export = list(client.export())
    (tmp_path / "export.jsonl").write_text("".join(export))
    (tmp_path / "rules.yaml").write_text(json.dumps({"rules": [INSIDE]}))
    assert cli("backtest", "export.jsonl", "--write", "rules.yaml")[0] == 0
    saved = parse_rules((tmp_path / "rules.yaml").read_text(), "f").rules
    assert [each.text for each in saved[:2]] == [INSIDE["text"], "Call sign_in before refund."]

    gate = "--rules", "rules.yaml", "--min-stopped", "1", "--max-false-alarms", "0"
    assert cli("backtest", "export.jsonl", *gate)[0] == 0
    assert cli("backtest", "export.jsonl", "missing.jsonl", *gate)[0] == 2
    changed = [
        TaskStep(task="Refund", run_id="x"),
        step("refund", run_id="x"),
        step("pay", None, "no", run_id="x"),
    ]
    code, said = cli("backtest", log(tmp_path / "changed.jsonl", changed), *gate)
    assert code == 3
    assert "0.0% of the failures stopped is below" in said
    assert "1 false alarm is" in said

    check = "--rules", "rules.yaml", "--exit-code"
    assert [cli("check", tool, *check)[0] for tool in ("refund", "sign_in")] == [3, 0]
    (tmp_path / "export.jsonl").write_text("".join(export[:-1]))
    assert "cut short" in cli("backtest", "export.jsonl")[1]
    assert not (tmp_path / "home").exists()


def test_a_correlation_is_saved_only_once_it_is_approved(cli, tmp_path):
    logs, file = log(tmp_path / "runs.jsonl", deletions()), tmp_path / "rules.yaml"
    (pending,) = json.loads(cli("backtest", logs, "--json")[1].rpartition("}")[0] + "}")["pending"]
    for more, count in ([], 0), (["--approve", pending["lesson_id"]], 1), ([], 1):
        cli("backtest", logs, "--write", file.name, *more)
        assert len(parse_rules(file.read_text(), "f").rules) == count
