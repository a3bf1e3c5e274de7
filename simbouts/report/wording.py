"""Sentences about an analysis: what was fitted, what to beware of, and the method in full."""

from importlib.metadata import version

import pandas as pd
import xarray as xr

from simbouts.analysis import Settings, groups, stored_settings
from simbouts.analysis.distances import TAIL_FACTOR
from simbouts.analysis.rhythms import RHYTHMIC
from simbouts.analysis.stored import stored_record
from simbouts.analysis.variables import SEVERAL_COMPONENTS
from simbouts.analysis.verdicts import BOUTS, NO_BOUTS, UNDETERMINED
from simbouts.report.formatting import counted, number

_FAMILIES = {
    "exponential": "a mixture of two exponentials",
    "refractory": "a mixture of two exponentials with a refractory period",
    "lognormal": "a mixture of two log-normals",
}
_SOURCES = {
    "exponential": " (Yamada & Kanemura, 2020, Eq. 1)",
    "refractory": " (Brackney et al., 2011)",
    "lognormal": "",
}
# An interval for bout length that spans more than this ratio says little.
_VAGUE = 10


def level(measures: xr.Dataset) -> str:
    """Return the confidence level, such as "95%"."""
    return f"{100 * groups.confidence_of(measures):g}%"


def analysed(measures: xr.Dataset) -> pd.DataFrame:
    """Return the rows of `groups.tidy` for which something was analysed."""
    table = groups.tidy(measures)
    return table[table["analysed_time"] > 0]


def _repeats(measures: xr.Dataset) -> list[str]:
    """Return the dimensions along which an animal was measured more than once."""
    done = measures["analysed_time"] > 0
    return [str(dim) for dim in done.dims if dim != "animal" and (done.sum([dim]) > 1).any()]


def _cases(measures: xr.Dataset, count: int) -> str:
    return counted(count, "case" if _repeats(measures) else "animal")


def _scope(chosen: Settings) -> str:
    scope = "responses" if chosen.event == "response" else f"'{chosen.event}' events"
    scope += f" on lever '{chosen.lever}'" if chosen.lever else ""
    scope += f" during stimulus '{chosen.stimulus}'" if chosen.stimulus else ""
    scope += f" from {chosen.start:g} s" if chosen.start is not None else ""
    scope += f" up to {chosen.end:g} s" if chosen.end else ""
    return scope + ("" if chosen.start is None and not chosen.end else " into each session")


def has_components(measures: xr.Dataset) -> bool:
    """Whether any bout measures are given only for each component of a schedule."""
    return bool((measures["reason"] == SEVERAL_COMPONENTS).any())


def fit_name(measures: xr.Dataset) -> str:
    """Return what was fitted, and whether the data chose it."""
    record = stored_record(measures)
    if not measures["fit_limbs"].any():
        if has_components(measures):
            return "none over a schedule's components together"
        return "none, since no animal has enough IRTs" + " in a rhythm" * (
            record["family"] == RHYTHMIC
        )
    chosen = stored_settings(measures)
    scope = f", to {_scope(chosen)}" * (_scope(chosen) != "responses")
    if chosen.family == RHYTHMIC:
        criterion = number(float(measures["pause_criterion"].median()))
        return (
            f"a rhythm{scope}, in which a pause is an IRT of over {chosen.min_separation:g} of the "
            f"animal's beats (median {criterion} s)"
        )
    return _FAMILIES[chosen.family] + ", chosen by BIC" * (record["family"] == "auto") + scope


def breakdown_fit(measures: xr.Dataset, part: xr.Dataset, way: str) -> str:
    """Return what was fitted to one of `groups.breakdowns`, and whether it can be compared."""
    said = f"Fit to each {way}: {fit_name(part)}."
    both = (measures, part)
    families = {stored_record(one)["chosen_family"] for one in both if one["fit_limbs"].any()}
    if len(families) > 1:
        said += " The headline fit has other limbs, so do not compare their bout measures."
    return said


def verdicts(measures: xr.Dataset) -> str:
    """Return how many animals got each verdict."""
    table = analysed(measures)
    found = table["verdict"][table["reason"] != SEVERAL_COMPONENTS]
    if len(table) and found.empty:
        return "Bout measures and verdicts are given by stimulus."
    counts = [(name, (found == name).sum()) for name in (BOUTS, NO_BOUTS, UNDETERMINED)]
    listed = ", ".join(f"{name} in {count:,}" for name, count in counts if count)
    if not listed:
        return "Nothing was analysed: no session reaches the analysed window."
    each = " and ".join(_repeats(measures)).replace("_", " ")
    meaning = f" (each animal, by {each})" if each else ""
    return f"Of {_cases(measures, len(found))}{meaning}, the verdict is {listed}."


def significant(contrasts: pd.DataFrame) -> str:
    """Return how many contrasts pass the corrected test."""
    found, tested = (contrasts["p_adjusted"] < 0.05).sum(), contrasts["p"].count()
    return f"The corrected p is below 0.05 in {found:,} of {counted(tested, 'test')}."


