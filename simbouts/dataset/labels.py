"""Choose one animal, group or phase of a dataset."""

import numpy as np
import xarray as xr

from simbouts import checks
from simbouts.errors import InputError


def chosen_label(ds: xr.Dataset, name: str, label: str | None) -> str:
    """Return the animal, group or phase asked for. It may be left out if there is only one."""
    labels = list(dict.fromkeys(np.atleast_1d(ds[name].values).tolist()))
    if label is None and len(labels) > 1:
        raise InputError(f"There is more than one {name}. Choose, as in {name}='{labels[0]}'.")
    return checks.one_of(labels[0] if label is None else label, name, labels)
