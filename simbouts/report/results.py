"""Write the result files that `run` and `analyze` share."""

from pathlib import Path

import pandas as pd
import xarray as xr

from simbouts.analysis import groups
from simbouts.files import write_csv
from simbouts.report.page import FIGURES

RESULT_NAMES = ("summary.csv", "groups.csv", "contrasts.csv", "report.html", FIGURES)


def parameter_names(ds: xr.Dataset) -> list[str]:
    """Return the model parameters that a simulated dataset holds."""
    return [str(n) for n, v in ds.data_vars.items() if v.attrs.get("role") == "parameter"]


def _summary(ds: xr.Dataset, measures: xr.Dataset) -> pd.DataFrame:
    names = [name for name in ("model", "schedule", *parameter_names(ds)) if name in ds]
    design = ds[names].reset_coords(drop=True)
    return groups.tidy(measures.merge(design, join="left", compat="override"))


def write_results(
    ds: xr.Dataset, measures: xr.Dataset, folder: str | Path, *, report: bool = True
) -> None:
    """Write `RESULT_NAMES` into a folder from `files.new_results`."""
    folder = Path(folder)
    write_csv(_summary(ds, measures), folder / "summary.csv")
    write_csv(groups.summarize(measures), folder / "groups.csv")
    if len(contrasts := groups.contrasts(measures)):
        write_csv(contrasts, folder / "contrasts.csv")
