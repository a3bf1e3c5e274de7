import numpy as np
import pandas as pd
import pytest

import simbouts
from simbouts import dataset
from simbouts.dataset import EventType, Session
from simbouts.studies.fitting.summaries import Reading, summarize

STEPS = Reading(0.1, merge=True)


def recorded(responses, reinforcers=(), duration=100.0):
    time = np.concatenate([responses, reinforcers]).astype(float)
    event = np.repeat([0, 1], [len(responses), len(reinforcers)])
    order = np.argsort(time, kind="stable")
    types = EventType("response"), EventType("reinforcer")
    clock = {"duration": duration, "resolution": 0, "clock": "exact"}
    session = Session(animal="a", time=time[order], event=event[order], types=types, **clock)
    return dataset.from_sessions([session])


def tallied(ds, reading=STEPS):
    windows = pd.DataFrame({"animal": 0, "phase": 0, "begin": 0, "end": ds["session_duration"]})
    return summarize(ds, windows, (1, 1), reading)


def test_rates_match_a_count_made_tick_by_tick():
    ds = simbouts.simulate(
        cohort=1, schedule="VI10+VT3", reinforcers=20, params={"beta": 4}, seed=1
    )
    (session,) = dataset.sessions(ds)
    responses, food = (set(np.round(session.times(n) * 10)) for n in ("response", "reinforcer"))
    lags, since_food, last, last_food = [], [], None, None
    for tick in range(round(session.duration * 10) + 1):
        if last is not None:
            lags.append((tick - last, tick in responses))
        if last_food is not None:
            since_food.append((tick - last_food, tick in responses))
        last = None if tick in food else tick if tick in responses else last
        last_food = tick if tick in food else last_food
    rates = tallied(ds).rates()
    for name, ticks in (("irt", lags), ("since_reinforcer", since_food)):
        lag, responded = np.array(ticks).T
        edges = np.append(np.round(rates[name].starts * 10), np.inf)
        assert rates[name].counts[0, 0] == pytest.approx(np.histogram(lag[responded > 0], edges)[0])
        assert rates[name].exposure[0, 0] == pytest.approx(np.histogram(lag, edges)[0] / 10)
    assert rates["overall"].counts[0, 0, :2].tolist() == [len(responses), 20]
    assert rates["course"].counts.sum() == len(responses)
    assert rates["course"].exposure.sum() == pytest.approx(session.duration)


@pytest.mark.parametrize("responses", [[], [50.0], [0.0, 100.0]])
def test_a_nearly_silent_animal_has_every_feature(responses):
    assert np.isfinite(tallied(recorded(responses)).features()).all()


def test_a_finer_clock_is_put_on_the_models_steps():
    fine = tallied(recorded([1.002, 1.013, 1.298, 7.51], [7.51]))
    assert np.array_equal(fine.features(), tallied(recorded([1, 1.3, 7.5], [7.5])).features())


def test_a_coarse_clock_reads_simulated_and_rounded_times_alike():
    times, seconds = np.array([1.1, 1.3, 2.6, 9.4, 9.7]), Reading(1.0, merge=False)
    simulated, rounded = (tallied(recorded(t), seconds) for t in (times, times.round()))
    assert np.array_equal(simulated.features(), rounded.features())
    assert simulated.rates()["irt"].counts[0, 0, 0] == 1


def test_levers_and_stimuli_are_counted_apart():
    ds = simbouts.simulate(
        "two_lever",
        cohort=1,
        schedule="mult:VI5@left@for20:VI5@right@for30",
        duration=500,
        seed=1,
        params={"beta": 3},
    )
    rates = tallied(ds, Reading(0.1, True, levers=("left", "right"), stimuli=("S1", "S2"))).rates()
    levers = simbouts.events(ds).query("event == 'response'")["lever"].to_numpy()
    counts = [
        (levers == "left").sum(),
        (levers == "right").sum(),
        (levers[1:] != levers[:-1]).sum(),
    ]
    assert rates["levers"].counts[0, 0].tolist() == counts
    assert rates["stimuli"].exposure[0, 0] == pytest.approx([200, 300])
    assert rates["stimuli"].counts.sum() == levers.size
