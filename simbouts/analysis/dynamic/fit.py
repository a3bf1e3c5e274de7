"""Fit the dynamic bi-exponential model by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simbouts.analysis.dynamic.terms import (
    CENSORED,
    COMPLETE,
    STRAY,
    Series,
    Values,
    height_and_gradient,
    limb_rates,
    log_likelihoods,
    log_terms,
    pooled,
)
from simbouts.analysis.fits import MEASURES, checked_sample
from simbouts.analysis.hidden.rates import rough_mixtures
from simbouts.analysis.likelihood import VALUE
from simbouts.analysis.limbs import ROUNDED, STEPS
from simbouts.analysis.options import Settings, settings
from simbouts.analysis.per_animal import Estimates, estimates_table
from simbouts.analysis.profile_likelihood import Parameter, Peak, Surface
from simbouts.analysis.verdicts import NO_BOUTS, bout_verdict
from simbouts.errors import InputError, unknown

# The paper's letter for each thing that can decay; w stands for omega.
DECAY_RATES = {"q": "bout_length_decay", "b": "initiation_decay", "w": "within_bout_decay"}
DECAYS = ("qbw", "qb", "qw", "bw", "q", "b", "w", "none")
_JUST_BELOW = 1 - 1e-5
_ONE_LIMB = "The IRTs show one limb, not two, so no bouts are there to change."


@dataclass(frozen=True)
class DecayFit(Estimates):
    """A fitted dynamic model. The three bout measures are those at time 0."""

    decay: str
    log_likelihood: float
    aic: float
    bic: float
    interval_count: int
    confidence: float = field(repr=False)
    series: Series = field(repr=False)
    surface: Surface = field(repr=False)
    peak: Peak = field(repr=False)

    def pointwise(self, free: np.ndarray, part: slice = slice(None)) -> np.ndarray:
        """Return the log-likelihood of each interval, for each row of the free parameters."""
        start, length, kind, clock, tick, _ = self.series
        series = Series(start[part], length[part], kind[part], clock, tick)
        return log_terms(free @ _fills(self.surface.names), series)

    def heights(self, free: np.ndarray) -> np.ndarray:
        """Return the log-likelihood of all intervals, for each row of the free parameters."""
        return log_likelihoods(free @ _fills(self.surface.names), self.series)

    def at(self, times: ArrayLike) -> pd.DataFrame:
        """Return the three bout measures at these times, in s."""
        time = np.atleast_1d(np.asarray(times, dtype=float))
        omega, b, refractory = limb_rates(
            self.within_bout_rate, self.bout_initiation_rate, self.refractory_period
        )
        omega_t = omega * np.exp(-self.within_bout_decay * time)
        b_t = b * np.exp(-self.initiation_decay * time)
        stay_t = (1 - 1 / self.bout_length) * np.exp(-self.bout_length_decay * time)
        columns = (*(rate / (1 + rate * refractory) for rate in (omega_t, b_t)), 1 / (1 - stay_t))
        return pd.DataFrame(dict(zip(MEASURES, columns, strict=True)), pd.Index(time, name="time"))


def _fills(names: list[str]) -> np.ndarray:
    """Return the matrix that turns these free parameters into `Values`, with the others zero."""
    return np.eye(len(Values._fields))[[Values._fields.index(name) for name in names]]


def _surface(series: Series, decay: str, longest_refractory: float) -> Surface:
    span, longest = series.start.max(), series.length.max()
    fastest = 20 / (series.tick or series.length[series.length > 0].min())
    limit = np.inf
    if series.clock == STEPS:
        fastest, limit = _JUST_BELOW / series.tick, 1 / series.tick
    parameters = [
        Parameter("within_bout_rate", 0.01 / longest, fastest, limit=limit),
        Parameter("bout_initiation_rate", 0.01 / longest, fastest, limit=limit),
        Parameter("bout_length", 1.0, 100.0 * series.start.size),
        *(
            Parameter(name, 0.0, 100 / span, offset=1 / span)
            for letter, name in DECAY_RATES.items()
            if letter in decay
        ),
    ]
    if longest_refractory:
        high = longest_refractory * _JUST_BELOW
        parameters.append(Parameter("refractory_period", 0.0, high, high, longest_refractory))
    return _with_gradient(series, parameters)


def _with_gradient(series: Series, parameters: Sequence[Parameter]) -> Surface:
    names = [parameter.name for parameter in parameters]
    fills, fixed = _fills(names), np.zeros(len(Values._fields))
    if "bout_length" not in names:
        column = Values._fields.index
        fixed[column("bout_length")] = 1
        fills[names.index("bout_initiation_rate"), column("within_bout_rate")] = 1

    def likelihood(free: np.ndarray) -> tuple[float, np.ndarray]:
        height, gradient = height_and_gradient(free @ fills + fixed, series)
        return height, fills @ gradient

    return Surface(parameters, likelihood)


def check_decay(decay: str) -> None:
    """Refuse a name that is not one of the dynamic models."""
    if decay not in DECAYS:
        raise unknown("decay model", decay, DECAYS)


def fit_decay(
    irts: ArrayLike,
    starts: ArrayLike | None = None,
    decay: str = "qb",
    resolution: float | None = None,
    *,
    clock: str | None = None,
    censored: ArrayLike = False,
    refractory: bool = False,
    confidence: float = 0.95,
) -> DecayFit:
    """Fit Yamada & Kanemura's Eqs. 6-8. With only IRTs and starts, it is their continuous form.

    starts: when each IRT began, in s. By default each begins as the last ends, from 0.
    decay: what decays: any of q (bout length), b (initiation) and w (within-bout rate), or none.
    resolution, clock: as in `fit_bouts`.
    censored: true for each interval that was cut short, such as the last of a session.
    refractory: add a shortest possible IRT, which real animals need.
    """
    chosen = settings(confidence=confidence, family="refractory" if refractory else "exponential")
    check_decay(decay)
    return DecayFitter(irts, starts, censored, resolution, clock, chosen).fit(decay)


def _checked(
    irts: ArrayLike, starts: ArrayLike | None, censored: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    try:
        length = np.array(irts, dtype=float, ndmin=1)
        start = np.cumsum(length) - length if starts is None else np.array(starts, dtype=float)
        cut = np.broadcast_to(censored, length.shape)
    except (TypeError, ValueError):
        raise InputError("Give IRTs and starts in seconds, and one `censored` for each.") from None
    if cut.dtype != bool:
        raise InputError("censored must be true or false for each interval, not a list of lengths.")
    if start.shape != length.shape or not (np.isfinite(start) & (start >= 0)).all():
        raise InputError("Each IRT needs a length and a start, finite and not negative.")
    return length, start, cut


class DecayFitter:
    """Checked intervals, and the work that all their models share.

    A whole-step clock has no refractory period.
    """

    def __init__(
        self,
        irts: ArrayLike,
        starts: ArrayLike | None,
        censored: ArrayLike,
        resolution: float | None,
        clock: str | None,
        chosen: Settings,
    ) -> None:
        length, start, cut = _checked(irts, starts, censored)
        if (count := np.count_nonzero(~cut)) < chosen.min_irts:
            raise InputError(f"There are only {count} IRTs; {chosen.min_irts} are needed.")
        if not np.ptp(start):
            raise InputError("All the IRTs start at one time, so they show no change.")
        refractory = chosen.family != "exponential" and clock != "steps"
        stray_share = chosen.stray_share if refractory else None
        table = checked_sample(length[~cut], resolution, clock, length[cut], stray_share)
        verdict = bout_verdict(
            length[~cut], resolution, clock=clock, censored=length[cut], analysis=chosen
        )
        if verdict == NO_BOUTS:
            raise InputError(_ONE_LIMB)
        if table.tick:
            length = np.rint(length / table.tick) * table.tick
        self._guesses = list(rough_mixtures(length[~cut], 0.7 / (table.tick or length[~cut].min())))
        shortest = table.table[VALUE, 0]
        kind = np.where(cut, CENSORED, COMPLETE)
        if table.strays:
            kind[~cut & (length <= shortest + table.tick / 2)] = STRAY
            length[kind == STRAY] = shortest
        self._series = Series(start, length, kind, table.clock, table.tick)
        self._longest_refractory = (shortest + table.tick * (table.clock == ROUNDED)) * refractory
        sketch = pooled(self._series)
        self._sketch = sketch if 3 * sketch.start.size < start.size else None
        self._count, self._stray_spread, self._chosen = count, table.stray_spread, chosen

    def fit(self, decay: str) -> DecayFit:
        """Fit one of `DECAYS`."""
        series, chosen = self._series, self._chosen
        surface = _surface(series, decay, self._longest_refractory)
        slight = 1 / series.start.max()
        rest = (slight / 10, slight, 0.0, self._longest_refractory / 2)
        values = [Values(*guess, *rest) for guess in self._guesses]
        peak = self._peak(surface, [[getattr(row, n) for n in surface.names] for row in values])
        # As in `analyze`, too few IRTs to decide keep their estimates, with wide intervals.
        if self._count >= chosen.decisive_irts and self._gain_over_one_limb(peak) <= 0:
            raise InputError(_ONE_LIMB)
        log_likelihood, free = peak.log_likelihood + self._stray_spread, len(surface.names)
        return DecayFit(
            estimates=_estimates(surface, peak, chosen.confidence),
            decay=decay,
            log_likelihood=log_likelihood,
            aic=2 * free - 2 * log_likelihood,
            bic=np.log(self._count) * free - 2 * log_likelihood,
            interval_count=series.length.size,
            confidence=chosen.confidence,
            series=series,
            surface=surface,
            peak=peak,
        )

    def _peak(self, surface: Surface, starts: list[list[float]]) -> Peak:
        sketch = _with_gradient(self._sketch, surface.parameters) if self._sketch else None
        return surface.maximise(starts, sketch)

    @cached_property
    def _one_limb(self) -> Peak:
        """The peak of one limb that slows over time. Pooled over time, it passes for two."""
        series = self._series
        full = _surface(series, "b", self._longest_refractory)
        kept = [p for p in full.parameters if p.name not in ("within_bout_rate", "bout_length")]
        start = [1 / series.length.mean(), 1 / series.start.max(), self._longest_refractory / 2]
        return self._peak(_with_gradient(series, kept), [start[: len(kept)]])

    def _gain_over_one_limb(self, two_limbs: Peak) -> float:
        """Return the BIC of one limb less that of the peak."""
        extra = two_limbs.place.size - self._one_limb.place.size
        gain = two_limbs.log_likelihood - self._one_limb.log_likelihood
        return 2 * gain - extra * np.log(self._series.length.size)


def _estimates(surface: Surface, peak: Peak, confidence: float) -> pd.DataFrame:
    found = Values(**dict(zip(surface.names, surface.values(peak.place), strict=True)))
    if found.bout_initiation_rate >= found.within_bout_rate or surface.at_bound(peak.place)[2]:
        raise InputError(_ONE_LIMB)
    # Beyond its cap the refractory period changes nothing, so the search may stop anywhere there.
    found = found._replace(refractory_period=limb_rates(*found[:2], found.refractory_period)[2])
    ends = surface.intervals(peak, confidence, *([name] for name in surface.names))
    ends["bout_length"] = max(ends["bout_length"][0], 1.0), ends["bout_length"][1]
    return estimates_table(
        {name: (value, *ends.get(name, (np.nan,) * 2)) for name, value in found._asdict().items()}
    )
