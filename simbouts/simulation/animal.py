"""An animal as a Mesa agent: a window on its row of the loop's arrays."""

from collections.abc import Iterator, MutableMapping
from typing import TYPE_CHECKING, Any

import mesa

from simbouts.behaviour import LEVELS
from simbouts.simulation.experiment import Experiment

if TYPE_CHECKING:
    from simbouts.simulation.cohort import Cohort


class Parameters(MutableMapping[str, float]):
    """An animal's parameters now. Assigning to one changes it for the rest of the phase."""

    def __init__(self, experiment: Experiment, seat: int) -> None:
        self._experiment, self._seat = experiment, seat
        self._names = experiment.group_of(seat).model.parameters

    def __getitem__(self, name: str) -> float:
        if name not in self._names:
            raise KeyError(name)
        experiment, seat = self._experiment, self._seat
        return float(experiment.current_parameters[name][seat, experiment.phase_of(seat)])

    def __setitem__(self, name: str, value: float) -> None:
        self._experiment.set_parameter(self._seat, name, value)

    def __delitem__(self, name: str) -> None:
        raise TypeError("A parameter can be changed but not removed.")

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))


class Animal(mesa.Agent):
    """One animal of a `Cohort`.

    Its parameters and learnt values are attributes too (`animal.beta`, `animal.q_pref`), so that
    an AgentSet or a DataCollector can name them.
    """

    model: "Cohort"

    def __init__(self, model: "Cohort", seat: int) -> None:
        super().__init__(model)
        self._seat = seat
        self._stepped_to = 0.0

    @property
    def _experiment(self) -> Experiment:
        return self.model.started_experiment()

    @property
    def _record(self) -> Any:
        return self._experiment.population.world.animals[self._seat]

    @property
    def name(self) -> str:
        """Its label in the dataset."""
        return self._experiment.labels[self._seat]

    @property
    def group(self) -> str:
        return self._experiment.group_of(self._seat).name

    @property
    def state(self) -> str:
        """The active "subsystem/mode/module/action". It ends in "choice" while choosing."""
        record = self._record
        return self._experiment.population.layout.models[record["model"]].states[record["node"]]

    def _active(self, level: str) -> str | None:
        path, depth = self.state.split("/"), LEVELS.index(level)
        return path[depth] if depth < len(path) else None

    @property
    def subsystem(self) -> str | None:
        return self._active("subsystem")

    @property
    def mode(self) -> str | None:
        return self._active("mode")

    @property
    def module(self) -> str | None:
        return self._active("module")

    @property
    def action(self) -> str | None:
        return self._active("action")

    @property
    def values(self) -> dict[str, dict[str, float]]:
        """What it has learnt under the current stimulus, as `{"q_pref": {"operant": 0.3}}`."""
        population, record = self._experiment.population, self._record
        learnt = population.world.learnt[self._seat, record["context_at"] :]
        values: dict[str, dict[str, float]] = {}
        for (name, option), at in population.layout.models[record["model"]].learnt_at.items():
            values.setdefault(name, {})[option] = float(learnt[at])
        return values

    @property
    def params(self) -> Parameters:
        return Parameters(self._experiment, self._seat)

    @property
    def schedule(self) -> str:
        """The schedule of its chamber. Assigning starts another for the rest of the phase."""
        experiment = self._experiment
        return str(experiment.population.layout.phases[experiment.stage_of(self._seat)].schedule)

    @schedule.setter
    def schedule(self, schedule: str) -> None:
        self._experiment.set_schedule(self._seat, schedule)

    @property
    def phase(self) -> str:
        experiment = self._experiment
        return experiment.design.phase_names[experiment.phase_of(self._seat)]

    @property
    def elapsed(self) -> float:
        """Simulated seconds so far, over all sessions."""
        chamber = self._experiment.chamber_record(self._seat)
        return float(chamber["elapsed"] + chamber["now"]) * self._experiment.design.time_step

    @property
    def responses(self) -> int:
        return int(self._record["responses"])

    @property
    def reinforcers(self) -> int:
        return int(self._record["reinforcers"])

    @property
    def finished(self) -> bool:
        return bool(self._experiment.chamber_record(self._seat)["finished"])

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and "_seat" in vars(self):
            for known in (self.params, self.values):
                if name in known:
                    return known[name]
        raise AttributeError(f"An animal has no '{name}'.")

    def __setattr__(self, name: str, value: Any) -> None:
        if name in getattr(vars(self).get("model"), "model_names", ()):
            # Kept as an ordinary attribute it would look changed and do nothing.
            self.params[name] = value
        else:
            super().__setattr__(name, value)

    def step(self) -> None:
        """Advance its chamber by one step. Stepping a chamber's other animals then adds nothing."""
        self._stepped_to = self.model.step_chamber(self._seat, self._stepped_to)

    def remove(self) -> None:
        """Stop the animal. What it has done stays in the dataset."""
        if not self.model.closed:
            self._experiment.withdraw(self._seat)
        super().remove()
