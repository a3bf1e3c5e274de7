import numpy as np
import pytest

import simbouts
from simbouts.analysis.molar import autocorrelations, fit_herrnstein, fit_matching, interval_rates
from simbouts.plots import molar
from simbouts.plots.style import new_figure


def test_curves_show_each_groups_mean_and_take_one_animal_too():
    groups = {"$lean": {"schedule": "VI60"}, "_rich": {"schedule": "VI20"}}
    ds = simbouts.simulate("phmm", cohort=2, groups=groups, duration=1200, seed=1)
    first, second, third = new_figure(1, 3)[1]
    rates = interval_rates(ds)
    assert molar.interval_rate(rates, ax=first) is first
    expected = rates["response_rate"][2:, 0].mean("animal").values
    assert first.lines[-1].get_ydata() == pytest.approx(expected, nan_ok=True)
    assert [text.get_text() for text in first.get_legend().get_texts()] == [r"\$lean", "_rich"]
    one = autocorrelations(ds).isel(animal=1, phase=0)
    shown = molar.autocorrelation(one, ax=second).lines[1].get_ydata()
    assert shown == pytest.approx(one["autocorrelation"].values)
    assert molar.autocorrelation(autocorrelations(ds, end=1), ax=third).texts


def test_laws_are_drawn_through_their_points():
    first, second = new_figure(1, 2)[1]
    fed = np.array([1.0, 2, 8, 20])
    x, y = molar.herrnstein(fit_herrnstein(fed, 90 * fed / (fed + 3)), ax=first).lines[0].get_data()
    assert y == pytest.approx(90 * x / (x + 3), rel=1e-4)
    fit = fit_matching([[1, 4], [4, 1]], [[1, 2], [2, 1]])
    x, y = molar.matching(fit, ax=second).lines[1].get_data()
    assert y == pytest.approx(np.sqrt(x))
