"""What we measure, in the forms that a paper's numbers and claims can be held against."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from simbouts.analysis import groups
from simbouts.report.formatting import number, with_interval

# A number agrees within this share of the paper's, and a ratio this near 1 is no change.
TOLERANCE = 0.1
INCREASES, DECREASES, NO_CHANGE = "increases", "decreases", "no change"


@dataclass(frozen=True)
class Finding:
    """One result. A published number is held against `value`, and a claim against `reading`."""

    statistic: str
    value: float
    text: str
    reading: str = ""
    sd: float = math.nan
    low: float = math.nan
    high: float = math.nan
    n: float = math.nan


# Keyed by quantity and condition, as in conf/published.yaml.
Findings = dict[tuple[str, str], Finding]


def mean(values: ArrayLike, reading: str = "") -> Finding:
    """Return the mean over the animals that have a value, with their SD and extremes."""
    known = pd.Series(np.ravel(values), dtype=float).dropna()
    text = f"mean {number(known.mean())}, SD {number(known.std(), 2)}"
    spread = known.std(), known.min(), known.max(), len(known)
    return Finding("mean and range", known.mean(), _read(reading, text), reading, *spread)


def exact(value: float) -> Finding:
    """Return a value that was computed and not sampled."""
    return Finding("exact", value, f"{number(value)} (exact)")


def described(reading: str) -> Finding:
    """Return a fact that has no number."""
    return Finding("description", math.nan, reading, reading)


def most_common(labels: ArrayLike) -> Finding:
    """Return the label that most animals have, and their share."""
    counts = pd.Series(np.ravel(labels)).value_counts()
    label, count, total = str(counts.index[0]), counts.iloc[0], counts.sum()
    return Finding("share", count / total, f"{label}: {count} of {total}", label, n=total)


def direction(ratio: float) -> str:
    """Return what a ratio says in words, or nothing if there is no ratio."""
    if math.isnan(ratio):
        return ""
    if ratio > 1 + TOLERANCE:
        return INCREASES
    return DECREASES if ratio < 1 - TOLERANCE else NO_CHANGE


def changes(measures: xr.Dataset, quantities: dict[str, str], factor: str = "group") -> Findings:
    """Return the contrast of every level of `factor` with every other, as "level / reference".

    `quantities` has what the paper calls each measure.
    """
    found = {}
    for reference in dict.fromkeys(measures[factor].values.tolist()):
        table = groups.contrasts(
            measures, [*quantities], over=factor, reference={factor: reference}
        )
        for row in table.to_dict("records"):
            ratio, low, high = row["ratio"], row["low"], row["high"]
            found[quantities[row["measure"]], f"{row['level']} / {reference}"] = Finding(
                f"ratio and {groups.confidence_of(measures):.0%} interval",
                ratio,
                _read(direction(ratio), with_interval(ratio, low, high)),
                direction(ratio),
                low=low,
                high=high,
                n=min(row["n"], row["n_reference"]),
            )
    return found


def by_group(values: xr.DataArray) -> dict[str, np.ndarray]:
    """Return each group's values, in the order of the design."""
    group = values["group"].values
    return {name: values.values[group == name] for name in dict.fromkeys(group.tolist())}


def _read(reading: str, text: str) -> str:
    return f"{reading}: {text}" if reading else text
