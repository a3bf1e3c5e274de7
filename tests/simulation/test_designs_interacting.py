"""Yoked pairs and shared chambers."""

import numpy as np
import pytest

import simbouts
from simbouts import dataset
from tests.apparatus.responders import RANDOM, run, scripted

YOKED = {"master": {}, "yoked": {"yoked_to": "master"}}


@pytest.mark.parametrize("schedule", ["VI20", "FR3@delay2", "conc:VI20:FT10", "mult:VR3:EXT"])
def test_yoked_partners_have_identical_reinforcer_times(schedule):
    ds = simbouts.simulate(
        cohort=4, seed=1, groups=YOKED, schedule=schedule, reinforcers=30, sessions=2
    )
    found = {(s.animal, s.number): s for s in dataset.sessions(ds)}
    for pair in range(1, 5):
        for number in (1, 2):
            master, yoked = (found[f"{group}-{pair}", number] for group in YOKED)
            assert master.times("reinforcer").size == 30
            assert yoked.times("reinforcer", "").tolist() == master.times("reinforcer").tolist()
            assert yoked.times("stimulus_on").tolist() == master.times("stimulus_on").tolist()
            assert yoked.duration == master.duration
        assert ds["chamber"].sel(animal=f"yoked-{pair}") == f"master-{pair}"


def test_a_yoked_animal_earns_nothing_and_changes_nothing():
    groups = {"master": {}, "yoked": {"yoked_to": "master", "params": {"p_press": 1}}}
    master, yoked = run(RANDOM, groups=groups, schedule="VR5", duration=500)
    (alone,) = run(RANDOM, groups={"master": {}}, schedule="VR5", duration=500)
    assert yoked.times("response").size == 500
    np.testing.assert_array_equal(master.time, alone.time)


def test_a_yoked_reinforcer_has_its_size():
    def learnt(schedule, value):
        groups = YOKED | {"yoked": {"yoked_to": "master", "params": {"reward_operant": value}}}
        ds = simbouts.simulate(cohort=2, seed=1, groups=groups, schedule=schedule, reinforcers=20)
        return ds["q_pref"].sel(animal="yoked-1").values

    np.testing.assert_array_equal(learnt("FT5@size3", 1), learnt("FT5", 3))


def _food(sessions):
    return np.sort(np.concatenate([session.times("reinforcer") for session in sessions]))


def test_a_shared_interval_pays_the_first_response_of_anyone_once():
    sessions = run(RANDOM, cohort=3, chamber_size=3, schedule="FI5", duration=5000)
    expected = [0]
    for time in np.sort(np.concatenate([session.times("response") for session in sessions])):
        if time >= expected[-1] + 5:
            expected.append(time)
    assert _food(sessions).tolist() == expected[1:]
    for session in sessions:
        assert np.isin(session.times("reinforcer"), session.times("response")).all()


def test_a_shared_ratio_counts_everyones_responses():
    sessions = run(RANDOM, cohort=3, chamber_size=3, schedule="FR7", duration=2000)
    presses = np.sort(np.concatenate([session.times("response") for session in sessions]))
    assert _food(sessions).tolist() == presses[6::7].tolist()


def test_a_delayed_reinforcer_goes_to_the_animal_that_earned_it():
    settings = {"schedule": "FI5@delay3", "duration": 2000, "params": {"p_press": 0.1}}
    for session in run(RANDOM, cohort=3, chamber_size=3, **settings):
        assert session.times("reinforcer").size > 20
        assert np.isin(session.times("reinforcer") - 3, session.times("response")).all()


def test_the_last_reinforcer_of_a_session_is_given_once():
    sessions = run(scripted("L"), cohort=4, chamber_size=4, schedule="CRF", reinforcers=10)
    assert _food(sessions).tolist() == [1, 1, 1, 1, 2, 2, 2, 2, 3, 3]


@pytest.mark.parametrize("schedule", ["FI2", "FT2"])
def test_ties_are_broken_fairly_and_afresh(schedule):
    sessions = run(scripted("L"), cohort=3, chamber_size=3, schedule=schedule, reinforcers=18_000)
    assert _food(sessions).tolist() == list(range(2, 36_001, 2))
    winner = np.empty(18_000, int)
    for seat, session in enumerate(sessions):
        winner[session.times("reinforcer").astype(int) // 2 - 1] = seat
    pairs = np.bincount(3 * winner[::2] + winner[1::2])
    assert np.abs(pairs - 1000).max() < 4 * np.sqrt(1000 * 8 / 9)


MIXED = {
    "cohort": 6,
    "seed": 3,
    "schedule": "VI10",
    "duration": 400,
    "sessions": 2,
    "groups": YOKED | {"shared": {"chamber_size": 3}},
}


def _by_model_steps(cohort):
    while cohort.running:
        cohort.step()


def _by_shuffled_agents(cohort):
    while not all(cohort.agents.get("finished")):
        cohort.agents.shuffle_do("step")


def _last_agent_first(cohort):
    for animal in reversed(list(cohort.agents)):
        while not animal.finished:
            animal.step()


@pytest.mark.parametrize(
    ("drive", "options"),
    [
        (_by_model_steps, {"step_length": 3.3}),
        (_by_shuffled_agents, {"step_length": 47}),
        (_last_agent_first, {"step_length": 100}),
        (simbouts.Cohort.run, {"workers": 3}),
    ],
)
def test_results_do_not_depend_on_how_the_animals_are_stepped(drive, options):
    expected = simbouts.simulate(**MIXED)
    with simbouts.Cohort(**MIXED, **options) as cohort:
        drive(cohort)
        assert cohort.dataset().equals(expected)
