"""Hidden Markov models of response times (Sanabria et al., 2019): fit them, decode their states."""

from simbouts.analysis.hidden.animals import hidden_fit, hidden_fits, hidden_states
from simbouts.analysis.hidden.decode import decode_responses, decode_spells, state_probabilities
from simbouts.analysis.hidden.fit import HiddenFit, fit_hidden
from simbouts.analysis.hidden.rates import generating_rates, mixture_rates
from simbouts.analysis.hidden.ticks import STATES

__all__ = [
    "STATES",
    "HiddenFit",
    "decode_responses",
    "decode_spells",
    "fit_hidden",
    "generating_rates",
    "hidden_fit",
    "hidden_fits",
    "hidden_states",
    "mixture_rates",
    "state_probabilities",
]
