import numpy as np
import pytest
from scipy import stats

import simbouts
from simbouts import InputError


def drawn(model="dual", cohort=4000, **settings):
    return simbouts.simulate(model, cohort=cohort, duration=0.1, seed=1, samples=2, **settings)


def test_parameters_vary_independently_around_the_models_values():
    ds, model = drawn(), simbouts.load_model("dual")
    varying = [name for name in model.parameters if not name.startswith("reward")]
    for name in varying:
        assert float(ds[name].median()) == pytest.approx(model.defaults[name], rel=0.01)
        assert float(ds[name].std() / ds[name].mean()) == pytest.approx(0.1, rel=0.05)
    correlations = np.corrcoef([ds[name].values.ravel() for name in varying])
    assert np.abs(correlations - np.eye(len(varying))).max() < 0.06
    assert (ds.reward_operant == 1).all()
    assert (ds.reward_others == 0.5).all()


def test_no_variation_gives_the_models_values_exactly():
    ds = drawn(cohort=3, variation=0, params={"beta": 10})
    assert ds.beta.values.ravel().tolist() == [10] * 3
    assert ds.p_response.values.ravel().tolist() == [1 / 3] * 3


def test_wide_variation_stays_in_range():
    ds = drawn(variation=1.5, params={"p_response": 0.9})
    assert 0 < ds.p_response.min() < ds.p_response.max() < 1
    assert ds.beta.min() > 0


@pytest.mark.parametrize(
    ("spec", "peer"),
    [
        ({"uniform": [0.2, 0.5]}, stats.uniform(0.2, 0.3)),
        ({"log_uniform": [0.01, 0.5]}, stats.loguniform(0.01, 0.5)),
        ({"beta": [2, 5]}, stats.beta(2, 5)),
        ({"normal": [0.1, 0.1]}, stats.truncnorm(-1, 9, 0.1, 0.1)),
    ],
)
def test_a_parameter_can_have_its_own_distribution(spec, peer):
    ds = drawn(cohort=2000, vary={"p_response": spec, "beta": "fixed", "reward_operant": 0.2})
    assert stats.kstest(ds.p_response.values.ravel(), peer.cdf).pvalue > 1e-3
    assert (ds.beta == 12.5).all()
    assert float(ds.reward_operant.std()) == pytest.approx(0.2, rel=0.1)


def test_each_animal_can_be_given_its_value():
    assert drawn(cohort=3, params={"beta": np.array([1, 2, 3])}).beta.values.T.tolist() == [
        [1, 2, 3]
    ]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"variation": -0.1}, "variation must be"),
        ({"vary": {"bta": 0}}, "Did you mean 'beta'"),
        ({"vary": {"p_response": {"uniform": [0.5, 2]}}}, "at most 1"),
        ({"vary": {"beta": {"uniform": [1, 2]}}, "params": {"beta": 3}}, "both a value and"),
        ({"params": {"beta": [1, 2]}}, "2 values for 3 animals"),
        ({"params": {"p_response": {"times": 4}}}, "p_response must be"),
    ],
)
def test_bad_variation_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        drawn(cohort=3, **settings)
