"""Decode the hidden states: their probabilities, given the whole of a session."""

from functools import reduce

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simbouts.analysis.hidden.chain import Chain
from simbouts.analysis.hidden.fit import HiddenFit
from simbouts.analysis.hidden.records import Record, on_clock
from simbouts.analysis.hidden.ticks import DISENGAGED, STATES, VISIT, Tick
from simbouts.errors import unknown

_MOST_PROBES = 2_000_000


def _probed(fit: HiddenFit, record: Record, ticks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the forward and backward weights before each tick, and backward after its events."""
    chain = Chain([record], [ticks])
    chain.backward(np.array(fit.values))
    chain.forward(fit.p_start)
    after = chain.probe_links[0] + 1
    past, future = chain.past[0], chain.future[0]
    return past.take(after, 0), future.take(after, 0), future.take(after + 1, 0)


def _before_ticks(fit: HiddenFit, record: Record, ticks: np.ndarray) -> np.ndarray:
    past, future, _ = _probed(fit, record, ticks)
    joint = past * future
    return joint / (joint @ np.ones(len(STATES)))[:, None]


def session_records(fit: HiddenFit, session: int | None) -> list[Record]:
    """Return the analysed windows of one session, by default the first."""
    number = fit.records[0].number if session is None else session
    own = [record for record in fit.records if record.number == number]
    if not own:
        raise unknown("session", number, dict.fromkeys(record.number for record in fit.records))
    return own


def state_probabilities(
    fit: HiddenFit, times: ArrayLike, session: int | None = None
) -> pd.DataFrame:
    """Return the probability of each state at these times of a session (by default the first).

    On a whole-step clock it is the state in the step that ends at that time. Outside the
    analysed time it is missing.
    """
    times = np.atleast_1d(np.asarray(times, dtype=float))
    probabilities = np.full((times.size, len(STATES)), np.nan)
    for record in session_records(fit, session):
        start, end = window(record)
        inside = (times > start - record.tick / 2) & (times < end + record.tick / 2)
        ticks = np.clip(on_clock(times[inside], record.tick), record.first, record.end)
        probabilities[inside] = _before_ticks(fit, record, ticks)
    return pd.DataFrame(probabilities, pd.Index(times, name="time"), list(STATES))


def window(record: Record) -> tuple[float, float]:
    """Return the start and end of a record in seconds. A step is named by the time it ends at."""
    shift = record.clock == "steps"
    return (record.first - shift) * record.tick, (record.end - shift) * record.tick


def _p_visit(fit: HiddenFit, record: Record) -> np.ndarray:
    past, _, future = _probed(fit, record, record.ticks)
    tick = Tick(np.array([fit.values]), record.clock, record.tick)
    counts = record.patterns[:, 0]
    first_response = np.cumsum(counts) - counts
    p_visit = np.empty(record.responses.size)
    for pattern, rows in pd.DataFrame(record.patterns).groupby([0, 1]).indices.items():
        whole, *from_visit = (
            ((past[rows] @ tick.matrices([pattern], which)[0][0].real) * future[rows]).sum(axis=1)
            for which in range(-1, counts[rows[0]])
        )
        for which, part in enumerate(from_visit):
            p_visit[first_response[rows] + which] = part / whole
    return np.clip(p_visit, 0.0, 1.0)


def decode_responses(fit: HiddenFit) -> pd.DataFrame:
    """Return a row for each response: session, time, p_visit and the likelier state."""
    sizes = [record.responses.size for record in fit.records]
    p_visit = np.concatenate([_p_visit(fit, record) for record in fit.records])
    columns = {
        "session": np.repeat([record.number for record in fit.records], sizes),
        "time": np.concatenate([record.responses for record in fit.records]),
        "p_visit": p_visit,
        "state": pd.Categorical.from_codes(np.where(p_visit > 0.5, VISIT, DISENGAGED), STATES),
    }
    return pd.DataFrame(columns)


def _spells(fit: HiddenFit, record: Record) -> pd.DataFrame:
    stride = max(round(fit.step / record.tick), 1, (record.end - record.first) // _MOST_PROBES)
    between = record.ticks[(record.ticks - record.first) % stride > 0]
    ticks = np.sort(np.append(np.arange(record.first, record.end, stride), between), kind="stable")
    probabilities = _before_ticks(fit, record, ticks)
    state = probabilities.argmax(axis=1)
    opens = np.flatnonzero(np.diff(state, prepend=-1))
    edges = np.append(ticks, record.end) - record.first
    certain = np.add.reduceat(reduce(np.maximum, probabilities.T) * np.diff(edges), opens)
    bounds = edges[np.append(opens, ticks.size)]
    seconds = np.round(window(record)[0] + bounds * record.tick, 9)
    columns = {
        "session": record.number,
        "start": seconds[:-1],
        "end": seconds[1:],
        "state": pd.Categorical.from_codes(state[opens], STATES),
        "probability": certain / np.diff(bounds),
    }
    return pd.DataFrame(columns)


def decode_spells(fit: HiddenFit) -> pd.DataFrame:
    """Return a row for each stretch over which one state is the likeliest.

    The columns are session, start, end (s), state and its mean probability. States are read
    once a step, and at every event.
    """
    spells = [_spells(fit, record) for record in fit.records if record.end > record.first]
    return pd.concat(spells, ignore_index=True)
