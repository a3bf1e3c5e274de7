"""Compare an animal with simulations of its own fit: a posterior predictive check."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from simbouts.studies.fitting.summaries import Summaries

SURVIVORS = ("irt", "pause")
_BAND = (0.05, 0.5, 0.95)
# A curve is drawn only as far as this share of the simulations gets.
_REACHED = 0.5
# One wait, such as a naive animal's first, can be any length without the model being wrong.
_FEWEST_EVENTS = 5


class Curve(NamedTuple):
    """A statistic along `x`, over (phase, x): observed, and the simulations' 90% band."""

    x: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    median: np.ndarray
    high: np.ndarray


def _band(simulated: np.ndarray) -> np.ndarray:
    known = np.isfinite(simulated)
    enough = known.mean(0) >= _REACHED
    filled = np.where(enough, np.where(known, simulated, np.nan), 0)
    return np.where(enough, np.nanquantile(filled, _BAND, axis=0), np.nan)


@np.errstate(divide="ignore", invalid="ignore")
def curves(observed: Summaries, replicates: Summaries) -> dict[str, Curve]:
    """Return the curves that the report draws. Rates are per minute."""
    found = {}
    for name in SURVIVORS:
        times, shares = observed.survivor(name)
        found[name] = Curve(times, shares[0], *_band(replicates.survivor(name)[1]))
    own, simulated = observed.rates(), replicates.rates()
    for name in ("since_reinforcer", "course"):
        mine, theirs = (
            60 * rates[name].counts / rates[name].exposure for rates in (own, simulated)
        )
        found[name] = Curve(own[name].starts, mine[0], *_band(theirs))
    return found


@np.errstate(divide="ignore", invalid="ignore")
def discrepancies(
    observed: Summaries, replicates: Summaries, phases: tuple[str, ...]
) -> pd.DataFrame:
    """Return a row for each statistic that the animal and most of its simulations show.

    `z` is its distance from the simulations' median, and `excess` how far it lies beyond all of
    them. Both are on a log scale, in standard deviations that are at least those of counting.
    """
    own, simulated = observed.flat(), replicates.flat()
    tick = observed.reading.tick
    mean_wait = (simulated.exposure.sum(0) + tick) / (simulated.counts.sum(0) + 1)
    mine, theirs = (np.log((r.counts + 1) / (r.exposure + mean_wait)) for r in (own, simulated))
    expected = own.exposure[0] / mean_wait
    spread = np.maximum(theirs.std(0), 1 / np.sqrt(np.minimum(own.counts[0], expected) + 1))
    beyond = np.maximum(mine[0] - theirs.max(0), theirs.min(0) - mine[0]).clip(0)
    beyond[np.maximum(own.counts[0], np.median(simulated.counts, 0)) < _FEWEST_EVENTS] = 0
    low, median, high = _band(60 * simulated.counts / simulated.exposure)
    columns = {
        "observed": 60 * own.counts[0] / own.exposure[0],
        "simulated": median,
        "low": low,
        "high": high,
        "z": (mine[0] - np.median(theirs, 0)) / spread,
        "excess": beyond / spread,
    }
    index = pd.MultiIndex.from_product([phases, own.labels], names=["phase", "statistic"])
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
    return table[np.isfinite(table["observed"] + table["simulated"])].reset_index()
