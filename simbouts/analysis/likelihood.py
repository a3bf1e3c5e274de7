"""The log-likelihood of a mixture of limbs, and its gradient.

The free parameters `theta` are the log of each limb's scale, then the log of each limb's share
over the last limb's, then either the log of each log-normal SD or, for a refractory period, the
log of its distance below the longest that the data allow.
"""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from simbouts.analysis import limbs as limb
from simbouts.analysis.limbs import EXACT, LOGNORMAL, REFRACTORY, ROUNDED, STEPS
from simbouts.compiling import inlined, kernel

LIMB_SOURCE = Path(limb.__file__)
SHARE, SCALE, SHAPE = range(3)
VALUE, WEIGHT, LOG_CENTRE = range(3)
# Rows are worked through in batches that stay in the processor's cache.
BATCH = 256
# A tick is taken as narrow when a log-normal limb's local SD spans this many: for the likelihood
# to seven digits, and for the rough search among starts.
NARROW, ROUGHLY_NARROW = 20.0, 3.0


class IrtRows(NamedTuple):
    """Distinct IRTs in rising order, then distinct censored intervals.

    With `strays` = 1 the first row stands for every IRT up to its value.
    """

    table: np.ndarray  # (VALUE | WEIGHT | LOG_CENTRE, row)
    strays: int
    completed: int
    clock: int
    tick: float
    narrow: float


class IrtProblem(NamedTuple):
    """A model, its data, and room to work in."""

    family: int
    rows: IrtRows
    mixture: np.ndarray  # (SHARE | SCALE | SHAPE, limb)
    held: np.ndarray  # the IRTs that each limb accounts for, strays aside
    terms: np.ndarray  # (limb, probability | its two derivatives, row of a batch)
    scores: np.ndarray  # (parameter | one spare, row of a batch)


@inlined
def longest_refractory(rows: IrtRows) -> float:
    """The refractory period at which the shortest IRT becomes impossible."""
    return rows.table[VALUE, 0] + (rows.tick if rows.clock == ROUNDED else 0.0)


@inlined
def unpack(problem: IrtProblem, theta: np.ndarray) -> None:
    """Fill `problem.mixture` from the free parameters."""
    mixture = problem.mixture
    count = mixture.shape[1]
    total = 0.0
    for k in range(count):
        mixture[SHARE, k] = math.exp(theta[count + k]) if k < count - 1 else 1.0
        total += mixture[SHARE, k]
        mixture[SCALE, k] = math.exp(theta[k])
        mixture[SHAPE, k] = 0.0
        if problem.family == LOGNORMAL:
            mixture[SHAPE, k] = math.exp(theta[2 * count - 1 + k])
        elif problem.family == REFRACTORY:
            room = math.exp(theta[2 * count - 1])
            mixture[SHAPE, k] = max(longest_refractory(problem.rows) - room, 0.0)
    for k in range(count):
        mixture[SHARE, k] /= total


@inlined
def _lift(family: int, time: float, refractory: float, slowest: float) -> float:
    far = family != LOGNORMAL and time - refractory > 500 * slowest
    return (time - refractory) / slowest - 400 if far else 0.0


@kernel(LIMB_SOURCE)
def fill_terms(
    family: int, rows: IrtRows, mixture: np.ndarray, terms: np.ndarray, start: int, stop: int
) -> float:
    """Give these rows their probability under each limb. Return the log of their common lift."""
    table, clock, tick = rows.table, rows.clock, rows.tick
    slowest = lifted = 0.0
    for k in range(mixture.shape[1]):
        slowest = max(slowest, mixture[SCALE, k])
    for k in range(mixture.shape[1]):
        scale, shape = mixture[SCALE, k], mixture[SHAPE, k]
        rate, log_scale = 1 / scale, math.log(scale)
        height, height_slope = limb.exponential_height(clock, tick, scale)
        last_time, last = -math.inf, (1.0, 0.0, 0.0)
        for row in range(start, stop):
            time = table[VALUE, row]
            lift = _lift(family, time - tick, shape, slowest)
            if k == 0:
                lifted += lift * table[WEIGHT, row]
            point = rows.strays <= row < rows.completed
            if point and family != LOGNORMAL and time - tick > shape + 1e-9 * tick:
                scaled = (time - tick - shape) * rate
                value = height * limb.decay(scaled - lift)
                term = value, value * (scaled + height_slope), value * rate
            elif point and (
                clock == EXACT or (family == LOGNORMAL and time * shape > rows.narrow * tick)
            ):
                centre = time - tick / 2 if clock == STEPS else time
                log_ratio = table[LOG_CENTRE, row] - log_scale
                term = limb.lognormal_point(clock, tick, centre, log_ratio, shape)
            else:
                before = last
                if point and abs(time - tick - last_time) > 1e-9 * tick:
                    before = limb.survivor(family, clock, tick, time - tick, scale, shape, lift)
                term = limb.survivor(family, clock, tick, time, scale, shape, lift)
                last_time, last = time, term
                if row < rows.completed:
                    term = max(before[0] - term[0], 0.0), before[1] - term[1], before[2] - term[2]
            at = row - start
            terms[k, 0, at], terms[k, 1, at], terms[k, 2, at] = term
    return lifted


