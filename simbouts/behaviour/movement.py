"""How an animal moves through its hierarchy, and learns. Each function returns the row to enter."""

import numpy as np

from simbouts.behaviour.clocks import discard, p_stay, visit_scale
from simbouts.behaviour.learning import (
    BOUT_ENDED,
    FAILED,
    P_CHOOSE,
    REFRESH,
    RESPONSE,
    UNCHANGED,
    call_update,
)
from simbouts.behaviour.state import ACT, Mind
from simbouts.behaviour.tables import LEARNER
from simbouts.compiling import inlined, likely, signed, unsigned
from simbouts.draws import NONE, Record, geometric, uniform

# What an act has brought.
NOTHING, OWN_REWARD, SCHEDULED_REWARD, REINFORCER = range(4)


@inlined
def update(mind: Mind, row: int, option: int, occasion: int, reward: float, run: int) -> int:
    """Run the rule of the learning parent in `row`."""
    parent = mind.nodes[row]
    values = mind.learnt.ctypes.data + np.uintp(8 * (mind.animal.context_at + parent.options_at))
    params = mind.numbers.ctypes.data + np.uintp(8 * parent.parameters_at)
    place = option - signed(parent.first_child)
    result = call_update(parent.rule, values, params, parent.children, place, occasion, reward, run)
    if not likely(result != FAILED):
        mind.animal.failed_parent = row
    return result


@inlined
def refresh_probabilities(mind: Mind) -> None:
    mind.animal.settled = 0
    for row in range(mind.animal.rows):
        if mind.nodes[row].kind == LEARNER:
            update(mind, row, mind.nodes[row].first_child, REFRESH, 0.0, 0)


@inlined
def _p_choose(mind: Mind, parent: Record, place: int) -> float:
    return mind.learnt[
        unsigned(mind.animal.context_at + parent.options_at + place * parent.width + P_CHOOSE)
    ]


@inlined
def _pick(mind: Mind, parent: Record, draw: float) -> tuple[int, float, float]:
    """Return the option that a uniform draw picks, and the range of draws that pick it."""
    low = 0.0
    for place in range(parent.children - 1):
        high = low + _p_choose(mind, parent, place)
        if draw < high:
            return unsigned(parent.first_child + place), low, high
        low = high
    return unsigned(parent.first_child + parent.children - 1), low, 1.0


@inlined
def leave(mind: Mind, option: int) -> int:
    """Return where leaving an option leads: to its parent's choice, or straight to a sibling."""
    row = mind.nodes[option].parent
    parent = mind.nodes[row]
    if not parent.leave_to_sibling:
        return row
    own = option - signed(parent.first_child)
    if parent.children == 2:
        return parent.first_child + 1 - own
    total = 0.0
    for place in range(parent.children):
        total += _p_choose(mind, parent, place) * (place != own)
    if total == 0:
        mind.animal.failed_parent = row
    left, target = uniform(mind.stream) * total, option
    for place in range(parent.children):
        if place != own and left >= 0:
            left, target = left - _p_choose(mind, parent, place), parent.first_child + place
    return target


@inlined
def _note_own_reward(animal: Record, level: int, option: int) -> None:
    animal.run_option[level], animal.run[level] = option, 0


@inlined
def count_acts(animal: Record, level: int, option: int, acts: int) -> int:
    """Add to the option's run, which an act on any other option has ended. Return its length."""
    run = animal.run[level] * (animal.run_option[level] == option) + acts
    animal.run_option[level], animal.run[level] = option, run
    return run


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
    resumed = animal.spare_draw != NONE
    draw, animal.spare_draw = animal.spare_draw if resumed else uniform(mind.stream), NONE
    option, low, high = _pick(mind, parent, draw)
    settled = animal.settled & mind.nodes[option].settled_bit and not parent.leave_to_sibling
    if not settled or (resumed and option != animal.last_option[0]):
        return option, step
    scale, pause = visit_scale(mind, option), signed(parent.choice_takes_step)
    began, visits, stretch = step, 0, 1 / (high - low)
    while True:
        # Where a draw fell within the range that picks this option is a new uniform draw.
        draw = (draw - low) * stretch
        next_choice = step + pause + geometric(mind.stream, scale)
        if not likely(next_choice <= skip_until):
            animal.visit_ends, animal.spare_draw, following = next_choice - pause, draw, option
            break
        step, visits = next_choice, visits + 1
        if not likely(low <= draw < high):
            following = _pick(mind, parent, draw)[0]
            break
    if visits:
        visited = step - began - visits * pause
        mind.state_time[option] += visited
        animal.entered += visited
        mind.transitions[row, option] += visits
        mind.transitions[option, row] += visits
        _note_own_reward(animal, 0, option)
    return following, step


