"""Analyses of a dataset, simulated or recorded."""

from simbouts.analysis.bouts import bout_table, irt_table
from simbouts.analysis.extraction import Intervals, intervals
from simbouts.analysis.fits import MEASURES, BoutFit, compare_fits, fit_bouts
from simbouts.analysis.lengths import bout_length_test, bout_lengths, fit_bout_lengths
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
    "bout_length_test",
    "bout_lengths",
    "bout_table",
    "bout_verdict",
    "compare_fits",
    "fit_bout_lengths",
    "fit_bouts",
    "fitted_mixture",
    "fitted_survivor",
    "intervals",
    "irt_table",
    "settings",
    "stored_settings",
]
