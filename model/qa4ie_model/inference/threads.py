"""An ordered parallel map. The network releases the GIL, so threads are enough."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context


def map_in_threads[T, U](function: Callable[[T], U], items: Iterable[T], thread_count: int) -> Iterator[U]:
    """Like `map`. It prefetches a few items only, so `items` need not fit in memory."""
    # Executor.map(buffersize=) needs Python 3.14, and this package also runs on 3.12.
    pool, started = ThreadPoolExecutor(thread_count), deque[Future[U]]()
    try:
        for item in items:
            started.append(pool.submit(copy_context().run, function, item))
            if len(started) > 2 * thread_count:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
