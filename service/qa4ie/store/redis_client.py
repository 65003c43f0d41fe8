"""Optional Redis client for the proposal cache and ontology invalidation. Calls time out quickly and never raise."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from pydantic_core import from_json, to_json
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from qa4ie.core.errors import SetupError
from qa4ie.core.metrics import CACHE_LOOKUPS, REDIS_UP

CHANNEL = "qa4ie:changes"
_TIMEOUT_SECONDS = 0.1
_PING_INTERVAL_SECONDS = 0.5
_TTL_SECONDS = 86_400

log = logging.getLogger(__name__)


class RedisClient:
    def __init__(self, url: str, on_change: Callable[[], None]) -> None:
        try:
            self._redis = Redis.from_url(
                url,
                socket_timeout=_TIMEOUT_SECONDS,
                socket_connect_timeout=_TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 0),
            )
        except ValueError:
            raise SetupError("QA4IE_REDIS_URL must be like redis://:PASSWORD@HOST:6379/0.") from None
        self.is_available: bool | None = None  # None until the first connection attempt
        self._on_change = on_change
        self._closed = threading.Event()
        threading.Thread(target=self._maintain_subscription, name="redis", daemon=True).start()

    def publish_change(self) -> None:
        with suppress(RedisError):
            self._redis.publish(CHANNEL, "ontology")

    def get_or_compute(self, key: str, compute: Callable[[], list[str]]) -> list[str]:
        """Return the cached value of `key`. Call `compute` on a miss or if Redis is unavailable."""
        if not self.is_available:
            return compute()
        name = f"qa4ie:proposal:{key}"
        try:
            payload = self._redis.get(name)
            CACHE_LOOKUPS.labels("redis", "miss" if payload is None else "hit").inc()
            if payload is None:
                payload = to_json(compute())
                self._redis.set(name, payload, ex=_TTL_SECONDS)
            return list(from_json(payload))
        except RedisError, ValueError:
            CACHE_LOOKUPS.labels("redis", "error").inc()
            self.is_available = False  # until the next successful ping
            return compute()

    def close(self) -> None:
        self._closed.set()

    def _maintain_subscription(self) -> None:
        while not self._closed.is_set():
            try:
                self._listen()
            except RedisError:
                if self.is_available is not False:
                    log.warning("Redis is unavailable; each request loads the saved relations from the database")
                self.is_available = False
                REDIS_UP.set(0)
                self._closed.wait(_PING_INTERVAL_SECONDS)
        self._redis.close()

    def _listen(self) -> None:
        with self._redis.pubsub() as subscription:
            subscription.subscribe(CHANNEL)
            last_message_at = time.monotonic()
            while not self._closed.is_set():
                if message := subscription.get_message(timeout=_PING_INTERVAL_SECONDS):
                    if message["type"] != "pong":  # includes "subscribe": messages may have been missed
                        self._on_change()
                    self.is_available, last_message_at = True, time.monotonic()
                    REDIS_UP.set(1)
                elif time.monotonic() - last_message_at > 4 * _PING_INTERVAL_SECONDS:
                    raise RedisError("Ping timed out")
                else:
                    subscription.ping()
