"""The maximum-likelihood fit of a mixture: its starts, its bounds, its measures and their errors.

The starts are climbed on a few dozen grouped rows. The best is then finished on the IRTs
themselves, so the estimates and the likelihood owe nothing to the grouping.
"""

import math
from pathlib import Path

import numpy as np

from simbouts.analysis import climbing
from simbouts.analysis import limbs as limb
from simbouts.analysis.climbing import (
    HIGH,
    LIKELIHOOD_SOURCES,
    LOW,
    assign,
    climb,
    dot,
    information,
    solve,
)
from simbouts.analysis.likelihood import (
    BATCH,
    NARROW,
    ROUGHLY_NARROW,
    SCALE,
    SHAPE,
    SHARE,
    VALUE,
    WEIGHT,
    IrtProblem,
    IrtRows,
    log_likelihood,
    longest_refractory,
    unpack,
)
from simbouts.analysis.limbs import EXACT, LOGNORMAL, REFRACTORY, ROUNDED, STEPS
from simbouts.compiling import inlined, kernel

_SOURCES = (*LIKELIHOOD_SOURCES, Path(climbing.__file__))
_SIGMA_RANGE = (0.03, 4.0)


@inlined
def parameter_count(family: int, limbs: int) -> int:
    """The number of free parameters."""
    return 2 * limbs - 1 + (limbs if family == LOGNORMAL else int(family == REFRACTORY))


@inlined
def _set_bounds(problem: IrtProblem, bounds: np.ndarray) -> None:
    rows, count = problem.rows, problem.mixture.shape[1]
    value = rows.table[VALUE]
    longest = max(value[rows.completed - 1], value[value.size - 1], rows.tick)
    for i in range(bounds.shape[1]):
        if i < count:
            low, high = 0.02 * (rows.tick if rows.tick else value[0]), 100 * longest
        elif i < 2 * count - 1:
            low, high = 1e-8, 1e8
        elif problem.family == LOGNORMAL:
            low, high = _SIGMA_RANGE
        else:
            high = longest_refractory(rows)
            # Whole steps before the shortest IRT are refractory for certain.
            if rows.clock == STEPS and not rows.strays:
                high = rows.tick
            low = 1e-9 * high
        bounds[LOW, i], bounds[HIGH, i] = math.log(low), math.log(high)


@inlined
def _set_start(
    problem: IrtProblem, cuts: np.ndarray, bounds: np.ndarray, theta: np.ndarray
) -> None:
    """Cut the sorted IRTs at these shares, and start each limb from the moments of its part."""
    rows, count = problem.rows, problem.mixture.shape[1]
    value, weight = rows.table[VALUE], rows.table[WEIGHT]
    total = 0.0
    for row in range(rows.completed):
        total += weight[row]
    last_share = 1 - cuts[count - 2] if count > 1 else 1.0
    shift = 0.9 * value[0] if problem.family == REFRACTORY else 0.0
    for k in range(count):
        begin = cuts[k - 1] * total if k else 0.0
        end = cuts[k] * total if k < count - 1 else total
        passed = first = second = 0.0
        for row in range(rows.completed):
            part = (min(passed + weight[row], end) - max(passed, begin)) / (end - begin)
            passed += weight[row]
            if part > 0:
                time = max(value[row] - shift, 0.3 * rows.tick)
                moment = math.log(time) if problem.family == LOGNORMAL else time
                first += part * moment
                second += part * moment * moment
        theta[k] = first if problem.family == LOGNORMAL else math.log(first)
        if problem.family == LOGNORMAL:
            theta[2 * count - 1 + k] = math.log(max(second - first * first, 0.04)) / 2
        if k < count - 1:
            theta[count + k] = math.log((end - begin) / total / last_share)
    if problem.family == REFRACTORY:
        first_share = cuts[0] if count > 1 else 1.0
        room = math.exp(theta[0]) * weight[0] / total / first_share
        theta[2 * count - 1] = math.log(room + (rows.tick if rows.clock == ROUNDED else 0.0))
    for i in range(theta.size):
        theta[i] = min(max(theta[i], bounds[LOW, i]), bounds[HIGH, i])


@kernel(*_SOURCES)
def _is_supported(problem: IrtProblem, theta: np.ndarray) -> bool:
    """Whether each limb describes IRTs that were seen, and not a few strays or one outlier."""
    family, rows, mixture = problem.family, problem.rows, problem.mixture
    log_likelihood(problem, theta, np.empty(theta.size), np.empty((0, 0)))
    for k, held in enumerate(problem.held):
        scale, shape = mixture[SCALE, k], mixture[SHAPE, k]
        # A few IRTs fall close together by chance, and a narrow limb would seize on them.
        needed = 1.5 if family != LOGNORMAL else 2.5 if shape > 0.2 else 10.0
        if held < needed or limb.mean(family, rows.clock, rows.tick, scale, shape) < rows.tick / 20:
            return False
        # At its bound a limb sits on tied values, or owes its mean to times that never occurred.
        narrowest = 1.001 * _SIGMA_RANGE[0] if rows.clock == EXACT else 0.0
        if family == LOGNORMAL and not narrowest < shape < 0.999 * _SIGMA_RANGE[1]:
            return False
    return True


