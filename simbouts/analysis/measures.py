"""The bout measures of every animal in a dataset."""

import dataclasses
import functools
import json
import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from simbouts import checks, dataset
from simbouts.analysis import family_choice, options, variables
from simbouts.analysis.extraction import CHANGED, REINFORCED, Intervals, extract, sessions_by_phase
from simbouts.analysis.family_choice import Votes
from simbouts.analysis.fits import MEASURES, BoutFit
from simbouts.analysis.options import FAMILY_KEYS, Analysis, Settings
from simbouts.analysis.rhythms import RHYTHMIC, RhythmFit, has_skirt
from simbouts.analysis.samples import sample
from simbouts.analysis.stretches import check_names, levers, stimuli
from simbouts.analysis.verdicts import (
    NO_BOUTS,
    UNDETERMINED,
    families,
    misfits,
    stray_share,
    weigh,
)
from simbouts.dataset import Session
from simbouts.dataset.schema import ANIMAL_COLUMNS
from simbouts.errors import InputError

_NOTHING_ANALYSED = "nothing was analysed"
_NO_RHYTHM = "no rhythm in the IRTs"


class _Outcome(NamedTuple):
    """What is reported for one set of IRTs if one family is chosen."""

    values: np.ndarray  # in the order of variables.OBSERVED, then variables.FITTED
    verdict: str
    reason: str
    fit_clock: str
    votes: Votes | None = None  # the same under every family; None if nothing was fitted


class _Result(NamedTuple):
    animal: str
    phase: str
    breakdown: str  # "" for the headline measures
    label: str | int
    outcomes: dict[str, _Outcome]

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


def _outcomes(found: Intervals, chosen: Settings) -> dict[str, _Outcome]:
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
            reason = _NOTHING_ANALYSED
        elif mixed:
            reason = variables.SEVERAL_COMPONENTS
        elif np.count_nonzero(irts) + reinforced >= chosen.min_irts:
            reason += " that hold no reinforcer"
        values = np.array(
            [*observed, math.nan, math.nan, tick] + [math.nan] * len(variables.FITTED)
        )
        unfitted = _Outcome(values, UNDETERMINED, reason, clock)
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

    def outcome(fit: BoutFit | RhythmFit, reason: str) -> _Outcome:
        reason = reason if may_have_bouts else NO_BOUTS
        fitted = _fitted_values(evidence.single if reason else fit, chosen)
        return _Outcome(np.array(observed + fitted), evidence.verdict, reason, clock, votes)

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
            outcomes[RHYTHMIC] = _Outcome(values, evidence.verdict, reason, clock, votes)
    return outcomes


def _results(sessions: list[Session], chosen: Settings) -> list[_Result]:
    """Fit one animal's whole phase, then each lever, stimulus and session."""

    def result(way: str, label: str | int, part: list[Session], own: Settings) -> _Result:
        found = extract(part, own)
        return _Result(found.animal, found.phase, way, label, _outcomes(found, own))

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


def _choose_family(results: list[_Result], chosen: Settings) -> tuple[str, Votes]:
    """Return the one family for all these results, and the votes that chose it."""
    votes = family_choice.pooled([own for result in results if (own := result.votes)], chosen)
    return family_choice.winner(votes, chosen), votes


def _variables(
    results: list[_Result], family: str, axes: dict[str, list], suffix: str, source: dict[str, str]
) -> dict[str, tuple]:
    """Lay results out over `axes`: animal, phase and, for a breakdown, its own dimension."""
    shape = tuple(len(labels) for labels in axes.values())
    places = [{label: place for place, label in enumerate(labels)} for labels in axes.values()]
    keys = [(result.animal, result.phase, result.label) for result in results]
    at = tuple([place[key[axis]] for key in keys] for axis, place in enumerate(places))
    outcomes = [result.outcomes[family] for result in results]
    described = variables.OBSERVED | variables.FITTED
    numbers = np.full((*shape, len(described)), np.nan)
    if outcomes:
        numbers[at] = [outcome.values for outcome in outcomes]
    laid_out: dict[str, tuple] = {}
    for index, (name, (long_name, units)) in enumerate(described.items()):
        values = numbers[..., index]
        values = (
            np.nan_to_num(values).astype(np.int32) if name in variables.WHOLE else values.copy()
        )
        laid_out[name] = (tuple(axes), values, {"long_name": long_name, "units": units, **source})
    blank = {"verdict": UNDETERMINED, "reason": _NOTHING_ANALYSED, "fit_clock": ""}
    for name, long_name in variables.TEXTS.items():
        texts = np.full(shape, blank[name], dtype=object)
        texts[at] = [getattr(outcome, name) for outcome in outcomes]
        laid_out[name] = (tuple(axes), texts.astype(str), {"long_name": long_name, **source})
    first = [*list(variables.FITTED)[:9], "verdict", "reason", "misfit"]
    return {name + suffix: laid_out[name] for name in dict.fromkeys([*first, *laid_out])}