def cautions(measures: xr.Dataset) -> list[str]:
    """Return what a reader of the group means must know."""
    table, said = analysed(measures), []
    by_stimulus = table["reason"] == SEVERAL_COMPONENTS
    if by_stimulus.any() and not by_stimulus.all():
        said.append("Under a multiple or chained schedule, bout measures are given by stimulus.")
    table = table[~by_stimulus]
    missing = table["reason"][table["reason"] != ""].value_counts()
    if missing.size:
        reasons = "; ".join(f"{count:,} with {reason}" for reason, count in missing.items())
        why = f": {reasons}" if missing.size > 1 else f" with {missing.index[0]}"
        said.append(f"The bout measures leave out {_cases(measures, missing.sum())}{why}.")
        # A condition in which no animal has measures, such as extinction, selects nobody.
        conditions = [table[factor] for factor in groups.factors(measures)]
        partly = (table["reason"] == "").groupby(conditions).nunique().gt(1).any()
        if partly and len(table) <= 4 * missing.sum():
            said[-1] += " The rest are a selection, so their means need not hold for the group."
    if count := ((table["verdict"] == UNDETERMINED) & (table["reason"] == "")).sum():
        said.append(
            f"The data of {_cases(measures, count)} neither show bouts nor rule them out. Those "
            "estimates assume that there are bouts, and stay in the means and contrasts."
        )
    given = table[table["reason"] == ""]
    if count := (given["reinforced_count"] > given["irt_count"]).sum():
        said.append(
            f"In {_cases(measures, count)} most IRTs hold a reinforcer and are left out, so the "
            "bout measures describe only the unreinforced rest. reinforced=keep fits them all."
        )
    return said + fit_cautions(measures)


def fit_cautions(measures: xr.Dataset) -> list[str]:
    """Return where and how the fits miss their data, or leave the bouts open."""
    table, said = analysed(measures), []
    missed = table[table["misfit"] > 0]
    in_tail = missed["tail_distance"] > missed["ks_distance"]
    advice = "Look at the curves before using those bout measures."
    if table["pause_criterion"].notna().any():
        advice = "The bout measures are counted from the IRTs, and do not rest on the curve."
    for count, what, why in (
        ((~in_tail).sum(), "the data", "its limbs have the wrong shape"),
        (in_tail.sum(), "the longest pauses", "one limb cannot describe all the pauses"),
    ):
        if count:
            cases = _cases(measures, count)
            said.append(f"The fit misses {what} of {cases} (marked misfit): {why}. {advice}")
    if count := (table["bout_length_high"] > _VAGUE * table["bout_length_low"]).sum():
        said.append(
            f"In {_cases(measures, count)} the data hardly fix where bouts end: the interval of "
            f"bout length spans over {_VAGUE}-fold."
        )
    return said


def _intervals_method(chosen: Settings, table: pd.DataFrame) -> list[str]:
    said = [
        f"Inter-response times (IRTs) were the intervals between {_scope(chosen)}, pooled over "
        "each animal's analysed time in each phase. No IRT spanned two sessions."
    ]
    held = table["reinforced_count"].sum()
    if chosen.reinforced == "keep":
        said.append("IRTs that held a reinforcer were kept.")
    elif held:
        share = number(100 * held / (held + table["irt_count"].sum()), 2)
        on_steps = (table["fit_clock"] == "steps").all()
        censored = chosen.reinforced == "censor" or (chosen.reinforced == "auto" and on_steps)
        fate = "counted only up to it, as censored" if censored else "were left out"
        said.append(f"IRTs that held a reinforcer ({share}%) {fate}.")
    if kept := table["kept_reinforced_count"].sum():
        said.append(
            "Where an animal's responding ran on through its reinforcers, the IRTs that held one "
            f"({kept:,} in all) were kept."
        )
    if chosen.censor_last and table["censored_count"].any():
        said.append("The last interval of each session was treated as censored.")
    if quits := table["quit_count"].sum():
        said.append(
            f"Where it was over {chosen.quit_ratio:g} times the animal's longest IRT "
            f"({counted(quits, 'time')}), it was taken as quitting and censored at that IRT."
        )
    if changes := table["component_change_count"].sum():
        fate = "counted only up to it, as censored" if chosen.censor_last else "were left out"
        said.append(f"IRTs that held a change of component ({changes:,} in all) {fate}.")
    if merged := table["merged_count"].sum():
        said.append(
            f"We removed {counted(merged, 'response')} as switch bounces or double entries."
        )
    return said


