"""One limb of an IRT distribution, exponential or log-normal, as a clock sees it.

A limb has a `scale` (an exponential's mean, a log-normal's median) and a `shape` (the refractory
period, or the SD of log IRT). Each probability comes with its derivatives by the log of the scale
and by the shape.

On the whole-step clock an IRT is the limb's time rounded up. On the rounded clock it is the
difference of two rounded times, which averages the survivor function over one tick.
"""

import math

from simbouts.compiling import inlined

EXPONENTIAL, REFRACTORY, LOGNORMAL = range(3)
FAMILIES = {"exponential": EXPONENTIAL, "refractory": REFRACTORY, "lognormal": LOGNORMAL}
EXACT, STEPS, ROUNDED = range(3)
CLOCKS = {"exact": EXACT, "steps": STEPS, "rounded": ROUNDED}

Sloped = tuple[float, float, float]
_SUMMED_STEPS = 24


@inlined
def decay(exponent: float) -> float:
    """Return exp(-exponent), skipping the slow path of a result that underflows."""
    return math.exp(-exponent) if exponent < 700 else 0.0


@inlined
def _normal_density(z: float) -> float:
    return decay(z * z / 2) / math.sqrt(2 * math.pi)


@inlined
def _normal_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


@inlined
def _exponential_excess(time: float, scale: float, refractory: float, lift: float) -> Sloped:
    """The mean of max(IRT - time, 0), which is the survivor function integrated from `time`."""
    wait = time - refractory
    if wait <= 0:
        return scale - wait, scale, 1.0
    tail = decay(wait / scale - lift)
    return scale * tail, (scale + wait) * tail, tail


@inlined
def _lognormal_excess(time: float, scale: float, sigma: float) -> Sloped:
    mean = scale * math.exp(sigma * sigma / 2)
    if time <= 0:
        return mean - time, mean, sigma * mean
    z = math.log(time / scale) / sigma
    beyond = mean * _normal_tail(z - sigma)
    return beyond - time * _normal_tail(z), beyond, sigma * beyond + time * _normal_density(z)


@inlined
def survivor(
    family: int, clock: int, tick: float, time: float, scale: float, shape: float, lift: float
) -> Sloped:
    """The probability that the clock shows more than `time`.

    An exponential tail is multiplied by exp(lift), so that a far outlier does not underflow.
    """
    if clock == ROUNDED:
        if family == LOGNORMAL:
            near = _lognormal_excess(time, scale, shape)
            far = _lognormal_excess(time + tick, scale, shape)
        else:
            near = _exponential_excess(time, scale, shape, lift)
            far = _exponential_excess(time + tick, scale, shape, lift)
        return (near[0] - far[0]) / tick, (near[1] - far[1]) / tick, (near[2] - far[2]) / tick
    if family == LOGNORMAL:
        if time <= 0:
            return 1.0, 0.0, 0.0
        z = math.log(time / scale) / shape
        slope = _normal_density(z) / shape
        return _normal_tail(z), slope, slope * z
    # At the refractory period itself the derivative is that of a longer period, as at its bound.
    if time <= shape + 1e-9 * tick:
        return 1.0, 0.0, 0.0
    scaled = (time - shape) / scale
    tail = decay(scaled - lift)
    return tail, tail * scaled, tail / scale


@inlined
def exponential_height(clock: int, tick: float, scale: float) -> tuple[float, float]:
    """What multiplies exp(-(IRT - tick - refractory) / scale), and the slope of its logarithm."""
    if clock == EXACT:
        return 1 / scale, -1.0
    ticks = tick / scale
    within = -math.expm1(-ticks)
    slope = -ticks * (1 - within) / within
    if clock == STEPS:
        return within, slope
    return within * within / ticks, 2 * slope + 1


@inlined
def lognormal_point(
    clock: int, tick: float, centre: float, log_ratio: float, sigma: float
) -> Sloped:
    """The density at `centre`, or the probability of a tick there that is narrow beside the limb.

    The curvature term makes this agree with the difference of survivors to about seven digits.
    Further out it is the more exact of the two, since that difference cancels.
    """
    inverse = 1 / sigma
    z = log_ratio * inverse
    per_time = 1 / centre
    height = _normal_density(z) * inverse * per_time * (1.0 if clock == EXACT else tick)
    spread = (tick * per_time) ** 2 * (1 / 24 if clock == STEPS else 1 / 12)
    pull = z * inverse
    value = height * (1 + spread * ((pull + 1) * (pull + 2) - inverse * inverse))
    bend = height * spread
    by_scale = value * pull - bend * (2 * pull + 3) * inverse * inverse
    by_log_sigma = value * (z * z - 1) + 2 * bend * (inverse * inverse - pull * (2 * pull + 3))
    return value, by_scale, by_log_sigma * inverse


@inlined
def mean(family: int, clock: int, tick: float, scale: float, shape: float) -> float:
    """The limb's mean IRT. Rounding both ends of an IRT leaves its mean alone; steps do not."""
    if clock != STEPS:
        return scale * math.exp(shape * shape / 2) if family == LOGNORMAL else scale + shape
    if family != LOGNORMAL:
        certain = math.floor(shape / tick) + 1
        return tick * (
            certain - decay((certain * tick - shape) / scale) / math.expm1(-tick / scale)
        )
    total = tick
    for step in range(1, _SUMMED_STEPS):
        total += tick * _normal_tail(math.log(step * tick / scale) / shape)
    # The rest of the sum, by the Euler-Maclaurin formula.
    time = _SUMMED_STEPS * tick
    z = math.log(time / scale) / shape
    density = _normal_density(z) / (shape * time)
    rest = _lognormal_excess(time, scale, shape)[0]
    return total + rest + tick * (_normal_tail(z) / 2 + tick * density / 12)
