"""The two-state model of Yamada and Kanemura (2020) with Eq. 10 as printed."""

import math

from simbouts.behaviour.rules import two_state
from simbouts.draws import Record

VALUES = two_state.VALUES
PARAMETERS = two_state.PARAMETERS
learn = two_state.learn


def probabilities(option: Record, siblings: Record, params: Record) -> tuple[float, float]:
    own = params.w_pref * option.q_pref + params.w_cost * option.q_cost
    odds = 0.0
    for sibling in siblings:
        odds += math.exp(params.w_pref * sibling.q_pref + params.w_cost * sibling.q_cost - own)
    return 1 / odds, 1 / odds  # Eq. 10
