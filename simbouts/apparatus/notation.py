"""Read and print the schedule notation. docs/schedules.md is its reference."""

import re
from dataclasses import dataclass
from typing import Any

from simbouts.errors import InputError, unknown

RATIOS = ("FR", "VR", "RR", "PR")
INTERVALS = ("FI", "VI", "RI", "DRL")
TIMES = ("FT", "VT", "RT")
SIMPLE = (*RATIOS, *INTERVALS, *TIMES, "DRO", "EXT", "CRF")
_TAKES_LIST = ("VR", "PR", "VI", "VT")
_COMPOUNDS = {
    **dict.fromkeys(("conc", "concurrent"), "conc"),
    **dict.fromkeys(("mult", "multiple"), "mult"),
    **dict.fromkeys(("chain", "chained"), "chain"),
    **dict.fromkeys(("tand", "tandem"), "tand"),
}
MAX_STIMULI = 16
_LARGEST = 1e9
_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_OPTION = re.compile(rf"(size|delay|cod|for|s)({_NUMBER})", re.IGNORECASE)
_TERM = re.compile(rf"([a-z]+)({_NUMBER}(?:/{_NUMBER})*)?(?:-?(s|min))?", re.IGNORECASE)


@dataclass(frozen=True)
class Term:
    """One simple schedule. `values` are seconds or responses: a mean, a size or a list."""

    kind: str
    values: tuple[float, ...]
    lever: str
    text: str

    @property
    def watches_lever(self) -> bool:
        return self.kind not in (*TIMES, "EXT")


@dataclass(frozen=True)
class Part:
    """Simple schedules in tandem, and the options (`size`, `delay`, `cod`, `for`, `s`) on them."""

    terms: tuple[Term, ...]
    options: dict[str, float]

    def __str__(self) -> str:
        return "+".join(term.text for term in self.terms)

    @property
    def can_end(self) -> bool:
        return all(term.kind != "EXT" for term in self.terms)


@dataclass(frozen=True)
class Schedule:
    """`kind` is conc, mult or chain, or empty for a single part."""

    kind: str
    parts: tuple[Part, ...]

    def __str__(self) -> str:
        return ":".join([self.kind] * bool(self.kind) + [str(part) for part in self.parts])


def parse_schedule(text: Any) -> Schedule:
    """Return the schedule that text such as `VI120`, `VT120+VR4` or `conc:VI30:VI60` names."""
    if isinstance(text, Schedule):
        return text
    try:
        if not isinstance(text, str):
            raise InputError("it must be text such as VI120.")
        return _parse(text)
    except InputError as error:
        raise InputError(f"In the schedule {text!r}: {error}") from None


def _parse(text: str) -> Schedule:
    joined = re.sub(r"\s*([+@:/])\s*", r"\1", text.strip())
    joined = re.sub(
        r"(?<=[a-z])[\s-]+(?=\.?\d)(?<!-)|(?<=\d)\s+(?=(s|min)\b)", "", joined, flags=re.I
    )
    pieces = re.split(r"[\s:]+", joined)
    kind = _COMPOUNDS.get(pieces[0].lower(), "")
    if not kind and len(pieces) > 1:
        raise InputError("start it with conc:, mult: or chain:, or join a tandem with +.")
    if kind and len(pieces) < 3:
        raise InputError(f"{kind} needs at least two parts, as in {kind}:VI30:FR5.")
    if kind == "tand":
        kind, pieces = "", ["+".join(pieces[1:])]
    schedule = Schedule(kind, tuple(_part(piece) for piece in pieces[bool(kind) :]))
    _check_options(schedule)
    return schedule


def _part(text: str) -> Part:
    terms: list[Term] = []
    options: dict[str, float] = {}
    for piece in text.split("+"):
        head, *suffixes = piece.split("@")
        after_time = bool(terms) and terms[-1].kind in TIMES
        kind, values, printed = _simple(head, after_time)
        lever = ""
        for suffix in suffixes:
            if match := _OPTION.fullmatch(suffix):
                name, value = match[1].lower(), float(match[2])
                if name in options:
                    raise InputError(f"@{name} is given twice in {text}.")
                options[name] = value
                suffix = f"{'S' if name == 's' else name}{match[2]}"
            elif lever or not re.fullmatch(r"\w+", suffix):
                raise unknown(
                    "option",
                    f"@{suffix}",
                    ["@size2", "@delay3", "@cod2", "@for60", "@S2", "@LEVER"],
                )
            else:
                lever = suffix
            printed += f"@{suffix}"
        terms.append(Term(kind, values, lever, printed))
    return Part(tuple(terms), options)


def _simple(text: str, after_time: bool) -> tuple[str, tuple[float, ...], str]:
    match = _TERM.fullmatch(text)
    if not match:
        raise InputError(f"cannot read '{text}'. Write a name and a positive number, as in VI120.")
    kind, numbers, unit = match[1].upper(), match[2] or "", (match[3] or "").lower()
    if kind not in SIMPLE:
        raise unknown("kind of schedule", kind, SIMPLE)
    printed = f"{kind}{numbers}{unit}"
    if kind in ("EXT", "CRF"):
        if numbers:
            raise InputError(f"{kind} takes no number.")
        return ("FR", (1.0,), printed) if kind == "CRF" else (kind, (), printed)
    if not numbers:
        raise InputError(f"{kind} needs a number, as in {kind}10.")
    values = tuple(float(value) * (60 if unit == "min" else 1) for value in numbers.split("/"))
    if len(values) > 1 and kind not in _TAKES_LIST:
        raise InputError(f"{kind} takes one number. Only {', '.join(_TAKES_LIST)} take a list.")
    if kind == "VR" and values == (0,) and after_time:
        # Yamada and Kanemura call a plain VI "tandem VT VR 0".
        return "FR", (1.0,), printed
    if not 0 < min(values) <= max(values) <= _LARGEST:
        raise InputError(f"the numbers of {printed} must be above 0 and at most {_LARGEST:g}.")
    if kind in RATIOS:
        counted = kind in ("FR", "PR") or len(values) > 1
        if unit or min(values) < 1 or (counted and any(value % 1 for value in values)):
            what = "a whole number of responses" if counted else "a mean number of responses"
            raise InputError(f"{printed} needs {what}, at least 1.")
    return kind, values, printed


def _check_options(schedule: Schedule) -> None:
    for part in schedule.parts:
        options = part.options
        if "for" in options and schedule.kind != "mult":
            raise InputError("@for is the length of a component, so it belongs in mult: only.")
        for name in ("for", "size"):
            if options.get(name) == 0:
                raise InputError(f"@{name} must be above 0.")
        if max(options.values(), default=0) > _LARGEST:
            raise InputError(f"an option of {part} is above {_LARGEST:g}.")
        if options.get("s", 1) not in range(1, MAX_STIMULI + 1):
            raise InputError(f"the stimuli are S1 to S{MAX_STIMULI}.")
        unreinforced = schedule.kind == "chain" and part is not schedule.parts[-1]
        if unreinforced and options.keys() & {"size", "delay"}:
            raise InputError("only the last link of a chain has a reinforcer to size or delay.")
    if len(schedule.parts) > MAX_STIMULI:
        raise InputError(f"a schedule has at most {MAX_STIMULI} parts.")
    if schedule.kind == "conc" and len({p.options.get("s") for p in schedule.parts} - {None}) > 1:
        raise InputError("concurrent parts are in force together, so they share one stimulus.")
