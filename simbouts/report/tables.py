"""Group results laid out for reading, in the report and in the terminal."""

import pandas as pd
import xarray as xr

from simbouts.analysis import groups
from simbouts.plots.labels import title, title_with_units
from simbouts.report import wording
from simbouts.report.formatting import counted, p_value, with_interval

_TERMINAL_MEASURES = (*groups.BOUT_MEASURES, "response_rate")
_TERMINAL_ROWS = 24
_TERMINAL_CONTRASTS = 12


def varied_factors(measures: xr.Dataset, summary: pd.DataFrame) -> list[str]:
    """Return the factors that have more than one level."""
    return [factor for factor in groups.factors(measures) if summary[factor].nunique() > 1]


def means_table(measures: xr.Dataset, summary: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each condition, with "mean [low, high]" under each measure."""
    names = summary["measure"].unique().tolist()
    first = summary.iloc[:: len(names)]
    table = pd.DataFrame(
        {title(f): first[f].astype(str).tolist() for f in varied_factors(measures, summary)}
        | {"Animals": (first["animals"] + first["left_out"]).tolist()}
    )
    for name in names:
        table[title_with_units(measures[name])] = [
            with_interval(row.mean, row.low, row.high) + (f" n={row.n}" if short and row.n else "")
            for row in summary[summary["measure"] == name].itertuples()
            for short in [row.n < row.animals + row.left_out]
        ]
    return table


def contrast_labels(measures: xr.Dataset, contrasts: pd.DataFrame) -> list[str]:
    """Return for each contrast a text such as "drug / saline (test)"."""
    held = [f for f in groups.factors(measures) if f in measures.coords]
    held = [f for f in held if pd.Series(measures[f].values.ravel()).nunique() > 1]
    labels = []
    for row in contrasts.to_dict("records"):
        under = ", ".join(str(row[factor]) for factor in held if row[factor] != "")
        labels.append(f"{row['level']} / {row['reference']}" + (f" ({under})" if under else ""))
    return labels


def contrasts_table(measures: xr.Dataset, contrasts: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `groups.contrasts` as they would stand in a paper."""
    rows = [
        {
            "Comparison": label,
            "Measure": title(row.measure),
            f"Ratio [{wording.level(measures)} CI]": with_interval(row.ratio, row.low, row.high),
            "p": p_value(row.p),
            "Corrected p": p_value(row.p_adjusted),
            "Test": row.test + (", arithmetic" if row.average == "arithmetic" else ""),
            "n": f"{row.n} pairs" if row.test == "paired t" else f"{row.n}, {row.n_reference}",
            "Note": "; ".join(
                filter(None, [row.note, row.left_out and f"{row.left_out} left out"])
            ),
        }
        for label, row in zip(
            contrast_labels(measures, contrasts), contrasts.itertuples(), strict=True
        )
    ]
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "").any()]


def _aligned(table: pd.DataFrame) -> list[str]:
    """Return a table's lines, with the units of a heading on a second line."""
    columns = []
    for heading, values in table.items():
        name, bracket, units = str(heading).partition(" (")
        texts = [name, bracket.strip() + units, *map(str, values)]
        columns.append([text.ljust(max(map(len, texts))) for text in texts])
    lines = ("  ".join(line).rstrip() for line in zip(*columns, strict=True))
    return [line for line in lines if line]


def terminal_table(measures: xr.Dataset) -> str:
    """Return group means with their intervals, the contrasts if few, and what to beware of."""
    summary = groups.summarize(measures, _TERMINAL_MEASURES)
    table = means_table(measures, summary)
    lines = [f"Means [{wording.level(measures)} confidence interval]"]
    lines += _aligned(table.head(_TERMINAL_ROWS))
    if len(table) > _TERMINAL_ROWS:
        lines.append(f"... and {counted(len(table) - _TERMINAL_ROWS, 'more row')} in groups.csv")
    contrasts = groups.contrasts(measures).dropna(subset="p")
    shown = contrasts[contrasts["measure"].isin(_TERMINAL_MEASURES)]
    if 0 < len(shown) <= _TERMINAL_CONTRASTS:
        ratios = contrasts_table(measures, shown).drop(columns=["p", "Test"])
        lines += ["", *_aligned(ratios)]
    elif len(contrasts):
        lines += ["", f"{wording.significant(contrasts)} See contrasts.csv."]
    said = [wording.verdicts(measures), *wording.cautions(measures)]
    if "analysis" in measures.attrs:
        said.insert(0, f"Fit: {wording.fit_name(measures)}.")
    return "\n".join([*lines, "", *said])
