"""Names that clients depend on, where they differ from the names in the code."""

import pickle

from qa4ie.core import limits
from qa4ie.core.errors import ErrorCode, UnavailableError


def test_problem_types_are_stable():
    exceptions = {
        code.name: code.problem_type for code in ErrorCode if code.problem_type != code.name.lower().replace("_", "-")
    }
    assert exceptions == {
        "CROSS_SITE_REQUEST": "foreign-site",
        "RELATION_CONFLICT": "relation-taken",
        "CLIENT_DISCONNECTED": "caller-gone",
    }


def test_limit_keys_are_stable():
    expected_keys = {"body_bytes", "given_mentions", "questioned_characters", "unfinished_evaluations"}
    assert limits.get_limits().keys() >= expected_keys


def test_service_error_round_trips_through_pickle():
    error = pickle.loads(pickle.dumps(UnavailableError(ErrorCode.QUEUE_FULL, "Retry later.", retry_after=3)))
    assert (type(error), error.code, str(error)) == (UnavailableError, ErrorCode.QUEUE_FULL, "Retry later.")
    assert error.extra == {"retry_after": 3}
