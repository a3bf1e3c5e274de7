import itertools

import numpy as np
import pandas as pd
import pytest

import simbouts
from simbouts import InputError, plots, report
from simbouts.analysis import paths
from simbouts.behaviour import LEVELS
from simbouts.plots.style import new_figure

RUN = {"cohort": 2, "seed": 1, "record_path": True}


@pytest.fixture(scope="module")
def hunters():
    return simbouts.simulate("predatory", duration=900, sessions=2, analysed=1, **RUN)


def test_the_path_covers_each_session_and_holds_every_response(hunters):
    path = paths.true_path(hunters)
    np.testing.assert_allclose(
        path.groupby(["animal", "session"], observed=True)["duration"].sum(), 900
    )
    assert path["responses"].sum() == (simbouts.events(hunters)["event"] == "response").sum()
    assert set(path["action"][path["responses"] > 0]) == {"paw", "grab", "bite"}
    assert set(path["module"][path["action"] == "sniff"]) == {"socialize", "investigate"}
    assert (path[list(LEVELS)].astype(str).agg("/".join, axis=1) == path["state"]).all()


@pytest.mark.parametrize("level", ["mode", "module", "action", "state"])
def test_the_tallies_agree_with_the_recorded_path(hunters, level):
    path = paths.true_path(hunters, level).astype({level: str, "animal": str})
    seconds = path.pivot_table("duration", "animal", level, "sum", fill_value=0)
    np.testing.assert_allclose(
        paths.time_budget(hunters, level, seconds=True)[seconds.columns], seconds
    )
    following = path.groupby(["animal", "session"])[level].shift(-1)
    counts = pd.crosstab(path[level], following)
    matrix = paths.transition_matrix(hunters, level, kind="count")
    assert matrix.to_numpy().sum() == counts.to_numpy().sum()
    np.testing.assert_array_equal(matrix.loc[counts.index, counts.columns], counts)


def test_probabilities_per_step_are_the_models_own_without_a_path():
    run = {"cohort": 4, "schedule": "EXT", "duration": 40_000, "seed": 1, "variation": 0}
    matrix = paths.transition_matrix(simbouts.simulate("visit_state", **run))
    expected = [[0.99, 0.01, 0], [0.05, 0.65, 0.3], [0, 1, 0]]
    np.testing.assert_allclose(matrix.iloc[:3, :3], expected, rtol=0.04)
    assert matrix.loc["consumption"].isna().all()


@pytest.mark.parametrize(
    ("model", "choose", "stay"), [("dual", 0.097, 0.717), ("no_choice", 1, 0.949)]
)
def test_choosing_and_staying_in_the_learning_models(model, choose, stay):
    table = paths.choice_and_stay(simbouts.simulate(model, cohort=10, seed=1, variation=0))
    operant = table.query("option == 'operant'").mean(numeric_only=True)
    assert operant["p_choose"] == pytest.approx(choose, abs=0.002)
    assert operant["reinforcers"] == 500
    assert operant["p_stay"] == pytest.approx(stay, abs=0.007)


def test_staying_is_equation_5_whether_or_not_a_reinforcer_forces_a_choice():
    groups = {"forced": {}, "printed": {"params": {"as_printed": True}}}
    # With no learning the values stay as given, and Eq. 5 is exp(-1 / 3.5).
    ds = simbouts.simulate(
        "dual",
        groups=groups,
        params={"alpha_rft": 0, "alpha_ext": 0},
        initial_values={"q_cost": {"operant": 1}},
        schedule="VR3",
        reinforcers=4000,
        cohort=1,
        variation=0,
        seed=1,
    )
    operant = paths.choice_and_stay(ds).query("option == 'operant'")
    np.testing.assert_allclose(operant["p_stay"], np.exp(-1 / 3.5), atol=0.02)


def test_a_choice_that_takes_no_time_has_no_stays():
    ds = simbouts.simulate("dual", params={"as_printed": True}, cohort=1, reinforcers=50, seed=1)
    from_choice = paths.transition_matrix(ds).loc["choice"]
    assert from_choice["choice"] == 0
    assert from_choice["operant"] == pytest.approx(paths.choice_and_stay(ds)["p_choose"][0])


