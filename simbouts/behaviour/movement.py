"""How an animal moves through its hierarchy, and learns. Each function returns the row to enter."""

import numpy as np

from simbouts.behaviour.clocks import discard, visit_scale
from simbouts.behaviour.learning import (
    BOUT_ENDED,
    FAILED,
    P_CHOOSE,
    P_STAY,
    REFRESH,
    RESPONSE,
    UNCHANGED,
    call_update,
)
from simbouts.behaviour.state import ACT, Mind
from simbouts.behaviour.tables import LEARNER
from simbouts.compiling import inlined
from simbouts.draws import NONE, Record, geometric, uniform

# What an act has brought.
NOTHING, OWN_REWARD, SCHEDULED_REWARD, REINFORCER = range(4)


@inlined
def _update(mind: Mind, row: int, option: int, occasion: int, reward: float, run: int) -> int:
    """Run the rule of the learning parent in `row`."""
    parent = mind.nodes[row]
    values = mind.learnt.ctypes.data + np.uintp(8 * (mind.animal.context_at + parent.options_at))
    params = mind.numbers.ctypes.data + np.uintp(8 * parent.parameters_at)
    place = option - np.int64(parent.first_child)
    result = call_update(parent.rule, values, params, parent.children, place, occasion, reward, run)
    if result == FAILED:
        mind.animal.failed_parent = row
    return result


@inlined
def refresh_probabilities(mind: Mind) -> None:
    mind.animal.settled = 0
    for row in range(mind.animal.rows):
        if mind.nodes[row].kind == LEARNER:
            _update(mind, row, mind.nodes[row].first_child, REFRESH, 0.0, 0)


@inlined
def _p_choose(mind: Mind, parent: Record, place: int) -> float:
    return mind.learnt[mind.animal.context_at + parent.options_at + place * parent.width + P_CHOOSE]


@inlined
def _pick(mind: Mind, parent: Record, draw: float) -> tuple[int, float, float]:
    """Return the option that a uniform draw picks, and the range of draws that pick it."""
    low = 0.0
    for place in range(parent.children - 1):
        high = low + _p_choose(mind, parent, place)
        if draw < high:
            return parent.first_child + place, low, high
        low = high
    return parent.first_child + parent.children - 1, low, 1.0


@inlined
def _leave(mind: Mind, option: int) -> int:
    """Return where leaving an option leads: to its parent's choice, or straight to a sibling."""
    row = mind.nodes[option].parent
    parent = mind.nodes[row]
    if not parent.leave_to_sibling:
        return row
    own = option - np.int64(parent.first_child)
    if parent.children == 2:
        return parent.first_child + 1 - own
    total = 0.0
    for place in range(parent.children):
        total += _p_choose(mind, parent, place) * (place != own)
    if total == 0:
        mind.animal.failed_parent = row
    left, target = uniform(mind.animal) * total, option
    for place in range(parent.children):
        if place != own and left >= 0:
            left, target = left - _p_choose(mind, parent, place), parent.first_child + place
    return target


@inlined
def _note_own_reward(animal: Record, level: int, option: int) -> None:
    animal.run_option[level], animal.run[level] = option, 0


@inlined
def choose(mind: Mind, step: int, skip_until: int) -> tuple[int, int]:
    """Choose an option. Return it and the step of the choice.

    Visits to a settled leaf record nothing, so as long as the same one is chosen again they are
    passed here, up to `skip_until`. The draws are those that the main loop would make.
    """
    animal, row = mind.animal, mind.animal.node
    parent = mind.nodes[row]
    if parent.recount_on_choice:
        animal.run[parent.learners] = 0
    option, low, high = _pick(mind, parent, uniform(animal))
    if parent.leave_to_sibling or not animal.settled & mind.nodes[option].settled_bit:
        return option, step
    scale, pause = visit_scale(mind, option), np.int64(parent.choice_takes_step)
    began, visits, draw = step, 0, low
    while low <= draw < high:
        ends = step + geometric(animal, scale)
        if ends + pause > skip_until:
            animal.visit_ends = ends
            break
        step, visits, draw = ends + pause, visits + 1, uniform(animal)
    if visits:
        visited = step - began - visits * pause
        mind.state_time[option] += visited
        animal.entered += visited
        mind.transitions[row, option] += visits
        mind.transitions[option, row] += visits
        _note_own_reward(animal, 0, option)
    return _pick(mind, parent, draw)[0], step


@inlined
def end_visit(mind: Mind) -> int:
    mind.animal.visiting = False
    _note_own_reward(mind.animal, 0, mind.animal.node)
    return _leave(mind, mind.animal.node)


