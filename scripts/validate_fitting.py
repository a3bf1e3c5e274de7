"""Print the tables of docs/fitting.md.

python scripts/validate_fitting.py [recovery] [laboratory] [comparison] [speed]   # default: all
python scripts/validate_fitting.py recording FILE    # a FED3 file of FR 1, left
"""

import dataclasses
import sys
import time
from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr

import simbouts
from simbouts import dataset
from simbouts.studies.fitting import Fit

FREE = ["beta", "w_cost", "p_response"]
MODELS = ["dual", "no_cost", "no_choice"]
# The first 50 give the correlations too; the rest narrow the error of the coverage.
ANIMALS, FIRST = 200, 50
CASES: dict[str, dict] = {
    "1,000 reinforcers": {"reinforcers": 1000, "variation": 0},
    "1,000, all parameters vary": {"reinforcers": 1000, "variation": 0.1},
    "30 reinforcers": {"reinforcers": 30, "variation": 0},
    "30, all parameters vary": {"reinforcers": 30, "variation": 0.1},
}


def show(rows: list[dict]) -> None:
    table = pd.DataFrame(rows).astype(str)
    for row in [table.columns, ["---"] * table.shape[1], *table.to_numpy()]:
        print(f"| {' | '.join(row)} |")
    print(flush=True)


def scores(case: str, fit: Fit, ds: xr.Dataset) -> Iterator[dict]:
    print(f"{case}: {fit.models['misfit'].sum()} false misfits", flush=True)
    for name, own in fit.estimates.groupby("parameter", sort=False):
        parameter, _, phase = name.partition("@")
        true = ds[parameter].sel(phase=phase or ds["phase"].values[0]).values
        estimate = own["estimate"].to_numpy()
        covered = ((own["low"] <= true) & (true <= own["high"])).to_numpy()
        both = (FIRST, ANIMALS)
        correlations = (np.corrcoef(true[:n], estimate[:n])[0, 1] for n in both)
        yield {
            "Case": case,
            "Parameter": f"`{name}`",
            "Correlation": " / ".join(f"{r:.3f}" for r in correlations),
            "Coverage": " / ".join(f"{covered[:n].mean():.0%}" for n in both),
            "Width": f"{((own['high'] - own['low']) / estimate).median():.0%}",
            "Poorly determined": f"{own['poorly_determined'].mean():.0%}",
        }


def recovery() -> None:
    rows: list[dict] = []
    for seed, (case, design) in enumerate(CASES.items(), start=1):
        ds = simbouts.simulate(cohort=ANIMALS, vary=dict.fromkeys(FREE, 0.1), seed=seed, **design)
        rows += scores(case, simbouts.fit(ds, free=FREE, seed=seed, workers=None), ds)
    show(rows)


def laboratory() -> None:
    """Fit a drug study that has lost its design, and whose times were rounded to 1 s."""
    study: dict = {"schedule": "VI60", "pretraining": {"schedule": "VI60", "reinforcers": 100}}
    drug = {"params": {"reward_operant": np.random.default_rng(8).uniform(0.5, 1, ANIMALS)}}
    sessions: dict = {"cohort": ANIMALS, "sessions": 3, "duration": 3600, "seed": 8}
    ds = simbouts.simulate(experiment=study | {"phases": {"off": {}, "drug": drug}}, **sessions)
    clock: dict = {"clock": "rounded", "resolution": 1.0, "analysed_from": 0.0, "stop": "recorded"}
    recorded = dataset.from_sessions(
        [dataclasses.replace(s, time=np.floor(s.time + 0.5), **clock) for s in dataset.sessions(ds)]
    )
    experiment: dict = study | {"phases": {"off": {}, "drug": {}}}
    free = [*FREE, "reward_operant@drug"]
    fit = simbouts.fit(recorded, experiment=experiment, free=free, seed=8, workers=None)
    show(list(scores("Drug study, 1 s clock", fit, ds)))


def comparison() -> None:
    groups = {name: {"model": name} for name in MODELS}
    lighter: dict = {"simulations": 6000, "replicates": 20}
    rows = []
    for reinforcers in (1000, 30):
        ds = simbouts.simulate(groups=groups, cohort=FIRST, reinforcers=reinforcers, seed=5)
        fit = simbouts.fit(ds, MODELS[0], compare=MODELS[1:], seed=5, workers=None, **lighter)
        best, true = fit.best_models(), ds["model"].to_series()
        for name in MODELS:
            own = true.index[true == name]
            rows.append(
                {"Reinforcers": f"{reinforcers:,}", "True model": f"`{name}`"}
                | {f"Chose `{model}`": (best[own] == model).sum() for model in MODELS}
            )
    show(rows)


def speed() -> None:
    ds = simbouts.simulate(cohort=20, seed=6)
    wall, processor = time.perf_counter(), time.process_time()
    simbouts.fit(ds, seed=6, workers=2)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"20 animals on two threads: {wall:.0f} s, and {processor:.0f} s of processor time\n")


def recording(path: str) -> None:
    ds = simbouts.read([path], {"format": "fed3"})
    design = {"schedule": "FR1", "lever": "left", "seed": 7, "workers": None}
    fit = simbouts.fit(ds, "dual", compare=["no_cost", "two_state", "phmm"], **design)
    print(f"{fit}\n")
    missed = fit.checks[fit.checks["misfit"]].sort_values("z", key=abs, ascending=False)
    columns = ["model", "statistic", "observed", "simulated", "low", "high"]
    show(missed.groupby("model").head(4)[columns].round(2).to_dict("records"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (recovery, laboratory, comparison, speed)}
    if sys.argv[1:2] == ["recording"]:
        recording(sys.argv[2])
    else:
        for part in sys.argv[1:] or parts:
            parts[part]()
