"""Each interval's log-likelihood under Yamada & Kanemura's Eqs. 6-8.

Limbs are written in rates, not means, because a decaying rate may come as near zero as it likes.
"""

import math
from typing import NamedTuple

import numpy as np

from simbouts.analysis.likelihood import LIMB_SOURCE
from simbouts.analysis.limbs import EXACT, STEPS
from simbouts.compiling import inlined, kernel

# What is known of an IRT: its length, that it was longer, or that it was no longer.
COMPLETE, CENSORED, STRAY = range(3)


class Values(NamedTuple):
    """The three bout measures at time 0, and the decay rates, per second, of 1 - q, b and omega."""

    within_bout_rate: float
    bout_initiation_rate: float
    bout_length: float
    bout_length_decay: float = 0.0
    initiation_decay: float = 0.0
    within_bout_decay: float = 0.0
    refractory_period: float = 0.0


class Series(NamedTuple):
    """Intervals: when each began, its length, and what that length means."""

    start: np.ndarray
    length: np.ndarray
    kind: np.ndarray
    clock: int
    tick: float


@inlined
def _rounded_survivor(wait: float, rate: float, tick: float) -> float:
    """The survivor function averaged over the tick that follows `wait`."""
    certain = min(max(-wait, 0.0), tick)
    rest = -math.expm1(-rate * (tick - certain)) / rate
    return (certain + math.exp(-rate * max(wait, 0.0)) * rest) / tick


@inlined
def _limb(clock: int, tick: float, complete: bool, wait: float, rate: float) -> tuple[float, float]:
    """Return (factor, exponent). factor * exp(-exponent) is the probability of an IRT of `wait`
    beyond the refractory period, or if it is not complete, of a longer one."""
    if clock == EXACT:
        return rate if complete else 1.0, rate * max(wait, 0.0)
    if clock == STEPS:
        silent_steps = wait / tick - complete
        return rate * tick if complete else 1.0, -math.log1p(-rate * tick) * silent_steps
    if wait < tick:
        longer = _rounded_survivor(wait, rate, tick)
        return _rounded_survivor(wait - tick, rate, tick) - longer if complete else longer, 0.0
    within = -math.expm1(-rate * tick)
    averaged = within / (rate * tick)
    return (within * averaged, rate * (wait - tick)) if complete else (averaged, rate * wait)


@inlined
def _decayed(value: float, decay: float, time: float) -> float:
    return value * math.exp(-decay * time) if decay else value


@inlined
def limb_rates(within: float, initiation: float, refractory: float) -> tuple[float, float, float]:
    """Return omega, b and the refractory period from the two measures, which include that period.

    The between-bout limb is by definition the slower at time 0, so labels cannot swap.
    """
    refractory = min(refractory, 0.99 / within)
    return 1 / (1 / within - refractory), 1 / (1 / min(initiation, within) - refractory), refractory


@kernel(LIMB_SOURCE)
def log_terms(
    values: np.ndarray,
    start: np.ndarray,
    length: np.ndarray,
    kind: np.ndarray,
    clock: int,
    tick: float,
) -> np.ndarray:
    """Return the log-likelihoods over (row of `values`, interval)."""
    terms = np.empty((len(values), start.size))
    for row in range(len(values)):
        within, initiation, bout_length, gamma, delta, alpha, refractory = values[row]
        omega_0, b_0, refractory = limb_rates(within, initiation, refractory)
        for i in range(start.size):
            stay = _decayed(1 - 1 / bout_length, gamma, start[i])  # Eq. 7
            b = _decayed(b_0, delta, start[i])  # Eq. 8
            omega = _decayed(omega_0, alpha, start[i])
            complete, wait = kind[i] == COMPLETE, length[i] - refractory
            fast, fast_exponent = _limb(clock, tick, complete, wait, omega)
            slow, slow_exponent = _limb(clock, tick, complete, wait, b)
            # Eq. 6, with the smaller exponent taken out so that long pauses do not underflow.
            exponent = min(fast_exponent, slow_exponent)
            damping = math.exp(-min(abs(fast_exponent - slow_exponent), 600.0))
            if fast_exponent > slow_exponent:
                mixed = stay * fast * damping + (1 - stay) * slow
            else:
                mixed = stay * fast + (1 - stay) * slow * damping
            if kind[i] == STRAY:
                mixed, exponent = 1 - mixed * math.exp(-exponent), 0.0
            terms[row, i] = math.log(max(mixed, 1e-300)) - exponent
    return terms
