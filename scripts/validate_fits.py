"""Print the tables of docs/validation-fits.md.

python scripts/validate_fits.py [TABLE ...] [--animals 1000]
"""

import argparse
import itertools
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from validation import fits
from validation.known_irts import Licks, TwoLimbs, cohort, recording

import simbouts
from simbouts import analysis

Rows = Iterator[dict[str, Any]]


def _recovered(found: dict[str, Any]) -> dict[str, Any]:
    return {
        "bias": " ".join(f"{value:+.1f}" for value in found["bias"]),
        "coverage": " ".join(f"{value:.0f}" for value in found["coverage"]),
        "bouts": found["bouts"],
        "missing": found["missing"],
        "misfit": found["misfit"],
        "swapped": found["swapped or collapsed"],
        "family": found["family"],
    }


def _recoveries(cases: Iterable[tuple], animals: int) -> Rows:
    for seed, (limbs, irts, tick, *bounces) in enumerate(cases):
        found = fits.recovery(limbs, irts, tick, animals, seed, *bounces)
        shape = f"log-normal {limbs.sigma:g}" if limbs.sigma else f"refractory {limbs.refractory:g}"
        yield {
            "true limbs": shape,
            "means (s)": f"{limbs.within:g}, {limbs.between:g}",
            "length": f"{limbs.length:g}",
            "IRTs": irts,
            "clock (s)": f"{tick:g}" if tick else "exact",
            **({"bounces": f"{bounces[0]:.1%}"} if bounces else {}),
        } | _recovered(found)


def inside(animals: int) -> Rows:
    """Recovery from 1,000 IRTs up, with limbs 10 times apart and a clock that resolves them."""
    shapes: tuple[dict, ...] = ({}, {"refractory": 0.15}, {"sigma": 0.6})
    cases = [
        (TwoLimbs(length=length, **shape), 1000, tick)
        for shape, length, tick in itertools.product(shapes, (2, 10), (0.001, 0.1))
    ]
    cases += [
        (TwoLimbs(), 1000, 0),
        (TwoLimbs(0.05, 0.5), 1000, 0.01),
        (TwoLimbs(3, 30, refractory=0.5), 1000, 1),
        (TwoLimbs(0.3, 100, refractory=0.1), 1000, 0.01),
        (TwoLimbs(refractory=0.15), 10_000, 0.01),
        (TwoLimbs(length=10), 100_000, 0.1),
        (TwoLimbs(length=2, refractory=0.15), 100_000, 0.001),
    ]
    return _recoveries(cases, animals)


def outside(animals: int) -> Rows:
    """Recovery with fewer IRTs, closer or broader limbs, extreme bout lengths or a coarse clock."""
    usual = partial(TwoLimbs, refractory=0.15)
    cases = [(usual(length=n), irts, 0.01) for irts in (40, 100, 300) for n in (2, 10)]
    cases += [(usual(between=between), 1000, 0.01) for between in (2.5, 1.5, 1.0)]
    cases += [(TwoLimbs(sigma=0.9), irts, 0.01) for irts in (1000, 5000)]
    cases += [(usual(length=length), 1000, 0.01) for length in (1.2, 50)]
    cases += [
        (limbs, 1000, tick) for limbs in (TwoLimbs(), TwoLimbs(sigma=0.6)) for tick in (0.5, 1)
    ]
    cases += [(TwoLimbs(0.2, 5, refractory=0.1), 1000, 1)]
    return _recoveries(cases, animals)


def bounces(animals: int) -> Rows:
    """Recovery when some responses close the switch twice."""
    grid = itertools.product((0.001, 0.1), (0.001, 0.01, 0.1))
    return _recoveries([(TwoLimbs(refractory=0.15), 1000, *case) for case in grid], animals)


def licks(animals: int) -> Rows:
    """Recovery of bursts of licks."""
    cases = [(Licks(), irts, 0.002) for irts in (100, 300, 1000, 5000)]
    cases += [(Licks(), 1000, tick) for tick in (0.01, 0.05, 0.1)]
    cases += [(Licks(length), 1000, 0.002) for length in (5, 60)]
    cases += [
        (Licks(missed=missed, doubled=doubled), 1000, 0.002)
        for missed, doubled in ((0, 0), (0.1, 0), (0.1, 0.25))
    ]
    cases += [(Licks(pause=1, pause_sigma=2), 3000, 0.002), (Licks(least_pause=0.2), 1000, 0.002)]
    for seed, (true, irts, tick) in enumerate(cases):
        yield {
            "length": f"{true.length:g}",
            "missed, doubled": f"{true.missed:.0%}, {true.doubled:.0%}",
            "pauses": f"{true.least_pause:g} + {true.pause:g}, {true.pause_sigma:g}",
            "IRTs": irts,
            "clock (s)": f"{tick:g}",
        } | _recovered(fits.recovery(true, irts, tick, animals, seed))


