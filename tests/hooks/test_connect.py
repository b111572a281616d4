import io
import json
import shlex
import subprocess
import sys
from urllib.parse import unquote

import pytest

from thence import hooks
from thence.hooks import transport
from thence.hooks.connect import connect, main
from thence.hooks.projects import namespace_of

THEIRS = {
    "model": "café",
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "x"}]}]},
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = tmp_path / "home" / "app"
    (root / ".git").mkdir(parents=True)
    (root / "src").mkdir()
    monkeypatch.setenv("HOME", str(root.parent))
    monkeypatch.delenv("THENCE_NAMESPACE", raising=False)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.chdir(root / "src")
    return root


@pytest.fixture
def settings(project):
    (project / ".claude").mkdir()
    return project / ".claude" / "settings.json"


def commands(path, event):
    groups = json.loads(path.read_text())["hooks"][event]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def test_connecting_twice_adds_one_hook_and_undoing_leaves_the_file_as_it_was(settings):
    before = json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n"
    settings.write_text(before, "utf-8")
    assert main(["claude-code"]) == main(["claude-code", "-n", "it's ours"]) == 0
    theirs, ours = commands(settings, "PreToolUse")
    assert (theirs, commands(settings, "PostToolUseFailure")) == ("x", [ours])
    helped = subprocess.run(["sh", "-c", ours.replace(" hook", " hook -h")], capture_output=True)
    assert helped.stdout.startswith(b"usage: thence hook")
    assert main(["claude-code", "--undo"]) == 0
    assert settings.read_text("utf-8") == before


def test_the_command_connects_codex_and_undoing_removes_the_file_that_it_made(project):
    command = [sys.executable, "-m", "thence", "connect", "codex"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert namespace_of(project) in done.stdout
    assert len(commands(project / ".codex" / "hooks.json", "PreToolUse")) == 1
    main(["codex", "--undo"])
    assert list((project / ".codex").iterdir()) == []


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": {"Stop": 1}}'])
def test_settings_that_cannot_be_read_are_left_alone(settings, text, capsys):
    settings.write_text(text)
    assert (main(["claude-code"]), settings.read_text()) == (1, text)
    assert "left alone" in capsys.readouterr().err


def test_the_namespace_that_connect_names_is_the_one_in_the_hooks(settings, monkeypatch):
    monkeypatch.setenv("THENCE_NAMESPACE", "team")
    assert "the namespace team" in connect("claude-code")
    assert "hook --namespace team" in settings.read_text()


def test_the_settings_for_every_project_are_never_changed(project, monkeypatch):
    monkeypatch.chdir(project.parent)
    assert (main(["claude-code"]), (project.parent / ".claude").exists()) == (1, False)


def test_a_project_has_one_namespace_in_its_folders_and_worktrees_and_its_namesake_another(project):
    tree, namesake = project.with_name("tree"), project.with_name("old") / "app"
    namesake.mkdir(parents=True)
    tree.mkdir()
    (tree / ".git").write_text(f"gitdir: {project}/.git/worktrees/tree\n")
    assert namespace_of(project / "src") == namespace_of(tree) != namespace_of(namesake)
    assert namespace_of(tree).startswith("app-")


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_user_is_named_only_on_their_own_machine(project, agent, tmp_path, monkeypatch):
    posted = []
    monkeypatch.setattr(transport, "post", lambda path, *_: posted.append(unquote(path)))
    monkeypatch.setenv("THENCE_HOME", str(tmp_path / "alices"))
    connect(agent, user="alice")
    connect(agent)
    (shared,) = project.glob(".c*/*.json")
    assert "alice" not in shared.read_text()
    options = shlex.split(commands(shared, "Stop")[0].partition(" hook")[2].partition("||")[0])
    for home in ("alices", "teammates"):
        monkeypatch.setenv("THENCE_HOME", str(tmp_path / home))
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"{}")))
        hooks.main(options)
    assert [path.partition("?")[2] for path in posted] == ["user_id=alice"]
