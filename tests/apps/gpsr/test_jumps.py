"""Laws with jumps and edges, from the search to the prediction."""

import json
import math

import numpy as np
import pytest
from languages import gpsr, predict, write_run, write_table

RANDOM = np.random.default_rng(11)
X, Z, NOISE = RANDOM.uniform(0, 10, 250), RANDOM.uniform(-2, 2, 250), RANDOM.normal(size=250)
COUNTS = np.arange(3.0, 110)


def search(lab, columns, *functions):
    lab.write(columns)
    return lab.run({"functions": ["+", "-", "*", *functions], "stop.generations": 300})


def predicted(lab, **columns):
    return predict(lab.folder / "out", write_table(lab.folder / "new.csv", columns))


def fit(tmp_path, columns, formula, *options):
    done = gpsr("fit", write_table(tmp_path / "data.csv", columns), "--formula", formula, "--json", *options)
    result = json.loads(done.stdout)
    return result | {
        "values": {name: entry["value"] for name, entry in result["parameters"].items()},
        "log": done.stderr,
    }


@pytest.mark.parametrize(
    ("function", "law"),
    [
        ("step", lambda x, z: np.where(x > 6.3, 1 - z, 2 * z)),
        ("step", lambda x, z: 1 + 2 * (x > 2.2) - 0.5 * (z > 0.6)),
        ("sign", lambda x, z: 0.3 * z + x * np.sign(z)),
        ("mod", lambda x, z: 3 * np.mod(x + 0.7, 1.9) - 2),
        ("erf", lambda x, z: 4 * np.vectorize(math.erf)(1.5 * (x - 4)) + z),
    ],
)
def test_a_search_finds_the_law_and_stops(lab, function, law):
    assert search(lab, {"x": X, "z": Z, "y": law(X, Z)}, function)["stopped_by"] == "exact"
    x, z = np.array([0.5, 4.5, 7, 12]), np.array([1, -1, 0.2, 2.5])
    assert predicted(lab, x=x, z=z) == pytest.approx(law(x, z))


def test_a_table_that_was_rounded_down_gets_its_whole_numbers(lab):
    result = search(lab, {"n": COUNTS, "y": (COUNTS + 3) // 11}, "floor")
    assert result["best"]["expression"] == "floor((n + 3)/11)"


def test_a_jump_in_noisy_data_is_picked_with_a_short_threshold(lab):
    best = search(lab, {"x": X, "y": 0.4 * X + 2 * (X > 3.5) + 0.1 * NOISE}, "step", "/", "exp")["best"]
    assert "Heaviside(x - 3.5)" in best["expression"]
    assert best["complexity"] <= 11
    assert "not determined" not in lab.table


def test_fit_places_thresholds_and_says_how_closely(tmp_path):
    y = 1 + 2 * (X > 3.5) - 4 * (X > 8) + 0.1 * NOISE
    result = fit(tmp_path, {"x": X, "y": y}, "a + b*step(x - c) + d*step(x - e)", "--bounds", "c=:5")
    assert result["status"] == "converged"
    assert result["values"] == pytest.approx({"a": 1, "b": 2, "c": 3.5, "d": -4, "e": 8}, abs=0.05)
    assert '"c" places a jump' in result["log"]
    assert "not identifiable" not in result["log"]


@pytest.mark.parametrize(
    ("formula", "y"),
    [("a*floor(x/p + q)", 2 * np.floor(X / 0.8 + 0.25)), ("a*mod(x + q, p)", 2 * np.mod(X + 0.25, 0.8))],
)
def test_fit_finds_a_period(tmp_path, formula, y):
    result = fit(tmp_path, {"x": X, "y": y}, formula)
    assert result["rss"] < 1e-20
    assert abs(result["values"]["p"]) == pytest.approx(0.8, rel=1e-3)


def test_a_threshold_that_changes_nothing_is_not_identifiable(tmp_path):
    assert fit(tmp_path, {"x": X, "y": 2 * X}, "a*x + 0*step(x - c)")["status"] == "not_identifiable"


def test_a_column_or_a_constant_may_have_the_name_of_a_newer_function(tmp_path):
    columns = {"step": X, "mod": Z, "y": 2 * X + 3 * Z + 4 * (Z > 0) + 5}
    result = fit(tmp_path, columns, "floor*step + sign*mod + erf*step(mod) + logistic", "--output", tmp_path / "run")
    assert result["values"] == pytest.approx({"floor": 2, "sign": 3, "erf": 4, "logistic": 5})
    variables = json.loads((tmp_path / "run" / "result.json").read_text())["variables"]
    assert [variable["symbol"] for variable in variables] == ["step", "mod"]
    assert predict(tmp_path / "run", tmp_path / "data.csv") == pytest.approx(columns["y"])


def test_a_stored_logistic_has_a_value_far_out(tmp_path):
    run = write_run(tmp_path, "2*(1/(1 + exp(-(a - 1))))")
    assert predict(run, write_table(tmp_path / "data.csv", {"a": [-800, 1, 800]})) == [0, 1, 2]
