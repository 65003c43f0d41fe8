import threading
from itertools import count, islice

import pytest

from qa4ie_model.inference.threads import map_in_threads


def test_results_keep_input_order():
    second_done = threading.Event()

    def process_item(index):
        assert second_done.wait(60) if index == 0 else second_done.set() is None
        return index

    assert list(map_in_threads(process_item, range(9), 2)) == list(range(9))


def test_infinite_input_is_consumed_with_bounded_lookahead():
    items = count()
    assert list(islice(map_in_threads(str, items, 2), 3)) == ["0", "1", "2"]
    assert next(items) < 10


def test_exception_is_raised_at_its_position():
    results = map_in_threads(lambda index: 6 // index, [2, 0, 3], 2)
    assert next(results) == 3
    with pytest.raises(ZeroDivisionError):
        next(results)
