"""Run a plain function on each animal and phase of a dataset, and label what it returns."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike
from tqdm import tqdm

from simbouts import dataset
from simbouts.analysis import extraction
from simbouts.analysis.extraction import LAST, Intervals
from simbouts.analysis.options import Settings
from simbouts.analysis.stretches import check_names, stretches
from simbouts.dataset import Session
from simbouts.errors import InputError

Cell = tuple[str, str]
Data = TypeVar("Data")
Result = TypeVar("Result")
NOT_ANALYSED = "No time was analysed."


@dataclass(frozen=True)
class Estimates:
    """`estimates` has a row for each parameter: its estimate, and the low and high ends of its
    interval. Each estimate is also an attribute."""

    estimates: pd.DataFrame

    def __getattr__(self, name: str) -> float:
        if name == "estimates" or name not in self.estimates.index:
            raise AttributeError(f"{type(self).__name__} has no '{name}'")
        return float(self.estimates.at[name, "estimate"])

    def read(self, name: str) -> Any:
        """Return an attribute, or an end of an interval such as `bias_low`."""
        stem, _, end = name.rpartition("_")
        return self.estimates.at[stem, end] if end in ("low", "high") else getattr(self, name)


def estimates_table(rows: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Return the table of `Estimates` from each parameter's estimate, low and high."""
    values = np.array(list(rows.values()), dtype=float)
    return pd.DataFrame(values, index=list(rows), columns=["estimate", "low", "high"])


class Measure(NamedTuple):
    """How a variable of the results is described. With `interval` it has _low and _high too."""

    long_name: str
    units: str = "1"
    interval: bool = False


SCORES = {
    "log_likelihood": Measure("log-likelihood"),
    "aic": Measure("AIC"),
    "bic": Measure("BIC"),
}


class Window(NamedTuple):
    """One unbroken stretch of analysed time, with times in seconds into its session."""

    session: int
    start: float
    end: float
    responses: np.ndarray
    reinforcers: np.ndarray


class Analysed(NamedTuple):
    """What the settings select from one animal's phase. Bounces are gone from the windows too."""

    intervals: Intervals
    windows: list[Window]

    def refuse_pooled_components(self, chosen: Settings) -> None:
        """One set of parameters cannot describe the behaviour under two schedules."""
        if self.intervals.pools_components and not chosen.pool_components:
            raise InputError("There are several components. Choose one, as in stimulus=S1.")


def _analysed(sessions: list[Session], chosen: Settings) -> Analysed:
    intervals = extraction.extract(sessions, chosen)
    kept = iter(np.split(intervals.time, np.flatnonzero(intervals.kind == LAST) + 1))
    windows = [
        Window(
            stretch.session,
            stretch.end - stretch.duration,
            stretch.end,
            next(kept) if stretch.responses.size else stretch.responses,
            stretch.reinforcers,
        )
        for session in sessions
        for stretch in stretches(session, chosen)
    ]
    return Analysed(intervals, windows)


def analysed(ds: xr.Dataset, chosen: Settings) -> Iterator[tuple[Cell, Analysed]]:
    """Yield each animal and phase that has analysed time."""
    check_names(dataset.event_types(dataset.check(ds)), chosen)
    for sessions in extraction.sessions_by_phase(ds):
        if (data := _analysed(sessions, chosen)).windows:
            yield (sessions[0].animal, sessions[0].phase), data


def with_every_tick(chosen: Settings) -> Settings:
    """Return settings that keep responses which share a tick, as only a continuous fit cannot."""
    return replace(chosen, clock_aware=True)


def with_progress(
    tasks: Iterable[Data], ds: xr.Dataset, chosen: Settings, fits_each: int = 1
) -> Iterable[Data]:
    """Show a bar, in a terminal and if it takes long, over the fits of each animal's phase."""
    ds = dataset.check(ds)
    start = ds["session_analysed_from"].values if chosen.start is None else chosen.start
    used = start < ds["session_duration"].values
    cells = set(
        zip(*(ds[f"session_{dim}"].values[used] for dim in ("animal", "phase")), strict=True)
    )
    return tqdm(
        tasks, total=len(cells) * fits_each, unit=" fits", delay=2, leave=False, disable=None
    )


