"""Whole studies: a run with its analysis, sweeps, the papers, model fitting and power."""
