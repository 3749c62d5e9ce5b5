"""How sure a model is, and gpsr.fit_formula."""

import doctest
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import gpsr

DOSE = np.linspace(0.5, 20, 60)
SIGMA = 0.2 + 0.03 * DOSE
X = pd.DataFrame({"dose": DOSE})
Y = 41 * DOSE / (DOSE + 3.7) + SIGMA * np.random.default_rng(1).normal(size=len(DOSE))


def regressor():
    return gpsr.SymbolicRegressor(random_state=1, config={"stop.generations": 10, "device": "cpu"})


def test_the_regressor_takes_error_bars_and_says_how_sure_it_is():
    model = pickle.loads(pickle.dumps(regressor().fit(X, Y, sigma=SIGMA)))
    assert model.result_["best"]["form"] == "c1*dose/(dose + c2)"
    assert (abs(model.parameters_["value"] - [41, 3.7]) < 3 * model.parameters_["standard_error"]).all()
    assert model.front_["chi2"][model.front_["best"]].item() == pytest.approx(len(DOSE), rel=0.4)
    assert model.alternatives_["weight"].sum() == pytest.approx(1 - model.result_["best"]["weight"])

    values, deviations = model.predict(X, return_std=True)
    assert np.array_equal(values, model.predict(X))
    assert deviations == pytest.approx(np.median(SIGMA), rel=0.1)
    lower, upper = model.predict_interval(X, 0.6827)
    assert (upper - lower) / 2 == pytest.approx(deviations, rel=0.01)
    lower, upper = model.predict_interval(X, 0.6827, sigma=5 * SIGMA)
    assert (upper - lower) / 2 == pytest.approx(5 * SIGMA, rel=0.03)
    with pytest.warns(UserWarning, match="outside the data's range"):
        model.predict(X + 30)


def test_a_bad_reading_is_named_by_its_row():
    with pytest.warns(UserWarning, match=r"row 4 \(-999\)"):
        regressor().fit(X, np.where(np.arange(len(Y)) == 3, -999, Y), sigma=0.6)


def test_fit_formula_agrees_with_scipy():
    fit = gpsr.fit_formula("top*dose/(dose + half)", X["dose"], Y, sigma=SIGMA)
    values, covariance = curve_fit(lambda x, a, b: a * x / (x + b), DOSE, Y, [40, 4], SIGMA, absolute_sigma=True)
    assert fit.values == pytest.approx({"top": values[0], "half": values[1]})
    assert fit.covariance == pytest.approx(covariance, rel=1e-4)
    assert fit.standard_errors["half"] == pytest.approx(np.sqrt(covariance[1, 1]), rel=1e-4)
    assert (fit.status, fit.chi2) == ("converged", pytest.approx(fit.rss))
    value, deviation = pickle.loads(pickle.dumps(fit)).predict([3.7], return_std=True)
    assert (value[0], deviation[0]) == pytest.approx((20.5, np.median(SIGMA)), rel=0.05)


def test_fit_formula_takes_starts_bounds_and_losses():
    with pytest.warns(UserWarning, match="at its bound"):
        fit = gpsr.fit_formula("a*x0**b", DOSE, Y, loss="relative", start={"a": 10}, bounds={"b": (None, 0.25)})
    assert (fit.values["b"], fit.standard_errors["b"]) == (0.25, None)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"sigma": SIGMA[:5]}, "sigma has the shape"),
        ({"sigma": -SIGMA}, "standard deviation"),
        ({"sigma": 1, "sample_weight": SIGMA}, "Keep one"),
        ({"bounds": {"q": (0, 1)}}, 'bounds: "q" is not a constant'),
        ({"loss": "l1"}, '"loss" must be'),
    ],
)
def test_fit_formula_names_a_mistake(keywords, message):
    with pytest.raises(ValueError, match=message):
        gpsr.fit_formula("a*dose", X, Y, **keywords)


def test_the_docstrings_example_runs():
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(gpsr.fit_formula, globs={}):
        runner.run(example)
    assert runner.tries > 0 == runner.failures
