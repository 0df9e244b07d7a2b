"""The Celery application. Its one message carries nothing: it sends a worker to the catalog's job table."""

import ssl
from urllib.parse import parse_qs

from celery import Celery

from annotator.errors import ThemetagError
from indexer.servers import checked_url
from indexer.settings import Settings

TASK = "themetag.work"
TIMEOUT_SECONDS = 5
LOG_FORMAT = "%(asctime)s %(levelname)s process %(process)d: %(message)s"


def celery_app(settings: Settings, queue: str) -> Celery:
    url = checked_url(settings.broker_url, "THEMETAG_BROKER_URL", ("redis", "rediss"))
    if any(not name.startswith("ssl_") for name in parse_qs(url.query)):
        raise ThemetagError("THEMETAG_BROKER_URL takes only ssl_ options: write the database as /0")
    # Naming the backend shuts out the CELERY_RESULT_BACKEND of the site's own workers.
    app = Celery("themetag", set_as_current=False, backend="disabled")
    app.conf.update(
        # Unlike `broker_url`, these two win over the CELERY_BROKER_URL of the site's own workers.
        broker_read_url=url.geturl(),
        broker_write_url=url.geturl(),
        # Kombu would accept any certificate.
        broker_use_ssl={"ssl_cert_reqs": ssl.CERT_REQUIRED} if url.scheme == "rediss" else False,
        broker_transport_options={
            "socket_connect_timeout": TIMEOUT_SECONDS,
            "socket_timeout": TIMEOUT_SECONDS,
            "socket_keepalive": True,
        },
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_default_queue=queue,
        task_ignore_result=True,
        task_publish_retry=False,
        # So that a busy process holds back no message that a free one could take.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        task_reject_on_worker_lost=True,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        # Neither FAISS's threads nor Numba's survive a fork.
        worker_pool_start_method="spawn",
        worker_proc_alive_timeout=120,
        worker_lost_wait=1.0,
        worker_log_format=LOG_FORMAT,
        worker_task_log_format=LOG_FORMAT,
        include=["indexer.jobs.celery.task"],
        themetag_settings=settings,
    )
    return app
