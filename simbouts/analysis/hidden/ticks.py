"""The chain within one tick: the probability of its events and of the state that follows.

Every function takes rows of values in the order of `Values`, and returns a 3 x 3 matrix (from
state, to state) for each row. Values may be complex, which gives exact derivatives.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import expm

STATES = ("disengaged", "visit", "consumption")
DISENGAGED, VISIT, CONSUMPTION = range(3)


class Values(NamedTuple):
    """Rates per second, and the probability that a reinforcer starts consumption."""

    engage_rate: float
    disengage_rate: float
    visit_response_rate: float
    disengaged_response_rate: float
    finish_rate: float
    p_consume: float


class Tick:
    """One tick of a clock, under several sets of values at once."""

    def __init__(self, values: np.ndarray, clock: str, length: float) -> None:
        engage, disengage, in_visit, disengaged, finish = values[:, :5].T * length
        self._steps = clock == "steps"
        self.identity = np.broadcast_to(np.eye(3, dtype=values.dtype), (len(values), 3, 3))
        self._flow = np.zeros_like(self.identity)
        for source, target, rate in (
            (DISENGAGED, VISIT, engage),
            (VISIT, DISENGAGED, disengage),
            (CONSUMPTION, DISENGAGED, finish),
        ):
            self._flow[:, source, source], self._flow[:, source, target] = -rate, rate
        self._response = np.zeros_like(self.identity)
        self._response[:, VISIT, VISIT] = in_visit
        # The visit is by definition the state with more responding, so labels cannot swap.
        slower = np.where(disengaged.real <= in_visit.real, disengaged, in_visit)
        self._response[:, DISENGAGED, DISENGAGED] = slower
        consume = values[:, 5]
        self._unfed = self.identity + self._flow if self._steps else self.identity
        self.reinforcer = (1 - consume)[:, None, None] * self._unfed
        self.reinforcer[:, :, CONSUMPTION] += consume[:, None]

    def matrix(self, pattern: Sequence[int], in_visit: int | None = None) -> np.ndarray:
        """Return the matrix of a tick with these events (see `Record.patterns`).

        With `in_visit`, only paths count on which that response of the tick came from a visit.
        """
        count, fed = pattern
        events = [self._response] * count
        if in_visit is not None:
            events[in_visit] = self._response * (np.arange(3) == VISIT)
        if self._steps:
            output = events[0] if events else self.identity - self._response
            return output @ (self.reinforcer if fed else self._unfed)
        if fed:
            events.append((events.pop() if events else self.identity) @ self.reinforcer)
        return self._in_order(events)

    def _in_order(self, events: list[np.ndarray]) -> np.ndarray:
        """Integrate over where in the tick the events fell, by Van Loan's block exponential."""
        size = len(events) + 1
        blocks = np.zeros((len(self._flow), size, 3, size, 3), self._flow.dtype)
        factor = 1.0
        for index in range(size):
            blocks[:, index, :, index] = self._flow - self._response
        for index, event in enumerate(events):
            # Scaled up, or the corner that we want would drown in the rounding of the rest.
            scale = event.real.max() / len(events)
            blocks[:, index, :, index + 1] = event / scale
            factor *= scale
        return factor * expm(blocks.reshape(-1, 3 * size, 3 * size))[:, :3, -3:]
