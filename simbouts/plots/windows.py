"""A window of a session on a time axis."""

import numpy as np
from matplotlib.axes import Axes


def within(times: np.ndarray, start: float, duration: float) -> np.ndarray:
    """Return the times that fall in the window, from its start."""
    return times[(times >= start) & (times <= start + duration)] - start


def time_axis(ax: Axes, starts: list[float], duration: float) -> float:
    """Label the axis in a unit that suits the window, and return that unit in seconds."""
    name, unit = ("s", 1) if duration <= 180 else ("min", 60) if duration <= 14_400 else ("h", 3600)
    ax.set_xlim(0, duration / unit)
    ax.locator_params(axis="x", nbins=7, steps=[1, 2, 5, 10])
    ax.set_xlabel(f"Time in {'window' if any(starts) else 'session'} ({name})")
    return unit
