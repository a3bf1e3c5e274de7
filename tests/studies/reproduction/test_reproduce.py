import re

import pandas as pd
import pytest

from simbouts.cli import main
from simbouts.studies.reproduction.catalogue import STUDIES


def read(folder):
    table = pd.read_csv(folder / "comparison.csv", dtype={"paper": str})
    return table.set_index(["study", "quantity", "condition"]).sort_index()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("reproduced")
    assert main(["reproduce", "--small", "--workers", "1", "--out", str(out)]) == 0
    return out


@pytest.fixture(scope="module")
def comparison(folder):
    return read(folder)


def test_every_study_has_verdicts_and_figures(folder, comparison):
    assert set(comparison.index.get_level_values("study")) == set(STUDIES)
    assert set(comparison["verdict"]) == {"agrees", "differs"}
    assert comparison.loc[comparison["statistic"] != "description", "ours"].notna().all()
    assert {file.stem for file in (folder / "figures").glob("*.png")} >= set(STUDIES)


def test_the_report_says_what_it_is_and_what_it_leaves_out(folder, comparison):
    html = (folder / "report.html").read_text(encoding="utf-8")
    assert f"{(comparison['verdict'] == 'agrees').sum()} of {len(comparison)} published" in html
    assert "small version" in html
    assert "cannot be recomputed" in html
    assert not re.search(r"\bnan\b", re.sub(r'src="[^"]*"', "", html))


# Means and SDs of single animals from a separate program that takes one time step at a time.
STEPWISE = [
    ("yk_reinforcement_rate", "ω", "VI120", 3.10, 0.02),
    ("yk_reinforcement_rate", "b", "VI30", 0.219, 0.004),
    ("yk_reinforcement_rate", "q", "VI480", 0.304, 0.004),
    ("yk_deprivation", "b", "high", 0.116, 0.001),
    ("yk_deprivation", "b", "low", 0.0389, 0.0004),
    ("yk_tandem", "q", "VR4", 0.186, 0.005),
    ("yk_tandem", "q", "VR8", 0.164, 0.005),
    ("yk_knockouts", "chance of choosing Operant", "dual", 0.097, 0.001),
    ("yk_knockouts", "chance of staying in Operant", "dual", 0.717, 0.004),
    ("yk_herrnstein", "k", "dual", 194.7, 1.6),
    ("yk_herrnstein", "a", "dual", 1.90, 0.05),
]


def test_our_values_are_those_of_a_stepwise_program(comparison):
    for *key, expected, sd in STEPWISE:
        assert comparison.loc[tuple(key), "ours"] == pytest.approx(expected, abs=3 * sd), key


def test_the_known_differences_are_shown_as_differences(comparison):
    for key in [
        ("yk_deprivation", "b", "high"),
        ("yk_deprivation", "q", "high"),
        ("yk_deprivation", "b", "low"),
        ("yk_knockouts", "chance of choosing Operant", "dual"),
        ("yk_herrnstein", "r_e^a/c", "dual"),
    ]:
        assert comparison.loc[key, "verdict"] == "differs", key
    for study in ("yk_reinforcement_rate", "yk_tandem", "sdgs_hmm", "sdgs_disengaged"):
        assert set(comparison.loc[study, "verdict"]) == {"agrees"}, study


def test_table_3_is_compared_as_differences(comparison):
    assert comparison.loc["yk_extinction", "WAIC"]["paper"].to_dict() == {
        "b - qb": "0.004",
        "q - qb": "0.044",
    }
    assert comparison.loc[("yk_extinction", "WAIC", "q - qb"), "low"] > 0


def test_the_papers_formula_gives_its_rise_in_contacts_and_animals_do_not(comparison):
    rise = comparison.loc["sdgs_contacts", "rise in the second quarter"]["ours"]
    assert rise["the paper's formula"] == pytest.approx(10.6, abs=0.05)
    assert rise["simulated animals"] == pytest.approx(100 * (0.414 - 0.220), abs=4.5)


def test_an_experiment_run_alone_gives_the_same_animals(comparison, tmp_path):
    assert main(["run", "experiment=yk_tandem", "cohort=2", "report=false", f"out={tmp_path}"]) == 0
    alone = pd.read_csv(tmp_path / "summary.csv").groupby("group")["bout_initiation_rate"].mean()
    together = comparison.loc["yk_tandem", "b"]["ours"]
    assert alone.to_dict() == pytest.approx(together.to_dict())


def test_one_study_by_name_with_another_seed(comparison, tmp_path, capsys):
    arguments = ["reproduce", "yk_herrnstein", "--small", "--seed", "2", "--out", str(tmp_path)]
    assert main(arguments) == 0
    assert "r_e^a/c, dual: paper 2.65" in capsys.readouterr().out
    other = read(tmp_path)["ours"]
    assert set(other.index.get_level_values("study")) == {"yk_herrnstein"}
    assert (other != comparison["ours"][other.index]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["yk_tandom"], "Did you mean 'yk_tandem'"),
        (["--seed", "-1"], "seed must be"),
        (["--workers", "0"], "workers must be"),
        (["yk_tandem"], "already exists"),
    ],
)
def test_bad_requests_leave_earlier_results_alone(tmp_path, capsys, arguments, message):
    (tmp_path / "comparison.csv").write_text("earlier")
    assert main(["reproduce", *arguments, "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
