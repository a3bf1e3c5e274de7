import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from scripts import validate_states as known
from simbouts import InputError, dataset
from simbouts.analysis.molar import (
    autocorrelation,
    autocorrelations,
    fit_herrnstein,
    fit_matching,
    herrnstein_fit,
    herrnstein_fits,
    interval_rate,
    interval_rates,
    matching_fit,
    matching_fits,
)

TYPES = tuple(
    dataset.EventType(name, lever)
    for name in ("response", "reinforcer")
    for lever in ("left", "right")
)


def session(times, animal="R1", phase="main", duration=60.0):
    """`times` holds those of left and right responses, then of left and right reinforcers."""
    time = np.concatenate(times)
    order = np.argsort(time, kind="stable")
    event = np.repeat(np.arange(len(times)), list(map(len, times)))
    return dataset.Session(
        animal=animal,
        phase=phase,
        time=time[order],
        event=event[order],
        types=TYPES,
        duration=duration,
        resolution=0.0,
        clock="exact",
    )


def counted(counts, **labels):
    return session(
        [np.arange(count) * 0.4 + 0.1 * kind for kind, count in enumerate(counts)], **labels
    )


def test_interval_rate_divides_by_the_time_spent_in_each_bin():
    # The response at 1 precedes any reinforcer; that at 6 earns one, and ends a 4 s interval.
    found = interval_rate([1, 2, 3, 5.5, 6, 6.5], [2, 6], [0, 2, 4, 6], duration=9)
    assert found["response_count"].tolist() == [2, 2, 0]
    assert found["exposure"].tolist() == [4, 3, 0]
    assert found["response_rate"].tolist() == pytest.approx([30, 40, np.nan], nan_ok=True)


def test_steady_responding_is_flat_whatever_the_intervals():
    rng = np.random.default_rng(1)
    responses = rng.exponential(0.5, 40000).cumsum()
    earned = responses[rng.random(responses.size) < 0.1]
    ds = dataset.from_sessions([session([responses, [], earned], duration=responses[-1])])
    found = interval_rates(ds, merge_repeats="never").squeeze()
    errors = (found["response_rate"] / 120 - 1) * np.sqrt(found["response_count"])
    assert 10 <= found.sizes["time_since_reinforcer"] <= 35
    assert abs(errors).max() < 3.5


@pytest.mark.parametrize("analysis", ["default", "paper"])
def test_steady_responding_is_flat_on_a_clock_that_the_bins_do_not_fit(analysis):
    responses = np.random.default_rng(1).exponential(0.5, 40000).cumsum().round()
    exact = session([responses, [], responses[::40]], duration=responses[-1])
    ds = dataset.from_sessions([dataclasses.replace(exact, clock="rounded", resolution=1.0)])
    found = interval_rates(ds, np.arange(0, 10, 1.5), analysis=analysis)
    np.testing.assert_allclose(found["response_rate"], 120, rtol=0.07)


def test_autocorrelation_is_pearsons_and_spans_no_sessions():
    irts = np.random.default_rng(1).exponential(size=200)
    irts[17] = np.nan
    found = autocorrelation(irts, 3)["autocorrelation"]
    assert found.tolist() == pytest.approx([pd.Series(irts).autocorr(lag) for lag in (1, 2, 3)])
    assert autocorrelation([irts[20:50], irts[50:70]], 2)["pair_count"].tolist() == [48, 46]


def test_the_phmms_autocorrelation_is_that_of_its_chain():
    b, d, w, q = list(known.FIG_10A.values())[:4]
    move = np.array([[1 - b, b], [d, 1 - d]])
    waiting = np.linalg.inv(np.eye(2) - move @ np.diag([1 - q, 1 - w]))
    responding = np.array([d * q, b * w]) / (d * q + b * w)
    mean = waiting.sum(axis=1)
    following = waiting @ waiting @ move @ np.diag([q, w]) @ mean
    moments = responding @ np.column_stack([following, 2 * waiting @ mean - mean])
    covariance, variance = moments - (responding @ mean) ** 2
    found = autocorrelations(known.phmm_animals(known.FIG_10A, 4, 36000, schedule="EXT"), 1)
    assert found["autocorrelation"].mean() == pytest.approx(covariance / variance, abs=0.01)


