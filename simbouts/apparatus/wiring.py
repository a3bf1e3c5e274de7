"""Decide which lever each term of a schedule listens to."""

import dataclasses
from collections.abc import Mapping, Sequence

from simbouts.apparatus.notation import TIMES, Part, Schedule
from simbouts.errors import InputError, unknown


def wire(schedule: Schedule, levers: Sequence[str], unrecorded: Mapping[str, str]) -> Schedule:
    """Return the schedule with a lever on every term that watches one.

    `unrecorded` maps the names of other things that can be put on a schedule to what they mean.
    """
    try:
        return _wire(schedule, levers, unrecorded)
    except InputError as error:
        raise InputError(f"In the schedule '{schedule}': {error}") from None


def _wire(schedule: Schedule, levers: Sequence[str], unrecorded: Mapping[str, str]) -> Schedule:
    meaning = {lever: lever for lever in levers} | dict(unrecorded)
    named = [term.lever for part in schedule.parts for term in part.terms if term.lever]
    for name in named:
        if name not in meaning:
            raise unknown("lever or option", name, meaning)
    concurrent = schedule.kind == "conc"
    free = [lever for lever in levers if not (concurrent and lever in named)]
    parts = []
    for part in schedule.parts:
        # In a concurrent schedule an extinguished part still occupies its lever.
        needs_lever = any(t.watches_lever or (concurrent and t.kind == "EXT") for t in part.terms)
        own = [term.lever for term in part.terms if term.lever]
        if needs_lever and not own and not free:
            have = f"only {', '.join(levers)}" if levers else "none"
            raise InputError(
                f"{part} needs a lever of its own, and the model has {have}. "
                "Use a model with more levers, such as two_lever."
            )
        if own and not needs_lever and part.can_end:
            raise InputError(f"{part} needs no response, so it takes no lever.")
        default = own[0] if own else free.pop(0) if needs_lever and concurrent else ""
        parts.append(_wire_part(part, default or (free[0] if needs_lever else ""), meaning))
    wired = dataclasses.replace(schedule, parts=tuple(parts))
    _check_wiring(wired, levers)
    return wired


def _wire_part(part: Part, default: str, meaning: Mapping[str, str]) -> Part:
    watching = [term for term in part.terms if term.watches_lever]
    if len({bool(term.lever) for term in watching}) > 1:
        raise InputError(f"name the lever of every link of {part}, or of none.")
    terms = [
        dataclasses.replace(term, lever=meaning.get(term.lever or default, ""))
        for term in part.terms
    ]
    return dataclasses.replace(part, terms=tuple(terms))


def levers_of(part: Part) -> set[str]:
    return {term.lever for term in part.terms} - {""}


def _check_wiring(schedule: Schedule, levers: Sequence[str]) -> None:
    used = [lever for part in schedule.parts for lever in levers_of(part)]
    if schedule.kind == "conc" and len(set(used)) < len(used):
        raise InputError("two concurrent parts are on the same lever.")
    for part in schedule.parts:
        if "cod" in part.options and len({*used, *levers}) < 2:
            raise InputError("@cod delays a changeover, and there is only one lever.")
        if part.options.get("cod") and all(t.kind in (*TIMES, "DRO") for t in part.terms):
            raise InputError(f"{part} needs no response, so @cod would have nothing to hold up.")
        if levers_of(part) - set(levers):
            earned_at_once = part.terms[-1].watches_lever and part.terms[-1].kind != "DRO"
            if schedule.kind != "conc" or not earned_at_once or part.options.get("delay"):
                raise InputError(
                    f"{part} is on an unrecorded option. That needs conc:, and a reward that "
                    "follows a response at once."
                )
