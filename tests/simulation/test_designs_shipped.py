"""The example experiments show what they say they do."""

import numpy as np
import pytest

import simbouts
from simbouts import InputError, dataset
from tests.apparatus.responders import scripted


@pytest.mark.parametrize(
    ("name", "measure", "higher", "lower"),
    [
        ("extinction", "response_rate", {"phase": "reacquisition"}, {"phase": "extinction"}),
        ("aba", "bout_length", {"phase": "tandem"}, {"phase": "reversal"}),
        ("drug", "bout_initiation_rate", {"phase": "vehicle"}, {"phase": "high_dose"}),
        ("yoked", "response_rate", {"group": "master"}, {"group": "yoked"}),
        ("competition", "reinforcement_rate", {"group": "pairs"}, {"group": "fours"}),
        ("deprivation", "response_rate", {"group": "hungry"}, {"group": "prefed", "phase": "test"}),
    ],
)
def test_an_example_has_its_effect(name, measure, higher, lower):
    fewer = {} if name == "competition" else {"cohort": 3}
    measured = simbouts.measure(experiment=name, seed=1, **fewer)[measure]
    means = measured.groupby("group").mean()
    assert means.sel(higher).mean() > 1.2 * means.sel(lower).mean()


def test_a_changeover_delay_lengthens_bouts_on_its_own_side():
    measures = simbouts.measure(experiment="changeover_delay", cohort=4, seed=1)
    length = measures["bout_length_by_lever"]
    ratio = length.sel(phase="cod2") / length.sel(phase="cod0")
    assert ratio.sel(lever="left").min() > 1.3
    assert abs(ratio.sel(lever="right").mean() - 1) < 0.1


def test_each_visit_opens_with_one_press_on_the_left():
    ds = simbouts.simulate(experiment="two_lever_tandem", cohort=1, seed=1, record_path=True)
    events = simbouts.events(ds)
    visits = events[events["label"].str.contains("/visit/")]
    left = events[(events["event"] == "response") & (events["lever"] == "left")]
    assert len(left) > 1000
    assert left["time"].tolist() == visits["time"].tolist()
    assert set(events["lever"][events["event"] == "reinforcer"]) == {"right"}


def test_runs_are_the_models_bouts():
    ds = simbouts.simulate(
        "two_lever_phmm",
        cohort=1,
        seed=1,
        variation=0,
        schedule="EXT",
        duration=400_000,
        params={"p_disengaged_response": 0},
    )
    lengths = simbouts.lever_runs(ds, "right")["responses"]
    respond, stay = 0.3, 0.95
    another = stay * respond / (1 - stay * (1 - respond))
    assert abs(lengths.mean() - 1 / (1 - another)) < 4 * lengths.sem()


def test_runs_are_counted_as_on_paper():
    # Right at 1, 3, 4, 5, 6 and 8, left at 2 and 9, and a reinforcer at 5.
    settings = {"cohort": 1, "schedule": "conc:EXT:FI5", "duration": 9, "sessions": 1}
    ds = simbouts.simulate(scripted("RLRRRR."), **settings, analysed=1)
    runs = simbouts.lever_runs(ds, "right")
    assert runs[["start", "end", "responses", "started_by", "ended_by"]].values.tolist() == [
        [1, 1, 1, "session", "other lever"],
        [3, 5, 3, "other lever", "reinforcer"],
        [6, 8, 2, "reinforcer", "other lever"],
    ]
    late = simbouts.simulate(scripted("RLRRRR."), **settings, analysed=0.5)
    assert simbouts.lever_runs(late, "right")["start"].tolist() == [6]
    with pytest.raises(InputError, match="Did you mean 'right'"):
        simbouts.lever_runs(ds, "rigt")


def test_runs_hold_every_press_of_every_animal():
    ds = simbouts.simulate(experiment="two_lever_tandem", cohort=3, seed=1, sessions=2)
    counted = simbouts.lever_runs(ds, "right").groupby(["animal", "session"], observed=True)
    presses = [session.times("response", "right").size for session in dataset.sessions(ds)]
    np.testing.assert_array_equal(counted["responses"].sum(), presses)
