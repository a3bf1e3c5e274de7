"""Fit one IRT model to one set of IRTs."""

import functools
import itertools
import math
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simbouts import checks
from simbouts.analysis.distances import Distances, distances
from simbouts.analysis.estimation import estimate, parameter_count
from simbouts.analysis.limbs import CLOCKS, FAMILIES
from simbouts.analysis.mixtures import Mixture
from simbouts.analysis.options import checked, settings
from simbouts.analysis.samples import Sample, sample
from simbouts.errors import InputError

MEASURES = ("within_bout_rate", "bout_initiation_rate", "bout_length")
# Each kind's family and number of limbs.
KINDS = {
    "exponential": ("exponential", 1),
    "biexponential": ("exponential", 2),
    "triexponential": ("exponential", 3),
    "refractory": ("refractory", 2),
    "lognormal": ("lognormal", 2),
}
_MOST_LIMBS = 4
# Limbs whose means are closer than this are one limb.
_DISTINCT = 1.05
# Of an exponential limb 3 times slower than another, this share is below the other's median. A slow
# log-normal limb that reaches further down is a skirt: it holds short IRTs as well as pauses.
SKIRT_SHARE = 1 - 0.5 ** (1 / 3)
SKIRT = "the slow limb is only a skirt round the fast one"
_RIVAL_CUTS, _NEARLY_AS_LIKELY = (0.3, 0.6, 0.8, 0.93), 3.0
_CLOCK_NAMES = {code: name for name, code in CLOCKS.items()}


class Measured(Mixture):
    """The three measures of a fit, with their intervals, and its distance from the data."""

    reason: str
    confidence: float
    _logs: list[list[float]]  # the logs of the two rates and of (bout length - 1); their errors
    _sample: Sample

    def _measure(self, index: int, errors: float = 0.0) -> float:
        if self.reason:
            return math.nan
        if not self.within_limbs and index != 1:
            return 1.0 if index == 2 else math.nan
        log = self._logs[0][index] + (errors * self._logs[1][index] if errors else 0.0)
        return (math.inf if log > 700 else math.exp(log)) + (index == 2)

    @property
    def within_bout_rate(self) -> float:
        """1 / the mean within-bout IRT, refractory period included."""
        return self._measure(0)

    @property
    def bout_initiation_rate(self) -> float:
        """1 / the mean between-bout IRT, refractory period included."""
        return self._measure(1)

    @property
    def bout_length(self) -> float:
        """Responses per bout, the first included."""
        return self._measure(2)

    def interval(self, measure: str) -> tuple[float, float]:
        """Return the confidence interval of one of the three measures."""
        index = MEASURES.index(checks.one_of(measure, "measure", MEASURES))
        errors = _errors(self.confidence)
        return self._measure(index, -errors), self._measure(index, errors)

    @property
    def separation(self) -> float:
        """The mean between-bout IRT over the mean within-bout IRT."""
        return self.within_bout_rate / self.bout_initiation_rate

    @property
    def least_separation(self) -> float:
        """A one-sided 95% lower limit of `separation`. It errs low, as the rates vary together."""
        return self.separation * math.exp(-_errors(0.9) * math.hypot(*self._logs[1][:2]))

    @property
    def irt_count(self) -> int:
        """The number of IRTs, censored intervals aside."""
        return self._sample.size

    @functools.cached_property
    def _distances(self) -> Distances:
        return distances(self, self._sample)

    @property
    def ks_distance(self) -> float:
        """The largest gap between the fitted survivor curve and the data's (Kaplan-Meier)."""
        return self._distances.ks

    @property
    def tail_distance(self) -> float:
        """The share of the time that the fit misplaces in its tail; 0 if chance explains it."""
        return self._distances.tail


