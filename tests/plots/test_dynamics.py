import numpy as np
import pytest

from scripts import validate_states as known
from simbouts import InputError
from simbouts.plots import dynamics
from simbouts.plots.style import new_figure


@pytest.fixture
def ax():
    return new_figure()[1][0]


def test_decoded_states_show_each_response_of_the_window(ax):
    fit = next(known.phmm_replicates(known.SPARSE, 1, 600, None))
    assert dynamics.decoded_states(fit, start=100, duration=200, ax=ax) is ax
    responses = fit.records[0].responses
    shown = [segment[0, 0] for segment in ax.collections[-1].get_segments()]
    assert shown == pytest.approx(responses[(responses >= 100) & (responses <= 300)])
    with pytest.raises(InputError, match="within 0 to 600 s"):
        dynamics.decoded_states(fit, start=700, ax=ax)


def test_decay_plots_show_the_intervals_and_the_fitted_curves(ax):
    fit = next(known.decay_replicates(1, 2400, "exact"))
    irts, censored, within, _ = dynamics.decaying_irts(fit, ax=ax).lines
    assert [len(irts.get_xdata()), len(censored.get_xdata())] == [fit.interval_count - 1, 1]
    assert within.get_ydata() == pytest.approx(1 / fit.within_bout_rate)
    time, rate = dynamics.decay_curve(fit, ax=ax).lines[-1].get_data()
    assert rate == pytest.approx(fit.bout_initiation_rate * np.exp(-fit.initiation_decay * time))
