"""Work out each group's phases from the layers of a configuration."""

from collections.abc import Mapping, Sequence
from typing import Any

from simbouts import checks
from simbouts.apparatus import Phase, Schedule, parse_schedule
from simbouts.apparatus.phases import MAX_STEPS, parse_timetables
from simbouts.apparatus.wiring import levers_of, wire
from simbouts.behaviour import Model
from simbouts.errors import InputError

# What a run, a group or a phase can say about the procedure. The later layer wins.
PROCEDURE_KEYS = (
    *("schedule", "reinforcers", "duration", "max_wait"),
    *("sessions", "analysed", "stimuli"),
)
STOP_KEYS = ("reinforcers", "duration")
MAX_SESSIONS = 100_000

Layer = Mapping[str, Any]


def deciding_layer(layers: Sequence[Layer], key: str) -> Layer:
    """Return the last layer that sets this key. A stop rule is replaced whole."""
    keys = STOP_KEYS if key in STOP_KEYS else (key,)
    setting = (layer for layer in reversed(layers) if any(layer.get(k) is not None for k in keys))
    return next(setting, {})


def wired(schedule: Any, model: Model) -> Schedule:
    return wire(parse_schedule(schedule), model.levers, model.own_rewards)


def make_phase(
    name: str, layers: Sequence[Layer], model: Model, max_wait: float, *, recorded: bool = True
) -> Phase:
    """Return a checked phase. The first of `layers` holds the defaults."""
    given = {key: deciding_layer(layers, key).get(key) for key in PROCEDURE_KEYS}

    def seconds(key: str) -> float | None:
        longest = MAX_STEPS * model.time_step
        value = given[key]
        what = f"{key} (in seconds)" if isinstance(value, str) else key
        return None if value is None else checks.number(value, what, model.time_step, longest)

    count, duration = given["reinforcers"], seconds("duration")
    sessions = checks.whole(given["sessions"], "sessions", high=MAX_SESSIONS)
    schedule = wired(given["schedule"], model)
    if deciding_layer(layers, "analysed") is layers[0] and _ends_early(schedule, model, duration):
        given["analysed"] = 1.0
    phase = Phase(
        name=name,
        schedule=schedule,
        reinforcers=None if count is None else checks.whole(count, "reinforcers", high=1e9),
        duration=duration,
        sessions=sessions,
        analysed=_analysed_share(given["analysed"], sessions) if recorded else 0.0,
        max_wait=seconds("max_wait") or (None if duration else max_wait),
        stimuli=parse_timetables(given["stimuli"]),
        recorded=recorded,
    )
    if duration is None and given["max_wait"] is None and not _reinforces(phase.schedule, model):
        raise InputError(
            f"{phase.schedule} gives no reinforcers, so a session of {phase.reinforcers} of them "
            "would never end. Give it a duration in seconds, as in duration=3600."
        )
    return phase


def _reinforces(schedule: Schedule, model: Model) -> bool:
    paying = [part.can_end and levers_of(part) <= set(model.levers) for part in schedule.parts]
    return all(paying) if schedule.kind == "chain" else any(paying)


def _ends_early(schedule: Schedule, model: Model, duration: float | None) -> bool:
    """Whether responding is meant to stop, so that a second half would be empty or never come."""
    progressive = any(term.kind == "PR" for part in schedule.parts for term in part.terms)
    return progressive or (duration is None and not _reinforces(schedule, model))


def _analysed_share(given: Any, sessions: int) -> float:
    if not isinstance(given, Mapping):
        return checks.number(given, "analysed (a share, or {last_sessions: N})", 0, 1)
    last = checks.mapping(given, "analysed", ["last_sessions"]).get("last_sessions")
    return checks.whole(last, "analysed.last_sessions", high=sessions) / sessions


def counterbalanced_orders(phases: Sequence[str], balanced: Any) -> list[list[int]]:
    """Return orders of the phases in which each balanced one follows each other equally often.

    It is a Williams square: as many orders as conditions, or twice as many if they are odd.
    """
    names = checks.names(balanced, "counterbalance")
    places = sorted(phases.index(checks.one_of(name, "phase", phases)) for name in names)
    count = len(places)
    if count == 1:
        raise InputError("counterbalance needs at least two phases.")
    first = [(step + 1) // 2 if step % 2 else (count - step // 2) % count for step in range(count)]
    square = [[(condition + shift) % count for condition in first] for shift in range(count)]
    square += [row[::-1] for row in square] if count % 2 else []
    orders = []
    for row in square or [[]]:
        order = list(range(len(phases)))
        for place, condition in zip(places, row, strict=True):
            order[place] = places[condition]
        orders.append(order)
    return orders
