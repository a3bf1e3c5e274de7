"""From a dataset's events to the IRTs that are analysed, and the count of what is left out."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from simbouts import dataset
from simbouts.analysis import options
from simbouts.analysis.options import Analysis, Settings
from simbouts.analysis.repeats import repeat_limit
from simbouts.analysis.samples import sample
from simbouts.analysis.stretches import check_names, stretches
from simbouts.dataset import Session

# What the interval after a response is.
FITTED, REINFORCED, LAST, CHANGED = range(4)
# Reinforcers do not interrupt responding if, of this many IRTs or more that hold one, this share
# last at most this many seconds.
_ENOUGH_REINFORCED, _UNINTERRUPTED_SHARE, _TOO_SHORT_TO_EAT = 10, 2 / 3, 0.5


@dataclass(frozen=True, kw_only=True)
class Intervals:
    """The analysed responses of one animal in one phase, and the interval after each.

    `time`, `session`, `gap`, `kind` and `cut_at` have an entry for each response. Times are seconds
    into the session. `gap` lasts until the next response, or for the `LAST` response until the end
    of the session or stimulus. `cut_at` is the length at which the interval is censored, else 0.
    A `CHANGED` interval holds a change of component, and is censored there like a last one.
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
    kept_reinforced_count: int
    pools_components: bool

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


def _joined(parts: list[np.ndarray], dtype: type = float) -> np.ndarray:
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])


def _first_held(responses: np.ndarray, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the intervals that hold any of these events, and how far into each the first came."""
    holder = responses.searchsorted(events, side="right") - 1
    is_first = np.append(holder[0] >= 0, holder[1:] != holder[:-1])
    return holder[is_first], events[is_first] - responses[holder[is_first]]


def _uninterrupted(reinforced_gaps: np.ndarray) -> bool:
    """Whether responding runs on through reinforcers, as licking does at their spout."""
    short = np.count_nonzero(reinforced_gaps <= _TOO_SHORT_TO_EAT + 1e-9)
    count = reinforced_gaps.size
    return bool(count >= _ENOUGH_REINFORCED and short >= _UNINTERRUPTED_SHARE * count)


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

    spans = [stretch for session in sessions for stretch in stretches(session, chosen)]
    stamps = [on_clock(stretch.responses) for stretch in spans]
    raw_gaps = [(stamp[1:] - stamp[:-1]) * unit for stamp in stamps]
    pooled = _joined(raw_gaps)
    limit = repeat_limit(pooled, clock, tick, chosen)
    merged = int(np.count_nonzero(pooled < limit))
    # A continuous fit cannot take IRTs of zero, but the responses may be real and still count.
    spurious = chosen.merge_repeats != "never" and chosen.clock_aware
    columns: dict[str, list[np.ndarray]] = {
        name: [] for name in ("time", "session", "gap", "kind", "cut_at", "pauses")
    }
    for stretch, stamp, gaps in zip(spans, stamps, raw_gaps, strict=True):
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
        fed = np.empty(0, int), np.empty(0)
        if stretch.reinforcers.size and chosen.event != "reinforcer":
            delivered = on_clock(stretch.reinforcers)
            holder = stamp.searchsorted(delivered, side="right") - 1
            is_last = np.append(holder[1:] != holder[:-1], True) & (holder < stamp.size - 1)
            columns["pauses"].append((stamp[holder[is_last] + 1] - delivered[is_last]) * unit)
            if chosen.reinforced != "keep":
                held, waited = _first_held(stamp, delivered)
                kind[held], cut_at[held] = REINFORCED, waited * unit * censor_at_reinforcers
                fed = held, waited
        kind[-1] = LAST
        if stretch.changes.size:
            held, waited = _first_held(stamp, on_clock(stretch.changes))
            # What a reinforcer has ended by then stays a reinforced interval.
            fed_after = np.full(gap.size, np.inf)
            fed_after[fed[0]] = fed[1]
            open_still = waited < fed_after[held]
            held, waited = held[open_still], waited[open_still]
            kind[held[held < stamp.size - 1]] = CHANGED
            cut_at[held] = waited * unit * chosen.censor_last
        for name, values in (("time", time), ("gap", gap), ("kind", kind), ("cut_at", cut_at)):
            columns[name].append(values)
        columns["session"].append(np.full(gap.size, stretch.session, np.int32))
    types = {"session": np.int32, "kind": np.int8}
    joined = {name: _joined(parts, types.get(name, float)) for name, parts in columns.items()}
    kept_reinforced = 0
    if chosen.reinforced == "auto" and clock != "steps" and tick <= _TOO_SHORT_TO_EAT:
        is_reinforced = joined["kind"] == REINFORCED
        if _uninterrupted(joined["gap"][is_reinforced]):
            is_last = joined["kind"] == LAST
            joined["kind"][is_reinforced] = FITTED
            joined["cut_at"][is_last] = joined["gap"][is_last] * chosen.censor_last
            kept_reinforced = int(np.count_nonzero(is_reinforced))
    return Intervals(
        animal=coarsest.animal,
        phase=coarsest.phase,
        clock=clock,
        resolution=tick,
        duration=sum(stretch.duration for stretch in spans),
        response_count=sum(stretch.response_count for stretch in spans) - merged * spurious,
        reinforcer_count=sum(stretch.reinforcer_count for stretch in spans),
        same_tick_count=pooled.size - int(np.count_nonzero(pooled)),
        merged_count=merged,
        kept_reinforced_count=kept_reinforced,
        pools_components=len({name for stretch in spans for name in stretch.components}) > 1,
        **joined,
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
