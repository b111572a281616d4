"""Sends announcements to the operator's address, signed as Standard Webhooks specifies.

One leaves Redis only once it has been accepted or given up on, so it may arrive twice. Its id is
the same each time.
"""

import base64
import hmac
import time

import structlog
import urllib3

from thence.pipeline.settings import Settings
from thence.pipeline.store import Store, announcements, locks
from thence.pipeline.store.announcements import Announcement, Announcements
from thence.pipeline.store.connection import Redis
from thence.schemas.base import micros_from_now

RETRY_SECONDS = (5, 30, 120, 600, 1_800, 3_600, 3 * 3_600, 6 * 3_600, 12 * 3_600)
"""The pause after each failure: soon for a blip, and about a day in all for an outage."""
_REPLY_SECONDS = 10

log = structlog.get_logger()


def deliver_due(redis: Redis, settings: Settings) -> None:
    """Send what is due, the oldest first. Only one worker does so at a time."""
    with locks.holding(redis, "webhooks") as held:
        while held and (due := announcements.next_due(redis)):
            _deliver(Store(redis, due[0]), due[1], settings)


def _deliver(store: Store, id_: str, settings: Settings) -> None:
    outbox, change = Announcements.of(store), store.change()
    if announcement := outbox.take(change, id_):
        result, failures = "delivered", announcement.failures
        if cause := _post(announcement, settings):
            result = "retried" if failures < len(RETRY_SECONDS) else "dropped"
            log.warning(f"a webhook failed, and is {result}", cause=cause, id=id_)
        if result == "retried":
            due = micros_from_now(RETRY_SECONDS[failures])
            outbox.put(change, announcement._replace(failures=failures + 1), due)
        store.metrics.count(change, "webhooks", result)
    change.commit()


def _post(announcement: Announcement, settings: Settings) -> str | None:
    """Why it was not accepted, if it was not. The address may be a secret, so that is not said."""
    assert settings.webhook_url is not None
    sent = str(int(time.time()))
    signed = f"{announcement.id}.{sent}.{announcement.body}".encode()
    signature = base64.b64encode(hmac.digest(settings.webhook_key, signed, "sha256")).decode()
    headers = {
        "content-type": "application/json",
        "webhook-id": announcement.id,
        "webhook-timestamp": sent,
        "webhook-signature": f"v1,{signature}",
    }
    try:
        with urllib3.PoolManager(retries=False, timeout=_REPLY_SECONDS) as pool:
            reply = pool.request(
                "POST",
                settings.webhook_url.get_secret_value(),
                body=announcement.body.encode(),
                headers=headers,
                redirect=False,
                preload_content=False,
            )
            reply.close()
    except urllib3.exceptions.HTTPError as error:
        return type(error).__name__
    return None if 200 <= reply.status < 300 else f"HTTP {reply.status}"
