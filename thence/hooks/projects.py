"""Which project a coding agent is working in, and that project's namespace and user."""

import os
import zlib
from pathlib import Path

_SIGNS = (".git", ".claude", ".codex")


def project_root(folder: Path) -> Path:
    """The nearest folder upward that is a repository or has an agent's settings, else this one."""
    start, top = folder.resolve(), Path.home().resolve()
    for here in (start, *start.parents):
        if here == top:  # the settings there are for every project
            break
        if any((here / name).exists() for name in _SIGNS):
            return here
    return start


def namespace_of(folder: Path) -> str:
    return os.environ.get("THENCE_NAMESPACE") or _name(folder)


def user_file(folder: Path) -> Path:
    """Names who works on the project here. It lies outside, where no teammate can be given it."""
    return home() / "hook-users" / _name(folder)


def home() -> Path:
    return Path(os.environ.get("THENCE_HOME") or "~/.thence").expanduser()


def write_private(path: Path, text: str) -> None:
    """All at once, to a file under the home that only its owner may read."""
    for folder in (home(), path.parent.parent, path.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.getpid()}.new")
    draft.touch(0o600)
    draft.write_text(text, "utf-8")
    draft.replace(path)


def _name(folder: Path) -> str:
    """With a hash, since many projects are called `app`."""
    root = _main_checkout(project_root(folder))
    return f"{root.name}-{zlib.crc32(bytes(root)) >> 8:06x}"


def _main_checkout(root: Path) -> Path:
    """A git worktree is the same project as the checkout that it was made from."""
    if not (link := root / ".git").is_file():
        return root
    target = root / link.read_text("utf-8").removeprefix("gitdir:").strip()
    checkout, found, _ = str(target.resolve()).partition("/.git/worktrees/")
    return Path(checkout) if found else root