@inlined
def _sum_of_logs(weight: np.ndarray, values: np.ndarray, size: int) -> float:
    """Multiply while that is safe, since a logarithm costs as much as the rest of a row."""
    total, product = 0.0, 1.0
    for row in range(size):
        if weight[row] != 1 or not 1e-100 < values[row] < 1e100:
            total += weight[row] * math.log(values[row])
            continue
        product *= values[row]
        if not 1e-200 < product < 1e200:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@inlined
def _fill_scores(problem: IrtProblem, inverse: np.ndarray, size: int) -> None:
    """Each row's part of the gradient, from its terms and 1 / its probability."""
    family, rows, mixture, _, terms, scores = problem
    count = mixture.shape[1]
    for k in range(count):
        share, shape = mixture[SHARE, k], mixture[SHAPE, k]
        for row in range(size):
            scores[k, row] = share * terms[k, 1, row] * inverse[row]
        if k < count - 1:
            for row in range(size):
                scores[count + k, row] = share * (terms[k, 0, row] * inverse[row] - 1)
        if family == LOGNORMAL:
            for row in range(size):
                scores[2 * count - 1 + k, row] = share * shape * terms[k, 2, row] * inverse[row]
        elif family == REFRACTORY:
            pull = share * (shape - longest_refractory(rows))
            for row in range(size):
                earlier = scores[2 * count - 1, row] if k else 0.0
                scores[2 * count - 1, row] = earlier + pull * terms[k, 2, row] * inverse[row]


@kernel(LIMB_SOURCE)
def log_likelihood(
    problem: IrtProblem, theta: np.ndarray, gradient: np.ndarray, outer: np.ndarray
) -> float:
    """Return the log-likelihood, and fill `gradient` and `problem.held`.

    Unless `outer` is empty, add to it the outer product of each row's gradient.
    """
    family, rows, mixture, held, terms, scores = problem
    unpack(problem, theta)
    gradient.fill(0.0)
    held.fill(0.0)
    total, inverse = 0.0, scores[theta.size]
    for start in range(0, rows.table.shape[1], BATCH):
        size = min(BATCH, rows.table.shape[1] - start)
        weight = rows.table[WEIGHT, start : start + size]
        total -= fill_terms(family, rows, mixture, terms, start, start + size)
        for k in range(held.size):
            for row in range(size):
                inverse[row] = (inverse[row] if k else 1e-300) + mixture[SHARE, k] * terms[
                    k, 0, row
                ]
        total += _sum_of_logs(weight, inverse, size)
        for row in range(size):
            inverse[row] = 1 / inverse[row]
        for k in range(held.size):
            part = 0.0
            for row in range(max(rows.strays - start, 0), min(rows.completed - start, size)):
                part += weight[row] * terms[k, 0, row] * inverse[row]
            held[k] += mixture[SHARE, k] * part
        _fill_scores(problem, inverse, size)
        for i in range(theta.size):
            slope = 0.0
            for row in range(size):
                slope += weight[row] * scores[i, row]
            gradient[i] += slope
            for j in range(outer.shape[0]):
                for row in range(size):
                    outer[i, j] += weight[row] * scores[i, row] * scores[j, row]
    return total


@kernel(LIMB_SOURCE)
def mixture_survivor(
    family: int, clock: int, tick: float, mixture: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Return the probability that an IRT is longer than each of `times`."""
    result = np.zeros(times.size)
    for k in range(mixture.shape[1]):
        share, scale, shape = mixture[SHARE, k], mixture[SCALE, k], mixture[SHAPE, k]
        for at in range(times.size):
            result[at] += (
                share * limb.survivor(family, clock, tick, times[at], scale, shape, 0.0)[0]
            )
    return result