@dataclass(frozen=True, repr=False)
class BoutFit(Measured):
    """A fitted IRT model. Rates are per second.

    If the data do not hold as many limbs as were asked for, `reason` says so and the three
    measures are NaN.
    """

    means: np.ndarray
    log_likelihood: float
    reason: str
    confidence: float
    _logs: list[list[float]] = field(repr=False)
    _sample: Sample = field(repr=False)

    @property
    def parameter_count(self) -> int:
        """The number of free parameters."""
        return parameter_count(FAMILIES[self.family], self.means.size)

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.parameter_count - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """The Bayesian information criterion."""
        return math.log(self.irt_count) * self.parameter_count - 2 * self.log_likelihood

    def __repr__(self) -> str:
        head = f"BoutFit({self.means.size} {self.family} limbs, {self.irt_count} IRTs"
        shown = [
            "{}={:.4g} [{:.4g}, {:.4g}]".format(name, getattr(self, name), *self.interval(name))
            for name in MEASURES
        ]
        return f"{head}: {self.reason or ', '.join(shown)})"


@functools.cache
def _errors(confidence: float) -> float:
    return NormalDist().inv_cdf((1 + confidence) / 2)


@functools.cache
def _cuts(limbs: int) -> np.ndarray:
    """For each start, the shares of the sorted IRTs at which one limb gives way to the next."""
    shares = (0.15, 0.6, 0.93) if limbs == 2 else (0.1, 0.3, 0.55, 0.75, 0.9, 0.98)
    return np.array(list(itertools.combinations(shares, limbs - 1)), dtype=float)


def share_below(time: float, median: float, sigma: float) -> float:
    """Return the share of a log-normal limb that is shorter than `time`."""
    return math.erfc(math.log(median / time) / sigma / math.sqrt(2)) / 2


def _is_skirt(mixture: np.ndarray, within: int) -> bool:
    limbs = mixture.T.tolist()
    slow, fast_median = limbs[within:], limbs[within - 1][1]
    below = sum(share * share_below(fast_median, *shape) for share, *shape in slow)
    return below > SKIRT_SHARE * sum(limb[0] for limb in slow)


def fit_sample(
    data: Sample, family: str, limbs: int, confidence: float, within_limbs: int = 1
) -> BoutFit:
    """Fit tabulated IRTs. A skirt gives way to two distinct limbs that fit nearly as well."""
    within = min(within_limbs, limbs - 1)
    best = _climbed(data, family, _cuts(limbs), confidence, within)
    if best.reason != SKIRT or limbs != 2:
        return best
    rivals = (_climbed(data, family, np.array([[cut]]), confidence, 1) for cut in _RIVAL_CUTS)
    least = best.log_likelihood - _NEARLY_AS_LIKELY
    plausible = [fit for fit in rivals if not fit.reason and fit.log_likelihood > least]
    return max(plausible, key=lambda fit: fit.log_likelihood, default=best)


def _climbed(
    data: Sample, family: str, cuts: np.ndarray, confidence: float, within: int
) -> BoutFit:
    value, supported, mixture, means, logs = estimate(FAMILIES[family], cuts, within, *data[:7])
    reason = ""
    if means.size > 1:
        order = means.argsort()
        mixture, means = mixture.take(order, axis=1), means[order]
        if not supported:
            reason = "a limb holds too few IRTs, or has no width that the data can fix"
        elif any(slow < _DISTINCT * fast for fast, slow in itertools.pairwise(means.tolist())):
            reason = "two limbs have the same mean"
        elif family == "lognormal" and _is_skirt(mixture, within):
            reason = SKIRT
    clock, value = _CLOCK_NAMES[data.clock], value + data.stray_spread
    return BoutFit(
        family,
        mixture,
        clock,
        data.tick,
        within,
        means,
        value,
        reason,
        confidence,
        logs.tolist(),
        data,
    )


def _checked_times(values: ArrayLike, what: str) -> np.ndarray:
    try:
        times = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"The {what} must be numbers, in seconds.") from None
    if times.ndim != 1:
        raise InputError(f"The {what} must be one list of seconds, not of shape {times.shape}.")
    if times.size and not 0 <= times.min() <= times.max() < math.inf:
        raise InputError(f"Some {what} are negative, infinite or missing. Remove them.")
    return times


