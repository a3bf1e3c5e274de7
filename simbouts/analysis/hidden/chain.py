"""The forward-backward algorithm, from event to event.

A silence of k ticks is the silent tick's matrix to the power k. Each power that the data need is
planned once as a product of two earlier matrices, so a likelihood costs the same on any clock.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from simbouts.analysis.hidden.records import Record
from simbouts.analysis.hidden.ticks import CONSUMPTION, DISENGAGED, VISIT, Tick, Values
from simbouts.compiling import inlined, kernel

# _NOT_EATING rules out consumption where no reinforcer allows it. That changes no probability,
# but over a long silence the weight of consumption would push the others below the smallest float.
_NOTHING, _NOT_EATING, _REINFORCER, _SILENT_TICK, _FIRST_PATTERN = range(5)
_IMAGINARY_STEP = 1e-30
_IMAGINARY_STEPS = 1j * _IMAGINARY_STEP * np.eye(len(Values._fields))
_AWAY_FROM_FOOD = np.arange(3) != CONSUMPTION
_SMALLEST = 1e-250


@kernel()
def _multiply(matrices: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    given = len(matrices) - left.size
    for product in range(left.size):
        a, b = left[product], right[product]
        for i in range(3):
            for j in range(3):
                matrices[given + product, i, j] = (
                    matrices[a, i, 0] * matrices[b, 0, j]
                    + matrices[a, i, 1] * matrices[b, 1, j]
                    + matrices[a, i, 2] * matrices[b, 2, j]
                )


@kernel()
def _pass_down(
    slopes: np.ndarray, matrices: np.ndarray, left: np.ndarray, right: np.ndarray
) -> None:
    """Carry the gradient from each product to its two factors."""
    given = len(matrices) - left.size
    for product in range(left.size - 1, -1, -1):
        a, b = left[product], right[product]
        for i in range(3):
            for j in range(3):
                slope = slopes[given + product, i, j]
                for k in range(3):
                    slopes[a, i, k] += slope * matrices[b, k, j]
                    slopes[b, k, j] += slope * matrices[a, i, k]


@inlined
def _times(
    matrices: np.ndarray, index: int, d: float, v: float, c: float
) -> tuple[float, float, float]:
    return (
        matrices[index, 0, 0] * d + matrices[index, 0, 1] * v + matrices[index, 0, 2] * c,
        matrices[index, 1, 0] * d + matrices[index, 1, 1] * v + matrices[index, 1, 2] * c,
        matrices[index, 2, 0] * d + matrices[index, 2, 1] * v + matrices[index, 2, 2] * c,
    )


@kernel()
def _backward(matrices: np.ndarray, links: np.ndarray, future: np.ndarray) -> float:
    """Fill `future[i]`, the likelihood of links i onward from each state; return its log scale."""
    d = v = c = scale = 1.0
    log_scale = 0.0
    future[-1, 0] = future[-1, 1] = future[-1, 2] = 1.0
    for i in range(links.size - 1, -1, -1):
        d, v, c = _times(matrices, links[i], d, v, c)
        total = d + v + c
        if total < 1e-30:
            scale = max(total, _SMALLEST)
            log_scale += np.log(scale)
            d, v, c = d / scale, v / scale, c / scale
        future[i, 0], future[i, 1], future[i, 2] = d, v, c
    return log_scale


@kernel()
def _forward(
    transposed: np.ndarray,
    links: np.ndarray,
    future: np.ndarray,
    past: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """Fill `past[i]`, the weight of each state before link i, and add to the matrices' slopes."""
    d, v, c = past[0, 0], past[0, 1], past[0, 2]
    for i in range(links.size):
        link, before = links[i], (d, v, c)
        after = (future[i + 1, 0], future[i + 1, 1], future[i + 1, 2])
        d, v, c = _times(transposed, link, d, v, c)
        weight = 1 / max(d * after[0] + v * after[1] + c * after[2], _SMALLEST)
        for source in range(3):
            for target in range(3):
                slopes[link, source, target] += weight * before[source] * after[target]
        total = d + v + c
        if total < 1e-30:
            scale = max(total, _SMALLEST)
            d, v, c = d / scale, v / scale, c / scale
        past[i + 1, 0], past[i + 1, 1], past[i + 1, 2] = d, v, c


