"""The states of simulated animals: an ethogram, time budgets and a transition matrix."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.patches import Patch

from simbouts import checks, dataset
from simbouts.analysis import paths
from simbouts.plots.style import (
    ABOVE,
    BLUE,
    INK,
    MOST_IN_KEY,
    RED,
    axes_or_new,
    colours,
    legend,
    literal,
    nothing_to_show,
    style,
)
from simbouts.plots.windows import time_axis, within

_ETHOGRAM_STAYS = 80
_MOST_DOTS = 40
# What fits across half a page. An entry's patch and spacing take as much as 7.
_KEY_LETTERS = 54
_MOST_NUMBERED_NODES = 9


def _name_rows(ax: Axes, names: list[str]) -> None:
    ax.set_yticks(range(len(names)), [literal(name) for name in names])
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)


@style()
def ethogram(
    ds: xr.Dataset,
    level: str = "mode",
    *,
    animal: str | None = None,
    phase: str | None = None,
    session: int | None = None,
    start: float | None = None,
    duration: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw when one animal was in each node of a level, above what the apparatus recorded.

    The defaults are the first animal, its last session, and the start of the analysed window.
    """
    ds = dataset.check(ds)
    animal = ds["animal"].values[0] if animal is None else animal
    own = dataset.select(ds, animal=animal, phase=phase, session=session)
    *_, last = dataset.sessions(own)
    path = paths.true_path(dataset.select(own, session=last.number), level)
    nodes = path[level]
    if start is None:
        start = float(np.nan_to_num(last.analysed_from, posinf=0))
    start = checks.number(start, "start", 0, last.duration)
    ends = path["end"][path["end"] > start].head(_ETHOGRAM_STAYS).tolist() or [start + 1]
    duration = ends[-1] - start if duration is None else duration
    duration = checks.number(duration, "duration", 0, above=True)
    ax = axes_or_new(ax)
    unit = time_axis(ax, [start], duration)
    shown = (path["end"] > start) & (path["start"] < start + duration)
    visited = set(nodes)
    names = [name for name in nodes.cat.categories if name in visited]
    for row, name in enumerate(names):
        stays = path[shown & (nodes == name)]
        spans = np.column_stack([stays["start"] - start, stays["duration"]]) / unit
        ax.broken_barh(spans.tolist(), (row - 0.35, 0.7), color=BLUE, linewidth=0.15)
    for code, kind in enumerate(last.types):
        if kind.name != "state" and (times := last.time[last.event == code]).size:
            colour = RED if kind.name == "reinforcer" or kind.label else INK
            row, x = len(names), within(times, start, duration) / unit
            ax.vlines(x, row - 0.3, row + 0.3, colour, linewidth=0.9 if colour == RED else 0.35)
            said = kind.name.replace("stimulus_", f"{kind.label} ")
            names.append(f"{said} ({kind.lever})" if kind.lever not in ("", "lever") else said)
    _name_rows(ax, names)
    return ax


@style()
def time_budget(ds: xr.Dataset, level: str = "mode", *, ax: Axes | None = None) -> Axes:
    """Draw the mean share of time in each node for each group and phase, with single animals."""
    budget = 100 * paths.time_budget(ds, level).dropna(how="all").dropna(how="all", axis=1)
    ax = axes_or_new(ax)
    if budget.empty:
        return nothing_to_show(ax, "Nothing is analysed")
    varying = [name for name in ("group", "phase") if budget.index.unique(name).size > 1]
    labels = [budget.index.get_level_values(name) for name in varying or ["group"]]
    conditions = budget.groupby(
        np.array([", ".join(p) for p in zip(*labels, strict=True)]), sort=False
    )
    colour, rows = colours(name for name, _ in conditions), np.arange(budget.shape[1])
    thickness = 0.76 / len(colour)
    for place, (name, animals) in enumerate(conditions):
        y = rows - 0.38 + (place + 0.5) * thickness
        ax.barh(y, animals.mean(), thickness, color=colour[name], alpha=0.45, linewidth=0)
        dots = animals.to_numpy()[:_MOST_DOTS]
        ax.plot(dots.ravel(), np.tile(y, len(dots)), ".", color=colour[name], markersize=2.5)
    if 1 < len(colour) <= MOST_IN_KEY:
        keys = [Patch(color=shade, alpha=0.6) for shade in colour.values()]
        columns = _KEY_LETTERS // (max(len(literal(name)) for name in colour) + 7)
        legend(ax, keys, colour, ncols=int(np.clip(columns, 1, 3)), **ABOVE)
    _name_rows(ax, budget.columns.tolist())
    ax.set_xlim(left=0)
    ax.set_xlabel("Share of time (%)")
    return ax


@style()
def transition_matrix(
    ds: xr.Dataset,
    level: str = "mode",
    *,
    kind: str = "per_step",
    group: str | None = None,
    phase: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw `analysis.paths.transition_matrix`, shaded on a log scale. An empty cell never came."""
    matrix = paths.transition_matrix(ds, level, kind=kind, group=group, phase=phase)
    ax = axes_or_new(ax)
    values, names = matrix.to_numpy(float), matrix.index.tolist()
    seen = values > 0
    if not seen.any():
        return nothing_to_show(ax, "No transitions")
    norm = LogNorm(values[seen].min() / 3, values[seen].max())
    edges = np.arange(len(names) + 1) - 0.5
    mesh = ax.pcolormesh(edges, edges, np.where(seen, values, np.nan), cmap="Blues", norm=norm)
    if len(names) > _MOST_NUMBERED_NODES:
        ax.figure.colorbar(mesh, ax=ax)
    else:
        for row, column in np.argwhere(seen):
            value = values[row, column]
            digits = 2 if value < 0.01 else 3 if value < 0.999 else 5
            text = f"{value:,.0f}" if kind == "count" else f"{value:.{digits}g}"
            ink, size = "white" if norm(value) > 0.6 else INK, 6.5 if len(names) < 8 else 4.5
            ax.text(column, row, text, ha="center", va="center", size=size, color=ink)
    _name_rows(ax, names)
    tilt: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(names)), [literal(name) for name in names], **tilt)
    ax.set(xlabel="To", ylabel="From")
    return ax
