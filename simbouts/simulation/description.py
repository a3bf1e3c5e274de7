"""Describe a design in words, and estimate its size."""

import dataclasses

from simbouts.apparatus import Phase
from simbouts.simulation.design import SINGLE_GROUP, SINGLE_PHASE, Design, Group
from simbouts.simulation.engine import Engine
from simbouts.simulation.limits import FILE_BYTES_PER_EVENT, MEMORY_BYTES_PER_EVENT, readable_bytes
from simbouts.simulation.population import Population

_PILOT_CHAMBERS = 4
_PILOT_STEPS = 5_000_000


def _procedure(phase: Phase) -> str:
    stops = [f"{phase.reinforcers:,} reinforcers"] if phase.reinforcers else []
    stops += [f"{phase.duration:,g} s"] if phase.duration else []
    sessions = "" if phase.sessions == 1 else f"{phase.sessions} sessions of "
    stimuli = "".join(
        f"; {name} after {timetable.after.text} for {timetable.lasts.text}"
        for name, timetable in phase.stimuli.items()
    )
    return f"{phase.schedule}, {sessions}{' or '.join(stops)}{stimuli}"


def _window(share: float) -> str:
    return {0: "not analysed", 1: "all analysed"}.get(share, f"last {share:.0%} analysed")  # type: ignore[call-overload]


def _settings(values: dict) -> str:
    return ", ".join(
        f"{name}=(one each)" if isinstance(value, list) else f"{name}={value}"
        for name, value in values.items()
    )


def _group_lines(group: Group) -> list[str]:
    name = "" if group.name == SINGLE_GROUP else f"Group {group.name}: "
    facts = [
        f"{group.animals:,} {group.model.name} animals",
        f"variation {group.drawing.variation:g}",
    ]
    facts += [f"{group.chamber_size} to a chamber"] * (group.chamber_size > 1)
    facts += [f"yoked to {group.yoked_to}"] * bool(group.yoked_to)
    facts += [_settings(layer) for layer in group.drawing.params if layer]
    lines = [name + ", ".join(facts)]
    if group.pretraining:
        lines.append(f"  pretraining, not kept: {_procedure(group.pretraining)}")
    for phase, layers in zip(group.phases, group.drawing.phase_params, strict=True):
        name = "" if phase.name == SINGLE_PHASE else f"{phase.name}: "
        changes = "".join(f"; {_settings(layer)}" for layer in layers if layer)
        lines.append(f"  {name}{_procedure(phase)}{changes}; {_window(phase.analysed)}")
    return lines


def describe(design: Design) -> str:
    lines = [line for group in design.groups for line in _group_lines(group)]
    if len(design.orders) > 1:
        orders = (" > ".join(design.phase_names[i] for i in order) for order in design.orders)
        lines.append(f"Orders, given to chambers in turn: {'; '.join(orders)}")
        if any(g.animals // g.chamber_size % len(design.orders) for g in design.groups):
            lines.append(f"  Full balance needs a multiple of {len(design.orders)} in each group.")
    return "\n".join(lines)


def expected_events(design: Design) -> float:
    """Extrapolate from the start of a few naive animals with the model's own parameters."""
    total = 0.0
    for group in (group for group in design.groups if not group.yoked_to):
        few = dataclasses.replace(group, animals=_PILOT_CHAMBERS * group.chamber_size)
        pilot = Population(dataclasses.replace(design, groups=(few,)), "pilot")
        pilot.set_parameters(0, group.model.defaults)  # type: ignore[arg-type]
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
