"""Bouts that change over time: the dynamic bi-exponential model (Yamada & Kanemura, 2020)."""

from simbouts.analysis.dynamic.animals import PAPER_DECAYS, decay_fit, decay_fits, decay_posteriors
from simbouts.analysis.dynamic.fit import DECAYS, DecayFit, fit_decay
from simbouts.analysis.dynamic.posterior import DecayPosterior, sample_decay

__all__ = [
    "DECAYS",
    "PAPER_DECAYS",
    "DecayFit",
    "DecayPosterior",
    "decay_fit",
    "decay_fits",
    "decay_posteriors",
    "fit_decay",
    "sample_decay",
]