@inlined
def interrupt_visit(animal: Record, step: int) -> None:
    """Settle whether a visit that is cut short held an act, which would end another's run."""
    if animal.visiting:
        animal.visiting = False
        p_idle_step = (1 - animal.visit_p_act) / (1 - animal.visit_p_end)
        if step > animal.visit_began and uniform(animal) >= p_idle_step ** float(
            step - animal.visit_began
        ):
            _note_own_reward(animal, 0, animal.node)


@inlined
def after_act(mind: Mind, outcome: int, reward: float) -> int:
    """Let each learning parent learn from an act and decide whether its option goes on.

    The highest parent whose option ends decides where the animal goes, and ends those below.
    """
    animal = mind.animal
    leaf = mind.nodes[animal.node]
    target = NONE
    for level in range(leaf.learners):
        option = leaf.options[level]
        row = mind.nodes[option].parent
        parent = mind.nodes[row]
        run = animal.run[level] + 1 if animal.run_option[level] == option else 1
        animal.run_option[level], animal.run[level] = option, run
        if outcome != NOTHING or parent.every_response:
            result = _update(mind, row, option, RESPONSE, reward, run)
            if outcome == OWN_REWARD and result == UNCHANGED and run == 1:
                animal.settled |= leaf.settled_bit
        if outcome != NOTHING:
            to_choice = outcome == REINFORCER and parent.choose_after_reinforcer
            animal.run[level] = to_choice
            if to_choice and target == NONE:
                target = row
        p_stay = mind.learnt[animal.context_at + mind.nodes[option].values_at + P_STAY]
        if target == NONE and uniform(animal) >= p_stay:
            target = _leave(mind, option)
        if target != NONE and outcome == NOTHING:
            _update(mind, row, option, BOUT_ENDED, 0.0, run)
    return target


@inlined
def credit_free_reinforcer(mind: Mind, reward: float) -> int:
    """Credit a reinforcer that no act has just earned to the current option, or the last."""
    animal = mind.animal
    node = mind.nodes[animal.node]
    animal.settled, target = 0, NONE
    for level in range(node.learners + (node.kind == LEARNER)):
        option = animal.last_option[level]
        if option == NONE or (level == node.learners and mind.nodes[option].parent != animal.node):
            continue
        row = mind.nodes[option].parent
        to_choice = mind.nodes[row].choose_after_reinforcer
        running = animal.run_option[level] == option
        _update(mind, row, option, RESPONSE, reward, animal.run[level] if running else 0)
        if running:
            animal.run[level] = to_choice and mind.nodes[option].reward_at == NONE
        if to_choice and target == NONE and row != animal.node:
            target = row
    return target


@inlined
def cued(mind: Mind, cue: int, target: int) -> int:
    """Return the child that a cue forces, unless a higher parent has already moved to `target`."""
    forced = mind.jumps[mind.animal.node, cue]
    if forced == NONE:
        return target
    if target == NONE:
        return forced
    mover = target if _is_above(mind, target) else np.int64(mind.nodes[target].parent)
    return target if mind.nodes[mover].depth < mind.nodes[forced].depth - 1 else forced


@inlined
def enter(mind: Mind, target: int, step: int) -> None:
    """Go to `target` at the end of `step`, and on down to a leaf or to a choice."""
    animal = mind.animal
    interrupt_visit(animal, step)
    row = np.uint32(target)
    # Going back to a parent's choice leaves the clock of that parent's own exit running.
    back_to_choice = not animal.starting and _is_above(mind, row)
    first_level = max(np.int64(mind.nodes[row].depth) - (not back_to_choice), 0)
    while mind.nodes[row].starts and not back_to_choice:
        parent = mind.nodes[row]
        left = uniform(animal) if parent.starts > 1 else 0.0
        for move in mind.moves[parent.first_start : parent.first_start + parent.starts]:
            if left >= 0:
                left, row = left - mind.numbers[move.at], move.target
    if not animal.starting:
        mind.state_time[animal.node] += step - animal.entered
        mind.transitions[animal.node, row] += 1
    node = mind.nodes[row]
    animal.node, animal.entered, animal.starting = row, step, False
    for level in range(node.learners):
        animal.last_option[level] = node.options[level]
    if node.depth > node.learners:
        for level in range(first_level, node.depth):
            discard(mind, level, step)
            mind.clocks[level].responses_before = animal.responses
    discard(mind, ACT, step)
    mind.clocks[ACT].responses_before = animal.responses


@inlined
def _is_above(mind: Mind, row: int) -> bool:
    depth = mind.nodes[row].depth
    current = mind.nodes[mind.animal.node]
    return depth < current.depth and (depth == 0 or current.lineage[depth - 1] == row)
