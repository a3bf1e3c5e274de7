"""Readers of lab files: MED-PC, FED3, pyControl and tables. Each ends in a dataset."""

from simbouts.recordings.reading import read
from simbouts.recordings.record import RecordingWarning

__all__ = ["RecordingWarning", "read"]
