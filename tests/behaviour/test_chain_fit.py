import numpy as np
import pytest

import simbouts
from simbouts import InputError


def three_state_recursion(b, c, steps):
    disengaged, response, curve = 1.0, 0.0, []
    for _ in range(steps):
        curve.append(response)
        disengaged, response = (1 - b) * disengaged, b * disengaged + (1 - c) * response
    return np.array(curve)


def test_the_published_quarters_give_back_the_published_values():
    fit = simbouts.fit_chain(
        [0.361, 0.541, 0.361, 0.183],
        "four_state",
        measure="independent_steps",
        steps=40,
        free=["p_advance=p_engage", "p_consume"],
    )
    expected = {"p_advance": 0.1103, "p_engage": 0.1103, "p_consume": 0.5122}
    assert fit.params == pytest.approx(expected, rel=0.003)


def test_counts_cannot_tell_which_state_is_the_slow_one():
    counts = 500 * three_state_recursion(0.08, 0.3, 30).reshape(10, 3).sum(axis=1)
    fit = simbouts.fit_chain(counts, "three_state", measure="counts", steps=30)
    assert fit.params == pytest.approx({"p_engage": 0.08, "p_consume": 0.3}, rel=1e-4)
    assert fit.scale == pytest.approx(500, rel=1e-4)
    swapped = {"p_engage": 0.3, "p_consume": 0.08, "scale": 500 * 0.08 / 0.3}
    assert fit.equally_good == [pytest.approx(swapped, rel=1e-4)]
    assert "fit as well" in repr(fit)
    known = simbouts.fit_chain(counts, "three_state", measure="counts", steps=30, scale=500)
    assert known.equally_good == []


def test_noisy_data_fit_at_least_as_well_as_anywhere_on_a_grid():
    counts = np.random.default_rng(1).poisson(200 * three_state_recursion(0.1, 0.4, 12))
    fit = simbouts.fit_chain(counts, "three_state", measure="counts", scale=200)

    def accounted(b, c):
        left = ((200 * three_state_recursion(b, c, 12) - counts) ** 2).sum()
        return 1 - left / ((counts - counts.mean()) ** 2).sum()

    assert fit.variance_accounted_for == pytest.approx(accounted(*fit.params.values()))
    grid = np.linspace(0.01, 1, 50)
    assert fit.variance_accounted_for >= max(accounted(b, c) for b in grid for c in grid)


def test_exits_that_share_a_state_stay_within_one():
    truth = {"p_engage": 0.2, "p_consume": 0.45, "p_disengage": 0.5}
    shares = simbouts.exact("three_state", truth).trials_with_contact(16, 8)["true"]
    fit = simbouts.fit_chain(shares, "three_state", measure="true", steps=16, free=list(truth))
    assert fit.params == pytest.approx(truth, rel=0.01)


@pytest.mark.parametrize(
    ("observed", "options", "message"),
    [
        ([30, 50, 20, 10], {"measure": "true"}, "bin 1 must be"),
        ([3, np.nan, 2, 1], {}, "bin 2 must be"),
        ([2, 2, 2, 2], {}, "no variance"),
        ([[1, 2], [3, 4]], {}, "one number for each bin"),
        ([1, 3, 2], {}, "3 bins cannot fix 4"),
        ([1, 3, 2, 1], {"steps": 30}, "equal bins"),
        ([1, 3, 2, 1], {"free": ["p_engag"]}, "Did you mean 'p_engage'"),
        ([1, 3, 2, 1], {"free": ["p_engage"], "params": {"p_engage": 0.1}}, "both"),
        ([1, 3, 2, 1], {"model": "dual"}, "learns"),
    ],
)
def test_bad_requests_are_refused(observed, options, message):
    with pytest.raises(InputError, match=message):
        simbouts.fit_chain(observed, **{"measure": "counts"} | options)
