import pytest

from qa4ie_model.training.validation import choose_threshold


@pytest.mark.parametrize(
    ("confidences", "min_accepted", "expected"),
    [([0.002, 0.9991, 0.9995], 0.9991, 0.5), ([0.998, 0.999], 0.999, 0.99), ([0.1, 0.471, 0.476], 0.476, 0.47)],
)
def test_threshold_is_centred_in_gap_and_never_above_accepted_confidence(confidences, min_accepted, expected):
    assert choose_threshold(confidences, min_accepted) == expected