@inlined
def end_visit(mind: Mind) -> int:
    mind.animal.visiting = False
    _note_own_reward(mind.animal, 0, mind.animal.node)
    return leave(mind, mind.animal.node)


@inlined
def interrupt_visit(mind: Mind, step: int) -> None:
    """Settle whether a visit that is cut short held an act, which would end another's run."""
    animal = mind.animal
    if animal.visiting:
        animal.visiting = False
        p_idle_step = (1 - animal.visit_p_act) / (1 - animal.visit_p_end)
        if step > animal.visit_began and uniform(mind.stream) >= p_idle_step ** float(
            step - animal.visit_began
        ):
            _note_own_reward(animal, 0, animal.node)


@inlined
def after_act(mind: Mind, outcome: int, reward: float, stay_draw: float) -> int:
    """Let each learning parent learn from an act and decide whether its option goes on.

    The highest parent whose option ends decides where the animal goes, and ends those below.
    `stay_draw` is the first parent's uniform draw.
    """
    animal = mind.animal
    leaf = mind.nodes[animal.node]
    target = NONE
    for level in range(leaf.learners):
        option = leaf.options[level]
        row = mind.nodes[option].parent
        parent = mind.nodes[row]
        run = count_acts(animal, level, option, 1)
        if outcome != NOTHING or parent.every_response:
            result = update(mind, row, option, RESPONSE, reward, run)
            if outcome == OWN_REWARD and result == UNCHANGED and run == 1:
                animal.settled |= leaf.settled_bit
        if outcome != NOTHING:
            to_choice = outcome == REINFORCER and parent.choose_after_reinforcer
            animal.run[level] = to_choice
            if to_choice and target == NONE:
                target = row
        if target == NONE and (uniform(mind.stream) if level else stay_draw) >= p_stay(
            mind, option
        ):
            target = leave(mind, option)
        if target != NONE and outcome == NOTHING:
            update(mind, row, option, BOUT_ENDED, 0.0, run)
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
        update(mind, row, option, RESPONSE, reward, animal.run[level] if running else 0)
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
    mover = target if _is_above(mind, target) else signed(mind.nodes[target].parent)
    return target if mind.nodes[mover].depth < mind.nodes[forced].depth - 1 else forced


@inlined
def count_move(mind: Mind, row: int, step: int) -> None:
    animal = mind.animal
    mind.state_time[animal.node] += step - animal.entered
    mind.transitions[animal.node, row] += 1
    animal.node, animal.entered = row, step


@inlined
def enter(mind: Mind, target: int, step: int) -> None:
    """Go to `target` at the end of `step`, and on down to a leaf or to a choice."""
    animal = mind.animal
    interrupt_visit(mind, step)
    row = unsigned(target)
    # Going back to a parent's choice leaves the clock of that parent's own exit running.
    back_to_choice = not animal.starting and _is_above(mind, row)
    first_level = max(signed(mind.nodes[row].depth) - (not back_to_choice), 0)
    while mind.nodes[row].starts and not back_to_choice:
        parent = mind.nodes[row]
        left = uniform(mind.stream) if parent.starts > 1 else 0.0
        for move in mind.moves[parent.first_start : parent.first_start + parent.starts]:
            if left >= 0:
                left, row = left - mind.numbers[move.at], move.target
    if not animal.starting:
        count_move(mind, row, step)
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
