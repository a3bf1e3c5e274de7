"""Print the tables of docs/power.md.

python scripts/validate_power.py [level] [direct] [pilot] [speed]    # default: all four
"""

import sys
import time
from typing import Any

from validate_fitting import show

import simbouts
from simbouts.analysis import groups

SHORT: dict[str, Any] = {"reinforcers": 100, "pretraining": {"reinforcers": 100}}
EFFECT = {"beta": {"times": 0.8}}
MEASURE = "bout_initiation_rate"


def with_interval(row: Any) -> str:
    return f"{row.power:.3f} [{row.power_low:.3f}, {row.power_high:.3f}]"


def level() -> None:
    rows = []
    for design, within in (("two groups", False), ("within animals", True)):
        result = simbouts.power(
            effect="none", within=within, sizes=[6, 12], studies=1000, seed=1, workers=2, **SHORT
        )
        for size, own in result.table.groupby("animals"):
            powers = {f"`{row.measure}`": f"{row.power:.3f}" for row in own.itertuples()}
            rows.append({"Design": design, "Animals": size} | powers)
    show(rows)


def direct(studies: int = 300, size: int = 8) -> None:
    """Compare with the plain way: one `simulate`, `analyze` and `contrasts` for each study."""
    found = simbouts.power(effect=EFFECT, sizes=[size], studies=1000, seed=2, workers=2, **SHORT)
    both = {"control": {}, "treated": {"phases": {"main": {"params": EFFECT}}}}
    rejected = 0
    for seed in range(studies):
        ds = simbouts.simulate(groups=both, cohort=size, seed=1000 + seed, **SHORT)
        rejected += groups.contrasts(simbouts.analyze(ds)).set_index("measure")["p"] < 0.05
    show(
        [
            {"Measure": f"`{row.measure}`", "`power`": with_interval(row)}
            | {"One by one": f"{rejected[row.measure] / studies:.3f}"}  # type: ignore[index]
            for row in found.table.itertuples()
        ]
    )


def pilot() -> None:
    """Plan from a fit of animals that differ from the defaults, and from their true population."""
    population = {"params": {"beta": 9, "w_cost": 5}, "vary": {"beta": 0.2, "w_cost": 0.2}}
    study = SHORT | {"effect": EFFECT, "sizes": [12], "studies": 400, "measure": MEASURE}
    sources = {"the true population": population, "the defaults": {}}
    for seed in (1, 2, 3):
        ds = simbouts.simulate(cohort=20, seed=seed, **SHORT, **population)
        sources[f"pilot {seed}"] = {"pilot": simbouts.fit(ds, seed=seed, workers=2)}
    rows = []
    for name, source in sources.items():
        table = simbouts.power(seed=3, workers=2, **study, **source).table
        rows.append({"Animals from": name, "Power": with_interval(table.iloc[0])})
    show(rows)


def speed() -> None:
    wall, processor = time.perf_counter(), time.process_time()
    print(simbouts.power(effect=EFFECT, seed=4, workers=2))
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"\nOn two threads: {wall:.0f} s, and {processor:.0f} s of processor time\n")


if __name__ == "__main__":
    parts: dict[str, Any] = {"level": level, "direct": direct, "pilot": pilot, "speed": speed}
    for part in sys.argv[1:] or parts:
        parts[part]()
