"""Celery on Redis, as a doorbell. A message says only that a lane has work.

The worker that gets one claims whichever job is next in the database. So graphs take their turns,
and a message that is lost or comes twice does no harm.
"""

from celery import Celery
from redis import Redis, RedisError

TASK = "sitgraph.work"
_TIMEOUTS = {"socket_connect_timeout": 2, "socket_timeout": 5}


def queue_name(lane: str) -> str:
    return f"sitgraph.{lane}"


class Broker:
    def __init__(self, url: str) -> None:
        self._redis = Redis.from_url(url, retry=None, **_TIMEOUTS)
        self.celery = Celery("sitgraph", set_as_current=False)
        self.celery.conf.update(
            # These outrank any CELERY_BROKER_URL that is meant for another program.
            broker_read_url=url,
            broker_write_url=url,
            broker_transport_options=_TIMEOUTS | {"socket_keepalive": True},
            broker_connection_max_retries=None,
            broker_channel_error_retry=True,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            # No limit. A message that cannot be acknowledged, with Redis away, counts against one
            # for good, and the worker goes deaf. A solo worker fetches only when idle anyway.
            worker_prefetch_multiplier=0,
        )

    def is_up(self) -> bool:
        try:
            return bool(self._redis.ping())
        except RedisError:
            return False

    def ring(self, lane: str) -> None:
        self.celery.send_task(TASK, queue=queue_name(lane))

    def unheard(self, lane: str) -> int:
        return self._redis.llen(queue_name(lane))

    def close(self) -> None:
        self.celery.close()
        self._redis.close()