def test_groups_of_different_models_keep_their_own_states():
    groups = {"learn": {"model": "dual"}, "markov": {"model": "phmm"}}
    phases = {"train": {"analysed": 0}, "test": {}}
    ds = simbouts.simulate(groups=groups, phases=phases, reinforcers=20, cohort=2, seed=1)
    budget = paths.time_budget(ds)
    assert budget.xs("train", level="phase").isna().all(axis=None)
    assert budget.loc["markov-1", "markov", "test"].dropna().sum() == pytest.approx(1)
    assert np.isnan(budget.loc["learn-1", "learn", "test"]["visit"])
    one = ds.sel(animal="markov-2", phase="test")
    assert list(paths.transition_matrix(one)) == ["disengaged", "visit", "consumption"]
    assert simbouts.exact(one).values["p_engage"] == one["p_engage"]
    assert set(paths.choice_and_stay(ds)["group"]) == {"learn"}
    for ask, message in (
        (lambda: paths.transition_matrix(ds), "more than one group"),
        (lambda: paths.transition_matrix(ds, group="learn", phase="train"), "'train' is analysed"),
        (lambda: paths.true_path(ds), "record_path"),
        (lambda: paths.time_budget(ds, "modes"), "Did you mean 'mode'"),
        (lambda: paths.time_budget(simbouts.select(ds, session=1)), "whole phases"),
    ):
        with pytest.raises(InputError, match=message):
            ask()


def test_the_plots_show_the_tables(hunters):
    axes = new_figure(1, 3)[1]
    plots.time_budget(hunters, ax=axes[0])
    widths = [bar.get_width() for bar in axes[0].patches]
    np.testing.assert_allclose(widths, 100 * paths.time_budget(hunters).mean())
    plots.transition_matrix(hunters, kind="count", ax=axes[1])
    total = paths.transition_matrix(hunters, kind="count").to_numpy().sum()
    assert sum(int(text.get_text()) for text in axes[1].texts) == total
    plots.ethogram(hunters, session=1, duration=900, ax=axes[2])
    stays = paths.true_path(hunters, "mode").query("animal == 'A1' and session == 1")
    assert sum(len(bars.get_paths()) for bars in axes[2].collections[:4]) == len(stays)


def test_the_dots_lie_on_the_exact_lines():
    axes = new_figure(1, 4)[1]
    chain = simbouts.simulate("four_state", reinforcers=20_000, **RUN)
    visits = simbouts.simulate("hmm", schedule="EXT", duration=20_000, **RUN)
    plots.exact_interval(chain, ax=axes[0])
    plots.exact_interval(chain, "mode", animal="A2", ax=axes[1])
    plots.exact_irts(visits, ax=axes[2])
    plots.exact_bout_lengths(visits, "visit", ax=axes[3])
    for ax in axes:
        lines = [line.get_xydata().T for line in ax.lines if line.get_linestyle() == "-"]
        dots = [line.get_xydata().T for line in ax.lines if line.get_linestyle() == "None"]
        assert lines
        for line, (x, y) in zip(lines, dots, strict=True):
            np.testing.assert_allclose(y, np.interp(x, *line), atol=0.02)
    with pytest.raises(InputError, match="fixed interval"):
        plots.exact_interval(visits, ax=axes[0])


@pytest.mark.parametrize("model", ["predatory", "risky_learning", "nphmm", "four_state"])
def test_a_diagram_names_every_node_and_no_texts_overlap(model):
    figure = plots.model_diagram(model)
    texts = figure.axes[0].texts
    assert set(simbouts.load_model(model).nodes) - {"system"} <= {t.get_text() for t in texts}
    boxes = [text.get_window_extent() for text in texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_the_report_has_the_states_of_a_chain_model(tmp_path):
    ds = simbouts.simulate("four_state", reinforcers=200, **RUN)
    report.write_results(ds, simbouts.analyze(ds), tmp_path)
    figures = {file.stem for file in (tmp_path / "figures").iterdir()}
    assert {"model", "states", "ethogram", "exact"} <= figures
