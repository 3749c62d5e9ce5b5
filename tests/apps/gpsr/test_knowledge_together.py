"""Each kind of knowledge with each other, and with intervals, exports, resuming, ranks, sweeps and the GPU."""

import io
import json
from itertools import combinations

import languages
import numpy as np
import pytest
import sympy
from harness import GPSR, GPSR_SIMT, MPIRUN, recompute
from languages import gpsr

FEATURES = {
    "groups": {"data.group": "batch"},
    "units": {"data.units": {"a": "m", "b": "cm", "y": "1"}, "constants.dimensionless": True},
    "template": {"template": "F(a/b)*G(b)"},
    "definitions": {"definitions": {"hill(u)": "u/(1 + u)"}, "functions": ["+", "*", "/", "hill", "step"]},
    "constraints": {"constraints": {"increasing": ["a"], "range": [0, None], "domain": {"a": [0.2, 6]}}},
    "logistic": {"loss": "logistic"},
    "poisson": {"loss": "poisson"},
    "sigma": {"data.sigma": 0.05},
}
REFUSED = [("units", "template"), ("logistic", "sigma"), ("poisson", "sigma")]
PAIRS = [pair for pair in combinations(FEATURES, 2) if pair not in [*REFUSED, ("logistic", "poisson")]]
MANY = [("groups", "units", "definitions", "constraints", "sigma"), ("groups", "template", "constraints", "poisson")]
MANY += [("template", "definitions", "logistic")]
SMALL = {"data.inputs": ["a", "b"], "population.size": 96, "limits.size": 14, "stop.generations": 15}
ROWS = 150


def prepare(lab, names):
    """Writes the table, and returns it with the true mean and the settings."""
    random = np.random.default_rng(3)
    rows = 4 * ROWS if "logistic" in names else ROWS  # A yes or no says little.
    a, b = random.uniform(0.5, 3, (2, rows))
    batch = np.resize(["p", "q", "r"], rows)
    mean = (a / b) ** 3 / (1 + (a / b) ** 3) * np.resize([0.5, 0.75, 1] if "groups" in names else [1], rows)
    if "logistic" in names:
        y = (random.random(rows) < mean).astype(int)
    elif "poisson" in names:
        y = random.poisson(mean := 30 * mean)
    else:
        y = mean + random.normal(0, 0.05, rows)
    columns = {"batch": batch, "a": a, "b": b, "y": y}
    lab.write(columns)
    return columns, mean, SMALL | {key: value for name in names for key, value in FEATURES[name].items()}


def predicted(lab, *options, data="data.csv"):
    text = gpsr("predict", lab.folder / "out", lab.folder / data, *options).stdout
    return np.genfromtxt(io.StringIO(text), delimiter=",", names=True)


def as_printed(result, model, columns):
    values = {name: columns[name] for name in "ab"}
    for name, own in model.get("per_group", {}).items():
        values[name] = np.array(own)[[result["groups"].index(group) for group in columns["batch"]]]
    assert set(map(str, sympy.sympify(model["expression"]).free_symbols)) <= set(values)
    return recompute(model, **values) + np.zeros(len(columns["y"]))


@pytest.mark.parametrize("names", PAIRS + MANY, ids="-".join)
def test_features_together_give_a_model_that_fits_and_reads_back(lab, names):
    columns, mean, settings = prepare(lab, names)
    result = lab.run(settings)
    for model in result["front"]:
        assert model["mse"] == pytest.approx(
            np.mean((as_printed(result, model, columns) - columns["y"]) ** 2), rel=1e-8
        )
    found = predicted(lab, "--interval", 0.95)
    assert found["prediction"] == pytest.approx(as_printed(result, result["best"], columns), rel=1e-9, abs=1e-12)
    assert np.mean((found["prediction"] - mean) ** 2) < 0.25 * np.var(mean)
    covered = mean if "logistic" in names else columns["y"]
    assert np.mean((found["lower"] <= covered) & (covered <= found["upper"])) > (0.5 if "logistic" in names else 0.8)
    if "constraints" not in names:
        return
    lab.write({"batch": ["p"] * 500, "a": np.linspace(0.2, 6, 500), "b": [1.1] * 500}, "line.csv")
    for model in result["front"]:
        line = predicted(lab, "--complexity", model["complexity"], data="line.csv")["prediction"]
        assert line.min() >= 0
        assert np.diff(line).min() >= -1e-9


