"""From a dataset's events to the IRTs that are analysed, and the count of what is left out."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from simbouts import dataset
from simbouts.analysis import options
from simbouts.analysis.options import Analysis, Settings
from simbouts.analysis.samples import sample
from simbouts.dataset import EventType, Session
from simbouts.errors import unknown

# What the interval after a response is.
FITTED, REINFORCED, LAST = range(3)
# On a coarser clock, two real responses often share a tick.
_COARSEST_FOR_REPEATS = 0.25
# Bounces are judged against responding that falls off no faster than this, per second.
_FASTEST_RESPONDING = 20.0


@dataclass(frozen=True, kw_only=True)
class Intervals:
    """The analysed responses of one animal in one phase, and the interval after each.

    `time`, `session`, `gap`, `kind` and `cut_at` have an entry for each response. Times are seconds
    into the session. `gap` lasts until the next response, or for the `LAST` response until the end
    of the session or stimulus. `cut_at` is the length at which the interval is censored, else 0.
    """

    animal: str
    phase: str
    clock: str
    resolution: float
    time: np.ndarray
    session: np.ndarray
    gap: np.ndarray
    kind: np.ndarray
    cut_at: np.ndarray
    pauses: np.ndarray  # from a reinforcer to the next response
    duration: float
    response_count: int
    reinforcer_count: float  # NaN for a lever if the data do not say which lever earned them
    same_tick_count: int
    merged_count: int

    @functools.cached_property
    def irts(self) -> np.ndarray:
        """The IRTs that are fitted, in order."""
        return self.gap[self.kind == FITTED]

    @property
    def starts(self) -> np.ndarray:
        """When each of `irts` began, in s into its session."""
        return self.time[self.kind == FITTED]

    @property
    def censored(self) -> np.ndarray:
        """The intervals known only to be longer than this."""
        return self.cut_at[self.cut_at > 0]

    def survivor(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct IRTs and the share of intervals longer than each (Kaplan-Meier)."""
        return sample(self.irts, self.censored, self.clock, self.resolution, None).survivor()


@dataclass(frozen=True)
class _Stretch:
    """The events of one unbroken stretch of analysed time."""

    session: int
    end: float
    duration: float
    responses: np.ndarray
    reinforcers: np.ndarray
    response_count: int
    reinforcer_count: float


def levers(types: Sequence[EventType], event: str) -> list[str]:
    """Return the levers on which this event occurs."""
    return list(dict.fromkeys(kind.lever for kind in types if kind.name == event))


def stimuli(types: Sequence[EventType]) -> list[str]:
    """Return the names of the stimuli."""
    return list(dict.fromkeys(kind.label for kind in types if kind.name == "stimulus_on"))


def check_names(types: Sequence[EventType], chosen: Settings) -> None:
    """Refuse an event, lever or stimulus that the dataset does not know."""
    names = dict.fromkeys(kind.name for kind in types)
    # A dataset of silent animals may know no events at all.
    if chosen.event not in names and (names or chosen.event != "response"):
        raise unknown("event", chosen.event, names)
    if chosen.lever not in (None, *levers(types, chosen.event)):
        raise unknown("lever", chosen.lever, filter(None, levers(types, chosen.event)))
    if chosen.stimulus not in (None, *stimuli(types)):
        raise unknown("stimulus", chosen.stimulus, stimuli(types))


def _presentations(session: Session, stimulus: str) -> list[tuple[float, float]]:
    switches = [
        k.name in ("stimulus_on", "stimulus_off") and k.label == stimulus for k in session.types
    ]
    at = np.flatnonzero(np.array(switches)[session.event])
    spans, since = [], None
    for time, code in zip(session.time[at].tolist(), session.event[at].tolist(), strict=True):
        if session.types[code].name == "stimulus_on":
            since = time if since is None else since
        elif since is not None:
            spans.append((since, time))
            since = None
    return spans if since is None else [*spans, (since, math.inf)]


