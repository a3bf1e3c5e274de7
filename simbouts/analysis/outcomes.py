"""Fit one animal's phase under every family of limbs that may yet be chosen."""

import dataclasses
import math
from typing import Any, NamedTuple

import numpy as np

from simbouts.analysis import variables
from simbouts.analysis.extraction import CHANGED, REINFORCED, Intervals, extract
from simbouts.analysis.family_choice import Votes
from simbouts.analysis.fits import MEASURES, BoutFit
from simbouts.analysis.options import Settings
from simbouts.analysis.rhythms import RHYTHMIC, RhythmFit, has_skirt
from simbouts.analysis.samples import sample
from simbouts.analysis.stretches import levers, stimuli
from simbouts.analysis.verdicts import (
    NO_BOUTS,
    UNDETERMINED,
    families,
    misfits,
    stray_share,
    weigh,
)
from simbouts.dataset import Session

NOTHING_ANALYSED = "nothing was analysed"
_NO_RHYTHM = "no rhythm in the IRTs"


class Outcome(NamedTuple):
    """What is reported for one set of IRTs if one family is chosen."""

    values: np.ndarray  # in the order of variables.OBSERVED, then variables.FITTED
    verdict: str
    reason: str
    fit_clock: str
    votes: Votes | None = None  # the same under every family; None if nothing was fitted


class Result(NamedTuple):
    animal: str
    phase: str
    breakdown: str  # "" for the headline measures
    label: str | int
    outcomes: dict[str, Outcome]

    @property
    def votes(self) -> Votes | None:
        return next(iter(self.outcomes.values())).votes


def _fitted_values(fit: BoutFit | RhythmFit, chosen: Settings) -> list[float]:
    shares, scales, shapes = fit.parameters.tolist()
    two = len(shares) == 2
    values = [
        value if two else math.nan
        for name in MEASURES
        for value in (getattr(fit, name), *fit.interval(name))
    ]
    values += [misfits(fit, chosen), fit.ks_distance, fit.tail_distance]
    if isinstance(fit, RhythmFit):
        limbs = [1 - fit.pause_share, scales[0], fit.pause_scale, shapes[0], fit.pause_sigma]
        skirt = [shares[1], scales[1], shapes[1]]
        return [*values, fit.pause_criterion, *[math.nan] * 3, 2, *limbs, math.nan, *skirt]
    values += [math.nan, fit.log_likelihood, fit.aic, fit.bic]
    limbs = [shares[0], scales[0], scales[1]] if two else [0.0, math.nan, scales[0]]
    sigmas = [math.nan, math.nan]
    if fit.family == "lognormal":
        sigmas = shapes if two else [math.nan, shapes[0]]
    return [*values, len(shares), *limbs, *sigmas, fit.refractory_period, *[math.nan] * 3]


def _without_quitting(found: Intervals, chosen: Settings) -> tuple[np.ndarray, int]:
    """Return the censored intervals with those of an animal that had quit cut short, and how many.

    One such interval can outweigh all the pauses together. If they outnumber the sessions, as
    under a stimulus that signals extinction, they are the pauses.
    """
    censored = found.censored
    if chosen.quit_ratio is None or not (censored.size and found.irts.size):
        return censored, 0
    longest = found.irts.max()
    quits = censored > chosen.quit_ratio * longest
    count = int(np.count_nonzero(quits))
    if not count or count > np.unique(found.session).size:
        return censored, 0
    return np.where(quits, longest, censored), count


