"""Mesa agents around the one compiled loop, and the functions that run them."""

from simbouts.simulation.animal import Animal
from simbouts.simulation.cohort import Cohort
from simbouts.simulation.functions import load_model, preview, rerun, simulate

__all__ = ["Animal", "Cohort", "load_model", "preview", "rerun", "simulate"]
