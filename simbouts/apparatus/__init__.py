"""Schedules and their notation, phases and chambers. It knows responses and time, never a model."""

from simbouts.apparatus.notation import Schedule, parse_schedule
from simbouts.apparatus.phases import Phase

__all__ = ["Phase", "Schedule", "parse_schedule"]
