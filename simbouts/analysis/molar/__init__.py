"""Molar measures: rate across the interval, IRT autocorrelation, the hyperbola and matching."""

from simbouts.analysis.molar.conditions import (
    herrnstein_fit,
    herrnstein_fits,
    matching_fit,
    matching_fits,
)
from simbouts.analysis.molar.curves import (
    autocorrelation,
    autocorrelations,
    interval_rate,
    interval_rates,
)
from simbouts.analysis.molar.laws import HerrnsteinFit, MatchingFit, fit_herrnstein, fit_matching

__all__ = [
    "HerrnsteinFit",
    "MatchingFit",
    "autocorrelation",
    "autocorrelations",
    "fit_herrnstein",
    "fit_matching",
    "herrnstein_fit",
    "herrnstein_fits",
    "interval_rate",
    "interval_rates",
    "matching_fit",
    "matching_fits",
]
