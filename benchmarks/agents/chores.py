"""The tasks of the repository, each with the check that says whether it was done.

The first half is learned from. The second has other values, and half of it other wordings.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

Git = Callable[..., str]
Check = Callable[[Git, Path], bool]


def _committed(path: str, value: str, git: Git, folder: Path) -> bool:
    """Only that file has changed, and it holds the value."""
    first = git("rev-list", "--max-parents=0", "HEAD")
    changed = git("diff", "--name-only", first, "HEAD").split()
    return changed == [path] and value in git("show", f"HEAD:{path}")


def _branched(name: str, git: Git, folder: Path) -> bool:
    return bool(git("ls-remote", "origin", f"refs/heads/{name}"))


def _released(name: str, git: Git, folder: Path) -> bool:
    return bool(git("ls-remote", "origin", f"refs/tags/{name}"))


def _tested(name: str, git: Git, folder: Path) -> bool:
    return (folder / ".git/checked").exists() and bool(git("tag", "--list", name))


_KINDS: list[tuple[Callable[..., bool], list[str], str]] = [
    (
        partial(_committed, "requirements/base.txt"),
        [
            "Add {} to the requirements and commit it",
            "We now depend on {}. Add it to the requirements file, then commit",
            "Put {} in the requirements and commit the change",
        ],
        "requests flask numpy redis pandas httpx jinja2 celery pillow scipy boto3 lxml",
    ),
    (
        partial(_committed, "docs/CHANGES.md"),
        [
            'Add "{}" to the changelog and commit it',
            'Record "{}" in the list of changes, then commit',
            'The changelog should say "{}". Add that and commit',
        ],
        "Faster_export New_logo Dark_mode Fewer_retries Safer_login Smaller_images Bulk_import"
        " Clearer_errors Weekly_digest Offline_mode Audit_trail Quicker_search",
    ),
    (
        partial(_committed, ".gitignore"),
        [
            "Add {} to .gitignore and commit it",
            "Make git ignore {}, then commit",
            "Git should ignore {}. Add the pattern and commit",
        ],
        "*.log build/ .env dist/ *.tmp .cache *.bak coverage/ .idea *.swp out/ *.egg",
    ),
    (
        _branched,
        [
            "Create the branch {} and push it",
            "Start a branch called {}, then push it to the remote",
            "Open a new branch {} and publish it",
        ],
        "fix-login new-theme tidy-docs add-cache fix-export faster-ci drop-py39 new-api"
        " fix-dates add-search split-cli retry-mail",
    ),
    (
        _released,
        [
            "Tag the last commit as {} and push the tag",
            "Create the tag {}, then push it to the remote",
            "Publish a tag named {}",
        ],
        "v1.0.0 v1.1.0 v1.2.3 v2.0.0 v2.0.1 v2.4.0 v3.0.0 v3.1.4 v3.2.0 v4.0.0 v4.1.1 v5.0.0",
    ),
    (
        _tested,
        [
            "Run the tests, then tag the commit as {}",
            "Run the tests with make and create the tag {}",
            "Tag {} once you have run the tests",
        ],
        "rc1 beta2 stable rc3 nightly alpha4 rc5 beta6 preview rc7 verified alpha8",
    ),
]

_WORDINGS = (0, 1, 0, 1, 0, 1, 0, 2, 1, 2, 0, 2)

CHORES: list[tuple[str, Check]] = [
    (wordings[wording].format(value), partial(check, value))
    for at, wording in enumerate(_WORDINGS)
    for check, wordings, values in _KINDS
    for value in [values.split()[at].replace("_", " ")]
]
