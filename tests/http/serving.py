"""Real HTTP servers, as processes that a test starts and ends."""

import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import quote

import httpx2

from tests.stack import free_port, wait_until


def command(*arguments):
    return [sys.executable, "-m", "thence", *arguments]


@contextmanager
def serving(env, folder, *options):
    """An HTTP client for a server that `thence serve` runs."""
    port = free_port()
    log = folder / f"http-{port}.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command("serve", "--port", str(port), *options), env=env, stdout=output, stderr=output
        )
    limits = httpx2.Limits(max_connections=None)
    try:
        with httpx2.Client(
            base_url=f"http://127.0.0.1:{port}", timeout=90, trust_env=False, limits=limits
        ) as http:

            def answers():
                assert process.poll() is None, log.read_text()
                try:
                    return http.get("/").is_success
                except httpx2.TransportError:
                    return False

            wait_until(answers, interval=0.1)
            yield http
    finally:
        process.kill()
        process.wait()
    assert not re.search("Traceback|Warning", log.read_text()), log.read_text()


def segment(name):
    return quote(name, safe="").replace(".", "%2E")


def base(namespace):
    return f"/v1/namespaces/{segment(namespace)}"


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def note(content, **fields):
    return {"type": "note", "content": content, **fields}


def fact(id, subject, predicate, object, **fields):
    relation = {"subject": subject, "predicate": predicate, "object": object, "exclusive": True}
    content = f"{subject} is {predicate.replace('_', ' ')} {object}."
    return note(content, id=id, relations=[relation], **fields)


FACTS = [
    fact("owner", "Billing", "owned_by", "Priya"),
    fact("team", "Priya", "member_of", "Payments"),
]
QUESTION = {"goal": "Which team does the owner of Billing belong to?"}
