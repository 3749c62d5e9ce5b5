"""Groups, units and likelihoods on data as a lab has it."""

import json

import numpy as np
import pytest
from languages import gpsr

SEED = 5
LEVELS = {"a*sin(w*x)": [1, 2.3, 3.1, 4.7, 6], "a*step(x - w)": [2, 3, 4.5, 6, 8]}


def noise(size, like):
    return np.random.default_rng(SEED).normal(0, size, np.shape(like))


def write_rugged(lab, formula):
    batch, x = np.repeat(np.arange(5), 60), np.tile(np.linspace(0.05, 10, 60), 5)
    w = np.array(LEVELS[formula])[batch]
    lab.write({"batch": batch, "x": x, "y": 2 * (np.sin(w * x) if "sin" in formula else x > w) + noise(0.1, x)})


def own_values(model):
    return [abs(model["parameters"][f"w[{batch}]"]["value"]) for batch in range(5)]


@pytest.mark.parametrize("formula", LEVELS)
def test_a_fit_finds_each_groups_frequency_or_threshold(lab, formula):
    write_rugged(lab, formula)
    options = ["--formula", formula, "--per-group", "w", "--set", "data.group=batch", "--json"]
    fit = json.loads(gpsr("fit", lab.folder / "data.csv", *options).stdout)
    assert own_values(fit) == pytest.approx(LEVELS[formula], abs=0.17)
    assert fit["rss"] < 300 * 0.11**2


@pytest.mark.parametrize("formula", LEVELS)
def test_a_template_finds_that_groups_differ_in_a_frequency_or_a_threshold(lab, formula):
    write_rugged(lab, formula)
    best = lab.run({"data.group": "batch", "template": formula})["best"]
    assert list(best["per_group"]) == ["w"]
    assert own_values(best) == pytest.approx(LEVELS[formula], abs=0.17)


@pytest.mark.parametrize("functions", [None, ["+", "*", "/"]])
def test_dose_responses_differ_in_one_constant(lab, functions):
    drug, dose = np.repeat(np.arange(6), 20), np.tile(np.geomspace(0.01, 1000, 20), 6)
    lab.write({"drug": drug, "dose": dose, "y": 100 / (1 + dose / np.geomspace(0.1, 100, 6)[drug]) + noise(2, dose)})
    best = lab.run({"data.group": "drug", "functions": functions, "stop.generations": 60})["best"]
    assert len(best["per_group"]) == 1
    assert best["mse"] < 5


def test_side_searches_find_a_law_that_the_first_choice_of_groups_hides(lab):
    q, t, h, u, v = np.random.default_rng(SEED).uniform(1, 4, (5, 300))
    lab.write(
        {"q (W)": q, "t (s)": t, "h (J)": h, "u (Hz)": u, "v (Hz)": v, "y (1)": q / h * np.sin((u - v) * t) / (u - v)}
    )
    settings = {"data.units": "header", "constants.dimensionless": True, "stop.generations": 300}
    assert lab.run(settings)["stopped_by"] == "exact"


def test_spellings_that_merge_get_a_warning_and_a_missing_cell_joins_no_group(lab):
    species, x = np.repeat(["Co", "CO", "Na", "NA"], 10), np.tile(np.arange(1.0, 11), 4)
    lab.write({"species": species, "x": x, "y": x * np.repeat([1, 1, 2, 9], 10)})
    assert '"NA"' in lab.refuse({"data.group": "species"})
    result = lab.run({"data.group": "species", "data.missing": "drop"})
    assert (result["groups"], result["rows"]) == (["Co", "Na"], 30)
    assert any('"Co" and "CO" are one group' in warning for warning in result["warnings"])


def test_a_column_that_looks_like_an_id_gets_a_warning(lab):
    run, t = np.repeat(np.arange(1, 7), 10), np.tile(np.arange(10.0), 6)
    lab.write({"Run": run, "t": t, "y": run * np.exp(-t / 4)})
    assert any("data.group" in warning for warning in lab.run()["warnings"])


def test_constraints_that_the_data_contradicts_are_said_to_leave_no_formula(lab):
    x = np.linspace(1, 5, 40)
    lab.write({"x": x, "y": 1 / x})
    warnings = lab.run({"constraints.increasing": ["x"]})["warnings"]
    assert any("No formula was found that meets the constraints" in warning for warning in warnings)


def test_a_difference_of_temperatures_in_celsius_gets_a_hint(lab):
    heat, capacity = np.random.default_rng(SEED).uniform(1, 9, (2, 40))
    lab.write({"Q (J)": heat, "C (J/K)": capacity, "dT (°C)": heat / capacity + noise(0.01, heat)})
    warnings = " ".join(lab.run({"data.units": "header", "constants.dimensionless": True})["warnings"])
    assert "No consistent formula was found" in warnings
    assert "difference of temperatures, give its unit as K" in warnings


def test_a_formula_whose_units_cannot_agree_gets_a_warning(lab):
    v, t = np.random.default_rng(SEED).uniform(1, 9, (2, 20))
    lab.write({"v (m/s)": v, "t (s)": t, "s (m)": v * t})
    options = ["fit", lab.folder / "data.csv", "--set", "data.units=header", "--formula"]
    assert 'No unit of "a"' in gpsr(*options, "a*(v_m_s + t_s)").stderr
    assert "No unit" not in gpsr(*options, "a*v_m_s + b*t_s").stderr


@pytest.mark.parametrize("template", ["1/(1 + exp(-F(x)))", "x**n/(k**n + x**n)", "logistic(F(x))", "a + b*log(x)"])
def test_a_template_may_be_the_chance_or_the_log_odds(lab, template):
    x = np.linspace(0.2, 10, 1500)
    chance = x**3 / (3**3 + x**3)
    lab.write({"x": x, "y": (np.random.default_rng(SEED).random(len(x)) < chance).astype(int)})
    lab.run({"loss": "logistic", "template": template})
    found = np.array(gpsr("predict", lab.folder / "out", lab.folder / "data.csv").stdout.split()[1:], float)
    assert np.abs(found - chance).mean() < 0.03


def test_a_negative_rate_is_predicted_with_a_warning(lab):
    x = np.linspace(1, 9, 50)
    lab.write({"x": x, "y": np.random.default_rng(SEED).poisson(3 * x)})
    lab.run({"loss": "poisson", "template": "k*x"})
    lab.write({"x": [2, -1]}, "new.csv")
    assert "new.csv:3: the formula gives -" in gpsr("predict", lab.folder / "out", lab.folder / "new.csv").stderr


def test_counts_that_come_in_clusters_get_a_short_formula_and_a_warning(lab):
    x = np.linspace(0, 10, 200)
    lab.write({"x": x, "y": 8 * np.random.default_rng(SEED).poisson(3 * np.exp(0.2 * x))})
    result = lab.run({"loss": "poisson", "stop.generations": 60})
    assert len(result["best"]["parameters"]) <= 2
    assert any("clusters" in warning for warning in result["warnings"])
