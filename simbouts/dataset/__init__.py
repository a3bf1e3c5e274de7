"""The one xarray schema for simulated and recorded animals, and its netCDF file."""

from simbouts.dataset.access import blocks, check, events, select, sessions
from simbouts.dataset.schema import (
    SCHEMA_VERSION,
    EventType,
    Session,
    build,
    event_types,
    from_sessions,
)
from simbouts.dataset.storage import StreamWriter, load, save

__all__ = [
    "SCHEMA_VERSION",
    "EventType",
    "Session",
    "StreamWriter",
    "blocks",
    "build",
    "check",
    "event_types",
    "events",
    "from_sessions",
    "load",
    "save",
    "select",
    "sessions",
]
