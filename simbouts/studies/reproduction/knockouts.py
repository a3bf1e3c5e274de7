"""Yamada and Kanemura's Simulation 1: Figs. 2 and 3."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import simbouts
from simbouts import dataset
from simbouts.analysis import paths
from simbouts.plots.style import INK, colours, new_figure
from simbouts.studies.reproduction.findings import Findings, by_group, changes, mean, most_common
from simbouts.studies.reproduction.study import Drawn, Outcome, Run
from simbouts.studies.reproduction.survivors import cohort_survivors

_WINDOW = 50
_RECORDS_PER_MODEL = 5


def _records_and_survivors(ds: xr.Dataset, measures: xr.Dataset) -> Figure:
    figure, (records, survivors) = new_figure(1, 2, height=2.5, width_ratios=[1.4, 1])
    animals = {group: own[:_RECORDS_PER_MODEL] for group, own in by_group(ds["animal"]).items()}
    for place, (group, colour) in enumerate(colours(animals).items()):
        shown = dataset.sessions(simbouts.select(ds, animal=animals[group]))
        times = [session.times("response") - session.analysed_from for session in shown]
        height = 0.85 / len(times)
        records.eventplot(
            [own[(own > 0) & (own <= _WINDOW)] for own in times],
            lineoffsets=place + height * (np.arange(len(times)) - (len(times) - 1) / 2),
            linelengths=0.75 * height,
            linewidths=0.6,
            colors=colour,
        )
    records.set_yticks(range(len(animals)), list(animals))
    records.tick_params(axis="y", length=0)
    records.spines["left"].set_visible(False)
    records.set(xlim=(0, _WINDOW), ylim=(len(animals) - 0.5, -0.5))
    records.set(xlabel="Time since reinforcer 500 (s)", title="Responses, an animal a row")
    cohort_survivors(survivors, ds, measures, longest=60)
    survivors.set_title("Log-survivor plots")
    return figure


def _scheme(ax: Axes, options: pd.DataFrame, colour: str) -> None:
    """Draw Choice above the options, with the chance of choosing, staying in and leaving each."""
    box = {"boxstyle": "round,pad=0.4", "facecolor": "white", "edgecolor": colour}
    centred: dict[str, Any] = {"ha": "center", "va": "center"}
    ax.text(0, 1, "Choice", bbox=box, **centred)
    for side, (option, row) in zip((-1, 1), options.iterrows(), strict=False):
        ax.text(side, 0, str(option).capitalize(), bbox=box, **centred)
        arrows = (
            ((0.4, 0.88), (1.15, 0.12), 0.0, (1.05, 0.58), row["p_choose"]),
            ((0.85, 0.12), (0.1, 0.88), 0.0, (0.27, 0.36), 1 - row["p_stay"]),
            ((1.2, -0.1), (0.8, -0.1), -1.3 * side, (1, -0.4), row["p_stay"]),
        )
        for *ends, bend, (x, y), chance in arrows:
            start, end = ((side * across, up) for across, up in ends)
            look = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "lw": 0.6}
            ax.annotate("", end, start, arrowprops=look | {"color": INK})
            ax.text(side * x, y, f"{chance:.2f}", size=7, **centred)
    ax.set(xlim=(-1.6, 1.6), ylim=(-0.5, 1.2))
    ax.set_axis_off()


def _transitions(ds: xr.Dataset, chances: pd.DataFrame) -> tuple[Findings, Figure]:
    figure, axes = new_figure(1, chances["group"].nunique(), height=1.9)
    findings = {}
    for ax, (group, colour) in zip(axes, colours(chances["group"]).items(), strict=True):
        own = chances[chances["group"] == group]
        operant = own[own["option"] == "operant"]
        findings["chance of choosing Operant", group] = mean(operant["p_choose"])
        findings["chance of staying in Operant", group] = mean(operant["p_stay"])
        options = own.groupby("option", sort=False)[["p_choose", "p_stay"]].mean()
        if "others" in options.index:
            # Other behaviour leaves no record, so its acts are inferred from the time spent in it.
            leaving = paths.transition_matrix(ds, group=group).loc["others", "choice"]
            acting = by_group(ds["p_response"])[group].mean()
            options.loc["others", "p_stay"] = max(1 - leaving / acting, 0)
        _scheme(ax, options, colour)
        ax.set_title(group, loc="center")
    return findings, figure


def knockouts(run: Run) -> Outcome:
    """The dual model beside the models without choice and without cost."""
    ds, measures = run.simulate()
    chances = paths.choice_and_stay(ds)
    findings, schemes = _transitions(ds, chances)
    # A single limb's slope is the response rate.
    measures["slope"] = measures["bout_initiation_rate"].fillna(measures["response_rate"] / 60)
    findings |= changes(measures, {"slope": "slope of the right limb"})
    for group, verdicts in by_group(measures["verdict"]).items():
        findings["log-survivor plot", group] = most_common(verdicts)
    return Outcome(
        findings,
        [
            Drawn(
                _records_and_survivors(ds, measures),
                run.experiment,
                f"After the paper's Fig. 2. Left: the first {_WINDOW} s after reinforcer 500. "
                "Right: all later IRTs, with a line for each animal.",
            ),
            Drawn(
                schemes,
                f"{run.experiment}_transitions",
                "After the paper's Fig. 3. The mean chance of choosing each option, and of staying "
                "in it or leaving it after an act.",
            ),
            "A reinforced response always leads to Choice. So the chance of staying in Operant is "
            "that of Eq. 5, after unreinforced responses.",
        ],
    )