def _assemble(
    results: list[_Result], animals: dict[str, list[str]], phases: list[str], chosen: Settings
) -> xr.Dataset:
    headline = [result for result in results if not result.breakdown]
    votes: dict[str, Votes] = {}
    family, votes[""] = _choose_family(headline, chosen)
    source = {
        "event": chosen.event,
        "lever": "any" if chosen.lever is None else chosen.lever,
        "stimulus": "any" if chosen.stimulus is None else chosen.stimulus,
        "fit": family,
    }
    coords: dict[str, tuple] = {
        name: ("animal", np.array(animals[name], dtype=str), {"long_name": long_name})
        for name, long_name in {"animal": "animal", **ANIMAL_COLUMNS}.items()
    }
    coords["phase"] = ("phase", np.array(phases, dtype=str), {"long_name": "phase"})
    axes: dict[str, list] = {"animal": animals["animal"], "phase": phases}
    data = _variables(headline, family, axes, "", source)
    for way, dim in variables.BREAKDOWNS.items():
        if own := [result for result in results if result.breakdown == way]:
            labels = list(dict.fromkeys(result.label for result in own))
            coords[dim] = (dim, np.array(labels), {"long_name": dim.replace("_", " ")})
            each = dict(source)
            # Sessions divide the phase's own IRTs, so they keep its family and compare with it.
            if way in FAMILY_KEYS:
                each[way] = variables.EACH
                each["fit"], votes[way] = _choose_family(own, chosen.for_breakdown(way))
            data |= _variables(own, each["fit"], axes | {dim: labels}, f"_by_{way}", each)
    record = family_choice.record(chosen, votes)
    attrs = {"schema_version": dataset.SCHEMA_VERSION, "analysis": json.dumps(record)}
    return xr.Dataset(data, coords, attrs)


def analyze_blocks(
    blocks: Iterable[xr.Dataset], settings: Analysis = "default", *, workers: int = 1
) -> xr.Dataset:
    """Return the measures of a stream of datasets of whole animals, keeping no events."""
    chosen = options.settings(settings)
    workers = checks.whole(workers, "workers")
    analyse_phase = functools.partial(_results, chosen=chosen)
    results: list[_Result] = []
    animals: dict[str, list[str]] = {name: [] for name in ("animal", *ANIMAL_COLUMNS)}
    phases: dict[str, None] = {}
    fitted_once = False
    pool = ThreadPoolExecutor(workers)
    try:
        for block in blocks:
            block = dataset.check(block)
            check_names(dataset.event_types(block), chosen)
            for name, labels in animals.items():
                labels += block[name].values.tolist()
            phases |= dict.fromkeys(block["phase"].values.tolist())
            waiting = sessions_by_phase(block)
            # Ctrl-C cannot reach a kernel that compiles in another thread, so fit here first.
            while not fitted_once and (sessions := next(waiting, None)):
                results += (own := analyse_phase(sessions))
                fitted_once = any(result.votes for result in own)
            for own in (pool.map if workers > 1 else map)(analyse_phase, waiting):
                results += own
    finally:
        pool.shutdown(cancel_futures=True)
    if not animals["animal"]:
        raise InputError("There are no animals to analyse.")
    if len(set(animals["animal"])) < len(animals["animal"]):
        raise InputError("Two animals have the same name. Give each its own, in one dataset.")
    return _assemble(results, animals, list(phases), chosen)


def analyze(
    ds: xr.Dataset, analysis: Analysis = "default", *, workers: int = 1, **overrides: Any
) -> xr.Dataset:
    """Return the bout measures of each animal in each phase. docs/bout-analysis.md lists them.

    `analysis` is "default", "paper", a YAML file or a mapping; `overrides` change single settings.
    """
    chosen = options.settings(analysis, **overrides)
    return analyze_blocks(dataset.blocks(ds), chosen, workers=workers)
