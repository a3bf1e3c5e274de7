"""A fitted IRT distribution: its curve, each IRT's limb, and where a bout ends."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simbouts.analysis.likelihood import (
    NARROW,
    SCALE,
    SHAPE,
    SHARE,
    IrtRows,
    fill_terms,
    mixture_survivor,
)
from simbouts.analysis.limbs import CLOCKS, EXACT, FAMILIES
from simbouts.analysis.options import checked
from simbouts.analysis.samples import row_table


@dataclass(frozen=True)
class Mixture:
    """Limbs of one family, the fastest first, as one clock sees them."""

    family: str
    parameters: np.ndarray  # (SHARE | SCALE | SHAPE, limb)
    clock: str
    resolution: float
    within_limbs: int

    @property
    def shares(self) -> np.ndarray:
        """Each limb's share of the IRTs."""
        return self.parameters[SHARE]

    @property
    def scales(self) -> np.ndarray:
        """In s: an exponential limb's mean beyond the refractory period, a log-normal's median."""
        return self.parameters[SCALE]

    @property
    def sigmas(self) -> np.ndarray:
        """Each log-normal limb's SD of log IRT."""
        return np.where(self.family == "lognormal", self.parameters[SHAPE], np.nan)

    @property
    def refractory_period(self) -> float:
        """The shortest IRT that exponential limbs can give, in s."""
        return np.nan if self.family == "lognormal" else float(self.parameters[SHAPE, 0])

    def survivor(self, times: ArrayLike) -> np.ndarray:
        """Return the probability that the clock shows an IRT longer than each of `times`."""
        return self._survivor(self.parameters, CLOCKS[self.clock], times)

    def _survivor(self, parameters: np.ndarray, clock: int, times: ArrayLike) -> np.ndarray:
        at = np.array(times, dtype=float)
        family, limbs = FAMILIES[self.family], np.ascontiguousarray(parameters)
        return mixture_survivor(family, clock, self.resolution, limbs, at.ravel()).reshape(at.shape)

    def between_bout_probability(self, irts: ArrayLike) -> np.ndarray:
        """Return each IRT's probability of lying between two bouts.

        An IRT shorter than the refractory period is taken as that period. A broad slow log-normal
        limb also outlasts the fast one towards zero, so there the probability is kept from rising.
        """
        times = np.array(irts, dtype=float)
        flat, tick = times.ravel(), self.resolution
        if self.family != "lognormal":
            shortest = self.refractory_period * (1 + 1e-9) + 1e-12
            first = {"exact": shortest, "steps": tick, "rounded": 0.0}[self.clock]
            if tick:
                first += np.floor(shortest / tick) * tick
            return self._posterior(np.maximum(flat, first)).reshape(times.shape)
        typical = max(self.scales[0], tick)
        ceiling = np.where(flat < typical, self._posterior(np.array([typical])), 1.0)
        shortest = {"exact": 1e-12, "steps": tick, "rounded": 0.0}[self.clock]
        return np.fmin(self._posterior(np.maximum(flat, shortest)), ceiling).reshape(times.shape)

    def _posterior(self, irts: np.ndarray) -> np.ndarray:
        values, place = np.unique(irts, return_inverse=True)
        clock, tick = CLOCKS[self.clock], self.resolution
        rows = IrtRows(row_table(values, 1.0, clock, tick), 0, values.size, clock, tick, NARROW)
        terms = np.empty((self.shares.size, 3, values.size))
        fill_terms(FAMILIES[self.family], rows, self.parameters, terms, 0, values.size)
        weighted = self.shares[:, None] * terms[:, 0]
        total = weighted.sum(axis=0)
        # Where every limb underflows, the side decides.
        result = np.where(np.isnan(values), np.nan, values > self.scales[0])
        np.divide(weighted[self.within_limbs :].sum(axis=0), total, out=result, where=total > 0)
        return result[place]

    def criterion(self, name: str | float = "crossing") -> float:
        """Return the time, in s, that an IRT must exceed to end a bout.

        crossing: where the limbs' weighted densities cross, so that fewest IRTs are mislabelled.
        misclassification: as many within-bout IRTs lie above it as between-bout IRTs below.
        balanced: the same share of each limb lies on the wrong side.
        """
        name = checked("criterion", name)
        if not isinstance(name, str):
            return name
        if not 0 < self.within_limbs < self.shares.size:
            return np.nan
        fast, slow = np.split(self.parameters, [self.within_limbs], axis=1)
        fast_share, slow_share = fast[SHARE].sum(), slow[SHARE].sum()
        continuous = Mixture(self.family, self.parameters, "exact", 0.0, self.within_limbs)

        def is_past(times: np.ndarray) -> np.ndarray:
            if name == "crossing":
                return continuous.between_bout_probability(times) > 0.5
            above = self._survivor(fast, EXACT, times)
            below = slow_share - self._survivor(slow, EXACT, times)
            return below > (
                above if name == "misclassification" else above * slow_share / fast_share
            )

        # The first of possibly several roots, on ever finer grids.
        low, high = 1e-6 * self.scales.min(), 1e4 * (self.scales.max() + self.parameters[SHAPE, 0])
        for _ in range(4):
            grid = np.geomspace(low, high, 200)
            past = is_past(grid)
            if past[0] or not past.any():
                return 0.0 if past[0] else np.nan
            low, high = grid[past.argmax() - 1], grid[past.argmax()]
        # A whole-step IRT stands for the step before it, whose middle is half a step shorter.
        return float(high) + (self.resolution / 2 if self.clock == "steps" else 0.0)
