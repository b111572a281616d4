"""The Celery app. Its settings answer the ways in which kombu on Redis loses or repeats work."""

import ssl

from celery import Celery
from kombu.transport import TRANSPORT_ALIASES

from thence.pipeline.settings import Settings
from thence.pipeline.store import keys

SWEEP_SECONDS = 2.0


def make_app(url: str, settings: Settings) -> Celery:
    TRANSPORT_ALIASES.update(dict.fromkeys(["redis", "rediss"], "thence.workers.broker:Transport"))
    app = Celery("thence", broker=_kombu_url(url))
    if url.startswith("rediss:"):  # unless told, kombu would not check the server's certificate
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    app.conf.update(
        thence_redis_url=url,
        worker_consumer="thence.workers.broker:Consumer",
        worker_enable_prefetch_count_reduction=False,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_acks_late=True,
        task_reject_on_worker_lost=True,
        task_default_queue="ingest",
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        broker_transport_options={
            "global_keyprefix": keys.CELERY,
            "priority_steps": [0],  # one list for each queue
            # Only `thence.publish` relies on redelivery; the sweep resumes the rest sooner.
            # The time-out alone would take effect only after about 100 s.
            "visibility_timeout": 10,
            "unacked_restore_interval": 10,
            "unacked_restore_throttle": 1,
            "unacked_mutex_expire": 2,
        },
        beat_schedule={
            task: {"task": task, "schedule": seconds}
            for task, seconds in [
                ("thence.sweep", SWEEP_SECONDS),
                ("thence.schedule_reflection", settings.reflect_every_seconds),
            ]
        },
    )
    return app


def _kombu_url(url: str) -> str:
    if not url.startswith("unix://"):
        return url
    return "redis+socket" + url.removeprefix("unix").replace("?db=", "?virtual_host=")
