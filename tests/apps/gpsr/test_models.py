"""The printed formula is the model, on data of any scale and shape."""

import ast
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from harness import ROOT, check_front, measure, noisy_waves, predict, recompute


def test_a_root_never_meets_a_negative_argument(lab):
    x = np.linspace(-4, 4, 81)
    result = lab.search({"x": x, "y": np.sqrt(np.abs(x))}, {"functions": ["+", "-", "*", "/", "sqrt"]})
    assert not any("sqrt(x)" in model["expression"] for model in result["front"])
    assert result["best"]["r2"] > 0.99


def test_losses_hold_under_a_large_offset(lab):
    x = np.linspace(-3, 3, 100)
    columns = {"x": x, "y": 1e4 + x**2 + np.random.default_rng(1).normal(0, 0.1, 100)}
    result = lab.search(columns)
    for model in result["front"]:
        assert model["mse"] == pytest.approx(np.mean((predict(result, model, columns) - columns["y"]) ** 2), rel=1e-9)
    assert result["best"]["mse"] < 0.012


def test_a_power_of_a_negative_base_is_found(lab):
    x = np.linspace(-5, 5, 41)
    assert lab.search({"x": x, "y": x**2}, {"functions": ["+", "pow"]})["best"]["expression"] == "x**2"


def test_a_line_is_printed_in_the_raw_columns(lab):
    x = np.arange(1000, 1020)
    assert recompute(lab.search({"x": x, "y": 3 * x + 7})["best"], x=2000) == pytest.approx(6007, rel=1e-12)


@pytest.mark.parametrize("size", [3, 5])
def test_complexity_counts_the_scale_and_the_offset(lab, size):
    x = np.arange(1, 21)
    result = lab.search({"x": x, "y": 3 * x + 7}, {"limits.size": size})
    assert all(measure(model, sum) == model["complexity"] <= size for model in result["front"])
    assert (result["front"][-1]["mse"] < 1e-20) == (result["stopped_by"] == "exact") == (size == 5)


def test_a_pole_that_the_data_demand_is_found_with_a_warning(lab):
    x = np.arange(7)
    result = lab.search({"x": x, "y": 1 / (x - 2.5)})
    assert recompute(result["best"], x=2.5001) == pytest.approx(1e4, rel=1e-6)
    (warning,) = result["warnings"]
    assert "pole" in warning
    assert "x = 2.5" in warning
    assert warning in lab.log
    assert warning in lab.read("report.html")


@pytest.mark.parametrize(("factor", "power"), [(3e20, 2), (2e-30, 1), (6.674e-11, 1)])
def test_constants_of_any_scale_are_found(lab, factor, power):
    x = np.linspace(0.5, 5, 50)
    result = lab.search({"x": x, "y": factor * x**power})
    far = np.array([1, 100])
    assert recompute(result["best"], x=far) == pytest.approx(factor * far**power, rel=1e-6, abs=0)
    assert result["warnings"] == []


def test_tiny_noisy_values_are_not_taken_for_an_exact_fit(lab):
    columns = noisy_waves()
    assert lab.search(columns | {"y": columns["y"] * 1e-30}, {"stop.generations": 5})["stopped_by"] == "generations"


def test_timestamps_that_float32_cannot_tell_apart_keep_their_slope(lab):
    t = np.arange(1700000000, 1700000060)
    best = lab.search({"t": t, "y": 0.5 * (t - 1700000000)})["best"]
    assert recompute(best, t=[1700000000, 1700001000]) == pytest.approx([0, 500], abs=1e-6)


@pytest.mark.parametrize("value", [4.25, 0])
def test_a_constant_target_gives_its_value_and_no_r2(lab, value):
    best = lab.search({"x": np.arange(20), "y": np.full(20, value)})["best"]
    assert (float(best["expression"]), best["mse"], best["r2"]) == (value, 0, None)
    assert lab.rows("front.csv")[0]["r2"] == ""


def test_a_constant_input_is_listed_and_does_no_harm(lab):
    x = np.arange(1, 21)
    result = lab.search({"k": np.full(20, 7), "x": x, "y": 2.5 * x})
    assert [variable["column"] for variable in result["variables"]] == ["k", "x"]
    assert result["best"]["expression"] == "2.5*x"
    assert lab.search({"k": np.full(20, 7), "y": x}, output="alone")["best"]["expression"] == "10.5"


