"""An animal depends on the seed and its set-up, and on nothing about how it is run."""

import pytest

import simbouts
from simbouts import dataset

MODELS = [
    *("three_state", "four_state", "visit_state", "hmm", "phmm", "nphmm"),
    *("fi_scallop", "tandem_fr", "drl_timing", "extinction_decay", "satiation", "drifting"),
    *("predatory", "defensive", "reproductive", "risky_foraging", "risky_learning"),
]


def record(ds):
    """Return the first two animals' events, without the path, and their time in each state."""
    ds = dataset.select(ds, animal=["A1", "A2"])
    events = simbouts.events(ds).query("event != 'state'").astype(str)
    return events.to_numpy().tolist(), ds["state_time"].values.tolist()


@pytest.mark.parametrize("model", MODELS)
def test_animals_are_identical_however_they_are_run(model):
    run = {"duration": 700, "sessions": 2, "seed": 5}
    expected = record(simbouts.simulate(model, cohort=2, **run))
    assert len(expected[0]) > 20
    assert record(simbouts.simulate(model, cohort=5, workers=2, **run)) == expected
    assert record(simbouts.simulate(model, cohort=2, record_path=True, **run)) == expected
    for step_length in (3.7, 333):
        with simbouts.Cohort(model, cohort=2, step_length=step_length, **run) as cohort:
            while cohort.running:
                cohort.step()
            assert record(cohort.dataset()) == expected
