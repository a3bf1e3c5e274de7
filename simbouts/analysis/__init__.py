"""Analyses of a dataset, simulated or recorded."""

from simbouts.analysis.extraction import Intervals, intervals
from simbouts.analysis.fits import MEASURES, BoutFit, compare_fits, fit_bouts
from simbouts.analysis.measures import analyze, analyze_blocks
from simbouts.analysis.options import Settings, settings
from simbouts.analysis.stored import fitted_mixture, fitted_survivor, stored_settings
from simbouts.analysis.verdicts import bout_verdict

__all__ = [
    "MEASURES",
    "BoutFit",
    "Intervals",
    "Settings",
    "analyze",
    "analyze_blocks",
    "bout_verdict",
    "compare_fits",
    "fit_bouts",
    "fitted_mixture",
    "fitted_survivor",
    "intervals",
    "settings",
    "stored_settings",
]
