"""The behaviour system (subsystem, mode, module, action) and the rules that move through it."""

from simbouts.behaviour.learning import register_rule
from simbouts.behaviour.model import LEVELS, Model, Node
from simbouts.behaviour.parsing import parse_model

__all__ = ["LEVELS", "Model", "Node", "parse_model", "register_rule"]
