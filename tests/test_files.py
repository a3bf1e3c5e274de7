import csv

import pandas as pd
import pytest

from simbouts import InputError
from simbouts.files import new_results, write_csv


def test_text_cannot_act_as_a_formula(tmp_path):
    table = pd.DataFrame(
        {"=name": ["=1+1", "-é", None], "kind": pd.Categorical(["@a", "b", "b"]), "x": [-1.5, 0, 2]}
    )
    write_csv(table, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [
            ["'=name", "kind", "x"],
            ["'=1+1", "'@a", "-1.5"],
            ["'-é", "b", "0"],
            ["", "b", "2"],
        ]


def test_a_failed_command_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), new_results(tmp_path / "out", ("a",)) as staging:
        (staging / "a").write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_overwriting_replaces_all_earlier_results_and_nothing_else(tmp_path):
    for name in ("a", "b", "notes"):
        (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match="already exists"), new_results(tmp_path, ("a", "b")):
        pass
    with new_results(tmp_path, ("a", "b"), overwrite=True) as staging:
        (staging / "a").write_text("new")
    assert {f.name: f.read_text() for f in tmp_path.iterdir()} == {"a": "new", "notes": "old"}


def test_the_second_of_two_runs_in_one_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="already exists"), new_results(tmp_path, ("a",)) as slow:
        (slow / "a").write_text("slow")
        with new_results(tmp_path, ("a",)) as quick:
            (quick / "a").write_text("quick")
    assert (tmp_path / "a").read_text() == "quick"
