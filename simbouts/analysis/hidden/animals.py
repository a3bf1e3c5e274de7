"""Hidden Markov models of the animals in a dataset."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
import xarray as xr

from simbouts import dataset
from simbouts.analysis.hidden.decode import decode_spells
from simbouts.analysis.hidden.fit import PROBABILITIES, HiddenFit, check_model, fit_windows
from simbouts.analysis.options import Analysis, Settings, settings
from simbouts.analysis.per_animal import (
    SCORES,
    Analysed,
    Cell,
    Measure,
    analysed,
    analysed_one,
    attempt,
    labelled,
    with_every_tick,
    with_progress,
)

_RATES = {
    "engage_rate": "entering a visit",
    "disengage_rate": "leaving a visit",
    "visit_response_rate": "responding in a visit",
    "disengaged_response_rate": "responding while disengaged",
    "finish_rate": "ending consumption",
}
_MEASURES = {
    **{
        name: Measure(f"probability per step of {_RATES[rate]}", interval=True)
        for name, rate in PROBABILITIES.items()
    },
    **{name: Measure(f"rate of {words}", "1/s", True) for name, words in _RATES.items()},
    "p_consume": Measure("probability that a reinforcer starts consumption", interval=True),
    "step": Measure("step of the probabilities", "s"),
    "response_count": Measure("responses fitted"),
    **SCORES,
    "bic_gain": Measure("BIC with one rate of responding minus that with two states"),
}
_SPELL_COLUMNS = ["animal", "group", "phase", "session", "start", "end", "state", "probability"]


def _fit(data: Analysed, model: str, chosen: Settings, intervals: bool = True) -> HiddenFit:
    data.refuse_pooled_components(chosen)
    clock, resolution = data.intervals.clock, data.intervals.resolution
    return fit_windows(data.windows, model, clock, resolution, chosen, intervals)


def _fits(
    ds: xr.Dataset, model: str, chosen: Settings, intervals: bool = True
) -> Iterator[tuple[Cell, HiddenFit | str]]:
    check_model(model)
    cells = with_progress(analysed(ds, with_every_tick(chosen)), ds, chosen)
    return attempt(cells, lambda data: _fit(data, model, chosen, intervals))


def hidden_fit(
    ds: xr.Dataset,
    animal: str | None = None,
    phase: str | None = None,
    *,
    model: str = "phmm",
    analysis: Analysis = "default",
    **overrides: Any,
) -> HiddenFit:
    """Fit one animal's phase, to decode or plot it."""
    check_model(model)
    chosen = settings(analysis, **overrides)
    return _fit(analysed_one(ds, animal, phase, with_every_tick(chosen)), model, chosen)


def hidden_fits(
    ds: xr.Dataset, model: str = "phmm", *, analysis: Analysis = "default", **overrides: Any
) -> xr.Dataset:
    """Return the fitted "hmm" or "phmm" over (animal, phase)."""
    chosen = settings(analysis, **overrides)
    return labelled(ds, _fits(ds, model, chosen), _MEASURES, chosen).assign_attrs(model=model)


def spell_tables(ds: xr.Dataset, model: str, chosen: Settings) -> Iterator[pd.DataFrame]:
    """Yield the spells of one fitted animal and phase at a time; with none, one empty table."""
    groups, fitted = dataset.check(ds)["group"].to_series(), False
    for (animal, phase), fit in _fits(ds, model, chosen, intervals=False):
        if not isinstance(fit, str):
            group, fitted = groups[animal], True
            yield decode_spells(fit).assign(animal=animal, group=group, phase=phase)[_SPELL_COLUMNS]
    if not fitted:
        yield pd.DataFrame(columns=_SPELL_COLUMNS)


def hidden_states(
    ds: xr.Dataset, model: str = "phmm", *, analysis: Analysis = "default", **overrides: Any
) -> pd.DataFrame:
    """Return the table of `decode_spells` for every animal and phase that can be fitted."""
    return pd.concat(spell_tables(ds, model, settings(analysis, **overrides)), ignore_index=True)
