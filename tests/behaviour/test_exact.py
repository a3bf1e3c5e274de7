import numpy as np
import pytest
from scipy import stats

import simbouts
from simbouts import InputError
from simbouts.analysis import paths

FIG_5 = {"p_advance": 0.4014, "p_engage": 0.4014, "p_consume": 0.4932}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("three_state", [0.0252, 0.062164, 0.049668, 0.029831]),
        ("four_state", [0, 0.080769, 0.061997, 0.013121]),
    ],
)
def test_the_recursions_of_figs_3_and_4(model, expected):
    states = simbouts.exact(model).state_probabilities(40, "mode")
    assert states["response"][[2, 10, 20, 40]].round(6).tolist() == expected
    assert states.iloc[0, 0] == 1
    np.testing.assert_allclose(states.sum(axis=1), 1)


def test_the_licks_of_fig_5():
    licks = 1783 * simbouts.exact("four_state", FIG_5).responses_per_bin(15)
    assert licks[2:6].round(1).tolist() == [287.3, 489.5, 556.9, 528.7]


@pytest.mark.parametrize(
    ("model", "independent", "true"),
    [
        ("three_state", [0.394, 0.435, 0.358, 0.289], [0.205, 0.220, 0.172, 0.133]),
        ("four_state", [0.361, 0.541, 0.361, 0.183], [0.261, 0.414, 0.239, 0.109]),
    ],
)
def test_both_forms_of_trials_with_a_contact(model, independent, true):
    contacts = simbouts.exact(model).trials_with_contact(40).round(3)
    assert contacts["independent_steps"].tolist() == independent
    assert contacts["true"].tolist() == true


@pytest.mark.parametrize("count", [1, 3, 7])
def test_the_wait_through_a_line_of_states_is_negative_binomial(count):
    params = {"disengaged_states": count, "p_advance": 0.3, "p_engage": 0.3, "p_consume": 1}
    first_response = simbouts.exact("four_state", params).responses_per_bin(60)
    expected = stats.nbinom.pmf(np.arange(60) - count, count, 0.3)
    np.testing.assert_allclose(first_response, expected, atol=1e-14)


def test_closed_forms_of_the_phmm():
    b, d, w, q = 0.03, 0.1, 0.5, 0.1
    params = {"p_engage": b, "p_disengage": d, "p_response": w, "p_disengaged_response": q}
    chain = simbouts.exact("phmm", params)
    assert chain.mean_irt() == pytest.approx(0.1 * (b + d) / (w * b + q * d))
    assert chain.time_budget("mode")["visit"] == pytest.approx(b / (b + d))
    irts = chain.irt_distribution(2000)
    assert irts["time"] @ irts["probability"] == pytest.approx(chain.mean_irt())
    np.testing.assert_allclose(irts["survival"], 1 - irts["probability"].cumsum(), atol=1e-12)
    for mode, leave in (("visit", d), ("disengaged", b)):
        steps = chain.bout_lengths(mode, 20, unit="steps")["probability"]
        np.testing.assert_allclose(steps, stats.geom.pmf(steps.index, leave))
    responses = chain.bout_lengths("visit", 20)["probability"]
    ends = d / (d + w - d * w)
    np.testing.assert_allclose(responses, stats.geom.pmf(responses.index, ends))


def test_a_bout_of_the_absorbing_chain_lasts_one_over_c_plus_d():
    chain = simbouts.exact("three_state", {"p_consume": 0.1, "p_disengage": 0.15})
    lengths = chain.bout_lengths("response", 300)["probability"]
    assert lengths.index @ lengths == pytest.approx(4)
    assert chain.irt_distribution(3000)["probability"].sum() == pytest.approx(1)


def assert_sampled_from(values, probabilities):
    """A chi-squared test of whole numbers from 1, in about ten bins of like probability."""
    below = np.cumsum(probabilities.to_numpy())
    edges = np.unique(np.searchsorted(below, np.linspace(0.1, 0.97, 10)))
    expected = np.diff([0, *below[edges], 1]) * len(values)
    counts = np.bincount(np.searchsorted(edges + 1, values), minlength=expected.size)
    assert len(values) > 1000
    assert stats.chisquare(counts, expected).pvalue > 1e-4


def random_params(model, seed):
    rng = np.random.default_rng(seed)
    names = simbouts.load_model(model).parameters
    return {name: rng.uniform(0.03, 0.12 if "disengage" in name else 0.4) for name in names}


