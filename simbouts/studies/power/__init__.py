"""Plan a study by simulating it many times. See docs/power.md."""

from simbouts.studies.power.curves import Study, power
from simbouts.studies.power.results import Power

__all__ = ["Power", "Study", "power"]