def _stretches(session: Session, chosen: Settings) -> Iterator[_Stretch]:
    first = session.analysed_from if chosen.start is None else chosen.start
    last = session.duration if chosen.end is None else min(chosen.end, session.duration)
    if not first < last:
        return
    # Times are floats, so an event on a boundary may lie a hair to either side of it.
    hair = session.resolution * 1e-3 or 1e-9
    skipped = session.time.searchsorted(first - hair)
    time, event, types = session.time[skipped:], session.event[skipped:], session.types

    def times(name: str, lever: str | None) -> np.ndarray:
        wanted = [kind.name == name and lever in (None, kind.lever) for kind in types]
        return time[np.array(wanted, dtype=bool).take(event)]

    responses = times(chosen.event, chosen.lever)
    credited = reinforcers = times("reinforcer", None)
    known = True
    if chosen.lever is not None and len(levers(types, chosen.event)) > 1:
        credited, known = times("reinforcer", chosen.lever), any(levers(types, "reinforcer"))
    spans = [(first, last)]
    if chosen.stimulus is not None:
        shown = _presentations(session, chosen.stimulus)
        spans = [(max(on, first), min(off, last)) for on, off in shown if on < last and off > first]
    for begin, end in spans:
        # An event at the very start is not counted. It opens an IRT, unless it was made under
        # the stimulus before.
        counted = begin + hair if begin else -hair
        edges = np.array([begin - hair if begin == first else counted, counted, end + hair])
        opens, counts, closes = responses.searchsorted(edges).tolist()
        held, earned = reinforcers.searchsorted(edges), credited.searchsorted(edges)
        yield _Stretch(
            session=session.number,
            end=end,
            duration=end - begin,
            responses=responses[opens:closes],
            reinforcers=reinforcers[held[0] : held[2]],
            response_count=closes - counts,
            reinforcer_count=int(earned[2] - earned[1]) if known else math.nan,
        )


def _repeat_limit(gaps: np.ndarray, clock: str, tick: float, chosen: Settings) -> float:
    """Return the gap below which a response repeats the one before it; 0 if none does.

    The shortest gaps are in excess when they outnumber by half, and by three standard errors,
    what the next two windows of the same width lead one to expect.
    """
    holds_zeros = clock == "rounded" and chosen.clock_aware
    impossible = 0.0 if holds_zeros else max(tick / 2, 1e-12)
    if chosen.merge_repeats == "never" or (clock == "steps" and chosen.merge_repeats == "auto"):
        return impossible
    width = max(math.ceil(chosen.bounce / tick - 1e-9), 1) * tick if tick else chosen.bounce
    limit = max(width - tick / 2, impossible)
    if chosen.merge_repeats == "always":
        return limit
    if tick > _COARSEST_FOR_REPEATS or not width:
        return impossible
    below = [np.count_nonzero(gaps < limit + window * width) for window in range(3)]
    first, second, third = below[0], below[1] - below[0], below[2] - below[1]
    fall = min((second + 1) / (third + 1), math.exp(_FASTEST_RESPONDING * width))
    narrower = limit / width
    ratio = 1.5 * narrower * fall ** ((1 + narrower) / 2)
    excess = first - ratio * second > 3 * math.sqrt(ratio * (first + second))
    return limit if excess else impossible


def _joined(parts: list[np.ndarray], dtype: type = float) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])