@pytest.mark.parametrize(
    ("model", "bout"),
    [
        ("visit_state", ["visit", "response"]),
        ("hmm", "visit"),
        ("phmm", "visit"),
        ("predatory", "capture"),
        ("reproductive", "focal_mate_search"),
    ],
)
@pytest.mark.parametrize("ratio", [None, 6])
def test_simulated_irts_and_bouts_follow_the_exact_distributions(model, bout, ratio):
    seed = len(model) + (ratio or 0)
    params, schedule = random_params(model, seed), f"RR{ratio}" if ratio else "EXT"
    run = {"cohort": 1, "duration": 30_000, "analysed": 1, "record_path": True}
    ds = simbouts.simulate(model, params=params, schedule=schedule, seed=seed, **run)
    chain = simbouts.exact(ds, p_reinforcer=1 / ratio if ratio else 0)
    events = simbouts.events(ds)
    responses, fed = (events["time"][events["event"] == e] for e in ("response", "reinforcer"))
    irts = np.rint(np.diff(responses) * 10)[~responses.isin(fed)[:-1]]
    assert_sampled_from(irts, chain.irt_distribution(5000)["probability"])
    bouts = paths.true_bouts(ds, bout).query("complete")
    lengths = chain.bout_lengths(bout, 500)["probability"]
    assert_sampled_from(bouts["responses"][bouts["responses"] > 0], lengths)
    steps = chain.bout_lengths(bout, 2000, unit="steps")["probability"]
    assert_sampled_from(np.rint(bouts["duration"] * 10), steps)
    budget = paths.time_budget(ds, "state").iloc[0]
    np.testing.assert_allclose(budget, chain.time_budget()[budget.index], atol=0.02)


def test_disengaged_responses_make_bouts_of_their_own():
    params = {"p_engage": 0.3, "p_disengage": 0.1, "p_response": 0.5, "p_disengaged_response": 0.1}
    run = {"cohort": 1, "schedule": "EXT", "duration": 20_000, "record_path": True}
    ds = simbouts.simulate("phmm", params=params, seed=1, **run)
    stays = paths.true_path(ds, "mode").query("responses > 0")
    mixture = simbouts.exact(ds).bout_lengths("visit", 200, with_outside=True)
    assert_sampled_from(stays["responses"], mixture["probability"])


@pytest.mark.parametrize("model", ["three_state", "four_state", "predatory"])
def test_simulated_trials_follow_the_exact_interval(model):
    trials, params = 20_000, random_params(model, 3) | {"time_step": 1}
    run = {"cohort": 1, "schedule": "FT12", "reinforcers": trials}
    ds = simbouts.simulate(model, params=params, seed=2, **run)
    responded = np.zeros(12 * trials)
    responded[simbouts.events(ds).query("event == 'response'")["time"].astype(int) - 1] = 1
    chain = simbouts.exact(ds)
    for observed, p in (
        (responded.reshape(trials, 12), chain.responses_per_bin(12)),
        (responded.reshape(trials, 4, 3).max(axis=2), chain.trials_with_contact(12)["true"]),
    ):
        assert (abs(observed.mean(axis=0) - p) <= 4 * np.sqrt(p * (1 - p) / trials)).all()


def test_a_stimulus_and_another_record_can_be_chosen():
    calm, threatened = (simbouts.exact("defensive", stimuli=on) for on in ([], "threat"))
    assert calm.time_budget("mode")["pre_encounter"] == pytest.approx(1)
    panic = threatened.transition_matrix().filter(like="freeze", axis=0).filter(like="jump")
    assert panic.squeeze() == pytest.approx(0.003)
    licks = simbouts.exact("predatory", p_reinforcer=0.1, records="lick").irt_distribution(1)
    assert licks["probability"][1] == pytest.approx(0.99 * 0.99 * 0.6)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: simbouts.exact("dual"), "'predatory' learns"),
        (lambda: simbouts.exact("satiation"), "'disengaged' changes with reinforcers_in_session"),
        (lambda: simbouts.exact("phmm", {"p_engag": 0.1}), "Did you mean 'p_engage'"),
        (lambda: simbouts.exact("three_state", {"p_disengage": 0.9}), "leaving 'response'"),
        (lambda: simbouts.exact("phmm").trials_with_contact(40, 3), "equal bins"),
        (lambda: simbouts.exact("phmm").bout_lengths("vist"), "Did you mean 'visit'"),
        (lambda: simbouts.exact("phmm").bout_lengths("consumption"), "no bouts in consumption"),
        (lambda: simbouts.exact("hmm", {"p_response": 0}).mean_irt(), "no IRTs"),
        (lambda: simbouts.exact("three_state", {"p_consume": 1}).mean_irt(), "no IRTs"),
        (lambda: simbouts.exact(simbouts.simulate("hmm", cohort=2, duration=9)), "animal='A1'"),
    ],
)
def test_what_has_no_exact_answer_is_refused(ask, message):
    with pytest.raises(InputError, match=message):
        ask()