def checked_sample(
    irts: ArrayLike,
    resolution: float | None,
    clock: str | None,
    censored: ArrayLike,
    stray_share: float | None,
) -> Sample:
    """Check a user's IRTs against their clock, and tabulate them."""
    times, cut = _checked_times(irts, "IRTs"), _checked_times(censored, "censored intervals")
    tick = 0.0 if resolution is None else checks.number(resolution, "resolution", 0)
    clock = checks.one_of(clock or ("rounded" if tick else "exact"), "clock", CLOCKS)
    if (clock == "exact") != (tick == 0):
        raise InputError(f"The {clock} clock {'takes no' if tick else 'needs a'} resolution.")
    if tick:
        ticks = np.rint(times / tick)
        if times.size and abs(times / tick - ticks).max() > 0.25:
            raise InputError(
                f"The IRTs are not multiples of resolution={tick}. Give the clock's tick in their "
                "unit, or no resolution for exact times."
            )
        times, cut = ticks * tick, np.rint(cut / tick) * tick
    if clock != "rounded" and (zeros := times.size - np.count_nonzero(times)):
        raise InputError(
            f"{zeros} IRTs are zero, which the {clock} clock cannot give. If times were rounded, "
            "give only resolution=; if responses were logged twice, remove the zeros."
        )
    if not times.any():
        raise InputError("There are no IRTs above zero to fit.")
    return sample(times, cut[cut > 0], clock, tick, stray_share)


def fit_bouts(
    irts: ArrayLike,
    kind: str = "biexponential",
    resolution: float | None = None,
    *,
    clock: str | None = None,
    censored: ArrayLike = (),
    limbs: int | None = None,
    within_limbs: int = 1,
    stray_share: float | None = None,
    confidence: float = 0.95,
) -> BoutFit:
    """Fit an IRT model by maximum likelihood. The default is Yamada & Kanemura's Eq. 1.

    kind: exponential, biexponential, triexponential, refractory (BERM) or lognormal.
    resolution: the tick, in s, to which times were rounded. With clock="steps" each IRT is
        instead a whole number of such steps, at least one.
    censored: intervals that were cut short, such as the last of a session.
    limbs: up to 4, in place of the kind's own number. The fastest `within_limbs` lie within bouts.
    stray_share: this share of the shortest IRTs count only as being that short. Unless given,
        refractory and log-normal limbs take the default analysis's share, and the others none.
    """
    family, count = KINDS[checks.one_of(kind, "kind of fit", KINDS)]
    count = count if limbs is None else checks.whole(limbs, "limbs", 1, _MOST_LIMBS)
    within_limbs = checks.whole(within_limbs, "within_limbs", 1, max(count - 1, 1))
    if stray_share is None and family != "exponential":
        stray_share = settings().stray_share
    if stray_share is not None:
        stray_share = checked("stray_share", stray_share) or (
            0.0 if family == "refractory" else None
        )
    data = checked_sample(irts, resolution, clock, censored, stray_share)
    needed = 2 * parameter_count(FAMILIES[family], count)
    if data.size < needed:
        raise InputError(f"{data.size} IRTs are too few for this fit. It needs at least {needed}.")
    return fit_sample(data, family, count, checked("confidence", confidence), within_limbs)


def compare_fits(irts: ArrayLike, resolution: float | None = None, **options: Any) -> pd.DataFrame:
    """Fit one to three limbs of each family, and return a row for each, the best by BIC first.

    `options` are those of `fit_bouts`. All the fits treat the shortest IRTs alike.
    """
    options.setdefault("stray_share", settings().stray_share)
    columns = (
        "parameter_count",
        "log_likelihood",
        "aic",
        "bic",
        "ks_distance",
        "tail_distance",
        *MEASURES,
        "reason",
    )
    rows = []
    for family, limbs in itertools.product(FAMILIES, (1, 2, 3)):
        fit = fit_bouts(irts, family, resolution, limbs=limbs, **options)
        rows.append({"family": family, "limbs": limbs} | {n: getattr(fit, n) for n in columns})
    return pd.DataFrame(rows).sort_values("bic", ignore_index=True)