def extract(sessions: Sequence[Session], chosen: Settings) -> Intervals:
    """Pool the intervals of one animal's sessions. Unlike clocks are read as the coarsest."""
    coarsest = max(sessions, key=lambda session: session.resolution)
    clock, tick = coarsest.clock, coarsest.resolution
    if not tick or any(s.clock != clock or s.resolution != tick for s in sessions):
        clock = "rounded" if tick else "exact"
    unit = tick or 1.0
    # A reinforcer that comes by itself falls in long intervals more than in short ones, so dropping
    # them whole shortens the pauses. But a recording does not say whether the animal was waiting
    # for one that it had earned, and then the wait is no pause.
    censor_at_reinforcers = chosen.reinforced == "censor" or (
        chosen.reinforced == "auto" and clock == "steps"
    )

    def on_clock(times: np.ndarray | float) -> np.ndarray:
        # Not to the even tick, which would favour even IRTs when a finer clock is read as this.
        return np.floor(times / tick + 0.5001) if tick else np.asarray(times)

    stretches = [stretch for session in sessions for stretch in _stretches(session, chosen)]
    stamps = [on_clock(stretch.responses) for stretch in stretches]
    raw_gaps = [(stamp[1:] - stamp[:-1]) * unit for stamp in stamps]
    pooled = _joined(raw_gaps)
    limit = _repeat_limit(pooled, clock, tick, chosen)
    merged = int(np.count_nonzero(pooled < limit))
    columns: dict[str, list[np.ndarray]] = {
        name: [] for name in ("time", "session", "gap", "kind", "cut_at", "pauses")
    }
    for stretch, stamp, gaps in zip(stretches, stamps, raw_gaps, strict=True):
        if not stamp.size:
            continue
        time = stretch.responses
        if merged:
            kept = np.append(True, gaps >= limit)
            time, stamp = time[kept], stamp[kept]
            gaps = np.diff(stamp) * unit
        gap = np.append(gaps, (on_clock(stretch.end) - stamp[-1]) * unit)
        kind, cut_at = np.zeros(gap.size, np.int8), np.zeros(gap.size)
        cut_at[-1] = gap[-1] * chosen.censor_last
        if stretch.reinforcers.size and chosen.event != "reinforcer":
            delivered = on_clock(stretch.reinforcers)
            holder = stamp.searchsorted(delivered, side="right") - 1
            is_last = np.append(holder[1:] != holder[:-1], True) & (holder < stamp.size - 1)
            columns["pauses"].append((stamp[holder[is_last] + 1] - delivered[is_last]) * unit)
            if chosen.reinforced != "keep":
                is_first = np.append(holder[0] >= 0, holder[1:] != holder[:-1])
                held = holder[is_first]
                waited = (delivered[is_first] - stamp[held]) * unit
                kind[held], cut_at[held] = REINFORCED, waited * censor_at_reinforcers
        kind[-1] = LAST
        for name, values in (("time", time), ("gap", gap), ("kind", kind), ("cut_at", cut_at)):
            columns[name].append(values)
        columns["session"].append(np.full(gap.size, stretch.session, np.int32))
    types = {"session": np.int32, "kind": np.int8}
    return Intervals(
        animal=coarsest.animal,
        phase=coarsest.phase,
        clock=clock,
        resolution=tick,
        duration=sum(stretch.duration for stretch in stretches),
        response_count=sum(stretch.response_count for stretch in stretches),
        reinforcer_count=sum(stretch.reinforcer_count for stretch in stretches),
        same_tick_count=pooled.size - int(np.count_nonzero(pooled)),
        merged_count=merged,
        **{name: _joined(parts, types.get(name, float)) for name, parts in columns.items()},
    )


def sessions_by_phase(ds: xr.Dataset) -> Iterator[list[Session]]:
    """Yield the sessions of each animal in each phase that it has."""
    for _, own in itertools.groupby(dataset.sessions(ds), key=lambda session: session.animal):
        by_phase: dict[str, list[Session]] = {}
        for session in own:
            by_phase.setdefault(session.phase, []).append(session)
        yield from by_phase.values()


def intervals(ds: xr.Dataset, settings: Analysis = "default") -> Iterator[Intervals]:
    """Yield the `Intervals` of each animal in each phase in which it has a session."""
    chosen = options.settings(settings)
    check_names(dataset.event_types(dataset.check(ds)), chosen)
    return (extract(sessions, chosen) for sessions in sessions_by_phase(ds))
