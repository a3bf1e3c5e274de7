"""Log-survivor plots of whole cohorts."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from simbouts import analysis
from simbouts.plots.fits import survivor
from simbouts.plots.style import colours, legend, log_axis

_FLOOR = 1e-3


def cohort_survivors(ax: Axes, ds: xr.Dataset, measures: xr.Dataset, longest: float) -> None:
    """Draw a line for each animal, coloured by its phase if there are several, else its group."""
    group_of = dict(zip(ds["animal"].values.tolist(), ds["group"].values.tolist(), strict=True))
    phases = ds["phase"].values.tolist()
    colour = colours(phases if len(phases) > 1 else group_of.values())
    for found in analysis.intervals(ds, analysis.stored_settings(measures)):
        curve = survivor(found)
        shade = colour[found.phase if len(phases) > 1 else group_of[found.animal]]
        times, shares = np.append(0, curve.times), np.append(1, curve.observed)
        ax.plot(times, shares, color=shade, linewidth=0.5, alpha=0.5)
    log_axis(ax, "y")
    ax.set(xlim=(-0.01 * longest, longest), ylim=(_FLOOR, 1.1))
    ax.set(xlabel="Inter-response time, t (s)", ylabel="Share of IRTs > t")
    handles = [Line2D([], [], color=shade) for shade in colour.values()]
    legend(ax, handles, colour, loc="upper right", handlelength=1, labelspacing=0.2)