def _outcomes(found: Intervals, chosen: Settings) -> dict[str, Outcome]:
    """Return what is to be reported under each family that may yet be chosen."""
    irts, (censored, quits) = found.irts, _without_quitting(found, chosen)
    clock, tick = (found.clock, found.resolution) if chosen.clock_aware else ("exact", 0.0)
    per_minute = 60 / found.duration if found.duration else math.nan
    reinforced = np.count_nonzero(found.kind == REINFORCED)
    observed = [
        found.response_count * per_minute,
        found.reinforcer_count * per_minute,
        found.pauses.sum() / found.pauses.size if found.pauses.size else math.nan,
        found.duration,
        irts.size,
        censored.size,
        quits,
        reinforced,
        found.kept_reinforced_count,
        np.count_nonzero(found.kind == CHANGED),
        found.same_tick_count,
        found.merged_count,
    ]
    # Two limbs cannot describe the bouts and pauses of two schedules.
    mixed = found.pools_components and not chosen.pool_components
    if mixed or np.count_nonzero(irts) < chosen.min_irts:
        reason = f"too few IRTs (under {chosen.min_irts})"
        if not found.duration:
            reason = NOTHING_ANALYSED
        elif mixed:
            reason = variables.SEVERAL_COMPONENTS
        elif np.count_nonzero(irts) + reinforced >= chosen.min_irts:
            reason += " that hold no reinforcer"
        values = np.array(
            [*observed, math.nan, math.nan, tick] + [math.nan] * len(variables.FITTED)
        )
        unfitted = Outcome(values, UNDETERMINED, reason, clock)
        return dict.fromkeys(families(chosen), unfitted)
    evidence = weigh(sample(irts, censored, clock, tick, stray_share(chosen)), chosen)
    observed += [evidence.bic_gain, evidence.separation, tick]
    may_have_bouts = evidence.verdict != NO_BOUTS
    votes = Votes(
        bic={family: fit.bic for family, fit in evidence.double.items()},
        fits=1,
        irts=irts.size,
        skirted=bool(evidence.rhythm and has_skirt(evidence.rhythm)),
        without_rhythm=may_have_bouts and not evidence.rhythm,
        may_have_bouts=may_have_bouts,
    )

    def outcome(fit: BoutFit | RhythmFit, reason: str) -> Outcome:
        reason = reason if may_have_bouts else NO_BOUTS
        fitted = _fitted_values(evidence.single if reason else fit, chosen)
        return Outcome(np.array(observed + fitted), evidence.verdict, reason, clock, votes)

    outcomes = {}
    for family, fit in evidence.double.items():
        reason = fit.reason and f"no {family} fit: {fit.reason}"
        if reason and irts.size < chosen.decisive_irts and evidence.verdict == UNDETERMINED:
            reason = "too few IRTs to find two limbs"
        outcomes[family] = outcome(fit, reason)
    if RHYTHMIC in families(chosen):
        if rhythm := evidence.rhythm:
            outcomes[RHYTHMIC] = outcome(rhythm, rhythm.reason)
        else:
            # Most animals have no rhythm, and must not pay for a curve that nobody will see.
            values = np.array(observed + [math.nan] * len(variables.FITTED))
            reason = _NO_RHYTHM if may_have_bouts else NO_BOUTS
            outcomes[RHYTHMIC] = Outcome(values, evidence.verdict, reason, clock, votes)
    return outcomes


def fit_phase(sessions: list[Session], chosen: Settings) -> list[Result]:
    """Fit one animal's whole phase, then each lever, stimulus and session."""

    def result(way: str, label: str | int, part: list[Session], own: Settings) -> Result:
        found = extract(part, own)
        return Result(found.animal, found.phase, way, label, _outcomes(found, own))

    results = [result("", "", sessions, chosen)]
    types = sessions[0].types
    for way, labels in (("lever", levers(types, chosen.event)), ("stimulus", stimuli(types))):
        if getattr(chosen, f"by_{way}") and getattr(chosen, way) is None and len(labels) > 1:
            for label in labels:
                change: dict[str, Any] = {way: label}
                own = dataclasses.replace(chosen.for_breakdown(way), **change)
                results.append(result(way, label, sessions, own))
    if chosen.by_session:
        for place, session in enumerate(sessions, start=1):
            results.append(result("session", place, [session], chosen))
    return results
