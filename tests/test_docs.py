"""The manual's examples run, its links lead somewhere, and it lists every setting."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from thence import Settings

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXAMPLE = re.compile(r"(?<!<!-- no-run -->\n)^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text())]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, stack, tmp_path):
    for namespace in stack.client().namespaces():
        if not re.fullmatch(r"[0-9a-f]{32}", namespace):  # an earlier page's, not another test's
            stack.client(namespace).erase()
    for rules in re.findall(r"^```yaml\n(rules:.*?)^```", page.read_text(), re.M | re.S)[:1]:
        (tmp_path / "rules.yaml").write_text(rules)
    script = tmp_path / "example.py"
    script.write_text("\n".join(EXAMPLE.findall(page.read_text())))
    ran = subprocess.run(
        [sys.executable, script], env=stack.env, cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{path}#{anchor}"


def test_every_setting_is_documented():
    documented = set(re.findall(r"`THENCE_(\w+)`", (ROOT / "docs/settings.md").read_text()))
    assert documented == {name.upper() for name in Settings.model_fields}
