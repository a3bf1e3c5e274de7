"""Recover the settings and the fits from stored measures."""

import dataclasses
import json
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from simbouts.analysis.mixtures import Mixture
from simbouts.analysis.options import FAMILY_KEYS, Settings, settings
from simbouts.analysis.rhythms import Rhythm
from simbouts.analysis.variables import EACH
from simbouts.errors import InputError, unknown


def stored_record(measures: xr.Dataset) -> dict[str, Any]:
    """Return the stored settings and choices as they hold for these measures.

    One of `groups.breakdowns` has its own family and, once one is selected, its lever or stimulus.
    """
    if not isinstance(measures, xr.Dataset) or "analysis" not in measures.attrs:
        raise InputError("These are not bout measures. Make them with simbouts.analyze().")
    record = json.loads(measures.attrs["analysis"])
    source = measures["fit_limbs"].attrs if "fit_limbs" in measures else {}
    for way, key in FAMILY_KEYS.items():
        if source.get(way) == EACH and f"chosen_{key}" in record:
            record["family"] = record[key] or record["family"]
            record["chosen_family"] = record[f"chosen_{key}"]
            record["family_bic"] = record[f"{key}_bic"]
            if way in measures.coords and measures[way].size == 1:
                record[way] = measures[way].item()
    return record


def stored_settings(measures: xr.Dataset) -> Settings:
    """Return the settings that gave these measures, with the families that were chosen."""
    record = stored_record(measures)
    names = [field.name for field in dataclasses.fields(Settings) if field.name in record]
    return settings({name: record.get(f"chosen_{name}", record[name]) for name in names})


def fitted_mixture(measures: xr.Dataset, animal: str, phase: str) -> Mixture | None:
    """Return one animal's fit: two limbs, one if it has no bout measures, or None if unfitted."""
    if "fit_limbs" not in measures.variables:
        raise InputError("These are not bout measures. Make them with simbouts.analyze().")
    place = {}
    for dim, label in (("animal", animal), ("phase", phase)):
        labels = np.atleast_1d(measures.variables[dim].values)
        if not (found := np.flatnonzero(labels == str(label))).size:
            raise unknown(dim, label, labels)
        place[dim] = found[0]

    def stored(name: str) -> np.ndarray:
        variable = measures.variables[name if name == "pause_criterion" else f"fit_{name}"]
        return variable.values[tuple(place[str(dim)] for dim in variable.dims)]

    limbs = int(stored("limbs"))
    if not limbs:
        return None
    clock, tick = str(stored("clock")), float(stored("resolution"))
    if "pause_criterion" in measures.variables and stored("pause_criterion") > 0:
        skirt = [stored(f"skirt_{name}") for name in ("share", "scale", "sigma")]
        beat = [1 - skirt[0], stored("within_scale"), stored("within_sigma")]
        pauses = (1 - stored("within_share"), stored("between_scale"), stored("between_sigma"))
        peak = np.column_stack([beat, skirt])
        criterion = float(stored("pause_criterion"))
        return Rhythm("lognormal", peak, clock, tick, 1, criterion, *map(float, pauses))
    shares = [stored("within_share"), 1 - stored("within_share")]
    scales = [stored("within_scale"), stored("between_scale")]
    family, shapes = "refractory", [stored("refractory_period")] * 2
    if np.isnan(shapes[0]):
        family, shapes = "lognormal", [stored("within_sigma"), stored("between_sigma")]
    parameters = np.array([shares, scales, shapes], dtype=float)[:, 2 - limbs :].copy()
    return Mixture(family, parameters, clock, tick, limbs - 1)


def fitted_survivor(measures: xr.Dataset, animal: str, phase: str, times: ArrayLike) -> np.ndarray:
    """Return the fitted share of IRTs longer than each of `times`; NaN if nothing was fitted."""
    mixture = fitted_mixture(measures, animal, phase)
    return np.full(np.shape(times), np.nan) if mixture is None else mixture.survivor(times)
