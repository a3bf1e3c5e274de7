"""The learning models one 0.1 s step at a time, with no shortcuts.

It shares no code with simbouts. The tests check the fast loop against it, and the benchmark times
the fast loop against it.
"""

import math
from typing import NamedTuple

import numba
import numpy as np
from scipy.special import xlogy

STEP = 0.1
OPERANT, OTHERS, CHOICE = range(3)
MODELS = ("dual", "no_choice", "no_cost", "two_state")
DUAL, NO_CHOICE, NO_COST, TWO_STATE = range(4)


class Procedure(NamedTuple):
    """One animal on tandem VT `interval` VR `ratio`, with free food every `free_every` steps."""

    model: int = DUAL
    as_printed: bool = False
    interval: float = 120.0
    ratio: float = 1.0
    reinforcers: int = 1000
    free_every: int = 0
    alpha_rft: float = 0.05
    alpha_ext: float = 0.01
    beta: float = 12.5
    w_pref: float = 1.0
    w_cost: float = 3.5
    p_response: float = 1 / 3
    reward_operant: float = 1.0
    reward_others: float = 0.5


@numba.njit
def _p_stay(p, pref, cost, own):
    if p.model == NO_COST:
        return 0.0
    value = p.w_pref * pref[own] + p.w_cost * cost[own]
    if p.model != TWO_STATE:
        return math.exp(-1 / value) if value > 0 else 0.0
    other = 1 - own
    if p.as_printed:
        return 1 / (1 + math.exp(p.w_pref * pref[other] + p.w_cost * cost[other] - value))
    stay = math.exp(p.w_pref * pref[own]) + math.exp(p.w_cost * cost[own])
    return stay / (stay + math.exp(p.w_pref * pref[other]) + 1)


@numba.njit
def _run(p, intervals, ratios, rng):
    pref, cost = np.zeros(2), np.zeros(2)
    to_choice = p.model != TWO_STATE and not p.as_printed
    state = OPERANT if p.model == TWO_STATE else CHOICE
    responses, reinforcers = [0][:0], np.zeros(p.reinforcers, np.int64)
    step = earned = delivered = run = bouts = 0
    last = -1
    due, owed, free_at = intervals[0], ratios[0], p.free_every or -1
    while delivered < p.reinforcers:
        if step == free_at:
            free_at += p.free_every
            reinforcers[delivered] = step
            delivered += 1
            if last >= 0:
                x = 1 + run if last == OPERANT else 1
                pref[last] += p.alpha_rft * (p.reward_operant - pref[last])
                cost[last] += p.alpha_rft * (math.log(x) - cost[last])
                if last == OPERANT:
                    run = 1 if to_choice and run else 0
                if to_choice:
                    state = CHOICE
            continue
        step += 1
        if state == CHOICE:
            p_operant = 1 / (1 + math.exp(p.beta * (pref[OTHERS] - pref[OPERANT])))
            state = last = OPERANT if p.model == NO_CHOICE or rng.random() < p_operant else OTHERS
            bouts += state == OPERANT
            if not p.as_printed:
                continue
            run = 0
        if rng.random() >= p.p_response:
            continue
        away = 1 - state if p.model == TWO_STATE else CHOICE
        if state == OTHERS:
            run = 0
            pref[OTHERS] += p.alpha_rft * (p.reward_others - pref[OTHERS])
            cost[OTHERS] += p.alpha_rft * (math.log(2) - cost[OTHERS])
            if rng.random() >= _p_stay(p, pref, cost, OTHERS):
                state = away
                bouts += state == OPERANT
            continue
        responses.append(step)
        run += 1
        owed -= step >= due
        if owed == 0:
            pref[OPERANT] += p.alpha_rft * (p.reward_operant - pref[OPERANT])
            cost[OPERANT] += p.alpha_rft * (math.log(run + 1) - cost[OPERANT])
            reinforcers[delivered] = step
            earned, delivered, run = earned + 1, delivered + 1, int(to_choice)
            due, owed = step + intervals[earned], ratios[earned]
            if to_choice or rng.random() >= _p_stay(p, pref, cost, OPERANT):
                state = away
        elif rng.random() >= _p_stay(p, pref, cost, OPERANT):
            pref[OPERANT] -= p.alpha_ext * pref[OPERANT]
            state = away
    return np.array(responses), reinforcers, pref, cost, bouts


def simulate(procedure, seed):
    """Return response times, reinforcer times, the last Q values and the entries into Operant."""
    rng = np.random.Generator(np.random.SFC64(seed))
    left = np.arange(19, -1, -1)
    table = procedure.interval * (1 + math.log(20) + xlogy(left, left) - xlogy(left + 1, left + 1))
    passes = np.tile(table / STEP, (procedure.reinforcers // 20 + 1, 1))
    intervals = rng.permuted(passes, axis=1).ravel()
    ratios = rng.geometric(1 / procedure.ratio, intervals.size)
    responses, reinforcers, *rest = _run(procedure, intervals, ratios, rng)
    return responses * STEP, reinforcers * STEP, *rest
