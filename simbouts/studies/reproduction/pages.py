"""The parts of the report."""

import pandas as pd

from simbouts.defaults import CONF
from simbouts.report.page import Page
from simbouts.studies.reproduction.catalogue import SDGS, STUDIES, YK
from simbouts.studies.reproduction.comparison import AGREES, DIFFERS
from simbouts.studies.reproduction.findings import TOLERANCE
from simbouts.studies.reproduction.study import Drawn, Outcome, Tabled

COMPARISON_FILE = "comparison.csv"
_SHOWN = ["source", "quantity", "condition", "paper", "summary", "verdict"]
_DIRECTION_TABLES = ("Table 4", "Table 5")
_NOT_COMPARED = {
    YK: [
        "The data of Figs. 2, 4, 5, 6 and 8 are not printed. We redraw those figures, and compare "
        "what the text and the tables say of them.",
        "Table 1 lists findings from animals, and Figs. 1 and 7 are schemes.",
    ],
    SDGS: [
        "The rats' data of Figs. 2, 6 and 10C are not printed. So Figs. 3D, 4C and 5 have only the "
        "models' curves here, and the 33%, 70% and 84% of variance cannot be recomputed.",
        "The values of the five-state model are not given.",
        "The curves of Figs. 3C, 4B, 5, 8 and 10 are not printed as numbers. We redraw them from "
        "the values in the captions, and compare what the text says of them.",
    ],
}


def tally(comparison: pd.DataFrame) -> pd.DataFrame:
    """Return how many results of each study agree and differ."""
    counts = {name: comparison["verdict"] == name for name in (AGREES, DIFFERS)}
    return pd.DataFrame(counts).groupby(comparison["study"], sort=False).sum().reset_index()


def shown(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that a reader needs."""
    return rows[_SHOWN].rename(columns={"summary": "ours"})


def differences(comparison: pd.DataFrame) -> pd.DataFrame:
    """Return the results that differ, each with its study."""
    rows = comparison[comparison["verdict"] == DIFFERS]
    return rows[["study"]].join(shown(rows).drop(columns="verdict"))


def add_summary(page: Page, comparison: pd.DataFrame) -> None:
    """Add the rules, the count of verdicts, every difference, and what has no verdict."""
    page.section("Summary")
    agreeing = (comparison["verdict"] == AGREES).sum()
    page.text(f"{agreeing} of {len(comparison)} published numbers and claims agree with ours.")
    page.text(
        f"The papers' values come from one animal each, and are rounded. So a number agrees if "
        f"our mean is within {TOLERANCE:.0%} of it plus half its last printed digit. A direction "
        f'is read from a ratio, and "no change" is a ratio from {1 - TOLERANCE:g} to '
        f"{1 + TOLERANCE:g}. Brackets hold a ratio's confidence interval. A claim about a shape "
        "is held against what most animals show."
    )
    page.table(tally(comparison), "The verdicts of each study.", file=COMPARISON_FILE)
    if agreeing < len(comparison):
        page.subsection("What differs")
        page.table(differences(comparison), max_rows=len(comparison))
    for source in _DIRECTION_TABLES:
        rows = comparison[(comparison["article"] == YK) & (comparison["source"] == source)]
        if len(rows):
            page.subsection(f"{YK}, {source}, from our contrasts")
            page.table(_directions(rows), "A cell that differs gives the paper's direction too.")
    page.subsection("What cannot be compared")
    articles = comparison["article"].unique()
    page.bullets(f"{article}: {why}" for article in articles for why in _NOT_COMPARED[article])


def _directions(rows: pd.DataFrame) -> pd.DataFrame:
    theirs = (" (paper: " + rows["paper"] + ")").where(rows["verdict"] == DIFFERS, "")
    titles = [f"{STUDIES[row.study].title} ({row.condition})" for row in rows.itertuples()]
    cells = rows.assign(cell=rows["summary"] + theirs, manipulation=titles)
    table = cells.pivot_table("cell", "manipulation", "quantity", aggfunc="first", sort=False)
    return table.reset_index()


def add_study(page: Page, name: str, outcome: Outcome, rows: pd.DataFrame) -> None:
    """Add one study: its figures and tables, its comparison, and its experiment's file."""
    page.section(STUDIES[name].title)
    page.text(f"{STUDIES[name].article}: {', '.join(rows['source'].unique())}.")
    for part in outcome.parts:
        if isinstance(part, Drawn):
            page.figure(*part)
        elif isinstance(part, Tabled):
            page.table(*part)
        else:
            page.text(part)
    page.table(shown(rows), "The paper's values and ours.")
    source = (CONF / "experiment" / f"{name}.yaml").read_text(encoding="utf-8")
    page.code(source, f"Run it alone: simbouts run experiment={name}")