class _Plan:
    """Products of matrices, numbered on from the given ones."""

    def __init__(self, given: int) -> None:
        self.size = given
        self.left: list[np.ndarray] = []
        self.right: list[np.ndarray] = []

    def product(self, left: np.ndarray | int, right: np.ndarray) -> np.ndarray:
        """Plan `left @ right` for each pair, and return the products' numbers."""
        codes, pairs = pd.factorize(left * self.size + right)
        self.left.append(pairs // self.size)
        self.right.append(pairs % self.size)
        self.size += pairs.size
        return codes + self.size - pairs.size

    def after_silence(self, silence: np.ndarray, then: np.ndarray, bits: int) -> tuple:
        """Return the numbers of each silence followed by `then`, and of 2**bits silent ticks."""
        codes, pairs = pd.factorize(silence * self.size + then)
        silence, then = np.divmod(pairs, self.size)
        power = _SILENT_TICK
        for bit in range(bits):
            has_bit = (silence >> bit) & 1 == 1
            then[has_bit] = self.product(power, then[has_bit])
            power = int(self.product(power, np.array([power]))[0])
        return then[codes], power

    def shorten(self, links: np.ndarray, kept_apart: np.ndarray) -> np.ndarray:
        """Return the links with each pair of neighbours that recurs often made into one."""
        for _ in range(4):
            codes = pd.factorize(links[:-1:2] * self.size + links[1::2])[0]
            firsts = 2 * np.flatnonzero(np.bincount(codes)[codes] >= 5)
            firsts = firsts[~np.isin(links[firsts], kept_apart)]
            links[firsts] = self.product(links[firsts], links[firsts + 1])
            links = np.delete(links, firsts + 1)
        return links


class _Stops(NamedTuple):
    """Where a session's chain stops: the silent ticks before each stop, whether those follow a
    reinforcer, and the stop's matrix."""

    silence: np.ndarray
    fed: np.ndarray
    matrix: np.ndarray
    order: np.ndarray


def _stops(record: Record, matrix: np.ndarray, probes: np.ndarray) -> _Stops:
    ticks = np.concatenate([[record.first], probes, record.ticks, [record.end]])
    opening = _REINFORCER if record.starts_fed else _NOTHING
    matrix = np.concatenate([[opening], np.full(probes.size, _NOTHING), matrix, [_NOTHING]])
    order = np.argsort(ticks, kind="stable")
    ticks, matrix = ticks[order], matrix[order]
    silence = np.diff(ticks, prepend=record.first)
    silence[1:] -= matrix[:-1] >= _FIRST_PATTERN
    fed = np.append(record.starts_fed, record.patterns[:, 1] > 0)[record.ticks.searchsorted(ticks)]
    matrix[~fed & (matrix == _NOTHING)] = _NOT_EATING
    return _Stops(silence, fed, matrix, order)


class Chain:
    """Sessions that share a clock, as sequences of links, each link a planned matrix.

    With `probes` (ticks, for each record) the chain also stops just before those ticks.
    """

    def __init__(self, records: Sequence[Record], probes: Sequence[np.ndarray] = ()) -> None:
        self.clock, self.tick = records[0].clock, records[0].tick
        rows = np.concatenate([record.patterns for record in records])
        shape = rows.max(axis=0, initial=0) + 1
        codes, distinct = pd.factorize(np.ravel_multi_index(tuple(rows.T), shape))
        self._patterns = [(0, 0), *np.transpose(np.unravel_index(distinct, shape)).tolist()]
        matrices = np.split(codes + _FIRST_PATTERN, np.cumsum([r.ticks.size for r in records]))
        wanted = probes or [np.empty(0, np.int64)] * len(records)
        stops = list(map(_stops, records, matrices, wanted))

        # Longer silences take several links, so that no one matrix can underflow.
        bits = (8 * sum(r.end - r.first for r in records) // (len(rows) + 1) + 1).bit_length()
        plan = _Plan(_SILENT_TICK + len(self._patterns))
        repeats, rest = np.divmod(np.concatenate([stop.silence for stop in stops]), 1 << bits)
        last, longest = plan.after_silence(rest, np.concatenate([s.matrix for s in stops]), bits)
        place = np.cumsum(repeats + 1) - 1
        long_links = plan.product(np.array([_NOT_EATING, _NOTHING]), np.array([longest] * 2))
        links = np.repeat(long_links[np.concatenate([s.fed for s in stops]) * 1], repeats + 1)
        links[place] = last

        self.links: list[np.ndarray] = []
        self.probe_links: list[np.ndarray] = []
        places = np.split(place, np.cumsum([stop.order.size for stop in stops]))
        for stop, at, probed in zip(stops, places, wanted, strict=False):
            own = links[at[0] : at[-1] + 1]
            self.links.append((own if probes else plan.shorten(own, long_links)).astype(np.uint32))
            as_given = np.empty_like(at)
            as_given[stop.order] = at - at[0]
            self.probe_links.append(as_given[1 : probed.size + 1])
        self._left = np.concatenate(plan.left).astype(np.uint32)
        self._right = np.concatenate(plan.right).astype(np.uint32)
        self._matrices = np.empty((plan.size, 3, 3))
        self.past = [np.zeros((links.size + 1, 3)) for links in self.links]
        self.future = [np.empty_like(past) for past in self.past]

    def backward(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the log scale, and each session's likelihood if begun disengaged or in a visit."""
        tick = Tick(values + _IMAGINARY_STEPS, self.clock, self.tick)
        not_eating = tick.identity * _AWAY_FROM_FOOD
        given = np.array(
            [tick.identity, not_eating, tick.reinforcer, *tick.matrices(self._patterns)]
        )
        self._derivatives = given.imag / _IMAGINARY_STEP
        self._matrices[: len(given)] = np.maximum(given[:, 0].real, 0.0)
        _multiply(self._matrices, self._left, self._right)
        sessions = zip(self.links, self.future, strict=True)
        log_scale = sum(_backward(self._matrices, links, future) for links, future in sessions)
        return log_scale, np.array([future[0, [DISENGAGED, VISIT]] for future in self.future])

    def forward(self, p_start: float) -> np.ndarray:
        """Return the gradient at the values last given to `backward`."""
        slopes = np.zeros_like(self._matrices)
        transposed = self._matrices.transpose(0, 2, 1).copy()
        for links, future, past in zip(self.links, self.future, self.past, strict=True):
            past[0, DISENGAGED], past[0, VISIT] = 1 - p_start, p_start
            _forward(transposed, links, future, past, slopes)
        _pass_down(slopes, self._matrices, self._left, self._right)
        return np.einsum("mpij,mij->p", self._derivatives, slopes[: len(self._derivatives)])
