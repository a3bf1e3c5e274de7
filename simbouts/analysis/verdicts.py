"""Whether one set of IRTs shows bouts."""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike

from simbouts.analysis.fits import BoutFit, checked_sample, fit_sample
from simbouts.analysis.options import Analysis, Settings, settings
from simbouts.analysis.samples import Sample

BOUTS, NO_BOUTS, UNDETERMINED = "bouts", "no bouts", "undetermined"


@dataclass(frozen=True)
class Evidence:
    """The best single limb, each family's two limbs, and what they say."""

    single: BoutFit
    double: dict[str, BoutFit]
    bic_gain: float
    separation: float
    verdict: str


def families(chosen: Settings) -> tuple[str, ...]:
    """Return the families that are fitted.

    Two limbs of one family mimic one limb of the other, so a verdict needs both, whichever gives
    the measures. Plain exponential limbs are judged alone, as in the literature.
    """
    return ("exponential",) if chosen.family == "exponential" else ("refractory", "lognormal")


def stray_share(chosen: Settings) -> float | None:
    """Return the share of strays as `sample` takes it."""
    return chosen.stray_share or (None if chosen.family == "exponential" else 0.0)


def weigh(data: Sample, chosen: Settings) -> Evidence:
    """Fit one limb and two, and give the verdict. It does not depend on any other animal."""
    singles = [fit_sample(data, family, 1, chosen.confidence) for family in families(chosen)]
    double = {family: fit_sample(data, family, 2, chosen.confidence) for family in families(chosen)}
    single = min(singles, key=lambda fit: fit.bic)
    best = min(double.values(), key=lambda fit: (bool(fit.reason), fit.bic))
    gain, separation = single.bic - best.bic, best.separation
    apart = separation >= chosen.min_separation
    if apart and gain > chosen.min_bic_gain:
        verdict = BOUTS
    elif data.size >= chosen.decisive_irts and (
        gain <= 0 or not (apart or misfits(single, chosen))
    ):
        verdict = NO_BOUTS
    else:
        verdict = UNDETERMINED
    return Evidence(single, double, gain, separation, verdict)


def misfits(fit: BoutFit, chosen: Settings) -> bool:
    """Whether the fit misses its data by more than is tolerated and more than chance explains."""
    return fit.ks_distance > max(chosen.misfit_distance, 1.36 / math.sqrt(fit.irt_count))


def bout_verdict(
    irts: ArrayLike,
    resolution: float | None = None,
    *,
    clock: str | None = None,
    censored: ArrayLike = (),
    analysis: Analysis = "default",
) -> str:
    """Return "bouts", "no bouts" or "undetermined". The arguments are those of `fit_bouts`."""
    chosen = settings(analysis)
    data = checked_sample(irts, resolution, clock, censored, stray_share(chosen))
    return UNDETERMINED if data.size < chosen.min_irts else weigh(data, chosen).verdict