@pytest.mark.parametrize(("rows", "expression"), [(1, "3"), (2, "3*x"), (6, "3*x")])
def test_a_few_rows_give_a_sensible_formula(lab, rows, expression):
    x = np.arange(1, rows + 1)
    best = lab.search({"x": x, "y": 3 * x})["best"]
    assert (best["expression"], best["r2"]) == (expression, None if rows == 1 else 1)


def test_the_last_of_a_thousand_inputs_is_found(lab):
    inputs = np.random.default_rng(1).uniform(1, 2, (1000, 200)).round(4)
    columns = {f"x{i}": column for i, column in enumerate(inputs)}
    result = lab.search(columns | {"y": 2 * inputs[-1]})
    assert len(result["variables"]) == 1000
    assert result["best"]["expression"] == "2*x999"


def test_losses_count_the_last_of_many_rows(lab):
    inputs = np.random.default_rng(1).integers(1, 100, (8, 300_001))
    y = inputs[0] * inputs[7]
    y[-1] += 100_000
    settings = {"stop.generations": 3, "loss": "squared"}
    result = lab.search({f"x{i}": column for i, column in enumerate(inputs)} | {"y": y}, settings)
    assert result["rows"] == 300_001
    assert result["best"]["mse"] == pytest.approx(1e10 / 300_001, rel=1e-3)


def test_a_row_of_weight_zero_plays_no_part(lab):
    columns = {"x": [1, 2, 3, 4], "y": [2, 4, 6, 100], "w": [1, 1, 1, 0]}
    result = lab.search(columns, {"data.weights": "w"})
    assert result["best"]["expression"] == "2*x"
    assert [variable["column"] for variable in result["variables"]] == ["x"]
    lab.write(columns | {"w": [1, 1, -1, 0]})
    assert 'data.csv:4: column "w" holds the negative weight' in lab.refuse({"data.weights": "w"}, output="negative")


def test_weight_two_equals_a_doubled_row(lab):
    settings = {"functions": ["+", "*"], "limits.size": 3, "stop.generations": 10}
    weighted = lab.search({"x": [1, 2, 3, 4], "y": [2, 5, 6, 9], "w": [1, 2, 1, 1]}, settings | {"data.weights": "w"})
    doubled = lab.search({"x": [1, 2, 2, 3, 4], "y": [2, 5, 5, 6, 9]}, settings, output="doubled")
    for first, second in zip(weighted["front"], doubled["front"], strict=True):
        assert (first["mse"], first["r2"]) == pytest.approx((second["mse"], second["r2"]), rel=1e-9)
        assert recompute(first, x=10) == pytest.approx(recompute(second, x=10), rel=1e-6)


def test_no_formula_for_noise_breaks_a_limit(lab):
    a, b, y = np.random.default_rng(1).normal(size=(3, 40))
    result = lab.search({"a": a, "b": b, "y": y}, {"limits.size": 7, "limits.depth": 3})
    assert len(result["front"]) > 1
    assert all(measure(model, sum) <= 7 and measure(model, max) <= 3 for model in result["front"])


def test_forbidden_nesting_holds_even_where_it_is_the_law(lab):
    x = np.linspace(-3, 3, 50)
    settings = {"functions": ["+", "*", "sin"], "limits.forbid_inside": {"sin": ["sin"]}}
    result = lab.search({"x": x, "y": np.sin(3 * np.sin(x))}, settings)
    trees = [ast.parse(model["expression"]) for model in result["front"]]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    assert calls
    assert not any("sin" in ast.unparse(call.args[0]) for call in calls)


def test_a_function_counts_its_cost(lab):
    x = np.linspace(-3, 3, 50)
    result = lab.search({"x": x, "y": np.sin(x)}, {"functions": ["+", "*", "sin"], "limits.costs": {"sin": 3}})
    assert (result["best"]["expression"], result["best"]["complexity"]) == ("sin(x)", 4)


