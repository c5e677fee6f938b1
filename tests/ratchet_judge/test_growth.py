import pytest

from ratchet_judge.evidence.differential.growth import grows_faster

LINEAR = [0.04, 0.08, 0.16, 0.32, 0.64, 1.3, 2.6, 5.1, 10]


@pytest.mark.parametrize(
    ("milliseconds", "is_faster"),
    [
        ([0.3, 1.2, 4.8, 19, 77], True),
        ([0.3, 1.2, 15, 19, 77], True),
        ([4, 8, 16, 32, 64], False),
        ([0.04, 0.08, 0.16, 0.32, 0.64, 1.3, 2.6, 5.1, 60], False),
    ],
    ids=["quadratic", "quadratic with one stall", "slower but linear", "linear with one stall"],
)
def test_a_cost_that_grows_faster_is_told_from_one_that_is_only_higher(milliseconds, is_faster):
    old, new = ([{"times": [t / 1000 for t in side]}] for side in (LINEAR, milliseconds))
    assert grows_faster(old, new) == is_faster
