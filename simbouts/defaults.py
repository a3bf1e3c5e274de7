"""Where the shipped configuration lives, and how a YAML file is read."""

from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from simbouts.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel carries conf inside the package; a checkout has it beside the package.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"


def read_yaml(path: str | Path) -> dict[str, Any]:
    """Return a YAML file's mapping, read as Hydra reads it (`1e-3` is a number)."""
    try:
        with Path(path).open("rb") as file:
            content = OmegaConf.to_container(OmegaConf.load(file))
    except yaml.reader.ReaderError:
        raise InputError(f"{path} is not plain UTF-8 text. Save it as that.") from None
    except (OSError, yaml.YAMLError, OmegaConfBaseException) as error:
        raise InputError(f"Cannot read {path}: {' '.join(str(error).split())}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold 'key: value' lines, not a list.")
    return {str(key): value for key, value in content.items()}
