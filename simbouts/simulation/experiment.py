"""A design with its animals drawn, pretrained and ready to run, and the changes made on the way."""

import dataclasses
from typing import Any

import numpy as np

from simbouts import checks
from simbouts.behaviour import Model
from simbouts.behaviour.parameters import checked
from simbouts.draws import NONE
from simbouts.errors import InputError
from simbouts.simulation.design import Design, Group
from simbouts.simulation.engine import Engine
from simbouts.simulation.population import Population
from simbouts.simulation.procedure import wired


class Experiment:
    """`parameters` and `schedules` hold what each phase began with, and `changes` what followed."""

    def __init__(self, design: Design, workers: int) -> None:
        self.design = design
        self.population = population = Population(design, "experiment")
        self.engine = Engine(population, workers)
        self.changes: list[dict[str, Any]] = []
        self.parameters: dict[str, np.ndarray] = {}
        self.labels = np.empty(design.animals, dtype=object)
        self._added_stages: dict[tuple[int, str], int] = {}
        drawn = [group.drawing.draw(group.animals) for group in design.groups]
        shape = (design.animals, len(design.phase_names))
        for index, (group, values) in enumerate(zip(design.groups, drawn, strict=True)):
            seats = population.seats[group.name]
            self.labels[seats] = group.labels()
            in_phases = {name: table[:, :-1] for name, table in values.items()}
            population.set_parameters(index, in_phases)
            for name, table in in_phases.items():
                self.parameters.setdefault(name, np.full(shape, np.nan))[seats] = table
            if group.pretraining:
                self._pretrain(group, {name: table[:, -1:] for name, table in values.items()})
        self.current_parameters = {name: table.copy() for name, table in self.parameters.items()}
        self.first_plans = population.world.plans.copy()

    def _pretrain(self, group: Group, parameters: dict[str, np.ndarray]) -> None:
        """Train each animal alone, and keep only what it has learnt."""
        assert group.pretraining
        alone = dataclasses.replace(group, phases=(group.pretraining,), chamber_size=1, yoked_to="")
        design = dataclasses.replace(
            self.design, groups=(alone,), orders=[[0]], samples=0, record_path=False
        )
        trained = Population(design, "pretraining")
        trained.set_parameters(0, parameters)
        engine = Engine(trained, self.engine.workers)
        engine.advance(engine.chambers)
        population, width = self.population, trained.layout.context_width
        seats = population.seats[group.name]
        learnt = trained.world.learnt.reshape(group.animals, trained.layout.contexts, width)
        population.initial[seats, :width] = learnt[:, 0]
        # A stimulus that pretraining did not use starts from what was learnt under the first.
        for context in range(population.layout.contexts):
            at = context * population.layout.context_width
            source = context if context < trained.layout.contexts else 0
            population.world.learnt[seats, at : at + width] = learnt[:, source]

    def group_of(self, seat: int) -> Group:
        return self.design.groups[self.population.world.animals["model"][seat]]

    def chamber_of(self, seat: int) -> range:
        index = int(self.population.chamber_of[seat])
        return range(index, index + 1)

    def chamber_record(self, seat: int) -> np.void:
        return self.population.world.chambers[self.population.chamber_of[seat]]

    def stage_of(self, seat: int) -> int:
        position = self.chamber_record(seat)["position"]
        return int(self.population.world.plans[self.population.chamber_of[seat], position])

    def phase_of(self, seat: int) -> int:
        return int(self.population.world.stages["phase"][self.stage_of(seat)])

    def set_parameter(self, seat: int, name: str, value: Any) -> None:
        """Change one animal's parameter for the rest of its current phase."""
        model, phase = self.group_of(seat).model, self.phase_of(seat)
        checks.one_of(name, f"parameter of model {model.name}:", model.parameters)
        value = checked(value, name, model.parameters[name].kind)
        values = {other: self.current_parameters[other][seat, phase] for other in model.parameters}
        for state, _ in model.overfull_states(values | {name: value}):
            raise InputError(
                f"With {name}={value:g} the probabilities of leaving '{state}' sum to more than 1."
            )
        self._note_change(seat, parameter=name, value=value)
        world = self.population.world
        sources = self.population.layout.models[world.animals["model"][seat]].sources
        world.numbers[seat, phase, [i for i, source in enumerate(sources) if source == name]] = (
            value
        )
        self.current_parameters[name][seat, phase] = value
        if self._at_start_of_phase(seat):
            self.parameters[name][seat, phase] = value
        self._discard_pending(seat)

    def set_schedule(self, seat: int, schedule: Any) -> None:
        """Start a schedule in this animal's chamber, for the rest of the current phase."""
        population, chamber, group = self.population, self.chamber_record(seat), self.group_of(seat)
        if group.yoked_to:
            raise InputError(f"{self.labels[seat]} is yoked. Change its partner's schedule.")
        stage = self._stage_with(self.stage_of(seat), schedule, group.model)
        self._note_change(seat, schedule=str(population.layout.phases[stage].schedule))
        place = population.chamber_of[seat], chamber["position"]
        population.world.plans[place] = stage
        if self._at_start_of_phase(seat):
            self.first_plans[place] = stage
        chamber["rewired"] = True
        for other in range(chamber["first_seat"], chamber["first_seat"] + chamber["seats"]):
            self._discard_pending(other)

    def withdraw(self, seat: int) -> None:
        """Stop an animal for good. What it has done so far is kept."""
        chamber = self.chamber_record(seat)
        if chamber["finished"]:
            return
        if chamber["seats"] > 1:
            raise InputError(f"{self.labels[seat]} affects other animals, so it cannot be removed.")
        self._note_change(seat, removed=True)
        chamber["finished"] = True

    def replay(self, changes: list[dict[str, Any]]) -> None:
        seat_of = {label: seat for seat, label in enumerate(self.labels)}
        for change in changes:
            seat = seat_of[change["animal"]]
            self.engine.advance(self.chamber_of(seat), change["step"])
            if "parameter" in change:
                self.set_parameter(seat, change["parameter"], change["value"])
            elif "schedule" in change:
                self.set_schedule(seat, change["schedule"])
            else:
                self.withdraw(seat)

    def _stage_with(self, stage: int, text: Any, model: Model) -> int:
        schedule, population = wired(text, model), self.population
        key = stage, str(schedule)
        if key not in self._added_stages:
            phase = dataclasses.replace(population.layout.phases[stage], schedule=schedule)
            index = population.world.stages["phase"][stage]
            self._added_stages[key] = population.layout.add_stage(phase, index, model)
            population.refit_to_layout()
        return self._added_stages[key]

    def _at_start_of_phase(self, seat: int) -> bool:
        chamber = self.chamber_record(seat)
        return chamber["now"] == 0 and chamber["session_in_phase"] == 0

    def _note_change(self, seat: int, **change: Any) -> None:
        chamber = self.chamber_record(seat)
        if chamber["finished"]:
            raise InputError(f"{self.labels[seat]} has finished, so nothing of it can change.")
        step = int(chamber["elapsed"] + chamber["now"])
        # Earlier changes at this step take effect first, here as in a replay.
        self.engine.advance(self.chamber_of(seat), step)
        when = {"step": step, "time": round(step * self.design.time_step, 9)}
        self.changes.append({"animal": self.labels[seat], **when, **change})

    def _discard_pending(self, seat: int) -> None:
        """Waits that were drawn under the old values must not run on under the new."""
        world, now = self.population.world, self.chamber_record(seat)["now"]
        clocks, animal = world.clocks[seat], world.animals[seat]
        clocks["at"], clocks["drawn"], clocks["window_ends"] = now, False, NONE
        animal["alerted_at"] = now
        animal["alerted"] = animal["changed"] = animal["undrawn"] = True
