import subprocess
import sys
import tomllib
import uuid
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[2]
LIGHT = ROOT / "client"
AGENT = """
import thence

names = [getattr(thence, name) for name in thence.__all__]
with thence.Client() as client:
    ann = client.for_user("ann")
    with ann.run("Water the plants") as run:
        run.tool(lambda: "wet", name="hose")()
        assert ann.check({"name": "hose"}, run_id=run.run_id) is None
    client.sync()
    ann.timeline(run.run_id).replay(thence.AgentLogger())
"""


def files(folder):
    return {
        path.relative_to(folder).as_posix()
        for path in folder.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


def wheel_from_sdist(project, folder):
    [sdist] = SdistBuilder(str(project)).build(directory=str(folder))
    subprocess.run(["tar", "-xf", sdist, "-C", folder], check=True)
    [wheel] = WheelBuilder(sdist.removesuffix(".tar.gz")).build(
        directory=str(folder), versions=["standard"]
    )
    return wheel


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name for name in archive.namelist() if ".dist-info/" not in name}


def metadata(project):
    return tomllib.loads((project / "pyproject.toml").read_text())["project"]


def closure(requirements):
    """The installed distributions that these requirements bring, by name."""
    found = {}
    for each in map(Requirement, requirements):
        if each.marker is None or each.marker.evaluate({"extra": ""}):
            installed = distribution(each.name)
            found |= {installed.name: installed} | closure(installed.requires or [])
    return found


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    """Runs a Python that can import thence-client and its dependencies, and nothing else."""
    folder = tmp_path_factory.mktemp("light")
    site = folder / "site"
    zipfile.ZipFile(wheel_from_sdist(LIGHT, folder)).extractall(site)
    for installed in closure(metadata(LIGHT)["dependencies"]).values():
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            (site / top).symlink_to(installed.locate_file(top))

    def python(*arguments, **env):
        env |= {"PYTHONPATH": str(site), "THENCE_HOME": str(folder)}
        command = [sys.executable, "-S", *arguments]
        return subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)

    return python


def test_a_wheel_built_from_the_sdist_holds_every_file_under_one_name(tmp_path):
    packed = contents(wheel_from_sdist(ROOT, tmp_path))
    expected = {f"thence/{name}" for name in files(ROOT / "thence")}
    for folder in ("schemas", "pipeline", "workers"):
        expected |= {f"thence/{folder}/{name}" for name in files(ROOT / folder)}
    assert packed == expected


def test_the_lock_file_holds_no_urls():
    assert "://" not in (ROOT / "requirements.lock").read_text()


def test_the_light_client_is_the_same_release_in_at_most_twenty_packages():
    light, full = metadata(LIGHT), metadata(ROOT)
    assert (light["version"], light["scripts"]) == (full["version"], full["scripts"])
    assert 1 + len(closure(light["dependencies"])) <= 20


def test_the_light_wheel_is_the_same_from_the_folder_and_from_the_sdist(tmp_path):
    [direct] = WheelBuilder(str(LIGHT)).build(directory=str(tmp_path / "a"), versions=["standard"])
    assert contents(direct) == contents(wheel_from_sdist(LIGHT, tmp_path))


def test_the_light_client_records_a_run_with_nothing_else_installed(light, server, stack):
    namespace = uuid.uuid4().hex
    url, key = server
    ran = light("-c", AGENT, THENCE_URL=url, THENCE_API_KEY=key, THENCE_NAMESPACE=namespace)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert [(run.user_id, run.calls) for run in stack.client(namespace).runs()] == [("ann", 1)]


def test_the_light_client_has_its_commands_and_says_what_it_lacks(light):
    assert "package thence" in light("-m", "thence", "up").stderr
    assert "claude-code" in light("-m", "thence", "connect", "--help").stdout
    assert light("-m", "thence", "proxy", "--guard", "--", "/bin/echo", "{}").stdout == "{}\n"
    redis = light("-c", "import thence; thence.Client()", THENCE_REDIS_URL="redis://127.0.0.1:1")
    assert "Set THENCE_URL" in redis.stderr
