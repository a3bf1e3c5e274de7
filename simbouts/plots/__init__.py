"""Figures. Each function draws on the axes `ax`, or on new ones, and returns them."""

import importlib
from typing import Any

# Each name is imported on first use, so that tables can use `labels` without matplotlib.
_HOMES = {
    "raster": "records",
    "cumulative_record": "records",
    "log_survivor": "fits",
    "animal_fit": "fits",
    "goodness_of_fit": "fits",
    "irt_histogram": "fits",
    "bout_lengths": "fits",
    "fit_grid": "cohort_fits",
    "fit_overlay": "cohort_fits",
    "fit_quality": "cohort_fits",
    "q_values": "learning",
    "response_rate": "learning",
    "ethogram": "states",
    "time_budget": "states",
    "transition_matrix": "states",
    "exact_interval": "exact",
    "exact_irts": "exact",
    "exact_bout_lengths": "exact",
    "model_diagram": "diagram",
    "spread": "comparisons",
    "group_comparison": "comparisons",
    "ratios": "comparisons",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'simbouts.plots' has no attribute '{name}'")
    return getattr(importlib.import_module(f"simbouts.plots.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
