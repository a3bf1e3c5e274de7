"""Print the table of docs/groups.md: how often the group tests reject a true null.

    python scripts/validate_groups.py [ANIMALS]     # default: 1200

Each design is simulated and analysed once for a large pool of like animals, in two like phases.
Studies with two groups of 6 are then drawn from the pool.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

import simbouts
from simbouts.analysis import groups

GROUP_SIZE, STUDIES, LEVEL = 6, 20_000, 0.05
TRAINED = {"pretraining": {"schedule": "VI120", "reinforcers": 60}}
DESIGNS: dict[str, dict[str, Any]] = {
    "1 h": {"duration": 3600, **TRAINED},
    "10 min": {"duration": 600, **TRAINED},
    "3 min": {"duration": 180, **TRAINED},
    "10 min, variation 0": {"duration": 600, "variation": 0.0, **TRAINED},
    "10 min, variation 0.3": {"duration": 600, "variation": 0.3, **TRAINED},
    "30 reinforcers, untrained": {"reinforcers": 30},
    "1 h, untrained": {"duration": 3600},
}


def pool(animals: int, seed: int, **design: Any) -> xr.Dataset:
    """Return measures in two phases that differ in name alone, run in either order."""
    phases: dict[str, dict] = {"A": {}, "B": {}}
    ds = simbouts.simulate(
        "dual", cohort=animals, seed=seed, phases=phases, counterbalance=list(phases), **design
    )
    return simbouts.analyze(ds)


def null_p_values(measures: xr.Dataset, studies: int, seed: int) -> dict[str, np.ndarray]:
    """Return for each kind of contrast its p-values, by study and measure."""
    rng = np.random.default_rng(seed)
    values = np.array([measures[name].values for name in groups.MEASURES])
    drawn = [rng.choice(values.shape[1], 2 * GROUP_SIZE, replace=False) for _ in range(studies)]
    first, second = values[:, np.array(drawn)].transpose(3, 1, 0, 2)
    one, other = slice(GROUP_SIZE), slice(GROUP_SIZE, None)
    return {
        "between": groups.compare(first[..., one], first[..., other]).p,
        "within": groups.compare(second[..., one], first[..., one], paired=True).p,
    }


def rejected(p: np.ndarray) -> np.ndarray:
    """Return the percentage of the tests made that reject, for each column."""
    return 100 * (p < LEVEL).sum(0) / np.isfinite(p).sum(0)


def main(animals: int = 1200) -> None:
    rows = []
    for seed, (name, design) in enumerate(DESIGNS.items()):
        measures = pool(animals, seed, **design)
        for kind, p in null_p_values(measures, STUDIES, seed).items():
            rows.append(
                {
                    "sessions": name,
                    "median IRTs": int(measures["irt_count"].median()),
                    "undetermined": 100 * float((measures["verdict"] == "undetermined").mean()),
                    "left out": 100 * float(measures["bout_length"].isnull().mean()),
                    "contrast": kind,
                    **dict(zip(groups.MEASURES, rejected(p), strict=True)),
                    "any, corrected": 100 * (groups.holm(p) < LEVEL).any(-1).mean(),
                }
            )
    print(pd.DataFrame(rows).to_string(index=False, float_format="%.1f"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
