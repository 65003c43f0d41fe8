import json
import tracemalloc

import pytest

from qa4ie import InputError
from qa4ie.core import limits
from qa4ie.schemas.validation import parse_request

COUNT = 100_000


@pytest.mark.parametrize(
    "build_fields",
    [
        lambda: {"entities": [{}] * COUNT},
        lambda: {"entities": [{"mentions": ["x"] * COUNT}]},
        lambda: {"entities": [{"mentions": [["x"] * COUNT]}]},
        lambda: {"entities": [{"mentions": [{"start": 0, "end": 1, "pieces": [0] * COUNT}]}]},
        lambda: {"pages": ["x"] * COUNT},
        lambda: dict.fromkeys(map(str, range(COUNT))),
        lambda: {"entities": [dict.fromkeys(map(str, range(COUNT)))]},
        lambda: {"metadata": {"rows": [[1]] * COUNT}},
    ],
)
def test_validation_stops_at_the_first_few_errors(build_fields):
    body = {"text": "Ada"} | build_fields()
    tracemalloc.start()
    try:
        with pytest.raises(InputError):
            parse_request(body)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 200_000


def test_metadata_is_measured_as_compact_json():
    metadata = {"a": [1] * (limits.MAX_METADATA_BYTES // 2 - 4)}
    size = len(json.dumps(metadata, separators=(",", ":")))
    assert size <= limits.MAX_METADATA_BYTES < size + 2
    assert parse_request({"text": "", "metadata": metadata}).metadata == metadata
    with pytest.raises(InputError, match="metadata: exceeds the limit of 16,384 bytes"):
        parse_request({"text": "", "metadata": {"a": [*metadata["a"], 1]}})