@kernel(*_SOURCES)
def _log_measures(
    problem: IrtProblem, theta: np.ndarray, within: int, means: np.ndarray, result: np.ndarray
) -> None:
    """Fill in the logs of the two rates and of (bout length - 1), and each limb's mean."""
    family, rows, mixture = problem.family, problem.rows, problem.mixture
    unpack(problem, theta)
    for k in range(means.size):
        means[k] = limb.mean(family, rows.clock, rows.tick, mixture[SCALE, k], mixture[SHAPE, k])
    fast_share = fast_time = slow_share = slow_time = 0.0
    for k in range(means.size):
        faster = 0
        for other in range(means.size):
            faster += means[other] < means[k] or (means[other] == means[k] and other < k)
        if faster < within:
            fast_share += mixture[SHARE, k]
            fast_time += mixture[SHARE, k] * means[k]
        else:
            slow_share += mixture[SHARE, k]
            slow_time += mixture[SHARE, k] * means[k]
    result[0] = math.log(fast_share / fast_time)
    result[1] = math.log(slow_share / slow_time)
    result[2] = math.log(fast_share / slow_share)


@kernel(*_SOURCES)
def _measures_with_errors(
    problem: IrtProblem, theta: np.ndarray, bounds: np.ndarray, within: int, means: np.ndarray
) -> np.ndarray:
    """Return the three log measures and their standard errors, by the delta method."""
    curvature = information(problem, theta, bounds)
    result, slopes = np.empty((2, 3)), np.empty((3, theta.size))
    free, solved = np.empty(theta.size), np.empty(theta.size)
    _log_measures(problem, theta, within, means, result[0])
    for i in range(theta.size):
        start = theta[i]
        theta[i] -= 1e-6
        _log_measures(problem, theta, within, means, result[1])
        theta[i] = start
        for measure in range(3):
            slopes[measure, i] = (result[0, measure] - result[1, measure]) / 1e-6
        free[i] = 1.0
    if not solve(curvature, slopes[0], free, solved):
        for i in range(theta.size):
            free[i] = bounds[LOW, i] < theta[i] < bounds[HIGH, i]
    _log_measures(problem, theta, within, means, result[0])
    for measure in range(3):
        curved = solve(curvature, slopes[measure], free, solved)
        result[1, measure] = math.sqrt(dot(slopes[measure], solved)) if curved else math.inf
    return result


@kernel(*_SOURCES)
def estimate(
    family: int,
    cuts: np.ndarray,
    within: int,
    table: np.ndarray,
    completed: int,
    grouped_table: np.ndarray,
    grouped_completed: int,
    strays: int,
    clock: int,
    tick: float,
) -> tuple[float, bool, np.ndarray, np.ndarray, np.ndarray]:
    """Fit one limb more than `cuts` has columns, from a start for each of its rows.

    Return the log-likelihood, whether the data support every limb, the mixture, its limbs' means,
    and the log measures with their errors.
    """
    count = cuts.shape[1] + 1
    size = parameter_count(family, count)
    mixture, held = np.empty((3, count)), np.empty(count)
    terms, scores = np.empty((count, 3, BATCH)), np.empty((size + 1, BATCH))
    full_rows = IrtRows(table, strays, completed, clock, tick, NARROW)
    grouped_rows = IrtRows(grouped_table, strays, grouped_completed, clock, tick, ROUGHLY_NARROW)
    full = IrtProblem(family, full_rows, mixture, held, terms, scores)
    grouped = IrtProblem(family, grouped_rows, mixture, held, terms, scores)
    bounds, theta, best = np.empty((2, size)), np.empty(size), np.empty(size)
    _set_bounds(full, bounds)
    best_value, best_supported = -math.inf, False
    for start in range(cuts.shape[0]):
        _set_start(grouped, cuts[start], bounds, theta)
        value = climb(grouped, theta, bounds, np.zeros((size, size)), 1e-3)
        supported = _is_supported(grouped, theta)
        better = value > best_value if supported == best_supported else supported
        if start == 0 or better:
            best_value, best_supported = value, supported
            assign(best, theta)
    curvature = information(grouped, best, bounds)
    climb(grouped, best, bounds, curvature, 1e-5)
    value = climb(full, best, bounds, curvature, 1e-7)
    # Grouping keeps the mean of each row, which is all that an exponential limb asks of it.
    final = full if family == LOGNORMAL else grouped
    supported, means = _is_supported(final, best), np.empty(count)
    measures = _measures_with_errors(final, best, bounds, within, means)
    return value, supported, mixture, means, measures
