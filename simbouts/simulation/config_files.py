"""Find the YAML file that a name stands for, and hand a user's files to Hydra."""

import functools
import hashlib
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_store import ConfigStore

from simbouts.defaults import CONF, read_yaml
from simbouts.errors import InputError, unknown

GROUPS = ("model", "experiment", "analysis")
_SUFFIXES = (".yaml", ".yml")


@functools.cache
def built_in(group: str) -> tuple[str, ...]:
    return tuple(sorted(file.stem for file in (CONF / group).glob("*.yaml")))


def find(group: str, name: str, folder: Path = Path()) -> Path:
    """Return the file for a built-in name, for a name in the user's folder, or for a path."""
    if name.lower().endswith(_SUFFIXES):
        file = folder / Path(name).expanduser()
        if not file.is_file():
            raise InputError(f"There is no {group} file {file}.")
        return file
    places = dict.fromkeys([folder, Path("conf", group)])
    own = [f for place in places for s in _SUFFIXES if (f := place / f"{name}{s}").is_file()]
    if name not in built_in(group):
        if not own:
            users = [file.stem for file in Path("conf", group).glob("*.yaml")]
            raise unknown(group, name, dict.fromkeys([*built_in(group), *users]))
        return own[0]
    shipped = CONF / group / f"{name}.yaml"
    for file in own:
        if file.read_bytes() != shipped.read_bytes():
            raise InputError(
                f"Your file {file} is shadowed by the built-in {group} '{name}'. Rename it, or "
                f"choose it by its path: {group}={file}"
            )
    return shipped


def content_of(group: str, given: Any, folder: Path = Path()) -> tuple[dict[str, Any], Path]:
    """Return what a name, a path or a mapping holds, and the folder that its paths start from."""
    if isinstance(given, Mapping):
        return dict(given), folder
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"{group} must be a name, a YAML file or a mapping, not {given!r}.")
    file = find(group, os.fspath(given), folder)
    content = read_yaml(file)
    if not content:
        raise InputError(f"The {group} file {file} is empty.")
    if not file.is_relative_to(CONF):
        _refuse_misread(yaml.compose(file.read_bytes()), file)
    if isinstance(content.get("defaults"), str):
        content["defaults"] = [content["defaults"]]
    if group == "model":
        content["name"] = content.get("name") or file.stem
    return content, file.parent


def _refuse_misread(node: yaml.Node | None, file: Path) -> None:
    """YAML takes 010 for 8 and the name 10:30 for 630, and keeps only the last of equal numbers."""

    def refuse(culprit: yaml.Node, problem: str) -> None:
        raise InputError(f"{file}, line {culprit.start_mark.line + 1}: {culprit.value} {problem}")

    if isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if key.tag.endswith((":int", ":float")):
                number = yaml.safe_load(key.value)
                if number in seen:
                    refuse(key, "is there twice. Give each its own name.")
                if str(number) != key.value:
                    refuse(key, f"would be read as {number}. Put the name in quotes.")
                seen.add(number)
            _refuse_misread(value, file)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_misread(item, file)
    elif node and node.tag.endswith(":int") and re.fullmatch(r"0+[1-7][0-7]+", node.value):
        refuse(node, f"would be read as {int(node.value, 8)}. Drop the leading zero.")


def hydra_name(group: str, given: Any, folder: Path = Path(), depth: int = 0) -> str:
    """Return the name under which Hydra finds this name, path or mapping."""
    if given in built_in(group) and group != "experiment":
        find(group, given, folder)
        return given
    if depth > 20:
        raise InputError(f"The {group} '{given}' is among its own defaults.")
    content, folder = content_of(group, given, folder)
    if isinstance(content.get("defaults"), list):
        entries = content["defaults"]
        content["defaults"] = [
            hydra_name(group, entry, folder, depth + 1) if _names_a_file(entry) else entry
            for entry in entries
        ] + ["_self_"] * ("_self_" not in entries)
    return store(group, _with_rule_paths(content, folder))


def _names_a_file(entry: Any) -> bool:
    return isinstance(entry, str) and entry != "_self_"


def _with_rule_paths(content: Any, folder: Path) -> Any:
    """A rule file lies beside the model that names it."""
    if not isinstance(content, Mapping):
        return content
    return {
        key: str(folder / value)
        if key == "rule" and str(value).endswith(".py")
        else _with_rule_paths(value, folder)
        for key, value in content.items()
    }


def store(group: str, content: Mapping[str, Any]) -> str:
    """Register content under a name made from it, so that a cached composition is never stale."""
    text = json.dumps(content, default=str)
    return _store(group, text)


@functools.cache
def _store(group: str, text: str) -> str:
    name = f"own_{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    package = "_global_" if group == "experiment" else None
    ConfigStore.instance().store(name, json.loads(text), group=group, package=package)
    return name
