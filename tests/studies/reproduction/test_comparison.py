import math

import numpy as np
import pytest
import xarray as xr

from simbouts.defaults import CONF, read_yaml
from simbouts.studies.reproduction import findings
from simbouts.studies.reproduction.catalogue import STUDIES
from simbouts.studies.reproduction.comparison import verdict


@pytest.mark.parametrize(
    ("printed", "ours", "expected"),
    [
        ("0.03", 0.0379, "agrees"),
        ("0.03", 0.0381, "differs"),
        ("0.03", 0.0221, "agrees"),
        ("0.03", 0.0219, "differs"),
        ("0.030", 0.0336, "differs"),
        ("10", 11.4, "agrees"),
        ("10", 11.6, "differs"),
        ("0.004", -0.004, "differs"),
        ("0.03", math.nan, "differs"),
    ],
)
def test_a_number_agrees_within_a_tenth_plus_half_its_last_digit(printed, ours, expected):
    assert verdict(printed, findings.exact(ours)) == expected


@pytest.mark.parametrize(
    ("ratio", "words"),
    [(0.89, "decreases"), (0.9, "no change"), (1.1, "no change"), (1.11, "increases")],
)
def test_a_direction_agrees_only_with_its_own_words(ratio, words):
    ours = findings.mean([ratio], findings.direction(ratio))
    claims = ("decreases", "no change", "increases")
    assert [claim for claim in claims if verdict(claim, ours) == "agrees"] == [words]


def test_a_ratio_that_could_not_be_measured_is_not_no_change():
    assert verdict("no change", findings.mean([], findings.direction(math.nan))) == "differs"


def test_a_mean_leaves_out_missing_animals_and_counts_the_rest():
    found = findings.mean([1, 2, math.nan, 6])
    assert (found.value, found.low, found.high, found.n) == (3, 1, 6, 3)
    assert found.sd == pytest.approx(math.sqrt(7))


def test_a_change_is_the_first_name_over_the_second():
    labels = {"animal": list("abcd"), "group": ("animal", ["x", "x", "y", "y"]), "phase": ["main"]}
    measures = xr.Dataset({"rate": (("animal", "phase"), np.c_[[1.0, 4, 4, 16]])}, labels)
    found = findings.changes(measures, {"rate": "speed"})
    assert found["speed", "y / x"].value == pytest.approx(4)
    assert found["speed", "x / y"].reading == "decreases"


def test_each_study_has_published_values_and_an_experiment_of_identical_animals():
    assert list(read_yaml(CONF / "published.yaml")) == list(STUDIES)
    files = [*(CONF / "experiment").glob("yk_*.yaml"), *(CONF / "experiment").glob("sdgs_*.yaml")]
    assert {file.stem for file in files} == set(STUDIES)
    for file in files:
        experiment = read_yaml(file)
        assert experiment["variation"] == 0
        if file.stem.startswith("yk_"):
            assert experiment["analysis"] == "paper"
