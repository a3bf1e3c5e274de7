"""The layout: what a lab's files do not say about themselves."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from simbouts.dataset import EventType
from simbouts.errors import InputError, unknown

BLANK = "???"
PACKING_KEYS = {
    "times": (),
    "time.code": ("array",),
    "interval.code": ("array",),
    "code-first": ("array", "factor"),
    "code-last": ("array", "factor"),
    "parallel": ("array", "codes"),
}
ROLES = ("time", "irt", "event", "lever", "label", "animal", "session", "date", "group", "phase")
_CHOICES = {
    "format": ("medpc", "table", "fed3", "pycontrol"),
    "encoding": tuple(PACKING_KEYS),
    "animal_from": ("content", "file", "folder", "box"),
    "date_order": ("mdy", "dmy"),
    "decimal": (".", ","),
    "backwards": ("stop", "sort"),
    "same_tick": ("keep", "drop"),
}
_FORMATS_OF_KEY = {
    **dict.fromkeys(("encoding", "array", "codes", "factor", "first_index"), ("medpc",)),
    **dict.fromkeys(("columns", "decimal"), ("table",)),
    "worksheet": ("table", "fed3"),
}
_MEANINGS = {
    "format": "one of medpc, table, fed3, pycontrol",
    "encoding": f"one of {', '.join(PACKING_KEYS)}",
    "array": "the letter of the array that holds the events",
    "codes": "the letter of the array that holds the codes",
    "factor": "the multiplier that packs a code with its time, such as 10000",
    "tick": "the seconds in one stored unit of time (1 for seconds, 0.001 for ms)",
    "events": "what the codes mean, such as {response: 1, reinforcer: 2}",
}
_SEVERAL = (list, tuple, set, range, np.ndarray)

Meanings = dict[str, list[EventType]]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A checked layout. docs/recordings.md describes each key."""

    format: str
    encoding: str = ""
    array: str = ""
    codes: str = ""
    factor: int = 0
    first_index: int = 0
    tick: float | None = None
    events: Meanings = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    worksheet: str = ""
    decimal: str = ""
    date_order: str = ""
    text_encoding: str = "utf-8"
    animal_from: str = "content"
    animal_pattern: str = ""
    group: str = ""
    duration: float | str | None = None
    resolution: float | None = None
    backwards: str = "stop"
    same_tick: str = "keep"
    sheet: str = ""
    sheet_encoding: str = ""


def code_key(code: object) -> str:
    """Return the form in which codes are compared: 1, "01" and 1.0 are one, as are A and a."""
    text = " ".join(unicodedata.normalize("NFKC", str(code)).split()).casefold().rstrip(".")
    whole = re.fullmatch(r"(\d+)(?:[.,]0*)?", text)
    return str(int(whole[1])) if whole else text


