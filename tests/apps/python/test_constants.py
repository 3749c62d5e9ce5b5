"""gpsr.fit_constants."""

import multiprocessing
import signal

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy.optimize import curve_fit

from gpsr import fit_constants

X = np.random.default_rng(1).uniform(0.5, 3, (200, 2))
Y = 2.5 * np.exp(-0.7 * X[:, 0]) * X[:, 1] ** 2


def test_named_constants_are_fitted_and_numbers_then_stay():
    (fit,) = fit_constants(["scale*exp(-rate*x0)*x1**2 + 0*x0"], X, Y)
    assert fit.names == ("scale", "rate")
    assert fit.constants == pytest.approx((2.5, 0.7), rel=1e-12)
    assert fit.status == "converged"
    assert fit.mse < 1e-24
    assert fit.expression.endswith(" + 0*x0")


def test_without_names_every_number_is_fitted_but_pi_and_a_square():
    (fit,) = fit_constants(["2*pi*exp(-0.5*x0)*x1**2"], X, Y)
    assert (fit.names, fit.constants) == ((), pytest.approx((2.5 / np.pi, -0.7)))
    assert "pi" in fit.expression


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_each_formula_of_a_batch_states_its_own_loss_and_none_gets_worse(precision):
    formulas = [f"{a}*sin({b}*x0) + x1**{a}" for a in (0.5, 1.5, 4) for b in (0.3, 2, 9)]
    starts = fit_constants(formulas, X, Y, iterations=0)
    for start, fit in zip(starts, fit_constants(formulas, X, Y, precision=precision), strict=True):
        assert fit.mse < start.mse
        for one in start, fit:
            values = sympy.lambdify(sympy.symbols("x0 x1"), sympy.sympify(one.expression))(*X.T)
            assert np.mean((values - Y) ** 2) == pytest.approx(one.mse, rel=1e-9)


def test_it_reaches_the_weighted_optimum_of_scipy():
    noisy = Y + np.random.default_rng(2).normal(0, 0.1, 200)
    weights = np.linspace(0.1, 5, 200)
    expected, _ = curve_fit(lambda x, a, b, n: a * np.exp(-b * x[0]) * x[1] ** n, X.T, noisy, sigma=weights**-0.5)
    (fit,) = fit_constants(["a*exp(-b*x0)*x1**n"], X, noisy, sample_weight=weights)
    assert fit.constants == pytest.approx(expected, rel=1e-5)


def test_each_start_leads_to_its_own_optimum():
    x = X[:, :1]
    fits = fit_constants(["a*sin(w*x0)"] * 3, x, 2 * np.sin(9 * x[:, 0]), start=[None, {"w": 8.8}, [-1, -9.2]])
    assert fits[0].mse > 1
    assert [fit.constants for fit in fits[1:]] == [pytest.approx((2, 9)), pytest.approx((-2, -9))]


def test_a_formula_that_cannot_be_fitted_does_not_stop_the_rest():
    fits = fit_constants(["log(-a*x0)", "x0*x1", "a*x0"], X, Y)
    assert [fit.status for fit in fits] == ["failed", "no_constants", "converged"]
    assert (fits[0].mse, fits[0].constants) == (np.inf, (1,))
    assert fits[1].mse == pytest.approx(np.mean((X.prod(axis=1) - Y) ** 2))
    assert fit_constants([], X, Y) == []


def test_it_takes_a_frames_names_and_sympy_expressions():
    a, b, t, speed = sympy.symbols("a b t_s speed")
    (fit,) = fit_constants([a * sympy.exp(-b * t) * speed**2], pd.DataFrame(X, columns=["t (s)", "speed"]), Y)
    assert dict(zip(fit.names, fit.constants, strict=True)) == pytest.approx({"a": 2.5, "b": 0.7})


def test_what_sympy_simplified_to_no_real_number_fails():
    x = sympy.Symbol("x0")
    fits = fit_constants([x / 0, sympy.nan, sympy.sqrt(-2) * x, "inf*x0", "log(-x0)"], X, Y)
    assert [(fit.status, fit.mse) for fit in fits] == [("failed", np.inf)] * 5
    assert fits[0].expression == "nan"


def test_a_fraction_or_e_of_sympy_is_one_number():
    x = sympy.Symbol("x0")
    (fit,) = fit_constants([sympy.E * x ** sympy.Rational(3, 2) + sympy.sqrt(x)], X, Y, iterations=0)
    assert (fit.names, fit.constants) == ((), (np.e, 1.5))


def test_x0_is_a_constant_only_beside_a_named_input():
    frame = pd.DataFrame({"t": X[:, 0]})
    assert fit_constants(["t - x0"], frame, X[:, 0] - 2, threads="auto")[0].constants == pytest.approx((2,))
    with pytest.warns(UserWarning, match='no input "x0"'):
        fit_constants(["2*x0"], frame, Y)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("a*(x0", "("),
        ("a*x2", 'no input "x2"'),
        ("2*ARG0", 'no input "ARG0"'),
        ("+".join(f"c{i}" for i in range(33)), "32"),
    ],
)
def test_a_formula_that_cannot_be_read_fails_alone(formula, cause):
    with pytest.warns(UserWarning, match="1 of 3 formulas failed unread. Formula 1: "):
        first, bad, last = fit_constants(["a*x0", formula, "b*x0"], X, 3 * X[:, 0], start=[None, [1, 2], None])
    assert (bad.status, bad.mse, bad.expression) == ("failed", np.inf, formula)
    assert cause in bad.error
    assert [(fit.constants, fit.error) for fit in (first, last)] == [(pytest.approx((3,)), None)] * 2


def test_a_signal_ends_a_batch_that_would_take_hours():
    def on_alarm(*_):
        raise TimeoutError

    rows = np.linspace(0, 1, 2_000_000)
    before = signal.signal(signal.SIGALRM, on_alarm)
    signal.alarm(2)
    with pytest.raises(TimeoutError):
        fit_constants(["a*sin(b*x0) + c*x0**d"] * 30_000, rows[:, None], np.cos(1e4 * rows), tolerance=0, threads=1)
    signal.signal(signal.SIGALRM, before)


def test_it_works_in_a_child_that_is_forked_after_a_fit():
    arguments, options = (["a*exp(b*x0)"] * 100, X, Y), {"threads": 2, "device": "cpu"}
    here = fit_constants(*arguments, **options)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fit_constants, arguments, options).get(timeout=120) == here


@pytest.mark.parametrize(
    ("formulas", "options", "message"),
    [
        (["a*x0"], {"start": [[1, 2]]}, "has 1 constant, and its start has 2"),
        (["a*x0"], {"start": [{"b": 1}]}, "no constant 'b'"),
        (["a*x0"], {"start": [[np.nan]]}, "finite"),
        (["a*x0"], {"start": {"a": 1}}, "an entry for each formula"),
        (["a*x0"], {"sample_weight": -np.ones(200)}, "negative"),
        (["a*x0"], {"threads": 1.5}, "threads is 1.5"),
        (["a*x0"], {"iterations": -1}, "iterations"),
        (["a*x0"], {"tolerance": -1}, "tolerance"),
        (["a*x0"], {"precision": "half"}, "float32"),
        (["a*x0"], {"device": "gpu0"}, "cuda:N"),
    ],
)
def test_a_mistake_is_named(formulas, options, message):
    with pytest.raises(ValueError, match=message):
        fit_constants(formulas, X, Y, **options)
