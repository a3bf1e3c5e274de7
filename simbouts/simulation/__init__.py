"""Mesa agents around the one compiled loop, and the functions that run them."""

from simbouts.simulation.animal import Animal
from simbouts.simulation.cohort import Cohort
from simbouts.simulation.functions import preview, rerun, simulate
from simbouts.simulation.models import load_model

__all__ = ["Animal", "Cohort", "load_model", "preview", "rerun", "simulate"]
