"""Random draws for compiled code. Each animal and each chamber carries its own stream."""

import hashlib
import math
import secrets
from typing import Any

import numba
import numpy as np
from numba.core import cgutils

from simbouts.compiling import inlined, intrinsic, likely

# A numpy structured record. Compiled code reads its fields as attributes.
Record = Any

NEVER = 2**60
NONE = -1
STREAM_FIELDS = [(f"rng_{word}", np.uint64) for word in ("a", "b", "c", "counter")]
_UNIT = 2.0**-53


def fresh_seed() -> int:
    """Return a seed for a run that was given none, short enough to type again."""
    return secrets.randbits(32)


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    """Return the generator that this seed gives to one purpose, independent of all others."""
    key = int.from_bytes(hashlib.sha256(repr(purpose).encode()).digest()[:16])
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=(key,))))


def seed_streams(records: np.ndarray, rows: np.ndarray, source: np.random.Generator) -> None:
    """Start the streams of these rows. The i-th row's does not depend on how many follow."""
    words = source.bit_generator.random_raw((rows.size, 3))
    for column, word in enumerate("abc"):
        records[f"rng_{word}"][rows] = words[:, column]
    records["rng_counter"][rows] = 1


@intrinsic
def local_stream(typing_context):  # type: ignore[no-untyped-def]
    """Return a blank stream on the stack. A tight loop keeps a copy made here in registers."""

    def generate(context, builder, signature, arguments):  # type: ignore[no-untyped-def]
        return cgutils.alloca_once(builder, context.get_data_type(signature.return_type))

    return numba.from_dtype(np.dtype(STREAM_FIELDS, align=True))(), generate


@inlined
def copy_stream(source: Record, target: Record) -> None:
    target.rng_a, target.rng_b = source.rng_a, source.rng_b
    target.rng_c, target.rng_counter = source.rng_c, source.rng_counter


@inlined
def next_bits(stream: Record) -> np.uint64:
    """SFC64, word for word as numpy's."""
    a, b, c = stream.rng_a, stream.rng_b, stream.rng_c
    result = a + b + stream.rng_counter
    stream.rng_counter += np.uint64(1)
    stream.rng_a = b ^ (b >> np.uint64(11))
    stream.rng_b = c + (c << np.uint64(3))
    stream.rng_c = ((c << np.uint64(24)) | (c >> np.uint64(40))) + result
    return result


@inlined
def uniform(stream: Record) -> float:
    return np.int64(next_bits(stream) >> np.uint64(11)) * _UNIT  # type: ignore[return-value]


@inlined
def normal(stream: Record) -> float:
    return math.sqrt(-2 * math.log(1 - uniform(stream))) * math.cos(2 * math.pi * uniform(stream))


_LAYERS = 1024


def _ziggurat_edges() -> np.ndarray:
    """Return the widths of layers of equal area that cover exp(-x) (Marsaglia and Tsang)."""
    tail = 9.256164544265545  # where the layers close at the top
    area = (tail + 1) * math.exp(-tail)
    edges = [tail + 1, tail]
    while len(edges) < _LAYERS:
        edges.append(-math.log(math.exp(-edges[-1]) + area / edges[-1]))
    return np.array([*edges, 0.0])


_EDGES = _ziggurat_edges()
_WIDTHS = _EDGES * _UNIT
_HEIGHTS = np.exp(-_EDGES)


@inlined
def exponential(stream: Record) -> float:
    """An exact unit exponential, nearly always without a logarithm."""
    bits = next_bits(stream)
    layer = np.uint16(bits & np.uint64(_LAYERS - 1))
    x = np.int64(bits >> np.uint64(11)) * _WIDTHS[layer]
    if likely(x < _EDGES[layer + 1]):
        return x
    low, high = _HEIGHTS[layer], _HEIGHTS[layer + 1]
    if layer > 0 and low + uniform(stream) * (high - low) < math.exp(-x):
        return x
    # A point above the curve is drawn again, and the tail is the same exponential moved along.
    return (0.0 if layer else _EDGES[1]) - math.log1p(-uniform(stream))


@inlined
def geometric_scale(probability: float) -> float:
    """Return what `geometric` needs to know of a probability per step."""
    if probability >= 1:
        return 0.0
    return -1 / math.log1p(-probability) if probability > 1e-290 else 1e290


@inlined
def geometric(stream: Record, scale: float) -> int:
    """Return the steps until the first success, from 1."""
    return int(min(exponential(stream) * scale, float(NEVER))) + 1


@inlined
def shuffled_rank(key: np.uint64, step: int) -> np.uint64:
    """Return a random rank fixed by the key and the step (SplitMix64). It uses up no draws."""
    z = key + np.uint64(step) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))
