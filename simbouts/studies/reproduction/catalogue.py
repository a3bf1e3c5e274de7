"""The studies. Each has the name of its file in conf/experiment/ and of its published values."""

from collections.abc import Callable
from typing import Any, NamedTuple

from simbouts.studies.reproduction import (
    hidden_states,
    knockouts,
    manipulations,
    matching,
    periodic_food,
    two_state,
)
from simbouts.studies.reproduction.study import Outcome, Run

YK, SDGS = "Yamada and Kanemura (2020)", "Sanabria et al. (2019)"


class Study(NamedTuple):
    """`small` holds the keywords of a quick run."""

    article: str
    title: str
    carry_out: Callable[[Run], Outcome]
    small: dict[str, Any] = {"cohort": 2}  # noqa: RUF012


_CORNERS = {"alpha_rft": [0.01, 0.05], "alpha_ext": [0.01], "w_pref": [1, 4], "w_cost": [3.5, 6]}

STUDIES = {
    "yk_knockouts": Study(YK, "Choice and cost", knockouts.knockouts),
    "yk_reinforcement_rate": Study(YK, "Reinforcement rate", manipulations.between_groups),
    "yk_deprivation": Study(YK, "Deprivation", manipulations.between_groups),
    "yk_extinction": Study(YK, "Extinction", manipulations.extinction),
    "yk_tandem": Study(YK, "Tandem VR", manipulations.between_groups),
    "yk_large_ratios": Study(YK, "Large tandem ratios", manipulations.large_ratios),
    "yk_herrnstein": Study(YK, "Herrnstein's hyperbola", matching.hyperbola),
    "yk_beta": Study(YK, "A lower beta", matching.lower_beta, {"cohort": 1}),
    "yk_two_state": Study(YK, "The two-state model", two_state.reinforcement_rates),
    "yk_parameter_map": Study(
        YK, "Where bouts appear", two_state.parameter_map, {"grid": _CORNERS}
    ),
    "sdgs_contacts": Study(SDGS, "Contacts between foods", periodic_food.contacts),
    "sdgs_drinking": Study(SDGS, "Drinking between foods", periodic_food.drinking),
    "sdgs_hmm": Study(SDGS, "The hidden Markov model", hidden_states.hidden_markov),
    "sdgs_disengaged": Study(SDGS, "Disengaged responses", hidden_states.disengaged_responses),
    "sdgs_models": Study(SDGS, "The Markov models", hidden_states.models),
}
