"""An animal's record depends on the seed, its identity and its set-up alone."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import simbouts
from simbouts import InputError

DESIGNS = [
    {"model": "dual"},
    {"model": "dual", "params": {"as_printed": True}, "schedule": "VT20+VR3"},
    {"model": "no_choice"},
    {"model": "no_cost"},
    {"model": "two_state"},
    {"model": "two_lever", "schedule": "conc:VI20@cod1:VI40:VT200"},
    {"model": "phmm"},
    {"model": "dual", "schedule": "mult:VI20:DRO30", "sessions": 3, "reinforcers": 15},
]
QUICK = {"schedule": "VI20", "reinforcers": 60, "cohort": 3, "seed": 5}
every_design = pytest.mark.parametrize("design", [QUICK | design for design in DESIGNS])


@every_design
def test_cohort_size_and_workers_change_nothing(design):
    few = simbouts.simulate(**design)
    many = simbouts.simulate(**design | {"cohort": 40, "workers": 2})
    first = simbouts.select(many, animal=few.animal.values)
    kept = [name for name, variable in few.data_vars.items() if "transition" not in variable.dims]
    xr.testing.assert_equal(first[kept], few[kept])


@every_design
@pytest.mark.parametrize("step_length", [0.7, 47])
def test_the_length_of_a_mesa_step_changes_nothing(design, step_length):
    cohort = simbouts.Cohort(**design, step_length=step_length)
    while cohort.running and cohort.steps < 1500:
        cohort.step()
    xr.testing.assert_equal(cohort.run().dataset(), simbouts.simulate(**design))


@every_design
def test_recording_the_path_turns_off_every_shortcut_and_changes_nothing(design):
    plain, traced = simbouts.simulate(**design), simbouts.simulate(**design, record_path=True)
    events = simbouts.events(traced).query("event != 'state'").reset_index(drop=True)
    columns = ["animal", "time", "event", "lever"]
    pd.testing.assert_frame_equal(
        events[columns], simbouts.events(plain)[columns], check_categorical=False
    )
    for name in ("state_time", "transition_count", *({"q_pref", "q_cost"} & set(plain))):
        xr.testing.assert_equal(traced[name], plain[name])
    window = (plain.session_duration - plain.session_analysed_from).clip(min=0).sum()
    assert float(plain.state_time.sum()) == pytest.approx(float(window))


def test_blocks_hold_the_same_events():
    design = QUICK | {"cohort": 30}
    blocks = list(simbouts.Cohort(**design).blocks())
    assert len(blocks) > 2
    whole = simbouts.simulate(**design)
    assert np.array_equal(np.concatenate([block.time for block in blocks]), whole.time)


def test_a_cohort_cannot_be_stepped_between_blocks():
    cohort = simbouts.Cohort(**QUICK)
    next(cohort.blocks())
    with pytest.raises(InputError, match="once blocks"):
        cohort.step()


def test_a_fresh_seed_is_stored_and_the_file_reruns(tmp_path):
    first, second = (simbouts.simulate(**QUICK | {"seed": None}) for _ in range(2))
    assert first.attrs["seed"] != second.attrs["seed"]
    simbouts.save(first, tmp_path / "cohort.nc")
    xr.testing.assert_identical(simbouts.rerun(tmp_path / "cohort.nc"), first)
    with simbouts.load(tmp_path / "cohort.nc") as stored:
        xr.testing.assert_identical(stored, first)


def test_recordings_cannot_be_rerun():
    with pytest.raises(InputError, match=r"no simulation.s design"):
        simbouts.rerun(xr.Dataset())
