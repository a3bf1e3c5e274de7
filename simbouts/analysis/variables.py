"""The names, units and meanings of the measures."""

# Each name has its long name and its units.
OBSERVED = {
    "response_rate": ("response rate", "1/min"),
    "reinforcement_rate": ("reinforcement rate", "1/min"),
    "post_reinforcement_pause": ("mean time from a reinforcer to the next response", "s"),
    "analysed_time": ("time analysed", "s"),
    "irt_count": ("IRTs available to the fit", "1"),
    "censored_count": ("intervals fitted as censored", "1"),
    "quit_count": ("last intervals taken as quitting, and censored at the longest IRT", "1"),
    "reinforced_count": ("IRTs left out because they hold a reinforcer", "1"),
    "kept_reinforced_count": ("reinforced IRTs fitted because responding ran on through them", "1"),
    "component_change_count": ("IRTs cut short because they hold a change of component", "1"),
    "same_tick_count": ("responses in the same clock tick as the one before", "1"),
    "merged_count": ("responses left out as bounces or double entries", "1"),
    "bic_gain": ("BIC of the best one limb minus that of the best two", "1"),
    "limb_separation": ("ratio of the two limbs' mean IRTs, as the verdict judged it", "1"),
    "fit_resolution": ("clock tick in the likelihood; 0 if continuous", "s"),
}
_HEADLINE = {
    "within_bout_rate": ("within-bout response rate", "1/s"),
    "bout_initiation_rate": ("bout initiation rate", "1/s"),
    "bout_length": ("bout length", "responses"),
}
_ENDS = {"": "", "_low": ", lower confidence limit", "_high": ", upper confidence limit"}
FITTED = {
    **{
        name + end: (long_name + words, units)
        for name, (long_name, units) in _HEADLINE.items()
        for end, words in _ENDS.items()
    },
    "misfit": ("1 if the fit misses its data", "1"),
    "ks_distance": ("Kolmogorov-Smirnov distance of the fit from its data", "1"),
    "tail_distance": ("share of the time that the fit misplaces in its tail, beyond chance", "1"),
    "pause_criterion": ("IRT beyond which a rhythm has paused, if the fit is rhythmic", "s"),
    "fit_log_likelihood": ("log-likelihood of the fit", "1"),
    "fit_aic": ("AIC of the fit", "1"),
    "fit_bic": ("BIC of the fit", "1"),
    "fit_limbs": ("limbs in the fit; 1 where there are no bout measures", "1"),
    "fit_within_share": ("share of IRTs in the within-bout limb", "1"),
    "fit_within_scale": ("within-bout limb: exponential mean or log-normal median", "s"),
    "fit_between_scale": ("between-bout limb: exponential mean or log-normal median", "s"),
    "fit_within_sigma": ("within-bout limb: SD of log IRT, if log-normal", "1"),
    "fit_between_sigma": ("between-bout limb: SD of log IRT, if log-normal", "1"),
    "fit_refractory_period": ("refractory period, if the limbs are exponential", "s"),
    "fit_skirt_share": ("skirt round a rhythm: share of IRTs before it is cut", "1"),
    "fit_skirt_scale": ("skirt round a rhythm: median", "s"),
    "fit_skirt_sigma": ("skirt round a rhythm: SD of log IRT", "1"),
}
TEXTS = {
    "verdict": "bouts, no bouts or undetermined",
    "reason": "why the bout measures are missing",
    "fit_clock": "clock in the likelihood: steps, rounded or exact",
}
# The reason why a multiple or chained schedule has bout measures only by stimulus.
SEVERAL_COMPONENTS = "several components, which are fitted by stimulus"
WHOLE = ("misfit", "fit_limbs", *(name for name in OBSERVED if name.endswith("_count")))
# The `lever` or `stimulus` attribute of measures that are broken down that way.
EACH = "each"
# Each way to break the measures down, and its dimension. Names end in `_by_<way>`.
BREAKDOWNS = {"lever": "lever", "stimulus": "stimulus", "session": "session_in_phase"}
