"""Refuse what a user set for a group or a phase, if it would leave no mark on the run."""

from collections.abc import Mapping, Sequence
from typing import Any

from simbouts.errors import InputError
from simbouts.simulation.procedure import PROCEDURE_KEYS, STOP_KEYS, Layer, deciding_layer

# null means "as above", which surprises where a key's usual value is none.
_INSTEAD_OF_NULL = {
    "stimuli": "For none, write stimuli: {}.",
    "max_wait": "Set max_wait only where it applies.",
    **dict.fromkeys(STOP_KEYS, "Give it the 'reinforcers' or the 'duration' that ends a session."),
}


def _pairs(value: Any) -> Layer:
    """What has the wrong shape is refused with the design."""
    return value if isinstance(value, Mapping) else {}


def refuse_overridden(config: Layer) -> None:
    """The run's own values are checked with the design, where a model's defaults are known."""
    phases = {name: _pairs(spec) for name, spec in _named(config["phases"]).items()}
    groups = {name: _pairs(spec) for name, spec in _pairs(config["groups"]).items()}
    for name, spec in (groups or {"": {}}).items():
        own = _named(spec.get("phases"))
        stacks = {phase: [shared, _pairs(own.get(phase))] for phase, shared in phases.items()}
        follows = spec.get("yoked_to") is not None
        if not follows:
            _refuse_null([config, spec], f"group '{name}'")
            for phase, (shared, changed) in stacks.items():
                _refuse_null([config, spec, shared], f"phase '{phase}'")
                _refuse_null([config, spec, shared, changed], f"phase '{phase}' of '{name}'")
        if not stacks:
            continue
        unused = [key for key in PROCEDURE_KEYS if spec.get(key) is not None and not follows]
        unused = [key for key in unused if all(deciding_layer(s, key) for s in stacks.values())]
        if spec.get("pretraining", config["pretraining"]) is None:
            unused += [
                f"params.{key}"
                for key in _pairs(spec.get("params"))
                if all(_replaces(stack, key) for stack in stacks.values())
            ]
        for key in unused:
            raise InputError(
                f"groups.{name}.{key} would change nothing, because every phase sets its own. Give "
                f"it to the group's phase, as in groups.{name}.phases.{next(iter(phases))}.{key}."
            )


def _named(phases: Any) -> Layer:
    if isinstance(phases, list):
        return {str(_pairs(phase).get("name")): phase for phase in phases}
    return _pairs(phases)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _replaces(layers: Sequence[Layer], name: str) -> bool:
    values = (_pairs(layer.get("params")).get(name) for layer in layers)
    return any(_is_number(value) or isinstance(value, list) for value in values)


def _refuse_null(layers: Sequence[Layer], where: str) -> None:
    for key, advice in _INSTEAD_OF_NULL.items():
        if layers[-1].get(key, ...) is None and deciding_layer(layers, key).get(key):
            raise InputError(f"In {where}: null does not remove the inherited {key}. {advice}")