def single(animals: int) -> Rows:
    """The percentage of single-process animals said to have bouts, and to have none."""
    for seed, (name, draw) in enumerate(fits.SINGLE_PROCESSES.items()):
        row = {"IRTs from": name}
        for irts, tick in ((100, 0.1), (300, 0.01), (1000, 0.1), (1000, 1), (20_000, 0.1)):
            measures = analysis.analyze_blocks(cohort(draw, irts, tick, animals // 2, seed))
            shares = fits.verdict_shares(measures)
            row[f"{irts:,} at {tick:g} s"] = f"{shares['bouts']:.1f} / {shares['no bouts']:.0f}"
        yield row


def models(animals: int) -> Rows:
    """Verdicts and mean measures of Yamada & Kanemura's models, on VI 120 without variation."""
    cases = [(model, 1000) for model in ("dual", "two_state", "no_choice", "no_cost")]
    for model, reinforcers in (*cases, ("no_cost", 200)):
        count = max(animals * 50 // reinforcers, 2)
        ds = simbouts.simulate(model, cohort=count, reinforcers=reinforcers, variation=0, seed=1)
        for name in ("default", "paper"):
            measures = simbouts.analyze(ds, name)
            means = {key: measures[key].to_series().mean() for key in analysis.MEASURES}
            shown = {key: "" if np.isnan(mean) else f"{mean:.3g}" for key, mean in means.items()}
            shares = fits.verdict_shares(measures) | {
                "misfit": 100 * float(measures["misfit"].mean())
            }
            yield {"model": model, "reinforcers": reinforcers, "analysis": name} | shares | shown


def labels(animals: int) -> Rows:
    """Bout labels against the simulator's true states."""
    for model, pausing in (("dual", "others"), ("two_state", "others"), ("phmm", "disengaged")):
        params = {"p_disengaged_response": 0} if model == "phmm" else {}
        ds = simbouts.simulate(
            model, cohort=10, variation=0, seed=1, record_path=True, params=params
        )
        yield {"model": model} | fits.label_scores(ds, pausing)


def lengths(animals: int) -> Rows:
    """Rejections of one geometric bout length, without disengaged responses and with them."""
    for seed, (stray, duration) in enumerate(itertools.product((0, 0.02), (900, 3600))):
        params = {"p_engage": 0.03, "p_disengage": 0.1, "p_response": 0.5}
        params["p_disengaged_response"] = stray
        found = fits.length_test_rejections(params, duration, max(animals // 2, 2), seed)
        yield {"p_disengaged_response": f"{stray:g}", "IRTs": round(found["IRTs"])} | {
            "rejected": found["rejected"]
        }


def speed(animals: int) -> Rows:
    """Processor time on one core."""
    rng = np.random.default_rng(1)
    exact = TwoLimbs(1 / 3, 12)(rng, 20_000)
    rounded = np.diff(np.rint(exact.cumsum() * 10)) / 10
    dual = simbouts.simulate("dual", cohort=100, variation=0, seed=1)
    short = recording((TwoLimbs(refractory=0.15)(rng, 100) for _ in range(1000)), 0.1)
    works = {
        "`fit_bouts`, 20,000 exact IRTs": (partial(simbouts.fit_bouts, exact), 1),
        "`fit_bouts`, 20,000 IRTs at 0.1 s": (
            partial(simbouts.fit_bouts, rounded, resolution=0.1),
            1,
        ),
        "`analyze`, a `dual` animal (19,000 IRTs)": (partial(simbouts.analyze, dual), 100),
        "the same with `analysis=paper`": (partial(simbouts.analyze, dual, "paper"), 100),
        "`analyze`, a session of 100 IRTs": (partial(simbouts.analyze, short), 1000),
    }
    for name, (work, count) in works.items():
        yield {"work": name, "ms": f"{fits.milliseconds(work) / count:.2f}"}


def main() -> None:
    """Print each table as Markdown."""
    makers = (inside, outside, bounces, licks, single, models, labels, lengths, speed)
    tables = {maker.__name__: maker for maker in makers}
    parser = argparse.ArgumentParser(description="Validate the bout analysis.")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"any of: {', '.join(tables)}")
    parser.add_argument("--animals", type=int, default=1000, help="replicates in a row")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(tables):
        parser.error(f"no such table: {', '.join(unknown)}")
    for name in arguments.tables or tables:
        print(f"\n## {name}: {tables[name].__doc__}\n")
        for index, row in enumerate(tables[name](arguments.animals)):
            if not index:
                print("|", " | ".join(row), "|\n|" + "---|" * len(row))
            cells = (f"{v:.1f}" if isinstance(v, float) else str(v) for v in row.values())
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