def test_the_interval_of_a_chance_allows_for_a_scale_that_is_near_1(lab):
    covered = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        a, b = random.uniform(0.5, 3, (2, 200))
        chance = 1 / (1 + np.exp(1.5 * (b - a)))
        lab.write({"a": a, "b": b, "y": (random.random(200) < chance).astype(int)})
        lab.run({"loss": "logistic", "stop.generations": 25}, "--overwrite")
        found = predicted(lab, "--interval", 0.95)
        covered.append((found["lower"] <= chance) & (chance <= found["upper"]))
    assert np.mean(covered) > 0.87


@pytest.mark.parametrize("names", REFUSED, ids="-".join)
def test_two_that_cannot_combine_are_both_named(lab, names):
    settings = prepare(lab, names)[2]
    message = lab.refuse(settings)
    assert all(list(FEATURES[name])[-1] in message for name in names)


@pytest.mark.parametrize("names", [*MANY, ("units",), ("template",)], ids="-".join)
def test_a_resumed_run_equals_an_unbroken_one(lab, names):
    settings = prepare(lab, names)[2]
    lab.run(settings)
    resumed = lab.run(settings | {"stop.generations": 45}, "--resume")
    unbroken = lab.run(settings | {"stop.generations": 45, "threads": 2}, output="unbroken")
    assert (resumed["front"], resumed["evaluations"]) == (unbroken["front"], unbroken["evaluations"])


@pytest.mark.parametrize("names", MANY, ids="-".join)
def test_two_ranks_share_a_search(lab, mpi, names):
    _, mean, settings = prepare(lab, names)
    assert lab.run(settings | {"stop.generations": 45}, program=(*MPIRUN, "-n", "2", GPSR))["ranks"] == 2
    assert np.mean((predicted(lab)["prediction"] - mean) ** 2) < 0.25 * np.var(mean)


@pytest.mark.parametrize("names", MANY, ids="-".join)
def test_the_executor_runs_it_as_a_gpu(lab, names):
    _, mean, settings = prepare(lab, names)
    result = lab.run(settings | {"device": "cuda", "stop.generations": 4}, program=(GPSR_SIMT,))
    assert result["device"].startswith("cuda")
    assert np.mean((predicted(lab)["prediction"] - mean) ** 2) < 0.5 * np.var(mean)


@pytest.mark.parametrize("name", ["units", "template"])
def test_the_executor_runs_side_searches(lab, name):
    _, mean, settings = prepare(lab, [name])
    settings |= {"device": "cuda", "population.size": 32, "stop.generations": 41}  # One is due after 40.
    alone = lab.run(settings | {"experimental.side_searches": False}, program=(GPSR_SIMT,), output="alone")
    result = lab.run(settings, program=(GPSR_SIMT,))
    assert result["device"].startswith("cuda")
    assert result["evaluations"] > 1.2 * alone["evaluations"]
    assert np.mean((predicted(lab)["prediction"] - mean) ** 2) < 0.25 * np.var(mean)


@pytest.mark.parametrize("names", MANY, ids="-".join)
def test_a_sweep_gives_each_run_the_knowledge(lab, names):
    settings = prepare(lab, names)[2] | {"data.path": "data.csv", "device": "cpu"}
    (lab.folder / "sweep.json").write_text(json.dumps({"base": settings, "seeds": 1, "grid": {"limits.size": [9, 14]}}))
    gpsr("sweep", lab.folder / "sweep.json", "--output", lab.folder / "out")
    rows = lab.rows("runs.csv")
    assert len(rows) == 2
    assert all(float(row["test_nmse"]) < 1 for row in rows)


def test_an_own_constant_with_a_reserved_name_stays_a_symbol(lab):
    columns = prepare(lab, ["groups"])[0]
    formula = ["--formula", "beta*a**3/(a**3 + (N*b)**3)", "--per-group", "beta,N", "--set", "data.group=batch"]
    gpsr("fit", lab.folder / "data.csv", *formula, "--output", lab.folder / "out")
    result = lab.result()
    assert list(result["best"]["per_group"]) == ["beta_", "N_"]
    assert result["best"]["parameters"]["beta[q]"]["value"] == pytest.approx(0.75, abs=0.05)
    found = predicted(lab, "--interval", 0.9)
    assert found["prediction"] == pytest.approx(as_printed(result, result["best"], columns))
    assert (found["lower"] + found["upper"]) / 2 == pytest.approx(found["prediction"])
    inputs = {name: columns[name] for name in ("a", "b", "batch")}
    assert languages.in_python(lab.folder / "out", inputs) == pytest.approx(found["prediction"])
