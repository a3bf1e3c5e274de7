"""Bursts of licks, against known truth and against counting by hand."""

import dataclasses

import numpy as np
import pytest

import simbouts
from scripts.validation import fits
from scripts.validation.known_irts import Licks, TwoLimbs, recording
from simbouts import analysis, dataset, report
from simbouts.analysis import MEASURES, analyze
from simbouts.report import wording

NOISY = Licks(missed=0.1, doubled=0.25)


def licking(size=1500, tick=0.002, licks=NOISY):
    return recording([licks(np.random.default_rng(0), size)], tick)


def test_bursts_are_recovered_through_missed_and_doubled_licks():
    found = fits.recovery(dataclasses.replace(NOISY, length=10), 2000, 0.01, 150, seed=0)
    assert found["family"] == "rhythmic"
    assert np.abs(found["bias"]).max() < 4
    assert min(found["coverage"]) >= 90
    assert (found["bouts"], found["missing"]) == (100, 0)
    assert found["misfit"] <= 2


@pytest.mark.parametrize("tick", [0, 0.002, 0.05])
def test_the_measures_bouts_and_curve_follow_from_the_criterion(tick):
    ds = licking(tick=tick)
    measures = analyze(ds)
    irts, criterion = next(analysis.intervals(ds)).irts, measures["pause_criterion"].item()
    assert criterion == pytest.approx(3 * 0.15, abs=0.01 + tick)
    is_pause = irts > criterion + 1e-9
    counted = [1 / irts[~is_pause].mean(), 1 / irts[is_pause].mean(), 1 / is_pause.mean()]
    assert [measures[name].item() for name in MEASURES] == pytest.approx(counted)
    assert len(analysis.bout_table(ds, measures)) == is_pause.sum() + 1
    assert (analysis.irt_table(ds, measures)["between_bout_probability"] == is_pause).all()
    times = np.array([0.2, criterion, 1, 5, 20])
    seen = (irts > times[:, None] + 1e-9).mean(axis=1)
    assert analysis.fitted_survivor(measures, "A0", "main", times) == pytest.approx(seen, abs=0.04)
    assert analysis.fitted_survivor(measures, "A0", "main", criterion) == pytest.approx(seen[1])


def test_a_skirt_gives_no_measures():
    ds = licking()
    fit = simbouts.fit_bouts(next(analysis.intervals(ds)).irts, "lognormal", 0.002)
    assert "skirt" in fit.reason
    assert np.isnan(fit.bout_length)
    forced = analyze(ds, family="lognormal")
    assert "skirt" in forced["reason"].item()
    assert forced["verdict"].item() == "bouts"


def test_an_animal_with_no_rhythm_or_no_pause_has_a_reason():
    rng = np.random.default_rng(0)
    steady = Licks(length=np.inf)(rng, 200)
    irts = [NOISY(rng, 900), NOISY(rng, 900), np.append(steady, 9), steady, TwoLimbs()(rng, 900)]
    measures = analyze(recording(irts, 0.002)).isel(phase=0)
    reasons = ["", "", "", "no pause in the rhythm", "no rhythm in the IRTs"]
    assert measures["reason"].values.tolist() == reasons
    assert measures["verdict"][2] == "undetermined"
    assert measures["bout_initiation_rate_low"][2] == 0


def test_timed_responding_is_no_rhythm():
    rng = np.random.default_rng(0)
    irts = np.where(rng.random(900) < 0.3, rng.lognormal(0, 1.5, 900), rng.lognormal(2, 0.15, 900))
    assert analyze(recording([irts], 0.01))["bout_length"].attrs["fit"] == "lognormal"


def fed(ds, every):
    (own,) = dataset.sessions(ds)
    time = np.append(own.time, own.time[::every])
    order, event = time.argsort(kind="stable"), np.arange(time.size) >= own.time.size
    types = (*own.types, dataset.EventType("reinforcer"))
    own = dataclasses.replace(own, time=time[order], event=event[order].astype(int), types=types)
    return dataset.from_sessions([own])


def test_reinforcers_that_are_licked_up_do_not_break_a_burst():
    ds = licking()
    plain, measures = analyze(ds), analyze(fed(ds, 4))
    assert [measures[name].item() for name in MEASURES] == [plain[name].item() for name in MEASURES]
    assert len(analysis.bout_table(fed(ds, 4), measures)) == len(analysis.bout_table(ds, plain))
    assert analyze(fed(ds, 4), reinforced="drop")["reinforced_count"].item() > 300
    pressing = recording([TwoLimbs(1, 10)(np.random.default_rng(0), 400)], 0.01)
    assert analyze(fed(pressing, 4))["kept_reinforced_count"].item() == 0
    method = " ".join(wording.method(measures, analysis.groups.contrasts(measures)))
    assert "over 3 beats" in method
    assert "ran on through its reinforcers" in method
    assert "a rhythm" in report.terminal_table(measures)
