"""The two-state model of Yamada and Kanemura (2020), as their released program computes it."""

import math

from simbouts.behaviour.rules import choice_cost
from simbouts.draws import Record

VALUES = choice_cost.VALUES
PARAMETERS = {name: kind for name, kind in choice_cost.PARAMETERS.items() if name != "beta"}
learn = choice_cost.learn


def probabilities(option: Record, siblings: Record, params: Record) -> tuple[float, float]:
    own = math.exp(params.w_pref * option.q_pref)
    stay = own + math.exp(params.w_cost * option.q_cost)
    leave = 1.0
    for sibling in siblings:
        if sibling.place != option.place:
            leave += math.exp(params.w_pref * sibling.q_pref)
    return stay / (stay + leave), 1 / len(siblings)
