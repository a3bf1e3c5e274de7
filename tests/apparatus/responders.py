"""Models whose responses do not depend on the schedule, in steps of one second."""

import simbouts
from simbouts import dataset

LEVERS = {"L": "left", "R": "right"}


def _model(modes, parent):
    return {
        "time_step": 1,
        "levers": ["left", "right"],
        "subsystems": {"all": {"children": list(modes), **parent}},
        "modes": modes,
    }


def scripted(script):
    """An animal that follows a script such as "L.R", one character a second, over and over."""
    modes = {
        f"step{i}": {"probability": 1, "records": LEVERS[key]} if key in LEVERS else {}
        for i, key in enumerate(script)
    }
    names = list(modes)
    following = {
        name: {after: 1} for name, after in zip(names, [*names[1:], names[0]], strict=True)
    }
    model = _model(modes, {"transitions": following if len(names) > 1 else {}})
    return model | {"levers": [lever for key, lever in LEVERS.items() if key in script]}


# It presses with probability p_press in each second, and changes lever with probability p_switch.
RANDOM = _model(
    {f"at_{lever}": {"probability": "p_press", "records": lever} for lever in LEVERS.values()},
    {"transitions": {"at_left": {"at_right": "p_switch"}, "at_right": {"at_left": "p_switch"}}},
) | {"p_press": 0.4, "p_switch": 0.0}


def run(model, **settings):
    """Return the sessions of one animal, unless a cohort is asked for."""
    settings = {"cohort": 1, "seed": 1, "variation": 0} | settings
    return list(dataset.sessions(simbouts.simulate(model, **settings)))


def labelled(session, name):
    """Return the time and the lever or label of each event with this name."""
    kinds = [session.types[code] for code in session.event]
    return [
        (time, kind.lever or kind.label)
        for time, kind in zip(session.time.tolist(), kinds, strict=True)
        if kind.name == name
    ]
