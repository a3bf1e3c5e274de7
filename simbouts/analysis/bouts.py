"""Cut responding into bouts, by each animal's own fit."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from simbouts.analysis.extraction import FITTED, LAST, Intervals, intervals
from simbouts.analysis.mixtures import Mixture
from simbouts.analysis.options import checked
from simbouts.analysis.stored import fitted_mixture, stored_settings

# Why a bout ended, in the order of FITTED, REINFORCED, LAST and CHANGED.
_ENDINGS = ("pause", "reinforcer", "end", "component")


def fitted_intervals(
    ds: xr.Dataset, measures: xr.Dataset
) -> Iterator[tuple[Intervals, Mixture | None]]:
    """Yield the intervals of each animal and phase, with its two limbs if it has bout measures."""
    for found in intervals(ds, stored_settings(measures)):
        mixture = fitted_mixture(measures, found.animal, found.phase)
        yield found, mixture if mixture and mixture.within_limbs else None


def stacked(
    ds: xr.Dataset, parts: list[tuple[Intervals, Mapping[str, Any]]], columns: tuple[str, ...]
) -> pd.DataFrame:
    """Return one table from each animal's columns, headed by animal, group and phase."""
    if not parts:
        return pd.DataFrame(columns=["animal", "group", "phase", *columns])
    group_of = dict(zip(ds["animal"].values.flat, ds["group"].values.flat, strict=True))
    sizes = [np.size(own[columns[0]]) for _, own in parts]
    labels = {
        "animal": [found.animal for found, _ in parts],
        "group": [str(group_of[found.animal]) for found, _ in parts],
        "phase": [found.phase for found, _ in parts],
    }
    table: dict[str, Any] = {
        name: pd.Categorical(values, list(dict.fromkeys(values))).repeat(sizes)
        for name, values in labels.items()
    }
    for name in columns:
        pieces = zip(parts, sizes, strict=True)
        table[name] = np.concatenate(
            [np.broadcast_to(own[name], size) for (_, own), size in pieces]
        )
    return pd.DataFrame(table, copy=False)


def _ending_times(
    ds: xr.Dataset, measures: xr.Dataset, criterion: str | float
) -> Iterator[tuple[Intervals, Mixture | None, float, np.ndarray]]:
    """Add each animal's criterion in seconds, and which of its intervals exceed it."""
    for found, mixture in fitted_intervals(ds, measures):
        seconds = criterion
        if isinstance(seconds, str):
            seconds = mixture.criterion(seconds) if mixture else np.nan
        if not np.isnan(seconds):
            # Three ticks of 0.1 s do not exceed 0.3 s, though the floats do.
            yield found, mixture, seconds, found.gap > seconds + 1e-9


def _criterion(measures: xr.Dataset, criterion: str | float | None) -> str | float:
    return (
        stored_settings(measures).criterion
        if criterion is None
        else checked("criterion", criterion)
    )


def bout_table(
    ds: xr.Dataset, measures: xr.Dataset, criterion: str | float | None = None
) -> pd.DataFrame:
    """Return a row for each bout in the analysed window. `ds` may be a part of what was analysed.

    `criterion` is "crossing", "misclassification", "balanced" or a time in seconds; by default,
    that of the analysis. A named one needs a fit, so animals without bout measures have no rows.
    """
    criterion = _criterion(measures, criterion)
    parts: list[tuple[Intervals, Mapping[str, Any]]] = []
    for found, _, seconds, exceeds in _ending_times(ds, measures, criterion):
        last = np.flatnonzero(exceeds | (found.kind != FITTED))
        first = np.append(0, last + 1)[:-1]
        session = found.session[last]
        own = {
            "session": session,
            "bout": np.arange(last.size) - session.searchsorted(session) + 1,
            "start": found.time[first],
            "end": found.time[last],
            "duration": found.time[last] - found.time[first],
            "responses": last - first + 1,
            "pause_after": np.where(found.kind[last] == LAST, np.nan, found.gap[last]),
            "ended_by": found.kind[last],
            "criterion_time": seconds,
        }
        parts.append((found, own))
    columns = ("session", "bout", "start", "end", "duration", "responses", "pause_after")
    table = stacked(ds, parts, (*columns, "ended_by", "criterion_time"))
    table["ended_by"] = pd.Categorical.from_codes(table["ended_by"].astype(np.int8), _ENDINGS)
    name = criterion if isinstance(criterion, str) else "fixed"
    return table.assign(criterion=pd.Categorical([name]).repeat(len(table)))


def irt_table(
    ds: xr.Dataset, measures: xr.Dataset, criterion: str | float | None = None
) -> pd.DataFrame:
    """Return a row for each fitted IRT, with its probability of lying between two bouts.

    The arguments are those of `bout_table`.
    """
    parts: list[tuple[Intervals, Mapping[str, Any]]] = []
    for found, mixture, _, exceeds in _ending_times(ds, measures, _criterion(measures, criterion)):
        fitted = found.kind == FITTED
        probability = mixture.between_bout_probability(found.irts) if mixture else np.nan
        own = {
            "session": found.session[fitted],
            "start": found.starts,
            "irt": found.irts,
            "between_bout_probability": probability,
            "ends_bout": exceeds[fitted],
        }
        parts.append((found, own))
    return stacked(ds, parts, ("session", "start", "irt", "between_bout_probability", "ends_bout"))
