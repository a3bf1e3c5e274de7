"""Which family of limbs gives the measures. One rule serves a dataset and a whole sweep."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from simbouts.analysis.options import FAMILY_KEYS, Settings
from simbouts.analysis.rhythms import RHYTHMIC
from simbouts.analysis.verdicts import handicap, limb_families


class Votes(NamedTuple):
    """What one set of IRTs, or many together, say for each family."""

    bic: dict[str, float]  # of two limbs
    fits: int
    irts: int
    skirted: int  # fits whose pauses only a rhythm can tell
    without_rhythm: int
    may_have_bouts: bool


def pooled(votes: Sequence[Votes], chosen: Settings) -> Votes:
    """Add votes up. Those without bouts count only if there are no others."""
    voters = [one for one in votes if one.may_have_bouts] or votes
    return Votes(
        {name: math.fsum(one.bic[name] for one in voters) for name in limb_families(chosen)},
        sum(one.fits for one in voters),
        sum(one.irts for one in voters),
        sum(one.skirted for one in voters),
        sum(one.without_rhythm for one in voters),
        any(one.may_have_bouts for one in voters),
    )


def winner(votes: Votes, chosen: Settings) -> str:
    """Return the family that the settings name, or else the one that the votes choose."""
    if chosen.family != "auto":
        return chosen.family
    best = min(votes.bic, key=lambda name: votes.bic[name] + handicap(name, votes.irts, chosen))
    # Where limbs stand clear of each other a rhythmic fit changes little, so a minority can ask.
    rhythmic = votes.skirted > votes.without_rhythm and 10 * votes.skirted >= votes.fits
    return RHYTHMIC if rhythmic and best == "lognormal" else best


def record(chosen: Settings, votes: Mapping[str, Votes]) -> dict[str, Any]:
    """Return the settings and the choices as they are stored, from the votes of each breakdown."""
    made = dataclasses.asdict(chosen)
    for way, own in votes.items():
        key = FAMILY_KEYS[way]
        made[f"chosen_{key}"] = winner(own, chosen.for_breakdown(way))
        made[f"{key}_bic"] = own.bic
    return made | {"votes": {FAMILY_KEYS[way]: own._asdict() for way, own in votes.items()}}