def hyperbola(fed, k, half, a):
    return k * fed**a / (fed**a + half**a)


def test_the_hyperbola_agrees_with_curve_fit():
    fed = np.geomspace(0.1, 30, 12)
    responded = hyperbola(fed, 190, 2.6, 2.0) + np.random.default_rng(1).uniform(0, 6, 12)
    fit = fit_herrnstein(fed, responded)
    best, covariance = optimize.curve_fit(hyperbola, fed, responded, (150, 2, 1.5))
    half_widths = stats.t.ppf(0.975, 9) * np.sqrt(np.diag(covariance)) / best
    expected = best[:, None] * np.exp(np.outer(half_widths, [0, -1, 1]))
    assert fit.estimates.iloc[:3].to_numpy() == pytest.approx(expected, rel=1e-3)
    assert fit.extraneous == pytest.approx(fit.half_maximum**fit.exponent)
    misses = responded - fit.predict(fed)
    assert fit.variance_explained == pytest.approx(1 - np.mean(misses**2) / responded.var())


def test_the_original_hyperbola_takes_extinction_as_a_point():
    fed = np.array([0, 1, 4, 20.0])
    fit = fit_herrnstein(fed, hyperbola(fed, 80, 3, 1), exponent=1)
    assert [fit.asymptote, fit.extraneous, fit.exponent] == pytest.approx([80, 3, 1])


def test_matching_agrees_with_linregress_and_leaves_out_zeros():
    fed = np.array([[10, 40], [20, 30], [25, 25], [35, 12], [50, 9], [30, 0]])
    responded = np.array([[150, 420], [300, 330], [360, 300], [500, 190], [700, 140], [600, 9]])
    fit = fit_matching(fed, responded)
    line = stats.linregress(*(np.log10(x[:5, 0] / x[:5, 1]) for x in (fed, responded)))
    ends = line.slope + stats.t.ppf(0.975, 3) * line.stderr * np.array([0, -1, 1])
    assert fit.estimates.loc["sensitivity"].to_numpy() == pytest.approx(ends)
    assert [fit.bias, fit.variance_explained] == pytest.approx([10**line.intercept, line.rvalue**2])
    assert fit.left_out == 1


def test_laws_are_fitted_within_animals_or_else_across_them():
    # Response ratios are twice the square root of the reinforcer ratios.
    conditions = [(10, 10, 1, 4), (40, 20, 5, 5), (80, 20, 16, 4), (120, 20, 36, 4)]
    within = dataset.from_sessions([counted(c, phase=str(i)) for i, c in enumerate(conditions)])
    between = dataset.from_sessions([counted(c, animal=str(i)) for i, c in enumerate(conditions)])
    plain = fit_herrnstein([5, 10, 20, 40], [20, 60, 100, 140])
    for ds, label in ((within, "R1"), (between, "all")):
        line = matching_fits(ds).sel(animal=label)
        assert [line["sensitivity"], line["bias"]] == pytest.approx([0.5, 2])
        assert line["ratio"] == "left / right"
        assert herrnstein_fits(ds)["asymptote"].sel(animal=label) == pytest.approx(plain.asymptote)
        assert herrnstein_fit(ds).asymptote == pytest.approx(plain.asymptote)
    assert matching_fit(within, levers=["right", "left"]).bias == pytest.approx(0.5)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: fit_herrnstein([1, 2], [3, 4]), "3 different"),
        (lambda: fit_herrnstein([1, 2, 3, 4], [10, 20, 30, 40]), "level off"),
        (lambda: fit_herrnstein([1, 2, 3], [1, 2]), "each condition"),
        (lambda: fit_herrnstein([1, 2, 3], [1, 2, np.nan]), "finite"),
        (lambda: fit_matching([1, 2], [1, 2]), "two levers"),
        (lambda: fit_matching([[1, 2], [2, 4]], [[1, 2], [3, 4]]), "different reinforcer ratios"),
        (lambda: interval_rate([1, 2], [], [0, 1]), "no reinforcers"),
        (lambda: interval_rate([1, 2], [1], [2, 1]), "rising"),
        (lambda: autocorrelation(np.ones(50)), "not all equal"),
        (lambda: autocorrelation(np.arange(50), 0), "max_lag"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
