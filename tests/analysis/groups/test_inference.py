import numpy as np
import pytest
from scipy import stats

from simbouts import InputError
from simbouts.analysis.groups import compare, holm, mean_interval


@pytest.mark.parametrize("paired", [False, True])
def test_each_study_of_a_stack_matches_scipy(paired):
    rng = np.random.default_rng(1)
    a, b = rng.lognormal(0.3, 1, (3, 4, 8)), rng.lognormal(0, 0.4, (3, 4, 8))
    a[rng.random(a.shape) < 0.15] = np.nan
    ours = compare(a, b, paired=paired, confidence=0.9)
    for study in np.ndindex(3, 4):
        known = ~np.isnan(a[study])
        x, y = np.log(a[study][known]), np.log(b[study])
        peer = stats.ttest_rel(x, y[known]) if paired else stats.ttest_ind(x, y, equal_var=False)
        limits = np.exp(peer.confidence_interval(0.9))
        assert [ours.p[study], ours.df[study]] == pytest.approx([peer.pvalue, peer.df])
        assert [ours.low[study], ours.high[study]] == pytest.approx(limits)
        assert ours.ratio[study] == pytest.approx(stats.gmean(limits))


@pytest.mark.parametrize("paired", [False, True])
def test_a_zero_stays_in_and_the_limits_are_the_ratios_just_rejected(paired):
    a, b = np.array([0, 3, 4, 6, 5, 4.0]), np.array([8, 9, 12, 13, 9, 11.0])
    ours = compare(a, b, paired=paired)

    def peer(ratio):
        if paired:
            return stats.ttest_rel(a, ratio * b)
        return stats.ttest_ind(a, ratio * b, equal_var=False)

    assert (ours.n, ours.geometric) == (6, False)
    assert [ours.ratio, ours.p] == pytest.approx([a.mean() / b.mean(), peer(1).pvalue])
    critical = stats.t.ppf(0.975, ours.df)
    assert peer(ours.low).statistic == pytest.approx(critical)
    assert peer(ours.high).statistic == pytest.approx(-critical)


def test_an_interval_excludes_one_exactly_when_the_test_rejects():
    rng = np.random.default_rng(2)
    ours = compare(rng.poisson(2.5, (3000, 5)), rng.poisson(1.0, (3000, 5)))
    tested = ~np.isnan(ours.p)
    assert np.array_equal(((ours.low > 1) | (ours.high < 1))[tested], ours.p[tested] < 0.05)
    assert ((ours.low <= ours.ratio) & (ours.ratio <= ours.high))[tested].all()


def test_rounding_error_is_not_an_effect():
    rates = np.array([0.31, 0.47, 0.52, 0.29, 0.4, 0.6])
    assert np.isnan(compare(rates * (1 + 1e-15), rates, paired=True).p)


def test_too_few_values_give_no_test():
    one = compare([4.0, np.nan], [1.0, 4.0])
    assert one.ratio == pytest.approx(2)
    assert np.isnan([one.p, one.low, one.high, compare([], [1.0, 2.0]).ratio]).all()


def test_holm_on_a_worked_example():
    adjusted = holm([[0.01, 0.04, np.nan, 0.03, 0.005], [0.5, 0.6, 0.7, 0.8, 0.9]])
    np.testing.assert_allclose(adjusted, [[0.03, 0.06, np.nan, 0.06, 0.02], [1] * 5])


def test_mean_interval_matches_scipy():
    _, low, high = mean_interval([1, 2, np.nan, 6])
    assert (low, high) == pytest.approx(stats.ttest_1samp([1, 2, 6], 0).confidence_interval())


def test_nonsense_is_refused():
    with pytest.raises(InputError, match="between 0 and 1"):
        compare([1, 2], [3, 4], confidence=95)
    with pytest.raises(InputError, match="Cannot pair"):
        compare([1, 2], [3, 4, 5], paired=True)
