"""A cohort as a Mesa model."""

import math
from collections.abc import Iterator
from typing import Any

import mesa
import xarray as xr

from simbouts import checks
from simbouts.dataset.access import BLOCK_EVENTS
from simbouts.draws import NEVER
from simbouts.errors import InputError
from simbouts.simulation import results
from simbouts.simulation.animal import Animal
from simbouts.simulation.configuration import Config, from_keywords
from simbouts.simulation.design import make_design
from simbouts.simulation.experiment import Experiment
from simbouts.simulation.limits import worker_count

_LARGEST_BLOCK = 2000


class Cohort(mesa.Model):
    """Animals in their chambers. It takes the keywords of `simulate`, and `step_length` in seconds.

    An animal's events are the same however the cohort is run: by `step`, `run` or `blocks`.
    """

    def __init__(self, model: Any = None, *, config: Config | None = None, **settings: Any) -> None:
        if config is None:
            if settings.get("analysis") is not None:
                raise InputError(
                    "Simulating does no analysis. Give 'analysis' to simbouts.analyze() or to "
                    "simbouts.measure()."
                )
            config = from_keywords(model, settings)
        self.design = design = make_design(config)
        super().__init__(rng=design.seed)
        self.step_length = config["step_length"]
        self._experiment: Experiment | None = Experiment(design, worker_count(config["workers"]))
        self.model_names = frozenset(self._experiment.parameters).union(
            name
            for tables in self._experiment.population.layout.models
            for name, _ in tables.learnt_at
        )
        self._started = False
        self._stepped_to = self._furthest = 0.0
        for seat in range(design.animals):
            Animal(self, seat)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self).get("model_names", ()) and not hasattr(self, name):
            # Kept as an ordinary attribute it would look changed and do nothing.
            raise InputError(f"{name} is each animal's own. Use agents.set('{name}', VALUE).")
        super().__setattr__(name, value)

    @property
    def step_length(self) -> float:
        return self._step_length

    @step_length.setter
    def step_length(self, seconds: float) -> None:
        self._step_length = checks.number(seconds, "step_length", 0, above=True)

    @property
    def experiment(self) -> Experiment:
        if self._experiment is None:
            raise InputError("This cohort is closed. Make a new one.")
        return self._experiment

    @property
    def closed(self) -> bool:
        return self._experiment is None

    def started_experiment(self) -> Experiment:
        """Return the experiment, with every animal in its first state."""
        if not self._started:
            self._started = True
            engine = self.experiment.engine
            engine.advance(engine.chambers, 0, steps=0)
        return self.experiment

    @property
    def elapsed(self) -> float:
        """Simulated seconds that steps have covered."""
        return self._furthest

    @property
    def schedule(self) -> str:
        """The schedule in force. Assigning starts another for every animal that is running."""
        return ", ".join(dict.fromkeys(animal.schedule for animal in self.agents))

    @schedule.setter
    def schedule(self, schedule: str) -> None:
        experiment = self.started_experiment()
        chambers = experiment.population.world.chambers
        for seat in chambers["first_seat"][~chambers["finished"]].tolist():
            experiment.set_schedule(seat, schedule)

    def _advance(self, chambers: range, seconds: float) -> None:
        experiment, step = self.experiment, self.design.time_step
        self._started |= len(chambers) == len(experiment.engine.chambers)
        self._furthest = max(self._furthest, seconds)
        until = min(math.floor(seconds / step + 1e-3), NEVER)
        experiment.engine.advance(chambers, until, int(self._step_length / step))
        finished = experiment.population.world.chambers["finished"]
        self.running = not (finished[chambers[0]] and finished.all())

    def step(self) -> None:
        """Advance every animal by `step_length` seconds. `running` turns false at the end."""
        self._stepped_to = self._furthest + self._step_length
        self._advance(self.experiment.engine.chambers, self._stepped_to)

    def step_chamber(self, seat: int, stepped_to: float) -> float:
        """Advance one animal's chamber by a step from where that animal last was."""
        seconds = max(stepped_to, self._stepped_to) + self._step_length
        self._advance(self.experiment.chamber_of(seat), seconds)
        return seconds

    def run(self) -> "Cohort":
        """Run to the end in one stretch."""
        engine = self.experiment.engine
        engine.advance(engine.chambers)
        self._started, self.running = True, False
        return self

    def blocks(self) -> Iterator[xr.Dataset]:
        """Run to the end a few animals at a time, yielding their events and keeping none."""
        experiment = self.experiment
        engine = experiment.engine
        if self._started or self._furthest:
            raise InputError("blocks() needs a cohort that has not been stepped or looked at.")
        self._started = True
        start, size = 0, engine.workers
        while start < len(engine.chambers):
            chambers = engine.confined_to = engine.chambers[start : start + size]
            engine.advance(chambers)
            block = results.events_dataset(
                experiment, chambers, engine.collect(chambers, keep=False)
            )
            yield block
            fitting = size * BLOCK_EVENTS // max(block.sizes["obs"], 1)
            start, size = (
                chambers.stop,
                max(engine.workers, min(fitting, 16 * size, _LARGEST_BLOCK)),
            )
        self.running = False

    def dataset(self, *, close: bool = False) -> xr.Dataset:
        """Return the results so far. After `blocks` it holds everything but the events.

        With `close` the cohort hands its memory over as it goes, and is closed.
        """
        experiment = self.started_experiment()
        engine = experiment.engine
        events = None if engine.confined_to else engine.collect(engine.chambers, keep=not close)
        ds = results.full_dataset(experiment, events)
        if close:
            self.close()
        return ds

    def close(self) -> None:
        """Free the memory. Mesa keeps a model alive for as long as Python runs."""
        if not self.closed:
            self._experiment = None
            self.remove_all_agents()
            del self.design

    def __enter__(self) -> "Cohort":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
