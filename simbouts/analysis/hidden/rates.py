"""Convert between the rates that generate bouts and the rates of the IRT mixture they give."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from simbouts.errors import InputError


class MixtureRates(NamedTuple):
    """The bi-exponential model's measures: two rates per second, and responses per bout."""

    within_bout_rate: float
    bout_initiation_rate: float
    bout_length: float


class GeneratingRates(NamedTuple):
    """The HMM's rates per second. Times the step, they are its probabilities b, d and w."""

    engage_rate: float
    disengage_rate: float
    visit_response_rate: float


def mixture_rates(
    engage_rate: float, disengage_rate: float, visit_response_rate: float, *, step: float = 0.0
) -> MixtureRates:
    """Return the IRT mixture of an HMM in continuous time, or in whole steps of `step` seconds."""
    b, d, w = engage_rate, disengage_rate, visit_response_rate
    if not all(rate > 0 and 0 <= rate * step <= 1 for rate in (b, d, w)):
        raise InputError("The three rates must be above 0, and at most one per step.")
    shortest = w * (1 - d * step)
    total = b + d + shortest
    fast = (total + math.sqrt(total**2 - 4 * w * b)) / 2
    slow = w * b / fast
    if fast * step > 1 or fast <= shortest:
        raise InputError("States that change this often give IRTs that are no mixture of limbs.")
    return MixtureRates(fast, slow, (fast - slow) / (fast - shortest))


def generating_rates(
    within_bout_rate: float, bout_initiation_rate: float, bout_length: float, *, step: float = 0.0
) -> GeneratingRates:
    """Return the HMM, with no disengaged responses, whose IRTs follow this mixture."""
    fast, slow = within_bout_rate, bout_initiation_rate
    if not (fast > slow > 0 and bout_length > 1 and 0 <= fast * step < 1):
        raise InputError(
            "A mixture needs within_bout_rate > bout_initiation_rate > 0, bout_length > 1, "
            "and less than one response per step."
        )
    shortest = fast - (fast - slow) / bout_length
    w = (shortest - fast * slow * step) / (1 + (shortest - fast - slow) * step)
    b = fast * slow / w
    return GeneratingRates(b, fast + slow - shortest - b, w)


def rough_mixtures(irts: np.ndarray, ceiling: float) -> Iterator[MixtureRates]:
    """Yield places to start a fit from, by three cuts of the IRTs into short and long."""
    ordered = np.maximum(np.sort(irts), 1 / ceiling)
    for share in (0.75, 0.4, 0.95):
        short, long = np.split(ordered, [int(share * ordered.size)])
        fast = 1 / short.mean()
        yield MixtureRates(fast, min(1 / long.mean(), fast / 3), 1 / (1 - share))
