"""`gpsr fit`, as a user calls it."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import curve_fit, least_squares

GPSR = os.environ.get("GPSR", "build/release/bin/gpsr")
NIST = Path(__file__).resolve().parents[4] / "shared" / "data" / "nist"
X = np.linspace(0.5, 10, 80)
NOISE = np.random.default_rng(1).normal(size=len(X))


@pytest.fixture
def table(tmp_path):
    def write(**columns):
        path = tmp_path / "data.csv"
        np.savetxt(path, np.column_stack(list(columns.values())), "%.17g", ",", header=",".join(columns), comments="")
        return path

    return write


def call(path, formula, *options):
    return subprocess.run([GPSR, "fit", path, "--formula", formula, *options], capture_output=True, text=True)


def fit(path, formula, *options):
    done = call(path, formula, "--json", *options)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    result["values"] = {name: entry["value"] for name, entry in result["parameters"].items()}
    result["errors"] = {name: entry["standard_error"] for name, entry in result["parameters"].items()}
    return result | {"log": done.stderr}


def evaluated(formula, **values):
    return eval(formula, vars(np) | values)


def test_values_and_errors_are_those_of_least_squares(table):
    weights = 1 + X
    y = 240 * (1 - np.exp(-0.3 * X)) + NOISE
    result = fit(table(x=X, w=weights, y=y), "b1*(1-exp(-b2*x))", "--set", "data.weights=w")

    def model(x, b1, b2):
        return b1 * (1 - np.exp(-b2 * x))

    values, covariance = curve_fit(model, X, y, [240, 0.3], sigma=weights**-0.5, xtol=1e-14, ftol=1e-14)
    assert result["status"] == "converged"
    assert list(result["values"].values()) == pytest.approx(values, rel=1e-8)
    assert list(result["errors"].values()) == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-5)
    assert result["rss"] == pytest.approx(np.sum(weights * (model(X, *values) - y) ** 2), rel=1e-9)


@pytest.mark.parametrize(
    ("formula", "x", "values"),
    [
        ("a*exp(-k*x)*cos(w*x + p)", X, {"a": 1.7, "k": 0.2, "w": 9.3, "p": 0.6}),
        ("a*exp(-(x - c)**2/(2*s**2)) + b", 500 + 20 * X, {"a": 3e-9, "c": 640, "s": 7, "b": 1e-9}),
        ("a*exp(-E/x)", 250 + 20 * X, {"a": 2e13, "E": 9000}),
        ("v*x**n/(K**n + x**n)", 1e-7 * X, {"v": 40, "n": 2.6, "K": 3e-7}),
        ("a/(1 + exp((c - x)/t))", 1.7e9 + 60 * X, {"a": 5, "c": 1.7e9 + 200, "t": 35}),
        ("a*sqrt(x - c)", X, {"a": 1e150, "c": 0.45}),
    ],
)
def test_it_needs_no_start_in_any_units(table, formula, x, values):
    result = fit(table(x=x, y=evaluated(formula, x=x, **values)), formula)
    assert result["values"] == pytest.approx(values, rel=1e-6, abs=0)
    assert result["status"] == "converged"


def test_of_optima_that_tie_it_keeps_the_one_that_the_start_leads_to(table):
    path = table(x=X, y=2 * np.exp(-0.2 * X) + 5 * np.exp(-1.5 * X) + 1e-4 * NOISE)
    for start, rate in [("a=1,b=0.3,c=4,d=2", 0.2), ("a=4,b=2,c=1,d=0.3", 1.5), ("b=2,d=0.3", 1.5)]:
        assert fit(path, "a*exp(-b*x) + c*exp(-d*x)", "--start", start)["values"]["b"] == pytest.approx(rate, rel=0.01)


@pytest.mark.parametrize(
    ("formula", "start", "message"),
    [
        ("a*sin(b*x)", "a=1,b=0.5", "got stuck"),
        ("a*log(x - b)", "a=1,b=100", "not finite at the given start"),
        ("a*(1 - exp(-b*x))", "a=1,b=1e4", "got stuck"),
    ],
)
def test_a_start_that_fails_gives_way_to_others(table, formula, start, message):
    values = {"a": 3, "b": 4 if "sin" in formula else 0.25}
    result = fit(table(x=X, y=evaluated(formula, x=X, **values)), formula, "--start", start)
    assert result["values"] == pytest.approx(values)
    assert message in result["log"]


def test_a_start_chooses_between_fair_optima(table):
    path = table(x=X, y=np.exp(-8 * (X - 3) ** 2) + 1.2 * np.exp(-8 * (X - 7) ** 2))
    result = fit(path, "a*exp(-8*(x - c)**2)", "--start", "a=1,c=2.9")
    assert result["values"]["c"] == pytest.approx(3)
    assert "leave out --start" in result["log"]
    assert fit(path, "a*exp(-8*(x - c)**2)")["values"]["c"] == pytest.approx(7)


def test_it_names_the_constants_that_are_not_identifiable(table):
    path = table(x=X, y=6 * X + 1 + 0.1 * NOISE)
    result = fit(path, "a*b*x + c", "--start", "a=2,b=3,c=0")
    assert result["status"] == "not_identifiable"
    assert '"a" and "b" are not identifiable' in result["log"]
    assert result["values"]["a"] == pytest.approx(2, rel=0.01)
    assert result["errors"] == {"a": None, "b": None, "c": pytest.approx(fit(path, "m*x + c")["errors"]["c"])}


def test_as_many_rows_as_constants_leave_no_errors(table):
    result = fit(table(x=[1, 2], y=[3, 5]), "a*x + b")
    assert result["values"] == pytest.approx({"a": 2, "b": 1})
    assert result["errors"] == {"a": None, "b": None}


def test_a_formula_may_lack_constants_or_columns(table):
    path = table(x=[1, 2, 3], y=[2, 4, 9])
    assert fit(path, "2*x")["rss"] == pytest.approx(9)
    mean = fit(path, "m")
    assert mean["values"] == pytest.approx({"m": 5})
    assert "reads no column" in mean["log"]


def test_a_column_in_the_wrong_case_is_pointed_out(table):
    assert '"T" is fitted as a constant. The column is "t"' in fit(table(x=X, t=NOISE, y=X), "a*x + T")["log"]


def test_columns_go_by_name_or_symbol_and_others_may_have_gaps(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("N,T (K),notes,y\n1,2,,8\n2,3,5,13\n3,1,,9\n4,4,6,20\n")
    assert fit(path, "a*N + b*T_K")["values"] == pytest.approx({"a": 2, "b": 3})
    assert "data.missing" in call(path, "a*notes").stderr
    assert fit(path, "a*notes + b", "--set", "data.missing=drop")["values"] == pytest.approx({"a": 7, "b": -22})


def test_every_row_of_large_data_counts(table):
    x = np.linspace(0, 1, 30_000)
    y = 2 * x + 1 + np.random.default_rng(2).normal(size=len(x))
    assert list(fit(table(x=x, y=y), "a*x + b")["values"].values()) == pytest.approx(np.polyfit(x, y, 1), rel=1e-10)


def test_the_table_for_people_ends_with_the_fitted_formula(table):
    done = call(table(x=np.arange(7), y=2 / (np.arange(7) - 2.5)), "a/(x - b)")
    assert "standard error" in done.stdout
    assert "5 degrees of freedom" in done.stdout
    assert evaluated(done.stdout.splitlines()[-1].removeprefix("y = "), x=3) == pytest.approx(4)
    assert "pole between the rows, near x = 2.5" in done.stderr


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("a*(1-exp(-b*x)", [], 'character 3 of the formula: this "(" is never closed.\n  a*(1-exp(-b*x)\n    ^'),
        ("a*expp(x)", [], '"expp" is not a function'),
        ("2x", [], "an operator is missing"),
        ("y = a*x", [], "Give only its right side"),
        ("(" * 20000 + "x" + ")" * 20000, [], "nested more than"),
        ("+".join(f"b{i}" for i in range(33)), [], "33 constants, and the limit is 32"),
        ("a" + "+x" * 100, [], "the limit is 126"),
        ("a*y", ["--target", "y"], "reads the target"),
        ("a*x", ["--target", "z"], 'no column "z"'),
        ("a*log(x - 1)", [], "not finite on some rows, such as the one with x = 0.5"),
        ("a*x", ["--start", "b=1"], '"b" is not a constant'),
        ("a*x", ["--start", "a=one"], "not a finite number"),
        ("a*x", ["--start", "a=1,a=2"], "given twice"),
        ("a*x", ["--start", "1"], "NAME=VALUE"),
        ("a*x", ["--set", "seed=1"], "has no key"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_is_named(table, formula, options, message):
    done = call(table(x=X, y=X), formula, *options)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.skipif(not NIST.exists(), reason="NIST's data is not here")
def test_it_reaches_the_certified_values_of_nist():
    for name, case in json.loads((NIST / "certified.json").read_text()).items():
        names = [f"b{i + 1}" for i in range(len(case["start1"]))]
        start = ",".join(f"{n}={value!r}" for n, value in zip(names, case["start1"], strict=True))
        values = fit(NIST / f"{name}.csv", case["model"], "--start", start)["values"]
        assert [values[n] for n in names] == pytest.approx(case["certified"], rel=1e-6, abs=0), name


@pytest.mark.parametrize("origin", [2000, 2_459_000, 1.7e9])
@pytest.mark.parametrize("formula", ["a*sin(w*t + p) + c", "c + a*cos(2*pi*(t - t0)/P)"])
def test_a_wave_is_found_on_scattered_dates_far_from_zero(table, origin, formula):
    t = origin + np.sort(np.random.default_rng(2).uniform(0, 300, len(X)))
    result = fit(table(t=t, y=5 + 0.4 * np.sin(1.234 * (t - origin) + 1) + 0.03 * NOISE), formula)
    values = result["values"]
    assert result["status"] == "converged"
    assert (values["w"] if "w" in values else 2 * np.pi / values["P"]) == pytest.approx(1.234, abs=1e-3)
    assert evaluated(formula, t=t, **values) == pytest.approx(5 + 0.4 * np.sin(1.234 * (t - origin) + 1), abs=0.05)


def test_a_wave_on_a_grid_is_its_slowest_alias_unless_the_start_names_another(table):
    t = 1.7e9 + 600 * np.arange(len(X))
    path = table(t=t, y=np.sin(4e-4 * (t - t[0])) + 0.05 * NOISE)
    assert fit(path, "a*sin(2*pi*t/P + p)")["values"]["P"] == pytest.approx(2 * np.pi / 4e-4, rel=0.01)
    fast = 4e-4 + 2 * np.pi / 600
    assert fit(path, "a*sin(w*t + p)", "--start", f"w={fast}")["values"]["w"] == pytest.approx(fast, rel=1e-3)


@pytest.mark.parametrize("formula", ["a*exp(b*year)", "a*exp(b)**year", "a*exp(b*(year - 2000))", "exp(a + b*year)"])
def test_growth_is_found_over_calendar_years(table, formula):
    year = np.arange(2005.0, 2021)
    result = fit(table(year=year, y=40 * np.exp(0.3 * (year - 2005)) + NOISE[:16]), formula)
    assert (result["status"], result["values"]["b"]) == ("converged", pytest.approx(0.3, abs=1e-3))
    assert 0 < result["errors"]["a"] < np.inf


def test_a_constant_that_would_leave_float64_is_refused_with_the_way_out(table):
    t = 1.7e9 + X
    done = call(table(t=t, y=np.exp(0.3 * X)), "a*exp(b*t)")
    assert done.returncode == 2
    assert "Subtract an origin" in done.stderr


def test_error_bars_give_absolute_errors_a_covariance_and_chi_squared(table):
    sigma = 0.1 + 0.1 * X
    y = 9 * (1 - np.exp(-0.4 * X)) + sigma * NOISE / 2
    result = fit(table(x=X, s=sigma, y=y), "a*(1 - exp(-k*x))", "--set", "data.sigma=s")
    model = lambda x, a, k: a * (1 - np.exp(-k * x))  # noqa: E731
    values, covariance = curve_fit(model, X, y, [9, 0.4], sigma, absolute_sigma=True, xtol=1e-14, ftol=1e-14)
    assert np.array(result["covariance"]) == pytest.approx(covariance, rel=1e-4)
    assert result["chi2"] == pytest.approx(np.sum(((y - model(X, *values)) / sigma) ** 2))


def test_bounds_hold_and_the_other_constants_are_at_their_best(table):
    y = 3 * X**1.7 + NOISE
    path = table(x=X, y=y)
    result = fit(path, "a*x**b + c", "--bounds", "b=:1.5, a=0:", "--bounds", "c=-100:100")
    assert (result["status"], result["values"]["b"], result["errors"]["b"]) == ("converged", 1.5, None)
    assert [result["values"][name] for name in "ac"] == pytest.approx(np.polyfit(X**1.5, y, 1))
    assert '"b" is at its bound' in result["log"]
    assert fit(path, "a*x**b", "--bounds", "b=1:2")["values"] == pytest.approx(fit(path, "a*x**b")["values"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--bounds", "b=2"], "is not NAME=LOW:HIGH"),
        (["--bounds", "b=2:1"], "above the upper one"),
        (["--bounds", "q=0:1"], '"q" is not a constant'),
        (["--bounds", "b=0:1", "--start", "b=3"], "outside its bounds"),
    ],
)
def test_bounds_that_cannot_hold_are_refused(table, options, message):
    done = call(table(x=X, y=X), "a*x**b", *options)
    assert done.returncode == 2
    assert message in done.stderr


def test_each_loss_is_minimized(table):
    y = 3 * X**-2.5 * (1 + 0.05 * NOISE)
    values, _ = curve_fit(lambda x, a, b: a * x**b, X, y, [3, -2.5], sigma=y, xtol=1e-14, ftol=1e-14)
    assert list(fit(table(x=X, y=y), "a*x**b", "--set", "loss=relative")["values"].values()) == pytest.approx(values)

    y = 2 * X + 1 + 0.1 * NOISE
    y[[5, 60]] = 90, -999
    path = table(x=X, y=y)
    huber = fit(path, "a*x + b", "--set", "loss=huber", "--set", "huber_delta=0.15")
    best = least_squares(lambda c: np.polyval(c, X) - y, [2, 1], loss="huber", f_scale=0.15, xtol=1e-14, ftol=1e-14)
    assert (huber["status"], list(huber["values"].values())) == ("converged", pytest.approx(best.x, rel=1e-4))
    auto = fit(path, "a*x + b", "--set", "loss=auto")
    assert list(auto["values"].values()) == pytest.approx(np.polyfit(*np.delete([X, y], [5, 60], axis=1), 1))
    assert "line 7 (90), line 62 (-999)" in auto["log"]


def test_the_output_is_a_runs_folder_with_the_textbooks_interval(table, tmp_path):
    x, y, out = X[:9], 2 * X[:9] + NOISE[:9], tmp_path / "out"
    fit(table(x=x, y=y), "a + b*x", "--output", out)
    assert "already holds results" in call(tmp_path / "data.csv", "a*x", "--output", out).stderr
    assert "95% of new readings" in (out / "report.html").read_text()
    assert "x" in subprocess.check_output([GPSR, "export", out, "--format", "c"], text=True)
    printed = subprocess.check_output([GPSR, "predict", out, table(x=[4.0]), "--interval", "0.9"], text=True)
    value, lower, upper = map(float, printed.splitlines()[1].split(","))
    deviation = np.sqrt(np.sum((y - np.polyval(np.polyfit(x, y, 1), x)) ** 2) / 7)
    half = stats.t.ppf(0.95, 7) * deviation * np.sqrt(1 + 1 / 9 + (4 - x.mean()) ** 2 / (9 * x.var()))
    assert (value - lower, upper - value) == pytest.approx((half, half), rel=1e-9)


def test_sentinels_side_by_side_leave_no_correlation_behind(table):
    x = np.linspace(1, 10, 100)
    y = 5 * np.exp(-0.3 * x) + 1 + 0.05 * np.random.default_rng(0).normal(size=100)
    y[40:48] = -999
    done = call(table(x=x, y=y), "a*exp(-k*x) + c", "--set", "loss=auto")
    assert "deviation of 0.04" in done.stdout
    assert "correlated" not in done.stdout


def test_a_fit_that_fails_far_from_zero_names_an_origin(table):
    path = table(t=1.7e9 + 3600 * np.arange(20), y=np.exp(-np.arange(20) / 6))
    assert "write (t - 1700000000)" in call(path, "a + b*t + c*t**2 + d*t**3").stderr


def test_no_interval_is_given_without_a_spare_row(table, tmp_path):
    call(table(x=[1.0, 2.0], y=[3.0, 7.0]), "a*x + b", "--output", tmp_path / "out")
    done = subprocess.run(
        [GPSR, "predict", tmp_path / "out", tmp_path / "data.csv", "--interval", "0.9"], capture_output=True, text=True
    )
    assert (done.returncode, "the noise is unknown" in done.stderr) == (2, True)
