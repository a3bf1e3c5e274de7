"""Bouts of a rhythmic action, such as licking.

A rhythm makes a peak of IRTs so narrow that a mixture gives its other limb everything else: double
contacts, missed beats and pauses alike. That limb is a skirt round the peak, and a third limb often
adds nothing, because the skirt runs smoothly into the pauses. So the fit only finds the beat, and a
pause is an IRT that is longer than several beats.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from simbouts.analysis.fits import SKIRT_SHARE, BoutFit, Measured, fit_sample, share_below
from simbouts.analysis.mixtures import Mixture
from simbouts.analysis.options import checked
from simbouts.analysis.samples import Sample, sample

RHYTHMIC = "rhythmic"
# A beat holds this share of the IRTs, has at most this SD of log IRT, and lasts at most this many
# seconds. A slower peak is timing, as on DRL.
_LEAST_SHARE, _WIDEST, _SLOWEST = 1 / 3, 0.5, 1.0
# Beside a beat as sharp as this, the other limb is a skirt once this share of it is shorter.
_SHARP, _OVERLAP = 0.3, 0.01


@dataclass(frozen=True)
class Rhythm(Mixture):
    """Up to `pause_criterion`, the beat's log-normal limb and then its skirt. Beyond it, pauses,
    whose excess over the criterion is log-normal."""

    pause_criterion: float
    pause_share: float
    pause_scale: float
    pause_sigma: float

    def survivor(self, times: ArrayLike) -> np.ndarray:
        """Return the probability that the clock shows an IRT longer than each of `times`."""
        at = np.array(times, dtype=float)
        beyond = super().survivor(self.pause_criterion)
        within = np.maximum(super().survivor(at) - beyond, 0) / (1 - beyond)
        limb = np.array([[1.0], [self.pause_scale], [self.pause_sigma]])
        pauses = Mixture("lognormal", limb, _excess_clock(self.resolution), self.resolution, 0)
        share = self.pause_share
        return (1 - share) * within + share * pauses.survivor(at - self.pause_criterion)

    def between_bout_probability(self, irts: ArrayLike) -> np.ndarray:
        """Return 1 for each pause and 0 for each other IRT."""
        return np.heaviside(np.array(irts, dtype=float) - self.pause_criterion - 1e-9, 0.0)

    def criterion(self, name: str | float = "crossing") -> float:
        """Return the time that an IRT must exceed to end a bout. All named criteria agree."""
        name = checked("criterion", name)
        return self.pause_criterion if isinstance(name, str) else name


@dataclass(frozen=True, repr=False)
class RhythmFit(Measured, Rhythm):
    """A rhythm with its measures, which are counted from the IRTs and owe nothing to its curve."""

    reason: str
    confidence: float
    pause_count: int
    _logs: list[list[float]] = field(repr=False)
    _sample: Sample = field(repr=False)


def _excess_clock(tick: float) -> str:
    """A pause exceeds the criterion by a whole number of ticks, at least one."""
    return "steps" if tick else "exact"


def _beat(fit: BoutFit) -> int | None:
    """Return which of two log-normal limbs is a beat, if either is."""
    limbs = zip(*fit.parameters.tolist(), strict=True)
    beats = [
        (sigma, limb)
        for limb, (share, median, sigma) in enumerate(limbs)
        if share >= _LEAST_SHARE and sigma <= _WIDEST and fit.resolution < median <= _SLOWEST
    ]
    return min(beats)[1] if beats else None


def has_skirt(rhythm: Rhythm) -> bool:
    """Whether the other limb reaches under the beat, and so cannot stand for the pauses."""
    (_, beat, sigma), (_, median, spread) = rhythm.parameters.T.tolist()
    return share_below(beat, median, spread) > (_OVERLAP if sigma <= _SHARP else SKIRT_SHARE)


def _mean_pause(pauses: Sample, criterion: float) -> tuple[float, float]:
    """Return the mean of a Kaplan-Meier curve of excesses, and the standard error of its log."""
    excess, longer = pauses.survivor()
    shares = -np.diff(np.append(longer, 0.0), prepend=1.0)
    times = criterion + np.append(excess, pauses.table[0].max())
    mean = shares @ times
    if pauses.size < 2:
        return mean, math.inf
    # A sample of pauses seldom holds the longest, so their spread is also judged as that of a
    # log-normal. Only its upper half is measured: an excess near zero says nothing of the tail.
    logs = np.log(times - criterion)
    upper = np.maximum(logs - logs[shares.cumsum().searchsorted(0.5 - 1e-9)], 0)
    spread = 2 * shares @ upper**2
    lognormal = spread + spread**2 / 2
    variance = max(shares @ (times / mean - 1) ** 2, lognormal)
    return mean, math.sqrt(variance / (pauses.size - 1))


def fit_rhythm(fit: BoutFit, data: Sample, beats: float) -> RhythmFit | None:
    """Take as pauses the IRTs of over so many beats. None if two log-normal limbs show no beat."""
    if (limb := _beat(fit)) is None:
        return None
    tick, criterion = data.tick, beats * fit.scales[limb]
    criterion = math.floor(criterion / tick) * tick if tick else criterion
    times, counts, _ = data.table
    is_long, is_irt = times > criterion + tick / 2, np.arange(times.size) < data.completed
    complete, cut = (
        np.repeat(times[rows] - criterion, counts[rows].astype(int))
        for rows in (is_long & is_irt, is_long & ~is_irt)
    )
    times, counts = times[is_irt & ~is_long], counts[is_irt & ~is_long]
    times[: data.strays] = data.stray_mean
    within, between = counts.sum(), complete.size + cut.size
    logs = [[math.nan] * 3] * 2
    median, sigma, reason = math.nan, math.nan, "no pause in the rhythm"
    if complete.size and counts @ times:
        pauses = sample(complete, cut, _excess_clock(tick), tick, None)
        _, median, sigma = fit_sample(pauses, "lognormal", 1, fit.confidence).parameters[:, 0]
        mean = counts @ times / within
        error = math.sqrt(counts @ (times / mean - 1) ** 2) / within
        mean_pause, pause_error = _mean_pause(pauses, criterion)
        logs = [
            [-math.log(mean), -math.log(mean_pause), math.log(within / between)],
            [error, pause_error, math.sqrt(1 / within + 1 / between)],
        ]
        reason = ""
    return RhythmFit(
        "lognormal",
        fit.parameters.take([limb, 1 - limb], axis=1),
        fit.clock,
        tick,
        1,
        criterion,
        between / (within + between),
        median,
        sigma,
        reason,
        fit.confidence,
        complete.size,
        logs,
        data,
    )
