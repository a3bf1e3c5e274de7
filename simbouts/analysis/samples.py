"""IRTs as the likelihood takes them: distinct values with counts, on one clock."""

import math
from typing import NamedTuple

import numpy as np

from simbouts.analysis.likelihood import LOG_CENTRE, VALUE, WEIGHT
from simbouts.analysis.limbs import CLOCKS, EXACT, STEPS
from simbouts.compiling import kernel

_FEWEST_STRAYS = 2
_MOST_POOLED = 0.25
# A grouped row spans at most this ratio of times and this share of the IRTs.
_GROUP_RATIO, _GROUP_SHARE = 1.25, 1 / 12


class Sample(NamedTuple):
    """The rows of one set of IRTs, in full and grouped. `IrtRows` explains the fields."""

    table: np.ndarray
    completed: int
    grouped_table: np.ndarray
    grouped_completed: int
    strays: int
    clock: int
    tick: float
    size: int
    stray_spread: float  # makes the likelihood comparable with one that has no row of strays
    stray_mean: float = math.nan

    def survivor(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct IRTs and the share of intervals longer than each (Kaplan-Meier)."""
        times, counts, _ = self.table[:, : self.completed]
        at_risk = counts[::-1].cumsum()[::-1]
        if self.table.shape[1] > self.completed:
            cut, cut_counts, _ = self.table[:, self.completed :]
            longer = np.append(cut_counts[::-1].cumsum()[::-1], 0)
            at_risk += longer[cut.searchsorted(times - self.tick / 2)]
        return times, (1 - counts / at_risk).cumprod()


def row_table(
    values: np.ndarray, weights: np.ndarray | float, clock: int, tick: float
) -> np.ndarray:
    """Return the table of `IrtRows` for these times."""
    table = np.empty((3, values.size))
    table[VALUE], table[WEIGHT] = values, weights
    np.log(np.maximum(values - tick / 2 * (clock == STEPS), 1e-300), out=table[LOG_CENTRE])
    return table


@kernel()
def _tabulate(
    irts: np.ndarray, censored: np.ndarray, ratio: float, most: float, first_alone: int
) -> tuple[np.ndarray, int]:
    """Count sorted values into rows. Equal values always share a row; close ones may."""
    rows = np.empty((2, irts.size + censored.size))
    size = completed = 0
    for part in range(2):
        values, start = censored if part else irts, 0
        completed = size
        while start < values.size:
            stop, total = start + 1, values[start]
            alone = first_alone if part == 0 and start == 0 else 0
            while stop < values.size and (
                values[stop] == values[stop - 1]
                or stop < alone
                or (not alone and values[stop] <= ratio * values[start] and stop - start < most)
            ):
                total += values[stop]
                stop += 1
            equal = values[stop - 1] == values[start]
            rows[VALUE, size] = values[start] if equal else total / (stop - start)
            rows[WEIGHT, size] = stop - start
            size += 1
            start = stop
    return rows[:, :size], completed


def _strays(irts: np.ndarray, clock: int, tick: float, share: float) -> tuple[int, float, float]:
    """Return how many sorted IRTs are strays, the time they do not exceed, and their span."""
    allowed = max(math.ceil(share * irts.size), _FEWEST_STRAYS) if share else 0
    first_kept = irts[min(allowed, irts.size - 1)]
    count = int(irts.searchsorted(first_kept))
    if clock != EXACT:
        # Strays alone in their row would pull the refractory period down to themselves.
        padded = int(irts.searchsorted(first_kept, side="right"))
        if count and padded <= _MOST_POOLED * irts.size:
            return padded, first_kept, (first_kept - irts[0]) / tick + 1
        return count, first_kept - tick, (first_kept - irts[0]) / tick
    count = count or int(irts.searchsorted(first_kept, side="right"))
    edge = (irts[count - 1] + irts[count]) / 2 if count < irts.size else 2 * irts[-1]
    return count, edge, edge - irts[0]


def sample(
    irts: np.ndarray, censored: np.ndarray, clock: str, tick: float, stray_share: float | None
) -> Sample:
    """Tabulate IRTs that are whole ticks of their clock.

    The shortest `stray_share` of them count only as being that short. With None, none do. With 0
    on the exact clock the shortest does, which a refractory period needs to have a smooth maximum.
    """
    code = CLOCKS[clock]
    irts, censored = np.sort(irts), np.sort(censored)
    count, edge, span = (0, 0.0, 1.0)
    if stray_share is not None:
        count, edge, span = _strays(irts, code, tick, stray_share)

    def tabulated(ratio: float, most: float) -> tuple[np.ndarray, int]:
        # The first row is never grouped, since the refractory period is measured from it.
        rows, completed = _tabulate(irts, censored, ratio, most, max(count, 1))
        if count:
            rows[VALUE, 0] = edge
        return row_table(rows[VALUE], rows[WEIGHT], code, tick), completed

    full, grouped = tabulated(1.0, 1.0), tabulated(_GROUP_RATIO, _GROUP_SHARE * irts.size)
    spread = -count * math.log(span) if count else 0.0
    mean = irts[:count].sum() / count if count else math.nan
    return Sample(*full, *grouped, int(count > 0), code, tick, irts.size, spread, mean)
