"""The fast loop against a plain step-by-step version, and against published conditions."""

import numpy as np
import pytest
from scipy import stats

import simbouts
from simbouts import dataset
from tests import stepwise

RANGES = {
    "alpha_rft": (0.05, 0.4),
    "alpha_ext": (0.005, 0.05),
    "beta": (3, 9),
    "w_pref": (0.5, 3),
    "w_cost": (1, 4),
    "p_response": (0.15, 0.8),
    "reward_operant": (0.7, 1.4),
    "reward_others": (0.2, 0.6),
}
ANIMALS = 300


def statistics(responses, reinforcers, pref, cost, bouts):
    irts = np.diff(responses)
    shares = [np.mean(irts < limit) if irts.size else 0 for limit in (0.15, 0.55, 3.05)]
    return [responses.size, reinforcers[-1], *shares, *np.round([*pref, *cost], 9), bouts]


def fast_statistics(ds):
    ends = ds.isel(sample=-1, phase=0).reindex(option=["operant", "others"], fill_value=0)
    entering = np.char.find(ds.transition_to.values, "operant") >= 0
    bouts = ds.transition_count.values[:, 0, entering].sum(axis=1)
    rows = zip(dataset.sessions(ds), ends.q_pref.values, ends.q_cost.values, bouts, strict=True)
    return np.array([statistics(s.times("response"), s.times("reinforcer"), *r) for s, *r in rows])


CASES = [(model, printed, 0) for model in stepwise.MODELS for printed in (False, True)] * 2
CASES += [("dual", False, 170), ("dual", False, 2300), ("dual", True, 900)]


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_the_fast_loop_agrees_with_stepping_on_random_parameters(seed, case):
    model, as_printed, free_every = case
    rng = np.random.default_rng(seed)
    params = {name: rng.uniform(*RANGES[name]) for name in simbouts.load_model(model).parameters}
    interval, ratio = int(rng.integers(5, 40)), int(rng.choice([1, 3, 6]))
    schedule = f"VT{interval}+VR{ratio}"
    ds = simbouts.simulate(
        model,
        cohort=ANIMALS,
        schedule=f"conc:{schedule}:FT{free_every / 10}" if free_every else schedule,
        reinforcers=60,
        analysed=1,
        params=params | {"as_printed": as_printed},
        variation=0,
        seed=seed,
    )
    procedure = stepwise.Procedure(
        stepwise.MODELS.index(model), as_printed, float(interval), float(ratio), 60, free_every
    )._replace(**params)
    slow = np.array([statistics(*stepwise.simulate(procedure, i)) for i in range(ANIMALS)])
    fast = fast_statistics(ds)
    # About 200 comparisons in all.
    for column in range(slow.shape[1]):
        if np.ptp(np.concatenate([slow[:, column], fast[:, column]])):
            assert stats.mannwhitneyu(slow[:, column], fast[:, column]).pvalue > 1e-4, column


# Mean and SD over 60 step-by-step animals of the within-bout rate, the bout-initiation rate and q,
# and the responses per minute.
EXPECTED = [
    ({"schedule": "VI30"}, (3.00, 0.03), (0.219, 0.004), (0.174, 0.009), 56.1),
    ({"schedule": "VI120"}, (3.10, 0.02), (0.0816, 0.0008), (0.269, 0.006), 17.0),
    ({"schedule": "VI480"}, (3.19, 0.02), (0.0315, 0.0002), (0.304, 0.004), 6.07),
    ({"params": {"reward_operant": 1.5}}, (3.02, 0.02), (0.116, 0.001), (0.224, 0.005), 27.4),
    ({"params": {"reward_operant": 0.5}}, (3.20, 0.04), (0.0389, 0.0004), (0.330, 0.006), 6.92),
    ({"schedule": "VT120+VR4"}, (3.17, 0.02), (0.0799, 0.0009), (0.186, 0.005), 23.2),
    ({"schedule": "VT120+VR8"}, (3.19, 0.02), (0.0769, 0.0010), (0.164, 0.005), 25.1),
    ({"model": "two_state"}, (2.97, 0.03), (0.324, 0.003), (0.29, 0.03), 53.1),
]


@pytest.mark.parametrize(("settings", "within", "initiation", "q", "rate"), EXPECTED)
def test_the_papers_conditions(settings, within, initiation, q, rate):
    ds = simbouts.measure(cohort=30, variation=0, seed=1, analysis="paper", **settings)
    measured = (ds.within_bout_rate, ds.bout_initiation_rate, 1 / ds.bout_length)
    for values, (mean, deviation) in zip(measured, (within, initiation, q), strict=True):
        rounding = 0.5 * 10.0 ** -len(str(mean).split(".")[1].ljust(2, "0"))
        error = deviation * np.sqrt(1 / 30 + 1 / 60)
        assert abs(float(values.mean()) - mean) < 4 * error + rounding
    error = float(ds.response_rate.std()) * np.sqrt(1 / 30 + 1 / 60)
    assert abs(float(ds.response_rate.mean()) - rate) < 4 * error + 0.003 * rate


@pytest.mark.parametrize(
    ("model", "as_printed", "choose", "stay"),
    [
        ("dual", False, 0.097, 0.717),
        ("no_choice", False, 1, 0.949),
        ("no_choice", True, 1, 0.85),
        ("no_cost", False, 0.047, 0),
    ],
)
def test_transition_probabilities(model, as_printed, choose, stay):
    ds = simbouts.simulate(model, cohort=8, variation=0, seed=2, params={"as_printed": as_printed})
    counts = ds.transition_count.sum(["animal", "phase"]).values
    origin, target = ds.transition_from.values, ds.transition_to.values
    operant, choice = "predatory/operant/work/press", "predatory/choice"
    responses = sum((s.times("response") > s.analysed_from).sum() for s in dataset.sessions(ds))
    # Eq. 5 has no say after a reinforcer, unless the model is as printed.
    forced = 0 if as_printed else 8 * 500
    exits = (counts[origin == operant].sum() - forced) / (responses - forced)
    chosen = counts[target == operant].sum() / counts[origin == choice].sum()
    assert chosen == pytest.approx(choose, abs=0.002)
    assert 1 - exits == pytest.approx(stay, abs=0.005)
