"""Work out a group's parameters from the model, the run, the group, the grid and each phase."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from simbouts import checks
from simbouts.behaviour import Model
from simbouts.behaviour.variation import MAX_VARIATION, Setting, draw_parameters
from simbouts.errors import InputError
from simbouts.simulation.configuration import Config
from simbouts.simulation.procedure import Layer

_MAX_GRID_AXIS = 100_000


def model_with(model: Any, *layers: Any) -> tuple[Config, list[dict[str, Any]]]:
    """Apply `params` layers to a model. Return it, and what is left to apply animal by animal.

    What is not a plain parameter (`as_printed`, a curve, a count of states) changes the model.
    """
    spec = checks.mapping(model, "model")
    left = []
    for layer in layers:
        rest = {}
        for name, value in checks.mapping(layer, "params").items():
            for_animals = isinstance(value, list) or (isinstance(value, dict) and "times" in value)
            if name in spec and not for_animals:
                changes_part = isinstance(value, dict) and isinstance(spec[name], dict)
                new_curve = changes_part and value.keys() & {"curve", "stimulus"}
                spec[name] = spec[name] | value if changes_part and not new_curve else value
                if isinstance(value, bool | dict):
                    continue
            rest[name] = value
        left.append(rest)
    return spec, left


def grid_axes(grid: Any) -> dict[str, np.ndarray]:
    """Return each parameter's values. Animals run through them with the last changing fastest."""
    axes = {}
    for name, given in checks.mapping(grid, "grid").items():
        where = f"grid.{name}"
        if isinstance(given, list) and given:
            axes[name] = np.array([checks.number(value, where) for value in given])
            checks.names(axes[name].tolist(), where)
            continue
        span = checks.mapping(given or "", f"{where}, if not a list,", ("from", "to", "step"))
        low = checks.number(span.get("from"), f"{where}.from")
        high = checks.number(span.get("to"), f"{where}.to", low)
        step = checks.number(span.get("step"), f"{where}.step", 0, above=True)
        count = checks.whole((high - low) / step * (1 + 1e-9) // 1 + 1, where, high=_MAX_GRID_AXIS)
        axes[name] = (low + step * np.arange(count)).round(12)
    return axes


def grid_size(grid: Any) -> int:
    return math.prod(axis.size for axis in grid_axes(grid).values())


class Drawing:
    """How a group's parameters are drawn. Drawing waits until the run is known to fit in memory."""

    def __init__(
        self,
        model: Model,
        config: Config,
        group: str,
        spec: Layer,
        group_params: Sequence[Mapping[str, Any]],
        phase_layers: Sequence[Sequence[Layer]],
    ) -> None:
        self._model, self._seed, self._group = model, config["seed"], group
        given = spec.get("variation", config["variation"])
        self.variation = checks.number(given, "variation", 0, MAX_VARIATION)
        self.vary = checks.mapping(config["vary"], "vary") | checks.mapping(
            spec.get("vary"), "vary"
        )
        self.grid = grid_axes(config["grid"])
        # A key of the model that is no parameter, such as time_step, has been applied already.
        own_keys = spec.get("model", config["model"]).keys() - model.parameters.keys()
        self.params = [
            {name: value for name, value in layer.items() if name not in own_keys or _listed(value)}
            for layer in group_params
        ]
        self.phase_params = [
            [checks.mapping(layer.get("params"), "params") for layer in layers]
            for layers in phase_layers
        ]
        for layer in (*self.params, self.grid, self.vary, *sum(self.phase_params, [])):  # noqa: RUF017
            for name in layer:
                checks.one_of(name, f"parameter of model {model.name}:", model.parameters)
        for name in self.grid.keys() & self.vary.keys():
            raise InputError(f"{name} is in both 'grid' and 'vary'. Drop one.")
        for name in self.grid:
            if self.replaces(name):
                raise InputError(
                    f"The grid's {name} would change nothing here, because 'params' replaces it. "
                    "Drop one, or scale it with {times: FACTOR}."
                )

    def replaces(self, name: str) -> bool:
        """Whether the group, or each of its phases, gives this parameter a value of its own."""

        def given_in(layers: Sequence[Layer]) -> bool:
            return any(name in layer and not isinstance(layer[name], dict) for layer in layers)

        return given_in(self.params[1:]) or all(map(given_in, self.phase_params))

    def draw(self, animals: int) -> dict[str, np.ndarray]:
        """Return each parameter over (animal, phase). The last column is for pretraining."""

        def applied(settings: dict[str, Setting], layers: Sequence[Layer]) -> dict[str, Setting]:
            settings = dict(settings)
            for layer in layers:
                for name, value in layer.items():
                    parameter = self._model.parameters[name]
                    settings[name] = settings.get(name, Setting()).updated(
                        value, parameter, animals
                    )
            return settings

        points = np.meshgrid(*self.grid.values(), indexing="ij")
        on_grid = {
            name: np.repeat(values.ravel(), animals // values.size)
            for name, values in zip(self.grid, points, strict=True)
        }
        # The grid replaces the run's values, and a group or a phase can still scale it.
        base = applied({}, [self.params[0], on_grid, *self.params[1:]])
        return draw_parameters(
            self._model,
            [*(applied(base, layers) for layers in self.phase_params), base],
            animals=animals,
            variation=self.variation,
            vary=self.vary,
            seed=self._seed,
            group=self._group,
        )


def _listed(value: Any) -> bool:
    return isinstance(value, list | dict)
