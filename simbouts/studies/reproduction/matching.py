"""Yamada and Kanemura's Fig. 6, and their claim about beta."""

import numpy as np
import pandas as pd

import simbouts
from simbouts.analysis import groups
from simbouts.analysis.molar import fit_herrnstein
from simbouts.plots.molar import herrnstein
from simbouts.plots.style import BLUE, GREY, colours, legend, log_axis, new_figure
from simbouts.studies.reproduction.comparison import published
from simbouts.studies.reproduction.findings import (
    DECREASES,
    INCREASES,
    NO_CHANGE,
    TOLERANCE,
    Finding,
    direction,
    mean,
)
from simbouts.studies.reproduction.study import Drawn, Outcome, Run

_RATES = ["reinforcement_rate", "response_rate"]
_MATCHING = {INCREASES: "overmatching", NO_CHANGE: "strict matching", DECREASES: "undermatching"}


def _replicate_fits(table: pd.DataFrame) -> pd.DataFrame:
    """Fit one hyperbola to the first animal of each schedule, one to the second, and so on."""
    fits = [
        fit_herrnstein(*replicate[_RATES].to_numpy().T)
        for _, replicate in table.groupby(table.groupby("group").cumcount())
    ]
    names = ("asymptote", "exponent", "extraneous", "half_maximum", "variance_explained")
    return pd.DataFrame({name: [getattr(fit, name) for fit in fits] for name in names})


def hyperbola(run: Run) -> Outcome:
    """Fig. 6."""
    table = groups.tidy(run.measure())
    fits = _replicate_fits(table)
    findings = {
        ("k", "dual"): mean(fits["asymptote"]),
        ("a", "dual"): mean(fits["exponent"]),
        ("r_e^a/c", "dual"): mean(fits["extraneous"]),
        ("percent of variance", "dual"): mean(100 * fits["variance_explained"]),
    }
    figure, (ax,) = new_figure(width=4.2, height=2.6)
    herrnstein(fit_herrnstein(*table[_RATES].to_numpy().T), ax=ax)
    printed = published(run.experiment)["Fig. 6"]["r_e^a/c"]["dual"]
    return Outcome(
        findings,
        [
            Drawn(figure, run.experiment, "After the paper's Fig. 6. A point is one animal."),
            "The paper does not list its schedules, and the fitted values depend on them. Ours are "
            f"{table['group'].nunique()} VIs, with the rates that the animals obtained. Each "
            "hyperbola in the comparison is fitted to one animal from each schedule.",
            f"The paper gives {printed} for r_e^a/c. Our a-th root of that term, the rate of "
            f"reinforcement that gives half of k, is {fits['half_maximum'].mean():.2f} per min "
            f"(SD {fits['half_maximum'].std():.2f}).",
        ],
    )


def _matching(exponents: pd.Series) -> Finding:
    return mean(exponents, _MATCHING[direction(exponents.mean())])


def lower_beta(run: Run) -> Outcome:
    """The claim that a lower beta turns overmatching (a > 1) into strict matching (a = 1)."""
    table = groups.tidy(run.measure())
    by_beta = dict(list(table.groupby("beta")))
    exponents = pd.DataFrame({b: _replicate_fits(own)["exponent"] for b, own in by_beta.items()})
    usual = simbouts.load_model("dual").defaults["beta"]
    nearest = (exponents.mean()[exponents.columns < usual] - 1).abs().idxmin()
    findings = {
        ("matching", "the paper's beta"): _matching(exponents[usual]),
        ("matching", "a lower beta"): _matching(exponents[nearest]),
    }

    figure, (curves, slopes) = new_figure(1, 2, height=2.5)
    colour, lines = colours(by_beta), []
    for beta, own in by_beta.items():
        means = own.groupby("group")[_RATES].mean().sort_values(_RATES[0])
        lines += curves.plot(*means.to_numpy().T, "o-", color=colour[beta], markersize=2.5)
    log_axis(curves, "x")
    curves.set(xlabel="Reinforcers per min", ylabel="Responses per min", ylim=(0, None))
    legend(curves, lines, [f"beta {beta:g}" for beta in by_beta], loc="upper left")
    slopes.axhspan(1 - TOLERANCE, 1 + TOLERANCE, color=GREY, alpha=0.25, linewidth=0)
    slopes.plot(exponents.mean(), color=BLUE)
    slopes.plot(np.tile(exponents.columns, len(exponents)), exponents.to_numpy().ravel(), ".")
    slopes.set(xlabel="beta", ylabel="Exponent, a", ylim=(0, None))
    return Outcome(
        findings,
        [
            "The paper says that lowering beta changes overmatching to strict matching, and shows "
            f"no data. Of the values below its {usual:g}, beta = {nearest:g} gives the exponent "
            "nearest to 1, and that is the one compared.",
            Drawn(
                figure,
                run.experiment,
                "Left: mean rates under each VI. Right: the exponent of each hyperbola. The band "
                "counts as strict matching.",
            ),
        ],
    )
