"""What every reader hands on: sessions as the file has them, and what was found on the way."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from simbouts.dataset import EventType
from simbouts.errors import InputError

MAY_BE_CUT = "A file whose last line is unfinished may be cut off: {}."


class RecordingWarning(UserWarning):
    """Something in the recordings that their owner should know of."""


@dataclass(kw_only=True)
class Header:
    """What a file says about one session. Text that it lacks is empty."""

    source: str
    animal: str = ""
    group: str = ""
    phase: str = ""
    box: str = ""
    label: str = ""  # the file's own name or number for the session
    start: datetime | None = None
    length: float | None = None
    program: str = ""
    # MED-PC only: the variables in the order saved, and the line on which they end.
    variables: str = ""
    last_line: int = 0

    def __str__(self) -> str:
        when = f"session {self.label}" if self.label else ""
        if self.start:
            when = self.start.isoformat(" ", "minutes").removesuffix(" 00:00")
        return " ".join(filter(None, (self.animal, when, f"({self.source})")))


@dataclass(kw_only=True)
class Stream:
    """A session's events in the order of the file. `code` indexes `codes`."""

    time: np.ndarray
    tick: float
    code: np.ndarray
    codes: Sequence[str]
    place: Callable[[int], str]  # the file and line of an event
    # For each code: what the file itself says that it is, and on which lever.
    own_types: Sequence[EventType | None] = ()
    one_after_another: bool = False  # each code has its own list of times


@dataclass
class Notes:
    """Findings, gathered so that 700 files with one habit give one sentence."""

    cases: dict[str, list[str]] = field(default_factory=dict)

    def add(self, finding: str, case: object = "") -> None:
        """Record a finding. `{}` in it stands for the list of its cases."""
        self.cases.setdefault(finding, []).append(str(case))

    def extend(self, other: "Notes") -> None:
        for finding, cases in other.cases.items():
            self.cases.setdefault(finding, []).extend(cases)

    def sentences(self, limit: int | None = None) -> list[str]:
        """Return a sentence for each finding, with up to `limit` of its cases."""
        return [
            finding.replace("{}", listing(dict.fromkeys(cases), limit, "; "), 1)
            if any(cases)
            else finding
            for finding, cases in self.cases.items()
        ]


def listing(items: Iterable[object], limit: int | None = 12, separator: str = ", ") -> str:
    """Return the first items, and how many more there are."""
    names = [str(item) for item in items]
    more = len(names) - len(names[:limit])
    return separator.join(names[:limit]) + (f" and {more} more" if more else "")


def natural_order(text: object) -> list[tuple[int, str]]:
    """Return a sorting key that puts rat2 before rat10."""
    parts = re.split(r"(\d+)", str(text))
    return [(int(part), part) if part.isdecimal() else (-1, part) for part in parts]


def broken(source: str, line: int, cause: str) -> InputError:
    """Return the error for a fault at one line of a file."""
    return InputError(f"{source}, line {line}: {cause}")
