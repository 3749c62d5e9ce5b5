"""Dates, times, booleans and categories, from the file to the result, the predictions and the exports."""

import json
import subprocess

import numpy as np
import pytest
from harness import GPSR

DAYS = np.datetime64("2023-12-01") + 3 * np.arange(40)


def command(lab, *arguments, status=0):
    done = subprocess.run([GPSR, *arguments], cwd=lab.folder, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def predictions(lab, text, *flags):
    (lab.folder / "new.csv").write_text(text)
    lines = command(lab, "predict", "out", "new.csv", *flags).stdout.splitlines()[1:]
    return np.array([line.split(",") for line in lines], float).squeeze().tolist()


def approx(values):
    return pytest.approx(values, nan_ok=True)


@pytest.fixture
def trees(lab):
    random = np.random.default_rng(1)
    kind, lid, x = random.choice(["oak", "ash", "elm"], 90), random.choice(["yes", "No"], 90), random.uniform(1, 9, 90)
    lab.write({"x": x, "kind": kind, "lid": lid, "y": 2 * x + 5 * (kind == "elm") - 3 * (lid == "yes")})
    return lab


def test_a_date_is_the_input_where_there_is_no_other_and_its_origin_is_stated(lab):
    lab.write({"day": DAYS.astype(str), "mass": 5 + 0.3 * np.arange(40)})
    result = lab.run()
    assert result["variables"] == [{"column": "day", "symbol": "day", "kind": "date", "reference": "2023-12-01"}]
    assert "days since 2023-12-01" in lab.table
    assert "days since 2023-12-01" in lab.read("report.html")
    assert predictions(lab, "Growth\nday\n1 Dec 2024\n\nDec 2 2023 12:00\n") == approx([41.6, np.nan, 5.15])


def test_new_dates_are_read_in_the_order_that_the_run_proved(lab):
    lab.write({"day": [day.item().strftime("%d/%m/%Y") for day in DAYS], "mass": 0.3 * np.arange(40)})
    assert lab.run()["config"]["data"]["date_order"] == "dmy"
    assert predictions(lab, "day\n02/01/2024\n") == approx(3.2)
    assert predictions(lab, "day\n02/01/2024\n", "--set", "data.date_order=mdy") == approx(6.2)
    lab.run({"stop.generations": 1000}, "--resume")
    assert "Resuming" in lab.log


def test_a_time_of_day_counts_in_seconds(lab):
    lab.write({"at": [f"{hour}:30" for hour in range(6, 20)], "y": [2 * hour + 1 for hour in range(6, 20)]})
    lab.run()
    assert predictions(lab, "at\n9:00 PM\n00:00:18\n") == approx([42, 0.01])


def test_categories_predict_and_export_alike_and_an_unknown_one_is_named(trees):
    trees.run({"data.inputs": ["x", "kind", "lid"], "stop.generations": 300})
    assert predictions(trees, "lid;kind;x\nfalse;ELM;20\n1;oak;20\n") == approx([45, 37])
    exported = {}
    exec(command(trees, "export", "out", "--format", "python").stdout, exported)
    assert exported["predict"](x=[20, 20], kind=["ELM", "oak"], lid=["false", "yes"]) == approx([45, 37])

    unknown = "x,kind,lid\n1,fir,no\n1,ash,no\n"
    assert predictions(trees, unknown, "--set", "data.missing=drop") == approx([np.nan, 2])
    error = command(trees, "predict", "out", "new.csv", status=2).stderr
    assert 'new.csv:2: column "kind" holds "fir", which is not one of "ash", "elm" or "oak"' in error


def test_a_formula_of_your_own_reads_indicators(trees):
    fit = json.loads(command(trees, "fit", "data.csv", "--formula", "a*x + b*kind_elm + c*lid", "--json").stdout)
    assert [entry["value"] for entry in fit["parameters"].values()] == approx([2, 5, -3])
    assert "kind_elm" in command(trees, "fit", "data.csv", "--formula", "a*x + kind_Elm", status=2).stderr
    assert "such as kind_ash" in command(trees, "fit", "data.csv", "--formula", "a*x + kind", status=2).stderr


def test_a_row_of_empty_cells_keeps_its_place_whatever_data_missing_says(lab):
    x = np.arange(1.0, 31)
    lab.write({"x": x, "y": 2 * x + np.random.default_rng(1).normal(0, 1e-9, 30)})
    lab.run()
    assert predictions(lab, "id,x\n,\nA,1\n,\nB,2\n,\n") == approx([np.nan, 2, np.nan, 4, np.nan])
    band = predictions(lab, "id,x\n,\nA,1\n", "--interval", "0.9")
    assert band == [approx([np.nan] * 3), approx([2] * 3)]


def test_rows_that_repeat_a_category_are_evidence(lab):
    lab.write({"kind": ["a", "b", "c"] * 20, "y": [5, 1, 1] * 20})
    lab.run()
    assert predictions(lab, "kind\nc\na\n") == approx([1, 5])
