"""Groups, units, templates, definitions, constraints and counts, from Python."""

import pickle
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import sympy

from gpsr import SymbolicRegressor, fit_formula

SHORT = {"stop.generations": 20, "population.size": 128, "device": "cpu"}
PLACE = np.repeat([0, 1, 2], 12)
SIZES = np.array([2.1, 0.7, 3.4])
T = np.tile(np.linspace(0.5, 6, 12), 3)
NOISE = np.random.default_rng(1).normal(0, 0.01, len(T))
DECAY = SIZES[PLACE] * np.exp(-0.4 * T) + NOISE
BATCHES = pd.DataFrame({"batch": np.take(["a", "b", "c"], PLACE), "t": T})


def fitted(config, X, y, **keywords):
    return SymbolicRegressor(config=SHORT | config, random_state=1).fit(X, y, **keywords)


@pytest.mark.parametrize(
    "names",
    [
        pd.Series(["oak", "elm", "ash", "fir"]),
        pd.Series(["oak", "elm", "ash", "fir"], dtype="category"),
        pd.Series([30, 10, 20, 40], dtype="category"),
        pd.Series([0.5, -1, 1e6, 2]),
        pd.Series(2**60 + np.arange(4)),
        pd.Series(pd.date_range("2024-01-01", periods=4)),
    ],
)
@pytest.mark.parametrize("is_array", [False, True])
def test_a_group_is_a_column_of_any_type_and_a_new_one_is_refused(names, is_array):
    def rows(places, t):
        frame = pd.DataFrame({"x0": names[places].reset_index(drop=True), "x1": t})
        return frame.to_numpy(object) if is_array else frame

    model = fitted({"data": {"group": "x0", "inputs": ["x1"]}}, rows(PLACE, T), SIZES[PLACE] * T)
    assert model.predict(rows([2, 0], 2.0)) == pytest.approx(2 * SIZES[[2, 0]])
    with pytest.raises(ValueError, match="has not seen"):
        model.predict(rows([0, 3], 2.0))


def test_a_grouped_model_scores_and_shows_itself():
    model = pickle.loads(pickle.dumps(fitted({"data.group": "batch"}, BATCHES, DECAY, sigma=0.01)))
    assert model.score(BATCHES, DECAY) > 0.999
    lower, upper = model.predict_interval(BATCHES)
    assert np.mean((lower < DECAY) & (upper > DECAY)) > 0.85
    assert (upper - lower).max() < 0.1

    (own,) = model.result_["best"]["per_group"]
    values = {own: model.parameters_["value"][f"{own}[b]"], "t": T[12]}
    assert float(model.sympy().subs(values)) == pytest.approx(model.predict(BATCHES)[12])
    page = ElementTree.fromstring(model._repr_mimebundle_()["text/html"])
    assert len(page.findall(".//tr//math")) >= len(model.front_)
    assert f"{own} has a value for each batch" in "".join(page.itertext())


def test_a_missing_group_is_named_or_dropped():
    X = BATCHES.assign(batch=BATCHES["batch"].mask(BATCHES.index == 2))
    with pytest.raises(ValueError, match=':3: column "batch"'):
        fitted({"data.group": "batch"}, X, DECAY)
    model = fitted({"data.group": "batch", "data.missing": "drop"}, X, DECAY)
    with pytest.warns(RuntimeWarning, match="1 of 36 rows"):
        assert np.isnan(model.predict(X)[2])


def test_several_targets_share_the_groups():
    y = np.column_stack([SIZES[PLACE] * T, SIZES[PLACE] + T])
    assert fitted({"data.group": "batch"}, BATCHES, y).predict(BATCHES) == pytest.approx(y)


def test_units_come_from_a_dict_or_from_the_names():
    X, y = pd.DataFrame({"t (s)": T}), pd.Series(4.9 * T**2, name="fall (m)")
    by_name = fitted({"data.units": "header"}, X, y)
    by_dict = fitted({"data.units": {"x0": "s", "y": "m"}}, T[:, None], y.to_numpy())
    assert by_name.parameters_["unit"].tolist() == by_dict.parameters_["unit"].tolist() == ["m s^-2"]
    with pytest.raises(ValueError, match="dimensionless"):
        fitted({"data.units": "header", "constants.dimensionless": True}, X, y)