def analysed_one(
    ds: xr.Dataset, animal: str | None, phase: str | None, chosen: Settings
) -> Analysed:
    """Return one animal's phase. Neither needs naming if there is only one."""
    cells = list(islice(analysed(dataset.select(ds, animal=animal, phase=phase), chosen), 2))
    if len(cells) > 1:
        raise InputError(f"Name the {'phase' if cells[0][0][0] == cells[1][0][0] else 'animal'}.")
    if not cells:
        raise InputError(f"{NOT_ANALYSED} Choose another animal or phase.")
    return cells[0][1]


def given_windows(
    responses: ArrayLike | Sequence[ArrayLike],
    reinforcers: ArrayLike | Sequence[ArrayLike] | None,
    duration: float | Sequence[float] | None,
) -> list[Window]:
    """Check a user's times, of one session or a list of them. A session with no duration ends at
    its last event."""
    responded = series_list(responses, "response times")
    fed = [np.empty(0)] * len(responded)
    if reinforcers is not None:
        fed = series_list(reinforcers, "reinforcer times")
    ends = np.array(duration, dtype=object)
    if len(fed) != len(responded) or ends.size not in (1, len(responded)):
        raise InputError(f"Give reinforcers and a duration for each of {len(responded)} sessions.")
    ends = np.broadcast_to(ends, len(responded))
    windows = []
    for number, (own, food, end) in enumerate(zip(responded, fed, ends, strict=True), 1):
        if not all((np.diff(times, prepend=0) >= 0).all() for times in (own, food)):
            raise InputError("Times must rise from 0, in seconds into the session. Are these IRTs?")
        last = max(own.max(initial=0), food.max(initial=0))
        end = last if end is None else end
        if not last - 1e-9 <= end < np.inf:
            raise InputError(f"Session {number} has events until {last:g} s but lasts {end:g} s.")
        windows.append(Window(number, 0.0, end, own, food))
    return windows


def series_list(values: Any, what: str) -> list[np.ndarray]:
    """Return one list of numbers, or a list of such lists, as a list of arrays."""
    try:
        nested = len(values) > 0 and np.ndim(next(iter(values))) > 0
        series = [np.asarray(part, dtype=float) for part in (values if nested else [values])]
    except (TypeError, ValueError):
        series = []
    if not series or any(part.ndim != 1 for part in series):
        raise InputError(f"The {what} must be a list of seconds, or one such list a session.")
    return series


def attempt(
    cells: Iterable[tuple[Any, Data]], function: Callable[[Data], Result]
) -> Iterator[tuple[Any, Result | str]]:
    """Yield each result, or the reason why there is none: one animal never stops the others."""
    for cell, data in cells:
        try:
            yield cell, function(data)
        except InputError as error:
            yield cell, str(error)


def labelled(
    ds: xr.Dataset,
    outcomes: Iterable[tuple[tuple, Any]],
    measures: Mapping[str, Measure],
    chosen: Settings,
    *,
    dims: tuple[str, ...] = ("animal", "phase"),
    along: xr.DataArray | None = None,
) -> xr.Dataset:
    """Return the outcomes of `attempt` over `dims`, with a variable `reason` where missing.

    An outcome is `Estimates`, or a table with a row for each label of the coordinate `along`.
    """
    if "time" in ds:
        ds = dataset.check(ds)
    attrs = {}
    for name, measure in measures.items():
        attrs[name] = {"long_name": measure.long_name, "units": measure.units}
        for end in ("low", "high") if measure.interval else ():
            long_name = f"{end} end of the interval of {name}"
            attrs[f"{name}_{end}"] = {"long_name": long_name, "units": measure.units}
    coords = {name: coord for name, coord in ds.coords.items() if set(coord.dims) & set(dims)}
    indexes = [ds.get_index(dim) for dim in dims]
    shape = tuple(index.size for index in indexes)
    all_dims, inner = (dims, ()) if along is None else ((*dims, *along.dims), along.shape)
    values = {name: np.full(shape + inner, np.nan) for name in attrs}
    reason = np.full(shape, NOT_ANALYSED, dtype=object)
    for cell, outcome in outcomes:
        at = tuple(index.get_loc(label) for index, label in zip(indexes, cell, strict=True))
        reason[at] = outcome if isinstance(outcome, str) else ""
        for name in () if isinstance(outcome, str) else attrs:
            values[name][at] = outcome.read(name) if along is None else outcome[name]
    variables: dict[str, tuple] = {name: (all_dims, values[name], attrs[name]) for name in attrs}
    variables["reason"] = (dims, reason.astype(str), {"long_name": "why the values are missing"})
    result = xr.Dataset(variables, coords, {"analysis": json.dumps(asdict(chosen))})
    return result if along is None else result.assign_coords({along.dims[0]: along})
