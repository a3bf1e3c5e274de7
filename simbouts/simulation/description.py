"""Describe a design in words, and estimate its size."""

import dataclasses
from typing import Any

import numpy as np

from simbouts.apparatus import Phase
from simbouts.simulation.design import SINGLE_GROUP, SINGLE_PHASE, Design, Group
from simbouts.simulation.engine import Engine
from simbouts.simulation.limits import FILE_BYTES_PER_EVENT, MEMORY_BYTES_PER_EVENT, readable_bytes
from simbouts.simulation.population import Population

_PILOT_CHAMBERS = 4
_PILOT_STEPS = 5_000_000


def _procedure(phase: Phase, usual_wait: float) -> str:
    stops = [f"{phase.reinforcers:,} reinforcers"] if phase.reinforcers else []
    stops += [f"{phase.duration:,g} s"] if phase.duration else []
    if phase.max_wait and phase.max_wait != usual_wait:
        stops.append(f"{phase.max_wait:,g} s without a reinforcer")
    sessions = "" if phase.sessions == 1 else f"{phase.sessions} sessions of "
    stimuli = "".join(
        f"; {name} after {timetable.after.text} for {timetable.lasts.text}"
        for name, timetable in phase.stimuli.items()
    )
    return f"{phase.schedule}, {sessions}{' or '.join(stops)}{stimuli}"


def _window(phase: Phase) -> str:
    if phase.analysed in (0, 1):
        return "all analysed" if phase.analysed else "not analysed"
    sessions = round(phase.analysed * phase.sessions, 9)
    return f"last {f'{phase.analysed:.0%}' if sessions % 1 else f'{sessions:g}'} analysed"


def _setting(name: str, value: Any) -> str:
    if isinstance(value, dict) and "times" in value:
        return f"{name} times {value['times']}"
    return f"{name}=(one each)" if isinstance(value, list) else f"{name}={value}"


def _settings(values: dict) -> str:
    return ", ".join(_setting(name, value) for name, value in values.items())


def _group_lines(group: Group, usual_wait: float) -> list[str]:
    name = "" if group.name == SINGLE_GROUP else f"Group {group.name}: "
    facts = [
        f"{group.animals:,} {group.model.name} animal{'s' * (group.animals > 1)}",
        f"variation {group.drawing.variation:g}",
    ]
    facts += [f"{group.chamber_size} to a chamber"] * (group.chamber_size > 1)
    facts += [f"yoked to {group.yoked_to}"] * bool(group.yoked_to)
    facts += [_settings(layer) for layer in group.drawing.params if layer]
    lines = [name + ", ".join(facts)]
    crossed = (f"{key} ({values.size} values)" for key, values in group.drawing.grid.items())
    for heading, text in (
        ("grid", " by ".join(crossed)),
        ("vary", _settings(group.drawing.vary)),
        ("initial values", _settings(group.initial_values)),
    ):
        lines += [f"  {heading}: {text}"] * bool(text)
    if group.pretraining:
        lines.append(f"  pretraining, not kept: {_procedure(group.pretraining, usual_wait)}")
    for phase, layers in zip(group.phases, group.drawing.phase_params, strict=True):
        name = "" if phase.name == SINGLE_PHASE else f"{phase.name}: "
        changes = "".join(f"; {_settings(layer)}" for layer in layers if layer)
        given = "its partner's reinforcers on " * bool(group.yoked_to)
        procedure = _procedure(phase, usual_wait)
        lines.append(f"  {name}{given}{procedure}{changes}; {_window(phase)}")
    return lines


def describe(design: Design) -> str:
    usual_wait = design.config["default_max_wait"]
    lines = [line for group in design.groups for line in _group_lines(group, usual_wait)]
    if len(design.orders) > 1:
        orders = (" > ".join(design.phase_names[i] for i in order) for order in design.orders)
        lines.append(f"Orders, given to chambers in turn: {'; '.join(orders)}")
        if any(g.animals // g.chamber_size % len(design.orders) for g in design.groups):
            lines.append(f"  Full balance needs a multiple of {len(design.orders)} in each group.")
    return "\n".join(lines)


def rehearse(design: Design) -> tuple[Population, list[dict[str, np.ndarray]]]:
    """Seat the animals and draw each group's parameters, which finds a design's last faults."""
    population = Population(design, "experiment")
    return population, [group.drawing.draw(group.animals) for group in design.groups]


def expected_events(design: Design) -> float:
    """Extrapolate from the start of a few of each group's animals, without their pretraining."""
    total = 0.0
    for group, drawn in zip(design.groups, rehearse(design)[1], strict=True):
        if group.yoked_to:
            continue
        few = dataclasses.replace(group, animals=_PILOT_CHAMBERS * group.chamber_size)
        pilot = Population(dataclasses.replace(design, groups=(few,)), "pilot")
        spread = np.linspace(0, group.animals - 1, few.animals).astype(int)
        pilot.set_parameters(0, {name: table[spread, :-1] for name, table in drawn.items()})
        engine = Engine(pilot, 1)
        engine.advance(engine.chambers, _PILOT_STEPS // group.chamber_size)
        animals = group.animals * (1 + len(design.yoked_to(group)))
        total += engine.expected_events(engine.chambers) * animals / few.animals
    return total


def estimate_size(design: Design) -> str:
    events = float(f"{expected_events(design):.2g}")
    sessions = sum(group.animals * group.sessions for group in design.groups)
    return (
        f"{design.animals:,} animals, {sessions:,} sessions, about {events:,.0f} events: "
        f"{readable_bytes(events * FILE_BYTES_PER_EVENT)} on disk, or "
        f"{readable_bytes(events * MEMORY_BYTES_PER_EVENT)} of memory through simulate()."
    )