def test_a_template_gives_its_parts_and_may_call_a_definition():
    X = pd.DataFrame(np.random.default_rng(1).uniform(0.5, 2, (60, 2)), columns=["a", "b"])
    config = {"template": "F(a)*bump(b)", "definitions": {"bump(u)": "exp(-u**2)"}}
    model = fitted(config, X, 3 * X["a"] * np.exp(-(X["b"] ** 2)))
    assert sympy.sympify(model.parts_["F"]).subs("a", 2) == pytest.approx(6)
    assert "bump" not in model.expression_
    assert "F(a) = " in model._repr_html_()


@pytest.mark.parametrize(("X", "name"), [(pd.DataFrame({"t (s)": T}), "t (s)"), (T[:, None], "x0")])
@pytest.mark.filterwarnings("ignore")
def test_constraints_hold_for_the_whole_front(X, name):
    shape = {"increasing": [name], "range": (0, np.inf), "domain": {name: np.array([0, 20])}}
    model = fitted({"constraints": shape}, X, 1 + np.sin(0.3 * T))
    for complexity in model.front_.index:
        curve = model.predict(np.linspace(0, 20, 500)[:, None], complexity)
        assert curve.min() >= 0
        assert np.diff(curve).min() >= -1e-9


@pytest.mark.parametrize("ends", [(0, np.nan), (np.inf, 3)])
def test_a_range_with_an_impossible_end_is_named(ends):
    with pytest.raises(ValueError, match="no range"):
        fitted({"constraints.range": ends}, T[:, None], DECAY)


def test_counts_get_a_rate():
    t = np.linspace(0, 6, 200)
    counts = np.random.default_rng(1).poisson(40 * np.exp(-0.5 * t))
    assert fitted({"loss": "poisson"}, t[:, None], counts).predict([[0], [4]]) == pytest.approx([40, 5.4], rel=0.1)
    fit = fit_formula("top*exp(-k*x0)", t, counts, loss="poisson")
    assert fit.values == pytest.approx({"top": 40, "k": 0.5}, rel=0.1)
    with pytest.raises(ValueError, match="needs counts"):
        fitted({"loss": "poisson"}, t[:, None], counts + 0.5)


def test_one_formula_takes_groups_units_and_definitions():
    known = {"units": {"t": "s", "y": "kg"}, "definitions": {"decay(u)": "exp(-u)"}}
    fit = fit_formula("top*decay(k*t)", BATCHES, DECAY, group="batch", per_group="top", **known)
    assert fit.values == pytest.approx({"top[a]": 2.1, "top[b]": 0.7, "top[c]": 3.4, "k": 0.4}, rel=0.02)
    assert np.sqrt(np.diag(fit.covariance)) == pytest.approx(list(fit.standard_errors.values()))
    assert (fit.units["top[a]"], fit.units["k"]) == ("kg", "s^-1")
    assert fit.predict(BATCHES) == pytest.approx(DECAY, abs=0.04)
    with pytest.raises(ValueError, match="has not seen"):
        fit.predict(BATCHES.assign(batch="z"))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"group": "batch"}, "need each other"),
        ({"per_group": ["top"]}, "need each other"),
        ({"group": "batch", "per_group": ["q"]}, 'per_group: "q" is not a constant'),
        ({"group": "batch", "per_group": ["top"], "bounds": {"top": (0, 9)}}, "cannot be combined"),
    ],
)
def test_one_formula_names_a_mistake_about_groups(keywords, message):
    with pytest.raises(ValueError, match=message):
        fit_formula("top*t", BATCHES, DECAY, **keywords)


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("no", "yes")])
def test_one_formula_gives_a_probability(labels):
    x = np.linspace(-3, 3, 500)
    y = np.take(labels, (np.random.default_rng(1).logistic(size=len(x)) < 2 * x).astype(int))
    fit = fit_formula("logistic(k*x0)", x, y, loss="logistic")
    assert fit.values["k"] == pytest.approx(2, abs=3 * fit.standard_errors["k"])
    assert fit.predict([0]) == pytest.approx([0.5])
