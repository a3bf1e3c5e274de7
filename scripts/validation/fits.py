"""How well the bout analysis finds what is known to be there."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import simbouts
from simbouts import analysis, dataset

from .known_irts import Draw, Licks, TwoLimbs, cohort, with_bounces

SINGLE_PROCESSES: dict[str, Draw] = {
    "exponential": lambda rng, size: rng.exponential(2.0, size),
    "refractory exponential": lambda rng, size: 0.3 + rng.exponential(2.0, size),
    "log-normal (SD 1)": lambda rng, size: rng.lognormal(0.5, 1.0, size),
    "gamma (shape 2)": lambda rng, size: rng.gamma(2.0, 1.0, size),
    "Weibull (shape 1.3)": lambda rng, size: rng.weibull(1.3, size) * 2,
    "licks with no pauses": Licks(length=np.inf),
    "a skewed beat": lambda rng, size: rng.normal(0.2, 0.02, size) + rng.exponential(0.08, size),
}


def recovery(
    limbs: TwoLimbs | Licks, irts: int, tick: float, animals: int, seed: int, bounces: float = 0.0
) -> dict[str, Any]:
    """Analyse a cohort by default. Bias and coverage are in percent of those with estimates."""
    draw = with_bounces(limbs, bounces) if bounces else limbs
    measures = analysis.analyze_blocks(cohort(draw, irts, tick, animals, seed))
    kept = measures["bout_length"].notnull().values
    bias, coverage = [], []
    for name, truth in limbs.truth.items():
        estimate, low, high = (measures[name + end].values[kept] for end in ("", "_low", "_high"))
        bias.append(100 * (estimate.mean() / truth - 1))
        coverage.append(100 * ((low <= truth) & (truth <= high)).mean())
    ratio = (measures["within_bout_rate"] / measures["bout_initiation_rate"]).values[kept]
    return {
        "family": measures["bout_length"].attrs["fit"],
        "bias": bias,
        "coverage": coverage,
        "missing": 100 * (1 - kept.mean()),
        "misfit": 100 * float(measures["misfit"].mean()),
        "swapped or collapsed": int((ratio < 1.05).sum()),
    } | verdict_shares(measures)


def verdict_shares(measures: xr.Dataset) -> dict[str, float]:
    """Return the percentage of animals with each verdict."""
    verdicts = measures["verdict"].values
    return {name: 100 * (verdicts == name).mean() for name in ("bouts", "undetermined", "no bouts")}


def label_scores(ds: xr.Dataset, pausing: str) -> dict[str, float]:
    """Score the bout labels of a run with `record_path`, in percent.

    An IRT truly lies between bouts if a state whose label holds `pausing` is entered during it.
    """
    table = analysis.irt_table(ds, simbouts.analyze(ds))
    truths = []
    for session in dataset.sessions(ds):
        own = table[table["animal"] == session.animal]
        is_pause = [kind.name == "state" and pausing in kind.label for kind in session.types]
        entered = session.time[np.array(is_pause)[session.event]] + session.resolution / 2
        start, end = own["start"], own["start"] + own["irt"]
        truths.append(entered.searchsorted(end) > entered.searchsorted(start))
    truth, label = np.concatenate(truths), table["ends_bout"].to_numpy()
    # For each animal and length of IRT, the label most often true: no criterion can do better.
    share = (
        pd.Series(truth).groupby([table["animal"], table["irt"]], observed=True).transform("mean")
    )
    return {
        "right": 100 * (label == truth).mean(),
        "best possible": 100 * np.maximum(share, 1 - share).mean(),
        "pauses found": 100 * label[truth].mean(),
        "within-bout IRTs kept": 100 * (~label[~truth]).mean(),
        "true share of pauses": 100 * truth.mean(),
        "mean probability": 100 * table["between_bout_probability"].mean(),
    }


def length_test_rejections(
    params: Mapping[str, float], duration: float, animals: int, seed: int, shuffles: int = 39
) -> dict[str, float]:
    """Return how often one geometric is rejected at 5% in unreinforced `phmm` animals."""
    ds = simbouts.simulate(
        "phmm",
        cohort=animals,
        schedule="EXT",
        duration=duration,
        variation=0,
        seed=seed,
        params=params,
    )
    measures = simbouts.analyze(ds, start=0)
    tests = analysis.bout_length_test(ds, measures, shuffles=shuffles, seed=seed)
    return {
        "IRTs": float(measures["irt_count"].mean()),
        "rejected": 100 * (tests["p_value"] <= 0.05).mean(),
    }


def milliseconds(work: Callable[[], object], repeats: int = 7) -> float:
    """Return the median processor time of `work`, once it has been compiled."""
    work()
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1e3 * float(np.median(times))