class _TextLoader(yaml.BaseLoader):
    """Reads every value as text. Usual YAML takes the code 011 for octal, and NO for false."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        keys = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in keys[:place]:
                raise yaml.MarkedYAMLError(
                    problem=f"'{key.value}' is given twice", problem_mark=key.start_mark
                )
        return super().construct_mapping(node, deep)


def load_layout(layout: Mapping[str, Any] | str | Path) -> dict[str, Any]:
    """Return a layout's keys as given. A file's `sheet` is found from the file's folder."""
    if isinstance(layout, Mapping):
        return dict(layout)
    if not isinstance(layout, str | Path):
        raise InputError(f"A layout is a dict or a YAML file, not a {type(layout).__name__}.")
    try:
        with Path(layout).open("rb") as file:
            content = yaml.load(file, _TextLoader)
    except yaml.reader.ReaderError:
        raise InputError(f"The layout {layout} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, yaml.YAMLError) as error:
        raise InputError(
            f"Cannot read the layout {layout}: {' '.join(str(error).split())}"
        ) from None
    if not isinstance(content, dict):
        raise InputError(f"The layout {layout} must hold 'key: value' lines.")
    given = {key: value for key, value in content.items() if value not in ("", "null", "~")}
    if isinstance(given.get("sheet"), str):
        given["sheet"] = str(Path(layout).parent / given["sheet"])
    return given


def check_layout(given: Mapping[str, Any]) -> Layout:
    """Return the layout that these keys describe, or say what is wrong with them."""
    known = [item.name for item in fields(Layout)]
    values: dict[str, Any] = {}
    for name, value in given.items():
        key = _key(name)
        if key not in known:
            raise unknown("layout key", name, known)
        if BLANK in str(value):
            raise InputError(f"The layout's '{key}' still holds {BLANK}. Fill it in.")
        if value is not None:
            values[key] = value if key == "events" else _checked(key, value)
    _require(values, "format")
    kind, packing = values["format"], values.get("encoding", "")
    for key in values:
        if kind not in _FORMATS_OF_KEY.get(key, (kind,)):
            raise InputError(f"The layout key '{key}' has no use in format '{kind}'. Remove it.")
    if kind == "medpc":
        _require(values, "encoding", *PACKING_KEYS.get(packing, ()), "tick", "events")
        for key in ("array", "codes", "factor"):
            if key in values and key not in PACKING_KEYS[packing]:
                raise InputError(f"Encoding '{packing}' takes no '{key}'. Check which is right.")
    elif kind == "table":
        _require(values, "tick")
    else:
        if kind == "pycontrol":
            _require(values, "events")
        if values.pop("tick", None) not in (None, 1, 0.001 if kind == "pycontrol" else 1):
            raise InputError(f"Format '{kind}' has its own unit of time. Remove 'tick'.")
    if "events" in values:
        values["events"] = _meanings(values["events"], packing)
    return Layout(**values)


def layout_text(given: Mapping[str, Any], layout: Layout) -> str:
    """Return the keys that were given, as JSON with numbers as numbers."""

    def plain(codes: Any) -> Any:
        if isinstance(codes, Mapping):
            return {str(name): plain(some) for name, some in codes.items()}
        if isinstance(codes, _SEVERAL):
            return [plain(code) for code in _listed(codes)]
        return int(code_key(codes)) if code_key(codes).isdecimal() else str(codes)

    values = {_key(name): value for name, value in given.items() if value is not None}
    kept = {key: plain(v) if key == "events" else getattr(layout, key) for key, v in values.items()}
    return json.dumps(kept, ensure_ascii=False)


def _key(name: object) -> str:
    return str(name).strip().lower()


def _require(values: Mapping[str, Any], *keys: str) -> None:
    for key in keys:
        if key not in values:
            raise InputError(
                f"The layout needs '{key}': {_MEANINGS[key]}. "
                "'simbouts import FILE' describes a file."
            )


def _checked(key: str, value: Any) -> Any:
    if key == "columns":
        return _columns(value)
    if isinstance(value, Mapping | list | tuple):
        raise InputError(f"The layout's '{key}' takes one value, not {value}.")
    text = str(value).strip()
    if key == "encoding" and re.match(r"utf|cp\d|latin|windows|ascii|iso", text, re.IGNORECASE):
        raise InputError(
            f"'encoding' says how MED-PC packs events. For the text, write 'text_encoding: {text}'."
        )
    if key in _CHOICES:
        if text.lower() not in _CHOICES[key]:
            raise unknown(f"layout {key}", text, _CHOICES[key])
        return text.lower()
    if key in ("array", "codes"):
        return _letter(text)
    if key == "duration" and text in ("header", "last_event"):
        return text
    if key in ("tick", "duration", "resolution", "factor", "first_index"):
        return _number(key, text)
    try:
        if key in ("text_encoding", "sheet_encoding"):
            "".encode(text)
        elif key == "animal_pattern":
            re.compile(text)
    except (LookupError, re.error) as error:
        raise InputError(f"The layout's '{key}: {text}' cannot be used: {error}.") from None
    return text


def _number(key: str, text: str) -> float:
    whole, may_be_zero = key in ("factor", "first_index"), key in ("resolution", "first_index")
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number < 1e12 or (number == 0 and not may_be_zero) or (whole and number % 1):
        wanted = "a whole number" if whole else "a number of seconds, such as 0.1,"
        others = ", or header, or last_event" if key == "duration" else ""
        raise InputError(
            f"The layout's '{key}' must be {wanted} {'from' if may_be_zero else 'above'} "
            f"0{others}; it is '{text}'."
        )
    return int(number) if whole else number


def _letter(text: str) -> str:
    if not re.fullmatch("[A-Za-z]", text):
        raise InputError(f"A MED-PC array is named by one letter, not '{text}'. Fix the layout.")
    return text.upper()


def _columns(given: Any) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise InputError("The layout's 'columns' must be like {time: t, animal: rat}.")
    columns = {_key(role): str(name) for role, name in given.items()}
    for role in columns:
        if role not in ROLES:
            raise unknown("kind of column", role, ROLES)
    if ("time" in columns) == ("irt" in columns):
        raise InputError("The layout's 'columns' must name one of 'time' and 'irt'.")
    return columns


def _listed(codes: Any) -> list:
    return list(codes) if isinstance(codes, _SEVERAL) else [codes]


def _meanings(events: Any, packing: str) -> Meanings:
    if not isinstance(events, Mapping) or not events:
        raise InputError(f"The layout's 'events' must say {_MEANINGS['events']}.")
    meanings: Meanings = {}
    for given_name, codes in events.items():
        name = _event_name(str(given_name).strip())
        if isinstance(codes, Mapping):
            pairs = [(str(side), code) for side, some in codes.items() for code in _listed(some)]
        else:
            pairs = [(str(c) if len(_listed(codes)) > 1 else "", c) for c in _listed(codes)]
        if not pairs:
            raise InputError(f"The layout gives no code for '{name}'. Add one, or remove it.")
        # A list does not say which lever earned which reinforcer, so the code is only a label.
        is_label = name.startswith(("stimulus_", "state")) or (
            name == "reinforcer" and not isinstance(codes, Mapping)
        )
        for side, code in pairs:
            kinds = meanings.setdefault(_code(code, name, packing), [])
            if any(kind.name == name for kind in kinds):
                raise InputError(f"The layout gives code {code} twice for '{name}'.")
            kinds.append(EventType(name, label=side) if is_label else EventType(name, side))
            kinds.sort(key=lambda kind: kind.name == "reinforcer")
    return meanings


def _event_name(name: str) -> str:
    """Keep a near miss from being stored as some other action, which nothing would analyse."""
    for fixed, near in {"response": "respon[sc]es?", "reinforcer": "reinforce(r|ment)s?"}.items():
        if re.fullmatch(near, name, re.IGNORECASE):
            return fixed
    return name


def _code(code: Any, name: str, packing: str) -> str:
    key = code_key(code)
    if code is None or isinstance(code, Mapping | list) or not key:
        raise InputError(f"The layout's codes for '{name}' must be like 1, [1, 2] or {{left: 1}}.")
    if packing == "times":
        return _letter(key).lower()
    if packing.endswith(".code") and re.fullmatch(r"0?\.\d{1,3}", key):
        return str(round(float(key) * 1000))
    if packing and packing != "parallel" and not key.isdecimal():
        raise InputError(
            f"With encoding '{packing}' a code is a whole number, but '{name}' has '{code}'."
        )
    return key
