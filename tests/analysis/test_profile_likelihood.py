import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import xlogy

from simbouts.analysis.profile_likelihood import Parameter, Surface


@pytest.mark.parametrize("count", [0, 3, 20, 2000])
def test_intervals_of_a_poisson_mean_are_where_the_deviance_reaches_the_limit(count):
    def height(mean):
        return xlogy(count, mean + 1e-12) - mean

    def excess(mean):
        return 2 * (height(count) - height(mean)) - 3.8415

    surface = Surface(
        [Parameter("mean", 0.0, 1e6, offset=1.0)],
        lambda values: (height(values[0]), count / (values + 1e-12) - 1),
    )
    peak = surface.maximise([[5.0]])
    assert surface.values(peak.place) == pytest.approx([count], rel=1e-3)
    expected = (brentq(excess, 1e-9, count) if count else 0.0, brentq(excess, count, 1e5))
    assert surface.intervals(peak, 0.95, ["mean"])["mean"] == pytest.approx(expected, rel=0.015)


def test_a_parameter_that_the_data_leave_free_has_no_limits():
    surface = Surface([Parameter("idle", 1e-3, 1e3)], lambda values: (0.0, np.zeros(1)))
    assert surface.intervals(surface.maximise([[1.0]]), 0.95, ["idle"])["idle"] == (0, np.inf)


def test_a_sketch_that_ranks_two_peaks_wrongly_still_leads_to_the_higher():
    def two_peaks(tilt):
        def likelihood(values):
            x = np.log(values)
            return (tilt * x - 10 * (x**2 - 1) ** 2)[0], (tilt - 40 * x * (x**2 - 1)) / values

        return Surface([Parameter("x", 0.01, 100.0)], likelihood)

    peak = two_peaks(1).maximise([[0.3], [3.0]], sketch=two_peaks(-1))
    assert peak.place == pytest.approx([brentq(lambda x: 1 - 40 * x * (x**2 - 1), 1, 2)], abs=1e-4)
