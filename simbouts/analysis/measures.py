"""The bout measures of every animal in a dataset."""

import functools
import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from simbouts import checks, dataset
from simbouts.analysis import family_choice, options, variables
from simbouts.analysis.extraction import sessions_by_phase
from simbouts.analysis.family_choice import Votes
from simbouts.analysis.options import FAMILY_KEYS, Analysis, Settings
from simbouts.analysis.outcomes import NOTHING_ANALYSED, Result, fit_phase
from simbouts.analysis.stretches import check_names
from simbouts.analysis.verdicts import (
    UNDETERMINED,
)
from simbouts.dataset.schema import ANIMAL_COLUMNS
from simbouts.errors import InputError


class FittedAnimals(NamedTuple):
    """Every animal's fits, before a family of limbs is chosen."""

    results: list[Result]
    animals: dict[str, list[str]]  # the labels of `animal` and of its coordinates
    phases: list[str]


def choose_family(results: list[Result], chosen: Settings) -> tuple[str, Votes]:
    """Return the one family for all these results, and the votes that chose it."""
    votes = family_choice.pooled([own for result in results if (own := result.votes)], chosen)
    return family_choice.winner(votes, chosen), votes


def _variables(
    results: list[Result], family: str, axes: dict[str, list], suffix: str, source: dict[str, str]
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
    blank = {"verdict": UNDETERMINED, "reason": NOTHING_ANALYSED, "fit_clock": ""}
    for name, long_name in variables.TEXTS.items():
        texts = np.full(shape, blank[name], dtype=object)
        texts[at] = [getattr(outcome, name) for outcome in outcomes]
        laid_out[name] = (tuple(axes), texts.astype(str), {"long_name": long_name, **source})
    first = [*list(variables.FITTED)[:9], "verdict", "reason", "misfit"]
    return {name + suffix: laid_out[name] for name in dict.fromkeys([*first, *laid_out])}


def assemble(fitted: FittedAnimals, chosen: Settings) -> xr.Dataset:
    """Choose the family, and return its measures."""
    results, animals, phases = fitted
    headline = [result for result in results if not result.breakdown]
    votes: dict[str, Votes] = {}
    family, votes[""] = choose_family(headline, chosen)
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
                each["fit"], votes[way] = choose_family(own, chosen.for_breakdown(way))
            data |= _variables(own, each["fit"], axes | {dim: labels}, f"_by_{way}", each)
    record = family_choice.record(chosen, votes)
    attrs = {"schema_version": dataset.SCHEMA_VERSION, "analysis": json.dumps(record)}
    return xr.Dataset(data, coords, attrs)


def fit_blocks(blocks: Iterable[xr.Dataset], chosen: Settings, workers: int) -> FittedAnimals:
    workers = checks.whole(workers, "workers")
    analyse_phase = functools.partial(fit_phase, chosen=chosen)
    results: list[Result] = []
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
    return FittedAnimals(results, animals, list(phases))


def analyze_blocks(
    blocks: Iterable[xr.Dataset], settings: Analysis = "default", *, workers: int = 1
) -> xr.Dataset:
    """Return the measures of a stream of datasets of whole animals, keeping no events."""
    chosen = options.settings(settings)
    return assemble(fit_blocks(blocks, chosen, workers), chosen)


def analyze(
    ds: xr.Dataset, analysis: Analysis = "default", *, workers: int = 1, **overrides: Any
) -> xr.Dataset:
    """Return the bout measures of each animal in each phase. docs/bout-analysis.md lists them.

    `analysis` is "default", "paper", a YAML file or a mapping; `overrides` change single settings.
    """
    chosen = options.settings(analysis, **overrides)
    return analyze_blocks(dataset.blocks(ds), chosen, workers=workers)
