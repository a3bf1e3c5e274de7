"""A model's parameters: their values, ranges and descriptions."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from simbouts import checks

# Kind: its lowest and highest value. The narrowest kinds come first.
KINDS = {
    "probability": (0.0, 1.0),
    "positive": (0.0, math.inf),
    "reward": (0.0, math.inf),
    "nonnegative": (0.0, math.inf),
    "real": (-math.inf, math.inf),
}

_LONG_NAMES = {
    "alpha_rft": "learning rate in reinforcement",
    "alpha_ext": "learning rate when a bout ends unreinforced",
    "beta": "inverse temperature of choice",
    "w_pref": "weight of preference in staying",
    "w_cost": "weight of cost in staying",
    "reward_operant": "value of a reinforcer",
    "reward_others": "value of other behaviour",
    "p_response": "probability of a response per engaged step",
    "p_disengaged_response": "probability of a response per disengaged step",
    "p_engage": "probability per step of engaging",
    "p_disengage": "probability per step of disengaging",
    "p_advance": "probability per step of reaching the next disengaged state",
    "p_consume": "probability per step of entering consumption",
    "p_resume": "probability per step of going from consumption back to responding",
    "p_finish": "probability per step that consumption ends",
    "drift_time": "time constant of the drifting variable",
}

# A number, or the name of the parameter that gives it.
Source = float | str


@dataclass(frozen=True)
class Parameter:
    name: str
    value: float
    kind: str
    units: str = "1"

    @property
    def long_name(self) -> str:
        return _LONG_NAMES.get(self.name, self.name.replace("_", " "))

    def allows(self, values: np.ndarray) -> np.ndarray:
        low, high = KINDS[self.kind]
        above = values > low if self.kind == "positive" else values >= low
        return above & (values <= high) & np.isfinite(values)


def checked(value: Any, what: str, kind: str) -> float:
    """Return `value` if it is in the range of this kind of parameter."""
    return checks.number(value, what, *KINDS[kind], above=kind == "positive")
