"""Animals whose IRTs come from a known distribution, made without the simulator."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import xarray as xr

from simbouts import dataset

Draw = Callable[[np.random.Generator, int], np.ndarray]
_TYPES = (dataset.EventType("response"),)


@dataclass(frozen=True)
class TwoLimbs:
    """Two limbs with these mean IRTs, in s: exponential, or log-normal if `sigma` is given."""

    within: float = 0.5
    between: float = 5.0
    length: float = 4.0
    refractory: float = 0.0
    sigma: float = 0.0

    @property
    def truth(self) -> dict[str, float]:
        """The three measures."""
        return {
            "within_bout_rate": 1 / self.within,
            "bout_initiation_rate": 1 / self.between,
            "bout_length": self.length,
        }

    def __call__(self, rng: np.random.Generator, size: int) -> np.ndarray:
        mean = np.where(rng.random(size) < 1 / self.length, self.between, self.within)
        if self.sigma:
            return mean * rng.lognormal(-(self.sigma**2) / 2, self.sigma, size)
        return self.refractory + rng.exponential(mean - self.refractory)


@dataclass(frozen=True)
class Licks:
    """Bursts of licks at a steady beat, some missed and some counted twice, between pauses.

    A pause lasts `least_pause` plus a log-normal time with this median and SD of its log.
    """

    length: float = 20.0
    beat: float = 0.15
    missed: float = 0.03
    doubled: float = 0.05
    least_pause: float = 0.5
    pause: float = 2.0
    pause_sigma: float = 1.2

    @property
    def truth(self) -> dict[str, float]:
        """The three measures."""
        mean_pause = self.least_pause + self.pause * np.exp(self.pause_sigma**2 / 2)
        return {
            "within_bout_rate": 1 / (self.beat * (1 + self.missed - 0.6 * self.doubled)),
            "bout_initiation_rate": 1 / mean_pause,
            "bout_length": self.length,
        }

    def __call__(self, rng: np.random.Generator, size: int) -> np.ndarray:
        chances = [1 - self.missed - self.doubled, self.missed, self.doubled]
        kind = rng.choice(3, size, p=chances)
        beats = np.choose(kind, [1.0, 2.0, rng.uniform(0.1, 0.7, size)])
        within = self.beat * beats * rng.lognormal(-(0.1**2) / 2, 0.1, size)
        pauses = self.least_pause + self.pause * rng.lognormal(0, self.pause_sigma, size)
        return np.where(rng.random(size) < 1 / self.length, pauses, within)


def with_bounces(draw: Draw, share: float) -> Draw:
    """Let this share of the responses close the switch again 2 to 15 ms later."""

    def bouncing(rng: np.random.Generator, size: int) -> np.ndarray:
        times = np.append(0, draw(rng, size).cumsum())
        again = times[rng.random(times.size) < share]
        return np.diff(np.sort(np.append(times, again + rng.uniform(0.002, 0.015, again.size))))

    return bouncing


def recording(irts: Iterable[np.ndarray], tick: float, first: int = 0) -> xr.Dataset:
    """Return an animal for each set of IRTs, its times rounded to `tick` (0: exact)."""
    sessions = []
    for number, own in enumerate(irts, start=first):
        time = np.append(0, own.cumsum())
        time = np.rint(time / tick) * tick if tick else time
        sessions.append(
            dataset.Session(
                animal=f"A{number}",
                time=time,
                event=np.zeros(time.size, dtype=np.int16),
                types=_TYPES,
                duration=time[-1],
                resolution=tick,
                clock="rounded" if tick else "exact",
                stop="last_event",
            )
        )
    return dataset.from_sessions(sessions)


def cohort(draw: Draw, irts: int, tick: float, animals: int, seed: int) -> Iterator[xr.Dataset]:
    """Yield a cohort in blocks, for `analyze_blocks`."""
    rng, step = np.random.default_rng(seed), max(2_000_000 // irts, 1)
    for first in range(0, animals, step):
        yield recording((draw(rng, irts) for _ in range(min(step, animals - first))), tick, first)
