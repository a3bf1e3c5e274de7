"""Hold our findings against conf/published.yaml."""

import functools
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pandas as pd

from simbouts.defaults import CONF, read_yaml
from simbouts.studies.reproduction.findings import TOLERANCE, Finding, Findings

AGREES, DIFFERS = "agrees", "differs"
# Each level of these rests on a few hundred IRTs, so only their differences can be compared.
_AS_DIFFERENCES = ("WAIC",)


@functools.cache
def _file() -> dict[str, Any]:
    return read_yaml(CONF / "published.yaml")


def published(study: str) -> dict[str, dict[str, Any]]:
    """Return what the paper prints for a study, by source, quantity and condition."""
    return _file()[study]


def _entries(study: str) -> Iterator[tuple[str, str, str, str]]:
    for source, quantities in published(study).items():
        if source == "given":
            continue
        for quantity, values in quantities.items():
            if quantity in _AS_DIFFERENCES:
                (first, base), *rest = values.items()
                values = {f"{k} - {first}": str(Decimal(v) - Decimal(base)) for k, v in rest}
            for condition, value in values.items():
                yield source, quantity, condition, value


def tolerance(printed: str) -> float:
    """Return how far ours may lie from a printed number. A claim in words has no tolerance."""
    if not printed[-1].isdigit():
        return math.nan
    last_digit = 10.0 ** -len(printed.partition(".")[2])
    return TOLERANCE * abs(float(printed)) + last_digit / 2


def verdict(printed: str, ours: Finding) -> str:
    """Return "agrees" or "differs". What we could not measure differs."""
    allowed = tolerance(printed)
    if math.isnan(allowed):
        return AGREES if ours.reading == printed else DIFFERS
    return AGREES if abs(ours.value - float(printed)) <= allowed else DIFFERS


def compare(study: str, findings: Findings) -> pd.DataFrame:
    """Return a row for everything that the paper says of a study."""
    rows = []
    for source, quantity, condition, printed in _entries(study):
        ours = findings[quantity, condition]
        rows.append(
            {
                "study": study,
                "source": source,
                "quantity": quantity,
                "condition": condition,
                "paper": printed,
                "ours": ours.value,
                "sd": ours.sd,
                "low": ours.low,
                "high": ours.high,
                "n": ours.n,
                "statistic": ours.statistic,
                "tolerance": tolerance(printed),
                "summary": ours.text,
                "verdict": verdict(printed, ours),
            }
        )
    return pd.DataFrame(rows)
