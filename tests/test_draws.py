import numba
import numpy as np
import pytest
from scipy import stats

from simbouts import draws


@pytest.fixture
def streams():
    records = np.zeros(1, np.dtype(draws.STREAM_FIELDS, align=True))
    draws.seed_streams(records, np.arange(1), draws.generator(1, "test"))
    return records


@numba.njit
def sample(streams, count, probability):
    bits, values = np.empty(count, np.uint64), np.empty((3, count))
    for index in range(count):
        bits[index] = draws.next_bits(streams[0])
    for index in range(count):
        values[0, index] = draws.exponential(streams[0])
        values[1, index] = draws.normal(streams[0])
        values[2, index] = draws.geometric(streams[0], draws.geometric_scale(probability))
    return bits, values


def test_the_stream_is_numpys_sfc64(streams):
    peer = np.random.SFC64()
    peer.state = peer.state | {"state": {"state": np.array(streams[0].tolist(), np.uint64)}}
    assert np.array_equal(sample(streams, 100, 0.5)[0], peer.random_raw(100))


def test_the_ziggurats_layers_have_equal_areas():
    areas = draws._EDGES[1:-1] * np.diff(draws._HEIGHTS[1:])
    assert areas == pytest.approx(draws._EDGES[0] * draws._HEIGHTS[1], rel=1e-9)


def test_distributions(streams):
    exponential, normal, geometric = sample(streams, 2_000_000, 0.2)[1]
    edges = np.append(np.linspace(0, 11, 400), np.inf)
    expected = np.diff(stats.expon.cdf(edges)) * exponential.size
    assert stats.chisquare(np.histogram(exponential, edges)[0], expected).pvalue > 1e-3
    assert stats.kstest(normal[:100_000], "norm").pvalue > 1e-3
    edges = np.append(np.arange(40) + 0.5, np.inf)
    expected = np.diff(stats.geom.cdf(edges, 0.2)) * geometric.size
    assert stats.chisquare(np.histogram(geometric, edges)[0], expected).pvalue > 1e-3


def test_certain_and_impossible_events(streams):
    assert (sample(streams, 1000, 1.0)[1][2] == 1).all()
    assert (sample(streams, 1000, 0.0)[1][2] > draws.NEVER / 2).all()
