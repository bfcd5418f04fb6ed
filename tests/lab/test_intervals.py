import math

import pytest
from scipy.special import stdtrit

from fipa_negotiation.lab.intervals import critical_t, mean, mean_interval


def test_the_critical_value_is_scipys():
    for freedom in [*range(1, 40), 99, 100, 499, 500, 501, 502, 5000, 4_000_000]:
        assert critical_t(freedom) == pytest.approx(stdtrit(freedom, 0.975), rel=1e-10)


def test_what_is_missing_is_left_out():
    assert mean([1, math.nan, 3]) == 2 and math.isnan(mean([math.nan]))
    assert mean_interval([1, math.nan, 3]) == pytest.approx((2 - 12.7062047, 2 + 12.7062047))
    assert all(map(math.isnan, mean_interval([1, math.nan])))
