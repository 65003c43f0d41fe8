"""The Prometheus metrics of GET /metrics. No label contains user-supplied content."""

from contextvars import ContextVar

from prometheus_client import Counter, Gauge, Histogram

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300)

# A worker process sets it for each job, and its parent observes the list's steps and seconds in its own histogram.
recorded_steps: ContextVar[list[tuple[str, float]] | None] = ContextVar("recorded_steps", default=None)


class _StepHistogram(Histogram):
    def observe(self, amount: float, exemplar: dict[str, str] | None = None) -> None:
        if (steps := recorded_steps.get()) is None:
            super().observe(amount, exemplar)
        else:
            steps.append((self._labelvalues[0], amount))


REQUESTS = Counter("qa4ie_requests", "Completed requests.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram("qa4ie_request_seconds", "Request latency.", ["route"], buckets=_BUCKETS)
STEP_SECONDS = _StepHistogram("qa4ie_step_seconds", "Step latency per document.", ["step"], buckets=_BUCKETS)
QUEUE_TOKENS = Gauge("qa4ie_queue_tokens", "Tokens of queued and running jobs.", ["lane"])
QUEUE_SECONDS = Histogram("qa4ie_queue_seconds", "Time spent in the queue.", ["lane"], buckets=_BUCKETS)
DROPPED_JOBS = Counter(
    "qa4ie_dropped", "Jobs dropped because the queue was full or the client disconnected.", ["reason"]
)
CACHE_LOOKUPS = Counter("qa4ie_cache", "Ontology cache lookups.", ["cache", "result"])
REDIS_UP = Gauge("qa4ie_redis_up", "1 while this process is subscribed to Redis change notifications.")
