"""Whether one set of IRTs shows bouts."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from simbouts.analysis.fits import SKIRT, BoutFit, Measured, checked_sample, fit_sample
from simbouts.analysis.options import Analysis, Settings, settings
from simbouts.analysis.rhythms import RHYTHMIC, RhythmFit, fit_rhythm, has_skirt
from simbouts.analysis.samples import Sample

BOUTS, NO_BOUTS, UNDETERMINED = "bouts", "no bouts", "undetermined"
_FEWEST_PAUSES = 3


@dataclass(frozen=True)
class Evidence:
    """The best single limb, each family's two limbs, any rhythm, and what they say."""

    single: BoutFit
    double: dict[str, BoutFit]
    rhythm: RhythmFit | None
    bic_gain: float
    separation: float
    verdict: str


def limb_families(chosen: Settings) -> tuple[str, ...]:
    """Return the families that are fitted.

    Two limbs of one family mimic one limb of the other, so a verdict needs both, whichever gives
    the measures. Plain exponential limbs are judged alone, as in the literature.
    """
    return ("exponential",) if chosen.family == "exponential" else ("refractory", "lognormal")


def families(chosen: Settings) -> tuple[str, ...]:
    """Return the families that may give the measures."""
    return limb_families(chosen) + (RHYTHMIC,) * (chosen.family in ("auto", RHYTHMIC))


def stray_share(chosen: Settings) -> float | None:
    """Return the share of strays as `sample` takes it."""
    return chosen.stray_share or (None if chosen.family == "exponential" else 0.0)


def handicap(family: str, irt_count: int, chosen: Settings) -> float:
    """Return what is added to a family's BIC before families are compared.

    Log-normal limbs divide the same IRTs quite differently. With one parameter more they edge ahead
    wherever exponential limbs drift a little, and a near tie would then move every measure.
    """
    clear_lead = max(chosen.min_bic_gain, chosen.lognormal_margin * irt_count)
    return clear_lead if family == "lognormal" else 0.0


def _apart(fit: BoutFit, chosen: Settings) -> bool:
    """Whether two limbs differ enough to be bouts and pauses."""
    if not fit.separation >= chosen.min_separation:
        return False
    if fit.family != "lognormal":
        return True
    # Two overlapping log-normals also describe one skewed process, such as gamma IRTs. That is
    # more regular than random responding, as bouts are only if their limbs stand clear.
    sigmas, shares = fit.sigmas, fit.shares
    distance = math.log(fit.scales[1] / fit.scales[0]) / math.sqrt((sigmas**2).mean())
    clear = distance > 2 and fit.scales[0] > fit.resolution
    return clear or shares @ (fit.means**2 * np.exp(sigmas**2)) > 2 * (shares @ fit.means) ** 2


def weigh(data: Sample, chosen: Settings) -> Evidence:
    """Fit one limb and two, and give the verdict. It does not depend on any other animal."""
    names = limb_families(chosen)
    one, two = (
        {family: fit_sample(data, family, limbs, chosen.confidence) for family in names}
        for limbs in (1, 2)
    )
    single = min(one.values(), key=lambda fit: fit.bic)
    margin = chosen.min_bic_gain

    def score(fit: BoutFit) -> float:
        return fit.bic + handicap(fit.family, data.size, chosen)

    best = min(two.values(), key=score)
    rhythm = None
    if "lognormal" in two:
        rhythm = fit_rhythm(two["lognormal"], data, chosen.min_separation)
    judge: Measured
    if rhythm and best.family == "lognormal" and has_skirt(rhythm):
        judge, gain = rhythm, single.bic - best.bic
        # Stragglers just past the criterion are only the tail of the rhythm.
        apart = rhythm.bout_initiation_rate * rhythm.pause_criterion <= 0.5
        certain, unexplained = rhythm.pause_count >= _FEWEST_PAUSES, False
    else:
        judge = limbs = min(two.values(), key=lambda fit: (bool(fit.reason), score(fit)))
        gain = single.bic - min(two.values(), key=lambda fit: (bool(fit.reason), fit.bic)).bic
        apart, certain = _apart(limbs, chosen), limbs.least_separation >= chosen.min_separation
        # A skirt may hide pauses, so it neither shows bouts nor rules them out.
        unexplained = best.reason == SKIRT and single.bic - best.bic > margin
    # One broad log-normal can edge out two true exponential limbs, which is no proof of absence.
    contested = gain > (-margin if single.family == "lognormal" else 0)
    if apart and certain and gain > margin:
        verdict = BOUTS
    elif (
        data.size < chosen.decisive_irts
        or unexplained
        or (contested and (apart or (judge is not rhythm and misses_body(single, chosen))))
    ):
        verdict = UNDETERMINED
    else:
        verdict = NO_BOUTS
    return Evidence(single, two, rhythm, gain, judge.separation, verdict)


def misses_body(fit: Measured, chosen: Settings) -> bool:
    """Whether the fit misses its data by more than is tolerated and more than chance explains."""
    return fit.ks_distance > max(chosen.misfit_distance, 1.36 / math.sqrt(fit.irt_count))


def misfits(fit: Measured, chosen: Settings) -> bool:
    """Whether the fit misses the body of its data or their tail."""
    return misses_body(fit, chosen) or fit.tail_distance > chosen.misfit_distance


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
