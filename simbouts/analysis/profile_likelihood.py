"""Climb a likelihood within bounds, and give intervals that hold at those bounds too."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import ndtri

# Below this standard error of a logarithm, Wald and profile intervals are as good as the same.
_QUADRATIC_ERROR = 0.1

Likelihood = Callable[[np.ndarray], tuple[float, np.ndarray]]


class Parameter(NamedTuple):
    """A parameter searched from `low` to `high`, on the scale log(value + offset).

    An offset lets it reach zero. `limit` is what an interval that runs into `high` ends at.
    """

    name: str
    low: float
    high: float
    offset: float = 0.0
    limit: float = np.inf


class Peak(NamedTuple):
    """A maximum: its place on the search scale, and its height."""

    place: np.ndarray
    log_likelihood: float


class Surface:
    """A log-likelihood, given as a function from values to its height and gradient."""

    def __init__(self, parameters: Sequence[Parameter], likelihood: Likelihood) -> None:
        self.parameters = parameters
        self.names = [parameter.name for parameter in parameters]
        self._likelihood = likelihood
        self._known: dict[bytes, tuple[float, np.ndarray]] = {}
        self._offset = np.array([parameter.offset for parameter in parameters])
        self._least = np.array([parameter.low for parameter in parameters])
        self.low = np.log(self._least + self._offset)
        self.high = np.log(np.array([parameter.high for parameter in parameters]) + self._offset)

    def values(self, place: np.ndarray) -> np.ndarray:
        """Return the parameters' values at one or many places on the search scale."""
        return np.where(place <= self.low + 1e-12, self._least, np.exp(place) - self._offset)

    def place(self, values: Sequence[float]) -> np.ndarray:
        """Return the nearest place within the bounds."""
        return np.minimum(np.log(np.maximum(values, self._least) + self._offset), self.high)

    def height(self, place: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the log-likelihood and its gradient on the search scale."""
        if (key := place.tobytes()) not in self._known:
            height, gradient = self._likelihood(self.values(place))
            self._known[key] = height, gradient * np.exp(place)
        return self._known[key]

    def information(self, place: np.ndarray) -> np.ndarray:
        """Return the negative Hessian, from steps that stay within the bounds."""
        steps = np.where(place + 1e-5 > self.high, -1e-5, 1e-5)
        gradient = self.height(place)[1]
        rows = np.array([gradient - self.height(place + step)[1] for step in np.diag(steps)])
        rows /= steps[:, None]
        return (rows + rows.T) / 2

    def climb(
        self, start: np.ndarray, spread: np.ndarray, held: int | None = None, gain: float = 1e-7
    ) -> Peak:
        """Climb, in units of `spread`, until a step gains less than `gain`."""
        low, high = (self.low - start) / spread, (self.high - start) / spread
        if held is not None:
            low[held] = high[held] = 0.0
        base, slope = self.height(start)
        # Setting up the optimiser costs more than a likelihood, so its own test is made first.
        if np.abs(np.clip(slope * spread, low, high)).max() <= np.sqrt(gain):
            return Peak(start, base)

        def depth(units: np.ndarray) -> tuple[float, np.ndarray]:
            height, gradient = self.height(start + units * spread)
            return base - height, -gradient * spread

        options = {"ftol": 0.0, "gtol": np.sqrt(gain), "maxcor": 20, "maxfun": 400}
        bounds = Bounds(low, high)
        found = minimize(
            depth, np.zeros(start.size), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        place = np.clip(start + found.x * spread, self.low, self.high)
        return Peak(place, base - float(found.fun))

    def maximise(self, starts: Iterable[Sequence[float]], sketch: "Surface | None" = None) -> Peak:
        """Return the highest of the peaks that these starting values lead to.

        A `sketch` is a cheap likeness of the surface. It only leads the way to each peak.
        """
        guide, places = sketch or self, [self.place(values) for values in starts]
        spread = _spread(guide.information(places[0]))
        rough = [guide.climb(place, spread, gain=1e-3) for place in places]
        rough.sort(key=lambda peak: -peak.log_likelihood)
        # A sketch may rank two peaks wrongly, so each distinct one is then climbed.
        peaks, tried = [], np.empty((0, spread.size))
        for place, _ in rough if sketch else rough[:1]:
            if (np.abs(tried - place) > spread).any(axis=1).all():
                spread, tried = _spread(guide.information(place)), np.vstack([tried, place])
                peaks.append(self.climb(place, spread))
        return max(peaks, key=lambda peak: peak.log_likelihood)

    def at_bound(self, place: np.ndarray) -> np.ndarray:
        """Return which parameters stand at an end of their range."""
        return (place <= self.low + 1e-8) | (place >= self.high - 1e-8)

    def intervals(
        self, peak: Peak, confidence: float, *families: Sequence[str]
    ) -> dict[str, tuple[float, float]]:
        """Return the intervals of families of parameters that trade off with each other.

        A family gets Wald intervals if all its members are sharp, and otherwise profiles.
        """
        z = float(ndtri((1 + confidence) / 2))
        information = self.information(peak.place)
        covariance = self.covariance(peak, information)
        error = np.sqrt(np.diag(covariance))
        relative_to = self.values(peak.place) / np.exp(peak.place)
        sharp = (error < _QUADRATIC_ERROR * relative_to) & ~self.at_bound(peak.place)
        result = {}
        for family in families:
            members = [self.names.index(name) for name in family]
            for index in members:
                if sharp[members].all():
                    ends = peak.place[index] + z * error[index] * np.array([-1, 1])
                else:
                    spread = _spread(information)
                    ends = [self._profile(peak, index, s * z, covariance, spread) for s in (-1, 1)]
                result[self.names[index]] = self._interval(index, *ends)
        return result

    def covariance(self, peak: Peak, information: np.ndarray) -> np.ndarray:
        """Return the covariance on the search scale, with no standard error far above 1.

        A parameter at a bound is taken as independent, and as steep as the slope there.
        """
        bound = self.at_bound(peak.place)
        steepness = np.maximum(np.diag(information), self.height(peak.place)[1] ** 2)
        information = np.where(bound | bound[:, None], np.diag(steepness), information)
        curvature, axes = np.linalg.eigh(information)
        return (axes / np.maximum(curvature, 1.0)) @ axes.T

    def _interval(self, index: int, low: float, high: float) -> tuple[float, float]:
        parameter = self.parameters[index]
        return (
            0.0 if low <= self.low[index] else float(np.exp(low) - parameter.offset),
            parameter.limit if high >= self.high[index] else float(np.exp(high) - parameter.offset),
        )

    def _profile(
        self, peak: Peak, index: int, signed_z: float, covariance: np.ndarray, spread: np.ndarray
    ) -> float:
        """Return where the root of the profile deviance, nearly a straight line, reaches z."""
        side, z = np.sign(signed_z), abs(signed_z)
        centre = peak.place[index]
        edge = self.high[index] if side > 0 else self.low[index]
        room = abs(edge - centre)
        ridge = side * covariance[index] / covariance[index, index]
        inside, inside_root, inside_place = 0.0, 0.0, peak.place
        outside, outside_root = np.inf, np.inf
        distance = min(z * np.sqrt(covariance[index, index]), 0.5)
        for _ in range(30):
            distance = min(distance, room)
            start = np.clip(inside_place + ridge * (distance - inside), self.low, self.high)
            found = self.climb(start, spread, held=index, gain=1e-4)
            root = np.sqrt(2 * max(peak.log_likelihood - found.log_likelihood, 1e-12))
            if distance == room and root < z:
                return edge
            if abs(root - z) < 0.03:
                return centre + side * min(distance * z / root, room)
            if root < z:
                ridge = (found.place - inside_place) / (distance - inside)
                inside, inside_root, inside_place = distance, root, found.place
            else:
                outside, outside_root = distance, root
            if np.isinf(outside):
                distance *= min(z / root, 3.0)
            elif outside - inside < 0.01 * outside:
                break
            else:
                share = (z - inside_root) / (outside_root - inside_root)
                distance = inside + np.clip(share, 0.15, 0.85) * (outside - inside)
        return centre + side * min(outside, room)


def _spread(information: np.ndarray) -> np.ndarray:
    return 1 / np.sqrt(np.maximum(np.abs(np.diag(information)), 1.0))