def _fit_method(measures: xr.Dataset, chosen: Settings, table: pd.DataFrame) -> list[str]:
    record = stored_record(measures)
    limbs = "lognormal" if chosen.family == RHYTHMIC else chosen.family
    said = [
        f"We fitted {_FAMILIES[limbs]}{_SOURCES[limbs]} to each animal's IRTs by "
        f"maximum likelihood, given at least {chosen.min_irts} IRTs."
    ]
    if record["family"] == "auto":
        gain = record["family_bic"]["refractory"] - record["family_bic"]["lognormal"]
        said.append(
            "One family served all animals and conditions. Log-normal limbs replaced refractory "
            f"exponential ones if their summed BIC was lower by more than {chosen.min_bic_gain:g} "
            f"and by more than {chosen.lognormal_margin:g} per IRT; it was {number(abs(gain))} "
            f"{'lower' if gain > 0 else 'higher'}."
        )
    if ticks := sorted(set(table["fit_resolution"]) - {0}):
        listed = " or ".join(f"{tick:g}" for tick in ticks)
        said.append(f"The likelihood used the probability of each tick of the {listed} s clock.")
    if chosen.stray_share:
        said.append(
            f"The shortest {100 * chosen.stray_share:g}% of IRTs counted only as being that short."
        )
    apart = f"were at least {chosen.min_separation:g} times apart at the lower one-sided 95% limit"
    if chosen.family == RHYTHMIC:
        apart = "it had three pauses or more, whose mean was at least twice the criterion"
        said.append(
            "The IRTs had a sharp peak, and the other limb held short IRTs as well as pauses. "
            * (record["family"] == "auto")
            + "We took the narrow limb's median as the animal's beat, and each IRT of over "
            f"{chosen.min_separation:g} beats as lying between bouts. The measures were counted "
            "from the IRTs so divided."
        )
    elif chosen.family == "lognormal":
        said.append("A fit whose slow limb was only a skirt round the fast one gave no measures.")
    return [
        *said,
        "The within-bout rate and the bout-initiation rate are the reciprocals of the mean "
        "within-bout and between-bout IRT. Bout length, the first response included, is the "
        "reciprocal of the share of between-bout IRTs.",
        f"An animal showed bouts if two limbs improved BIC over one by more than "
        f"{chosen.min_bic_gain:g} and {apart}. It showed none, and had no bout measures, if with "
        f"{chosen.decisive_irts} or more IRTs one limb fitted better or the estimated limbs were "
        "too close. Other animals were undetermined, and their estimates were kept.",
        f"A fit was marked if its Kolmogorov-Smirnov distance exceeded both "
        f"{chosen.misfit_distance:g} and the 5% critical value, or if the tail of its survivor "
        f"curve was off by over {TAIL_FACTOR:g}-fold (p < 0.001) and so misplaced over "
        f"{100 * chosen.misfit_distance:g}% of the time.",
    ]


def _breakdown_method(measures: xr.Dataset) -> list[str]:
    parts = {w: part for w, part in groups.breakdowns(measures).items() if part["fit_limbs"].any()}
    said = []
    if has_components(measures):
        said.append("No fit pooled the components of a multiple or chained schedule.")
    for way, part in parts.items():
        said.append(f"Each {way} was analysed alone, and one family served all: {fit_name(part)}.")
    if parts and not measures["fit_limbs"].any():
        part = parts.get("stimulus") or next(iter(parts.values()))
        said += _fit_method(part, stored_settings(part), analysed(part).query("fit_limbs > 0"))
    return said


def _group_method(measures: xr.Dataset, contrasts: pd.DataFrame) -> list[str]:
    said = ["The animal was the unit of replication."]
    if len(set(measures["chamber"].values)) < measures.sizes["animal"]:
        said = [
            "The chamber was the unit of replication: animals of one group that shared a chamber "
            "were averaged, and yoked partners were paired."
        ]
    said.append(f"Group means are given with {level(measures)} t intervals.")
    tested = contrasts.dropna(subset="p")
    if tested.empty:
        return said
    tests = {
        "Welch t": "Welch's t-test for independent animals",
        "paired t": "the paired t-test for repeated or matched measurements",
    }
    used = " and ".join(words for test, words in tests.items() if (tested["test"] == test).any())
    said.append(
        f"Contrasts are ratios of geometric means, tested two-sided on logarithms by {used}."
    )
    if (tested["average"] == "arithmetic").any():
        said.append(
            "Where an animal's value was zero, the test used untransformed values, and the ratio "
            "is one of arithmetic means with Fieller's interval."
        )
    said.append(
        f"P-values were corrected by Holm's method over {counted(len(tested), 'test')}; "
        "intervals were not."
    )
    return said


def method(measures: xr.Dataset, contrasts: pd.DataFrame) -> list[str]:
    """Return paragraphs that say what was done, for a user to adapt for a paper."""
    chosen, table = stored_settings(measures), analysed(measures)
    fitted = table[table["fit_limbs"] > 0]
    paragraphs = [
        [f"We used simbouts {version('simbouts')}.", *_intervals_method(chosen, table)],
        _fit_method(measures, chosen, fitted) if len(fitted) else [],
        _breakdown_method(measures),
        _group_method(measures, contrasts) if measures.sizes["animal"] > 1 else [],
    ]
    return [" ".join(sentences) for sentences in paragraphs if sentences]
