"""Runs the TypeScript client's own tests, against a server that needs keys."""

import json
import os
import re
import subprocess
import uuid
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "client-js"
RULES = PACKAGE / "test/rules.yaml"

needs_node = pytest.mark.skipif(
    not (PACKAGE / "node_modules").is_dir(), reason="it needs Node 20, and `npm ci` in client-js"
)


def node(*command, cwd=PACKAGE, env=None):
    ran = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture
def env(server):
    return os.environ | {"THENCE_URL": server[0], "THENCE_API_KEY": server[1]}


@needs_node
def test_its_own_tests_pass(env, client):
    env |= {"TAUGHT_NAMESPACE": client.namespace, "RULED_NAMESPACE": uuid.uuid4().hex}
    node("node_modules/.bin/tsc", "--noCheck")  # `make test` has checked the types
    node("node", "build/test/teach.js", env=env)
    client.reflect()
    client.in_namespace(env["RULED_NAMESPACE"]).apply_rules(RULES)
    tests = [f"build/test/{path.stem}.js" for path in PACKAGE.glob("test/*.test.ts")]
    report = node("node", "--test", "--test-reporter=tap", *tests, env=env)
    assert int(re.search(r"^# pass (\d+)", report, re.MULTILINE)[1]) > len(tests)


@needs_node
def test_its_package_installs_alone_and_runs_the_manuals_example(env, stack, tmp_path):
    node("npm", "pack", "--pack-destination", tmp_path)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    node("npm", "install", "--offline", "--no-audit", *tmp_path.glob("*.tgz"), cwd=tmp_path)
    assert [each.name for each in tmp_path.glob("node_modules/[!.]*")] == ["thence-client"]

    namespace = uuid.uuid4().hex
    example = re.search(r"```ts\n(.*?)```", (ROOT / "docs/typescript.md").read_text(), re.DOTALL)[1]
    script = 'import "thence-client/ai-sdk";\n' + example.replace("forum", namespace)
    (tmp_path / "main.ts").write_text(script)
    options = ["--strict", "--module", "nodenext", "--target", "es2022", "--skipDefaultLibCheck"]
    node(PACKAGE / "node_modules/.bin/tsc", *options, "main.ts", cwd=tmp_path)
    assert "Posted: The harvest is in" in node("node", "main.js", cwd=tmp_path, env=env)
    with stack.client(namespace) as client:
        client.sync(searchable=False)
        assert [(run.user_id, run.calls) for run in client.runs()] == [("ann", 1)]


def test_its_lock_file_holds_no_download_address():
    packages = json.loads((PACKAGE / "package-lock.json").read_text())["packages"]
    assert len(packages) > 1
    assert [name for name, package in packages.items() if "resolved" in package] == []
