"""The chain within one tick: the probability of its events and of the state that follows.

Every function takes rows of values in the order of `Values`, and returns a 3 x 3 matrix (from
state, to state) for each row. Values are complex, so that an imaginary step gives exact
derivatives.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simbouts.compiling import kernel

STATES = ("disengaged", "visit", "consumption")
DISENGAGED, VISIT, CONSUMPTION = range(3)
_IDENTITY = np.eye(3)


class Values(NamedTuple):
    """Rates per second, and the probability that a reinforcer starts consumption."""

    engage_rate: float
    disengage_rate: float
    visit_response_rate: float
    disengaged_response_rate: float
    finish_rate: float
    p_consume: float


@kernel()
def _series(jumps: np.ndarray, events: np.ndarray, parents: np.ndarray, terms: int) -> np.ndarray:
    """Sum the power series that solves X[n]' = X[n] jumps + X[parents[n]] events[n] over a tick."""
    term = np.zeros(events.shape, np.complex128)
    total = np.zeros(events.shape, np.complex128)
    for row in range(len(jumps)):
        for i in range(3):
            term[0, row, i, i] = total[0, row, i, i] = 1.0
            for power in range(1, terms):
                for n in range(parents.size - 1, -1, -1):
                    own = (term[n, row, i, 0], term[n, row, i, 1], term[n, row, i, 2])
                    for j in range(3):
                        value = 0j
                        for k in range(3):
                            value += own[k] * jumps[row, k, j]
                            if n:
                                value += term[parents[n], row, i, k] * events[n, row, k, j]
                        term[n, row, i, j] = value * (1 / power)
                        total[n, row, i, j] += term[n, row, i, j]
    return total


class Tick:
    """One tick of a clock, under several sets of values at once."""

    def __init__(self, values: np.ndarray, clock: str, length: float) -> None:
        values = values.astype(complex)
        engage, disengage, in_visit, disengaged, finish = values[:, :5].T * length
        self._steps = clock == "steps"
        self.identity, self._flow, self._response = np.zeros((3, len(values), 3, 3), complex)
        self.identity += _IDENTITY
        for source, target, rate in (
            (DISENGAGED, VISIT, engage),
            (VISIT, DISENGAGED, disengage),
            (CONSUMPTION, DISENGAGED, finish),
        ):
            self._flow[:, source, source], self._flow[:, source, target] = -rate, rate
        self._response[:, VISIT, VISIT] = in_visit
        # The visit is by definition the state with more responding, so labels cannot swap.
        slower = np.where(disengaged.real <= in_visit.real, disengaged, in_visit)
        self._response[:, DISENGAGED, DISENGAGED] = slower
        consume = values[:, 5]
        self._unfed = self.identity + self._flow if self._steps else self.identity
        self.reinforcer = (1 - consume)[:, None, None] * self._unfed
        self.reinforcer[:, :, CONSUMPTION] += consume[:, None]

    def matrices(self, patterns: Sequence[Sequence[int]], in_visit: int = -1) -> list[np.ndarray]:
        """Return the matrix of a tick with each of these patterns (see `Record.patterns`).

        With `in_visit`, only paths count on which that response of the tick came from a visit.
        """
        responses = [self._response] * max(count for count, _ in patterns)
        if in_visit >= 0:
            responses[in_visit] = self._response * (np.arange(3) == VISIT)
        if self._steps:
            outputs, moves = (
                [self.identity - self._response, *responses],
                [self._unfed, self.reinforcer],
            )
            return [outputs[count] @ moves[fed] for count, fed in patterns]
        # Sequence n is the first n responses. Those that end in a reinforcer branch off them.
        events, parents, wanted = [self.identity, *responses], [0, *range(len(responses))], []
        for count, fed in patterns:
            wanted.append(len(events) if fed else count)
            if fed:
                events.append(events[count] @ self.reinforcer)
                parents.append(parents[count])
        return list(self._integrated(np.array(events), np.array(parents))[wanted])

    def _integrated(self, events: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """Integrate over where in the tick the events fell, by uniformization.

        No term is negative, so even the rarest pattern keeps its digits.
        """
        silent = self._flow - self._response
        pace = -silent.real.min()
        terms = int(pace + 8 * np.sqrt(pace)) + 12 + parents.size
        return np.exp(-pace) * _series(silent + pace * self.identity, events, parents, terms)
