"""The settings of an analysis. Their defaults, and what each means, are in conf/analysis/."""

import dataclasses
import functools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from simbouts import checks
from simbouts.defaults import CONF, read_yaml
from simbouts.errors import InputError, unknown

CRITERIA = ("crossing", "misclassification", "balanced")
FAMILY_CHOICES = ("auto", "refractory", "lognormal", "rhythmic", "exponential")
# The setting that names the family of the headline measures, and of each breakdown with its own.
FAMILY_KEYS = {"": "family", "lever": "family_by_lever", "stimulus": "family_by_stimulus"}
_CHOICES = {
    **dict.fromkeys(FAMILY_KEYS.values(), FAMILY_CHOICES),
    "reinforced": ("auto", "drop", "censor", "keep"),
    "merge_repeats": ("auto", "always", "never"),
}
_RANGES = {
    "start": (0, math.inf),
    "end": (0, math.inf),
    "quit_ratio": (1, math.inf),
    "bounce": (0, math.inf),
    "stray_share": (0, 0.25),
    "lognormal_margin": (0, math.inf),
    "confidence": (0.5, 0.9999),
    "min_irts": (10, math.inf),
    "misfit_distance": (0, 1),
    "min_bic_gain": (0, math.inf),
    "min_separation": (1, math.inf),
    "decisive_irts": (0, math.inf),
    "criterion": (0, math.inf),
}


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """Checked settings. Make them with `settings`."""

    event: str
    lever: str | None
    stimulus: str | None
    start: float | None
    end: float | None
    reinforced: str
    censor_last: bool
    quit_ratio: float | None
    merge_repeats: str
    bounce: float
    stray_share: float
    pool_components: bool
    family: str
    lognormal_margin: float
    clock_aware: bool
    confidence: float
    min_irts: int
    misfit_distance: float
    min_bic_gain: float
    min_separation: float
    decisive_irts: int
    criterion: str | float
    by_lever: bool
    by_stimulus: bool
    by_session: bool
    family_by_lever: str | None
    family_by_stimulus: str | None

    def for_breakdown(self, way: str) -> "Settings":
        """Return these settings with the family that is asked for one of `FAMILY_KEYS`."""
        return dataclasses.replace(self, family=getattr(self, FAMILY_KEYS[way]) or self.family)


Analysis = str | Path | Mapping[str, Any] | Settings
_TYPES = {field.name: field.type for field in dataclasses.fields(Settings)}


def checked(key: str, value: Any) -> Any:
    """Return one setting in its proper type, or say what is wrong with it."""
    kind = _TYPES[checks.one_of(key, "analysis setting", _TYPES)]
    what = f"The analysis setting {key}"
    if value is None and kind in (str | None, float | None):
        return None
    if kind is bool:
        return checks.flag(value, what)
    if key in _CHOICES or (key == "criterion" and isinstance(value, str)):
        return checks.one_of(value, key, _CHOICES.get(key, CRITERIA))
    if kind is int:
        return checks.whole(value, what, int(_RANGES[key][0]))
    if key in _RANGES:
        return checks.number(value, what, *_RANGES[key])
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InputError(f"{what} must be one name, not {value!r}.")
    return str(value)


@functools.cache
def _shipped(name: str) -> dict[str, Any]:
    names = sorted(path.stem for path in (CONF / "analysis").glob("*.yaml"))
    if name not in names:
        raise unknown("analysis", name, names)
    return read_yaml(CONF / "analysis" / f"{name}.yaml")


def settings(analysis: Analysis = "default", **overrides: Any) -> Settings:
    """Return the settings of a named analysis, a YAML file or a mapping, with any overrides.

    A file or a mapping need hold only what differs from the default analysis.
    """
    given: Mapping[str, Any]
    if isinstance(analysis, Settings):
        if not overrides:
            return analysis
        given = dataclasses.asdict(analysis)
    elif isinstance(analysis, Mapping):
        given = analysis
    elif isinstance(analysis, str | Path):
        is_file = Path(analysis).suffix in (".yaml", ".yml")
        given = read_yaml(analysis) if is_file else _shipped(str(analysis))
    else:
        raise InputError(f"analysis must be a name, a YAML file or a mapping, not {analysis!r}.")
    values = {**_shipped("default"), **given, **overrides}
    chosen = Settings(**{key: checked(key, value) for key, value in values.items()})
    if chosen.end is not None and chosen.end <= (chosen.start or 0):
        raise InputError(f"The analysis ends at {chosen.end:g} s, before it starts. Raise end.")
    return chosen
