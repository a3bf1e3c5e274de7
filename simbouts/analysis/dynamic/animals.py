"""The dynamic model for the animals in a dataset."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import xarray as xr

from simbouts.analysis.dynamic.fit import DecayFit, DecayFitter, check_decay
from simbouts.analysis.dynamic.posterior import sample_decay
from simbouts.analysis.extraction import FITTED
from simbouts.analysis.options import Analysis, Settings, settings
from simbouts.analysis.per_animal import (
    SCORES,
    Analysed,
    Measure,
    analysed,
    analysed_one,
    attempt,
    labelled,
    with_progress,
)

PAPER_DECAYS = ("qb", "b", "q")
_PARAMETERS = {
    "within_bout_rate": Measure("within-bout response rate at time 0", "1/s", True),
    "bout_initiation_rate": Measure("bout initiation rate at time 0", "1/s", True),
    "bout_length": Measure("bout length at time 0", "responses", True),
    "bout_length_decay": Measure("decay rate of the chance that a bout goes on", "1/s", True),
    "initiation_decay": Measure("decay rate of bout initiation", "1/s", True),
    "within_bout_decay": Measure("decay rate of within-bout responding", "1/s", True),
    "refractory_period": Measure("shortest possible IRT", "s", True),
    "interval_count": Measure("intervals fitted, censored ones included"),
}
_SAMPLING = {
    "waic": Measure("WAIC, on the scale of AIC"),
    "waic_per_irt": Measure("WAIC over twice the number of intervals"),
    "effective_parameters": Measure("WAIC's effective number of parameters"),
    "r_hat": Measure("largest split R-hat"),
    "effective_draws": Measure("smallest effective sample size"),
    "converged": Measure("1 if the chains passed the checks"),
}


def _settings(analysis: Analysis, overrides: Mapping[str, Any]) -> Settings:
    """A long last silence is no outlier here: it is the best evidence of decay."""
    return settings(analysis, **{"quit_ratio": None, **overrides})


def _fitter(data: Analysed, chosen: Settings) -> DecayFitter:
    """Fit on a time line that joins the analysed parts of the phase's sessions end to end."""
    data.refuse_pooled_components(chosen)
    intervals = data.intervals
    time, elapsed = intervals.time.copy(), 0.0
    for number in dict.fromkeys(window.session for window in data.windows):
        own = [window for window in data.windows if window.session == number]
        time[intervals.session == number] += elapsed - own[0].start
        elapsed += own[-1].end - own[0].start
    censored = intervals.kind != FITTED
    used = ~censored | (intervals.cut_at > 0)
    length = np.where(censored, intervals.cut_at, intervals.gap)
    tick, clock = (intervals.resolution, intervals.clock) if chosen.clock_aware else (None, None)
    start = np.maximum(time[used], 0.0)
    return DecayFitter(length[used], start, censored[used], tick, clock, chosen)


def decay_fit(
    ds: xr.Dataset,
    animal: str | None = None,
    phase: str | None = None,
    *,
    decay: str = "qb",
    analysis: Analysis = "default",
    **overrides: Any,
) -> DecayFit:
    """Fit one animal's phase, to sample or plot it."""
    chosen = _settings(analysis, overrides)
    check_decay(decay)
    return _fitter(analysed_one(ds, animal, phase, chosen), chosen).fit(decay)


def _each_model(
    ds: xr.Dataset,
    decays: str | Sequence[str],
    chosen: Settings,
    finish: Callable[[DecayFit], object],
    measures: Mapping[str, Measure],
) -> xr.Dataset:
    names = [decays] if isinstance(decays, str) else list(dict.fromkeys(decays))
    for name in names:
        check_decay(name)
    fitters = ((cell, cache(partial(_fitter, data, chosen))) for cell, data in analysed(ds, chosen))
    cells = (((*cell, name), (fitter, name)) for cell, fitter in fitters for name in names)
    tasks = with_progress(cells, ds, chosen, len(names))
    outcomes = attempt(tasks, lambda task: finish(task[0]().fit(task[1])))
    labels = ds.assign_coords(decay=("decay", names, {"long_name": "what decays"}))
    return labelled(labels, outcomes, measures, chosen, dims=("animal", "phase", "decay"))


def decay_fits(
    ds: xr.Dataset,
    decays: str | Sequence[str] = PAPER_DECAYS,
    *,
    analysis: Analysis = "default",
    **overrides: Any,
) -> xr.Dataset:
    """Return maximum-likelihood fits over (animal, phase, decay)."""
    chosen = _settings(analysis, overrides)
    return _each_model(ds, decays, chosen, lambda fit: fit, _PARAMETERS | SCORES)


def decay_posteriors(
    ds: xr.Dataset,
    decays: str | Sequence[str] = PAPER_DECAYS,
    *,
    seed: int = 0,
    analysis: Analysis = "default",
    **overrides: Any,
) -> xr.Dataset:
    """Return posterior summaries, WAIC and convergence checks over (animal, phase, decay)."""
    chosen, measures = _settings(analysis, overrides), _PARAMETERS | _SAMPLING
    return _each_model(ds, decays, chosen, lambda fit: sample_decay(fit, seed=seed), measures)
