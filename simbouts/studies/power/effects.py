"""Turn an experiment and an effect into the configuration of one study."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

from simbouts import checks
from simbouts.errors import InputError
from simbouts.simulation.configuration import Config, phases_by_name
from simbouts.simulation.design import SINGLE_GROUP, SINGLE_PHASE, make_design
from simbouts.simulation.procedure import PROCEDURE_KEYS, STOP_KEYS, deciding_layer

CONTROL, TREATED = "control", "treated"
NO_EFFECT = "none"


def spelt_out(config: Config) -> Config:
    """Return a copy in which every group and phase has its entry, so that any can be changed."""
    run, config = config, copy.deepcopy(config)
    config["phases"] = {name: spec or {} for name, spec in phases_by_name(config["phases"]).items()}
    groups = checks.mapping(config["groups"], "groups") or {SINGLE_GROUP: {}}
    config["groups"] = {name: spec or {} for name, spec in groups.items()}
    for spec in config["groups"].values():
        own = phases_by_name(spec.get("phases"))
        spec["phases"] = {name: own.get(name) or {} for name in config["phases"] or [SINGLE_PHASE]}
    # The run's procedure moves to the groups, where a later change may override all of it.
    for spec in (spec for spec in config["groups"].values() if not spec.get("yoked_to")):
        spec |= {key: deciding_layer([run, spec], key).get(key) for key in PROCEDURE_KEYS}
    return config | dict.fromkeys(PROCEDURE_KEYS)


def layers(config: Config) -> Iterator[dict[str, Any]]:
    """Yield each part of a spelt-out configuration that can set parameters or procedure."""
    yield config
    yield from config["phases"].values()
    for spec in config["groups"].values():
        yield spec
        yield from spec["phases"].values()


def refuse_single_animals(config: Config) -> None:
    """A study's animals are a sample, so nothing can be set for them one by one."""
    if config["grid"]:
        raise InputError("A grid has no one power. Run each of its points as its own study.")
    for layer in layers(config):
        for name, value in checks.mapping(layer.get("params"), "params").items():
            if isinstance(value, list):
                raise InputError(
                    f"{name} lists a value for each animal, and the number of animals is what is "
                    f"being chosen. Give its distribution, as in vary.{name}=0.2."
                )


def with_effect(config: Config, effect: Any, where: Any, within: bool) -> Config:
    """Return the study. An experiment that has no conditions to tell apart is given two."""
    if effect is None:
        if where is not None or within:
            raise InputError("effect_in and within say where an effect applies. Give an effect.")
        return config
    changes = {} if effect == NO_EFFECT else checks.mapping(effect, "effect")
    config = copy.deepcopy(config)
    names = [where] if isinstance(where, str) else list(checks.names(where, "effect_in"))
    if within:
        if config["phases"] or names:
            raise InputError(
                "within=true makes two phases out of a single one. For an experiment with its own "
                "phases, name the treated one, as in effect_in=PHASE."
            )
        _split_into_phases(config)
        names = [TREATED]
    elif not names and list(config["groups"]) == [SINGLE_GROUP]:
        spec = config["groups"][SINGLE_GROUP]
        config["groups"] = {name: copy.deepcopy(spec) for name in (CONTROL, TREATED)}
        names = [TREATED]
    elif not names:
        raise InputError(
            f"The experiment has its own groups ({', '.join(config['groups'])}). Drop the effect "
            "to study their own difference, or say who gets it, as in effect_in=GROUP."
        )
    for name in names:
        checks.one_of(name, "group or phase in effect_in:", [*config["groups"], *config["phases"]])
    groups = [name for name in names if name in config["groups"]] or config["groups"]
    for group in groups:
        own = config["groups"][group]["phases"]
        for phase in [name for name in names if name in own] or own:
            _apply(changes, own[phase])
    return config


def _split_into_phases(config: Config) -> None:
    # Each half is analysed as the single phase would have been.
    analysed = config["default_analysed"]["single_phase"]
    config["default_analysed"] = config["default_analysed"] | {"listed_phases": analysed}
    config["phases"], config["counterbalance"] = {CONTROL: {}, TREATED: {}}, [CONTROL, TREATED]
    for spec in config["groups"].values():
        own = spec["phases"][SINGLE_PHASE]
        spec["phases"] = {name: copy.deepcopy(own) for name in config["phases"]}


def _apply(changes: Mapping[str, Any], layer: dict[str, Any]) -> None:
    procedure = {key: value for key, value in changes.items() if key in PROCEDURE_KEYS}
    for key in STOP_KEYS if procedure.keys() & STOP_KEYS else ():
        layer.pop(key, None)
    layer |= procedure
    given = {key: value for key, value in changes.items() if key not in (*PROCEDURE_KEYS, "params")}
    params = layer["params"] = checks.mapping(layer.get("params"), "params")
    for name, value in (given | checks.mapping(changes.get("params"), "effect.params")).items():
        if isinstance(value, Mapping) and name in params:
            factor = checks.number(value.get("times"), f"effect.{name}.times", 0)
            before = params[name]
            scales = isinstance(before, Mapping)
            value = {"times": before["times"] * factor} if scales else before * factor
        params[name] = value


def with_sessions(config: Config, sessions: int | None, phases: Any) -> Config:
    """Return the study with this many sessions in these phases, or in all that are analysed."""
    if sessions is None:
        return config
    config, design = copy.deepcopy(config), make_design(config)
    named = [phases] if isinstance(phases, str) else checks.names(phases, "sessions_in")
    for name in named:
        checks.one_of(name, "phase in sessions_in:", design.phase_names)
    for group in (group for group in design.groups if not group.yoked_to):
        spec = config["groups"][group.name]
        for phase in group.phases:
            own = spec["phases"][phase.name]
            if phase.name in named or (phase.analysed and not named):
                own["sessions"] = sessions
                above = [spec, config["phases"].get(phase.name, {}), own]
                windows = [
                    layer["analysed"] for layer in above if layer.get("analysed") is not None
                ]
                if windows and isinstance(windows[-1], Mapping):
                    own["analysed"] = {"last_sessions": min(windows[-1]["last_sessions"], sessions)}
    return config