def test_a_starting_formula_seeds_the_search_in_the_users_units(lab):
    x = np.linspace(1e6, 5e6, 80)
    y = 40 * np.exp(-x / 3e6) * np.sin(2.1e-6 * x) + 7
    start = ["35*exp(-3e-7*x)*sin(2e-6*x) + 5"]
    settings = {"initialization.formulas": start, "population.size": 16, "stop.generations": 1}
    assert lab.search({"x": x, "y": y}, settings)["best"]["mse"] < 1e-20
    assert "initialization.formulas" in lab.refuse({"initialization.formulas": ["2*z"]}, output="unknown")


def test_the_front_is_at_least_as_good_as_every_logged_one(lab):
    result = lab.search(noisy_waves(), {"population.size": 8, "mutation.rate": 1, "stop.generations": 100})
    logged = [row for row in lab.rows("history.csv") if row["best_loss"]]
    assert len(logged) > 90
    for row in logged:
        reached = min(model["mse"] for model in result["front"] if model["complexity"] <= int(row["best_complexity"]))
        assert reached <= float(row["best_loss"]) * (1 + 1e-4)  # The log has float32's figures.


@pytest.mark.parametrize("loss", ["relative", "huber"])
def test_the_stored_loss_is_the_one_that_was_asked_for(lab, loss):
    columns = noisy_waves()
    columns["y"] += 5
    result = lab.search(columns, {"loss": loss, "huber_delta": 0.1, "stop.generations": 5})
    for model, row in zip(result["front"], lab.rows("front.csv"), strict=True):
        size = np.abs(predict(result, model, columns) - columns["y"])
        terms = (size / columns["y"]) ** 2 if loss == "relative" else np.where(size < 0.1, size**2, 0.2 * size - 0.01)
        assert model["loss"] == float(row["loss"]) == pytest.approx(terms.mean(), rel=1e-9)
    assert lab.table.split()[:3] == ["complexity", "loss", "mse"]


def test_the_last_rows_are_held_out_and_score_every_model(lab):
    columns = noisy_waves(100)
    lab.write(columns)
    result = lab.run({"data.validation": 0.25, "data.validation_rows": "last", "stop.generations": 5})
    assert (result["rows"], result["validation_rows"]) == (75, 25)
    check_front(result, {name: column[:75] for name, column in columns.items()})
    held = {name: column[75:] for name, column in columns.items()}
    for model, row in zip(result["front"], lab.rows("front.csv"), strict=True):
        mse = np.mean((predict(result, model, held) - held["y"]) ** 2)
        assert model["validation_mse"] == float(row["validation_mse"]) == pytest.approx(mse, rel=1e-9)
        assert model["validation_r2"] == pytest.approx(1 - mse / held["y"].var(), rel=1e-9)
    assert "validation r2" in lab.table


@pytest.mark.parametrize(
    ("name", "inputs", "value", "tolerance"),
    [
        ("quickstart", {"length": 8, "gravity": 0.5}, 8 * np.pi, 1e-9),
        ("damped", {"t": 10}, 2.5 * np.exp(-3.5) * np.cos(32), 1e-9),
        ("drag", {"speed": 100, "radius": 1, "density": 2}, 0.47 * np.pi * 1e4, 1e-2),
    ],
)
def test_each_example_finds_its_law(lab, name, inputs, value, tolerance):
    settings = {"stop.seconds": 1e6, "stop.generations": 50 if name == "drag" else 1000}
    result = lab.run(settings, data=ROOT / f"configs/{name}.json")
    assert recompute(result["best"], **inputs) == pytest.approx(value, rel=tolerance), json.dumps(result["front"])


def cells_of(path):
    """Numbers at full length are numbers, as their last digit depends on the math library. The rest stays text."""
    cells = re.split("[,\n]", path.read_text())
    return [float(cell) if re.fullmatch(r"-?\d+\.\d+(e-\d+)?", cell) else cell for cell in cells]


def test_the_example_data_are_the_generators(lab):
    subprocess.run([sys.executable, ROOT / "configs/make_data.py", lab.folder], check=True)
    for example in (ROOT / "configs/data").iterdir():
        made, kept = (cells_of(path) for path in (lab.folder / example.name, example))
        assert made == [cell if isinstance(cell, str) else pytest.approx(cell, rel=1e-12) for cell in kept]
