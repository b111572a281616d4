"""Real Redis servers and real workers, started for tests and ended by their ids."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from thence.pipeline.settings import Settings
from thence.pipeline.store.connection import connect
from thence.schemas.errors import UnavailableError
from thence.workers.local.redis_server import find_redis

PASSWORD = "test-password-51f0"
ROLES = {
    "ingest": ["worker", "--queues", "ingest,upkeep", "--concurrency", "3"],
    "embed": ["worker", "--queues", "embed,reflect", "--concurrency", "2"],
    "index": ["worker", "--queues", "index", "--concurrency", "2"],
    "reason": ["worker", "--queues", "reason", "--concurrency", "2"],
    "model": ["worker", "--queues", "model", "--concurrency", "16"],
    "beat": ["beat"],
}
COMMANDS = ROLES | {"all": ["worker"]}


def wait_until(condition, timeout=60, interval=0.02):
    """Return the condition's first truthy value."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            if value := condition():
                return value
        except UnavailableError:
            pass
        if time.monotonic() > deadline:
            code = condition.__code__
            raise AssertionError(f"never true: {code.co_filename}:{code.co_firstlineno}")
        time.sleep(interval)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RedisServer:
    def __init__(self, folder: Path, program=None, options=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port = folder, free_port()
        self.program, self.options = program or find_redis(Settings()), options or {}
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}/0"
        self.redis = connect(self.url)
        self.process = None

    def start(self):
        options = {
            "port": self.port,
            "bind": "127.0.0.1",
            "dir": self.folder,
            "logfile": "redis.log",
            "requirepass": PASSWORD,
            "appendonly": "yes",
            "appendfsync": "always",
            "save": "",
            **self.options,
        }
        flags = [part for name, value in options.items() for part in (f"--{name}", str(value))]
        self.process = subprocess.Popen([self.program, *flags])
        wait_until(lambda: self.redis.ping())
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


class Stack:
    """A Redis and the workers in `roles`, each a process that a test may kill and start again."""

    def __init__(self, folder: Path, roles=None, server=None, **env):
        self.folder = folder
        self.server = server or RedisServer(folder / "redis")
        self.url, self.redis = self.server.url, self.server.redis
        self.env = {**os.environ, "THENCE_HOME": str(folder), "THENCE_REDIS_URL": self.url, **env}
        idle = [] if self.env.get("THENCE_REASONER") in ("claude", "openai") else ["model"]
        self.roles = [role for role in ROLES if role not in idle] if roles is None else roles
        self.processes = {}

    def __enter__(self):
        self.server.start()
        try:
            for role in self.roles:
                self.start(role)
            self.wait_for(*self.roles)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.kill(name)
        self.server.kill()

    def start(self, role, name=None, prelude=""):
        """`prelude` is Python that the process runs first, to plant a fault."""
        code = f"{prelude}\nfrom thence.workers.__main__ import main\nmain()"
        with (self.folder / f"{name or role}.log").open("a") as log:
            self.processes[name or role] = subprocess.Popen(
                [sys.executable, "-c", code, *COMMANDS[role]],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )

    def wait_for(self, *names):
        """Until each of these workers has reported, or has exited."""

        def ready():
            reported = self.redis.zrange("thence:workers", 0, -1)
            for name in names:
                process = self.processes[name]
                assert process.poll() is None, f"{name} exited:\n{self.log(name)}"
                if name != "beat" and not any(r.endswith(f":{process.pid}") for r in reported):
                    return False
            return "beat" not in names or self.redis.hexists("thence:meta", "beat")

        wait_until(ready, timeout=150, interval=0.1)

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def restart(self, role, prelude=""):
        self.kill(role)
        self.start(role, prelude=prelude)
        self.wait_for(role)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def client(self, namespace="default"):
        from thence import Client

        return Client(namespace, url=self.url, settings=Settings(home=self.folder))
