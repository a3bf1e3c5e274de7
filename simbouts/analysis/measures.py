"""The bout measures of every animal in a dataset."""

import dataclasses
import json
import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from simbouts import checks, dataset
from simbouts.analysis import options, variables
from simbouts.analysis.extraction import REINFORCED, Intervals, extract, sessions_by_phase
from simbouts.analysis.fits import MEASURES, BoutFit
from simbouts.analysis.options import Analysis, Settings
from simbouts.analysis.rhythms import RHYTHMIC, RhythmFit, has_skirt
from simbouts.analysis.samples import sample
from simbouts.analysis.stretches import check_names, levers, stimuli
from simbouts.analysis.verdicts import (
    NO_BOUTS,
    UNDETERMINED,
    families,
    handicap,
    limb_families,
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
    two_limb_bic: float
    irt_count: int
    skirted: bool = False  # only a rhythmic fit can tell its pauses


class _Result(NamedTuple):
    animal: str
    phase: str
    breakdown: str  # "" for the headline measures
    label: str | int
    outcomes: dict[str, _Outcome]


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
        found.same_tick_count,
        found.merged_count,
    ]
    if np.count_nonzero(irts) < chosen.min_irts:
        reason = f"too few IRTs (under {chosen.min_irts})"
        if not found.duration:
            reason = _NOTHING_ANALYSED
        elif np.count_nonzero(irts) + reinforced >= chosen.min_irts:
            reason += " that hold no reinforcer"
        values = np.array(
            [*observed, math.nan, math.nan, tick] + [math.nan] * len(variables.FITTED)
        )
        unfitted = _Outcome(values, UNDETERMINED, reason, clock, math.nan, irts.size)
        return dict.fromkeys(families(chosen), unfitted)
    evidence = weigh(sample(irts, censored, clock, tick, stray_share(chosen)), chosen)
    observed += [evidence.bic_gain, evidence.separation, tick]

    def outcome(fit: BoutFit | RhythmFit, reason: str, bic: float) -> _Outcome:
        reason = NO_BOUTS if evidence.verdict == NO_BOUTS else reason
        fitted = _fitted_values(evidence.single if reason else fit, chosen)
        return _Outcome(
            np.array(observed + fitted), evidence.verdict, reason, clock, bic, irts.size
        )

    outcomes = {}
    for family, fit in evidence.double.items():
        reason = fit.reason and f"no {family} fit: {fit.reason}"
        if reason and irts.size < chosen.decisive_irts and evidence.verdict == UNDETERMINED:
            reason = "too few IRTs to find two limbs"
        outcomes[family] = outcome(fit, reason, fit.bic)
    if RHYTHMIC in families(chosen):
        if rhythm := evidence.rhythm:
            found_rhythm = outcome(rhythm, rhythm.reason, math.nan)
            outcomes[RHYTHMIC] = found_rhythm._replace(skirted=has_skirt(rhythm))
        else:
            # Most animals have no rhythm, and must not pay for a curve that nobody will see.
            values = np.array(observed + [math.nan] * len(variables.FITTED))
            reason = NO_BOUTS if evidence.verdict == NO_BOUTS else _NO_RHYTHM
            outcomes[RHYTHMIC] = _Outcome(
                values, evidence.verdict, reason, clock, math.nan, irts.size
            )
    return outcomes


def _parts(sessions: list[Session], chosen: Settings) -> Iterator[tuple[str, str | int, Intervals]]:
    """Yield the intervals of the whole phase, then those of each lever, stimulus and session."""
    yield "", "", extract(sessions, chosen)
    types = sessions[0].types
    for way, labels in (("lever", levers(types, chosen.event)), ("stimulus", stimuli(types))):
        if getattr(chosen, f"by_{way}") and getattr(chosen, way) is None and len(labels) > 1:
            for label in labels:
                change: dict[str, Any] = {way: label}
                yield way, label, extract(sessions, dataclasses.replace(chosen, **change))
    if chosen.by_session:
        for place, session in enumerate(sessions, start=1):
            yield "session", place, extract([session], chosen)


def _choose_family(results: list[_Result], chosen: Settings) -> tuple[str, dict[str, float]]:
    """Return the family, and each one's two-limb BIC summed over the animals that have bouts."""
    names = limb_families(chosen)
    headline = [result.outcomes for result in results if not result.breakdown]
    fitted = [o for o in headline if not math.isnan(o[names[0]].two_limb_bic)]
    voters = [o for o in fitted if o[names[0]].verdict != NO_BOUTS] or fitted
    totals = {name: math.fsum(o[name].two_limb_bic for o in voters) for name in names}
    count = sum(o[names[0]].irt_count for o in voters)
    best = min(names, key=lambda name: totals[name] + handicap(name, count, chosen))
    if chosen.family != "auto":
        return chosen.family, totals
    # Where limbs stand clear of each other a rhythmic fit changes little, so a minority can ask.
    skirted = sum(o[RHYTHMIC].skirted for o in voters)
    without = sum(o[RHYTHMIC].reason == _NO_RHYTHM for o in voters)
    rhythmic = best == "lognormal" and skirted > without and 10 * skirted >= len(voters)
    return RHYTHMIC if rhythmic else best, totals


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
    family, totals = _choose_family(results, chosen)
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
    data = _variables([r for r in results if not r.breakdown], family, axes, "", source)
    for way, dim in variables.BREAKDOWNS.items():
        if own := [result for result in results if result.breakdown == way]:
            labels = list(dict.fromkeys(result.label for result in own))
            coords[dim] = (dim, np.array(labels), {"long_name": dim.replace("_", " ")})
            each = source | ({way: "each"} if way in source else {})
            data |= _variables(own, family, axes | {dim: labels}, f"_by_{way}", each)
    record = dataclasses.asdict(chosen) | {"chosen_family": family, "family_bic": totals}
    attrs = {"schema_version": dataset.SCHEMA_VERSION, "analysis": json.dumps(record)}
    return xr.Dataset(data, coords, attrs)


def analyze_blocks(
    blocks: Iterable[xr.Dataset], settings: Analysis = "default", *, workers: int = 1
) -> xr.Dataset:
    """Return the measures of a stream of datasets of whole animals, keeping no events."""
    chosen = options.settings(settings)
    workers = checks.whole(workers, "workers")

    def analyse_phase(sessions: list[Session]) -> list[_Result]:
        return [
            _Result(found.animal, found.phase, way, label, _outcomes(found, chosen))
            for way, label, found in _parts(sessions, chosen)
        ]

    results: list[_Result] = []
    animals: dict[str, list[str]] = {name: [] for name in ("animal", *ANIMAL_COLUMNS)}
    phases: dict[str, None] = {}
    pool = ThreadPoolExecutor(workers)
    try:
        for block in blocks:
            block = dataset.check(block)
            check_names(dataset.event_types(block), chosen)
            for name, labels in animals.items():
                labels += block[name].values.tolist()
            phases |= dict.fromkeys(block["phase"].values.tolist())
            each = pool.map if workers > 1 else map
            for own in each(analyse_phase, sessions_by_phase(block)):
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
