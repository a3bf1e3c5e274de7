import numpy as np
import pytest

import simbouts
from scripts.validation import fits
from scripts.validation.known_irts import TwoLimbs, recording
from simbouts import dataset
from simbouts.analysis import (
    analyze,
    bout_length_test,
    bout_lengths,
    bout_table,
    fit_bout_lengths,
    irt_table,
)


def test_a_fixed_criterion_cuts_at_pauses_reinforcers_and_the_end():
    session = dataset.Session(
        animal="a",
        time=np.array([1, 1.3, 1.4, 5, 5.2, 5.2, 5.4, 9, 9.1]),
        event=np.array([0, 0, 0, 0, 0, 1, 0, 0, 0]),
        types=(dataset.EventType("response"), dataset.EventType("reinforcer")),
        duration=10.0,
        resolution=0.1,
        clock="rounded",
    )
    ds = dataset.from_sessions([session])
    table = bout_table(ds, analyze(ds), criterion=0.3)
    assert table["bout"].tolist() == [1, 2, 3, 4]
    assert table["responses"].tolist() == [3, 2, 1, 2]
    assert table["ended_by"].tolist() == ["pause", "reinforcer", "pause", "end"]
    assert table["duration"].tolist() == pytest.approx([0.4, 0.2, 0, 0.1])
    assert table["pause_after"].tolist() == pytest.approx([3.6, 0.2, 3.6, np.nan], nan_ok=True)
    unfitted = bout_table(ds, analyze(ds))
    assert unfitted.empty
    assert unfitted.columns.equals(table.columns)


def test_tables_use_each_animals_own_fit_and_skip_those_without_bouts():
    rng = np.random.default_rng(0)
    ds = recording([TwoLimbs()(rng, 1500), rng.exponential(1, 1500)], 0.01)
    measures = analyze(ds)
    bouts, irts = bout_table(ds, measures), irt_table(ds, measures)
    assert set(bouts["animal"]) == {"A0"}
    assert (bouts["responses"].sum(), len(bouts)) == (1501, irts["ends_bout"].sum() + 1)
    probability = irts["between_bout_probability"]
    assert (irts["ends_bout"] == (probability > 0.5)).all()
    assert 1 / probability.mean() == pytest.approx(measures["bout_length"].values[0, 0], rel=1e-3)
    assert bout_table(ds.sel(animal="A0"), measures).equals(bouts)
    assert bout_lengths(ds, measures)["share"].sum() == pytest.approx(1, abs=0.01)
    (test,) = bout_length_test(ds, measures, shuffles=19).itertuples()
    assert test.mean_length == pytest.approx(1 / probability.mean(), rel=1e-3)


def test_labels_match_the_true_states():
    ds = simbouts.simulate("dual", cohort=2, variation=0, seed=1, record_path=True)
    scores = fits.label_scores(ds, "others")
    assert scores["right"] > max(95, scores["best possible"] - 0.5)


def test_the_length_distribution_is_the_mean_of_random_labellings():
    rng = np.random.default_rng(0)
    probabilities = rng.beta(0.5, 1, 60)
    counts = np.zeros(61)
    for ends in rng.random((5000, 60)) < probabilities:
        counts += np.bincount(np.diff(np.flatnonzero(ends), prepend=-1), minlength=61)
    found = fit_bout_lengths(probabilities, shuffles=0)
    assert found.bouts[:6] == pytest.approx(counts[1:7] / 5000, abs=0.12)


def test_two_geometrics_are_found_and_one_is_seldom_rejected():
    rng = np.random.default_rng(0)

    def certain(lengths):
        return np.isin(np.arange(1, lengths.sum() + 1), lengths.cumsum()).astype(float)

    mixed = fit_bout_lengths(certain(rng.geometric(rng.choice([0.8, 0.1], 1500))), shuffles=39)
    assert mixed.p_value == 1 / 40
    assert (mixed.short_mean, mixed.long_mean) == pytest.approx((1.25, 10), rel=0.1)
    assert mixed.short_share == pytest.approx(0.5, abs=0.05)
    nulls = [fit_bout_lengths(rng.beta(0.1, 0.3, 300), shuffles=19, seed=n) for n in range(200)]
    assert 0.015 <= np.mean([test.p_value <= 0.05 for test in nulls]) <= 0.09


def test_bad_input_is_refused():
    with pytest.raises(simbouts.InputError, match="from 0 to 1"):
        fit_bout_lengths([0.5, 2.0])
    ds = recording([np.ones(5)], 0.1)
    with pytest.raises(simbouts.InputError, match="not bout measures"):
        bout_table(ds, ds)
    with pytest.raises(simbouts.InputError, match="Unknown criterion"):
        bout_table(ds, analyze(ds), "knee")
