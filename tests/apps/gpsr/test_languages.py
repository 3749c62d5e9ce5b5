"""What must hold in every language. GPSR_EXPORTS names those to run: .ci/run asks for the slow excel and matlab."""

import datetime
import os
import re
import subprocess

import languages
import numpy as np
import pytest
from harness import GPSR
from languages import gpsr, predict, write_run, write_table

CHOSEN = os.environ.get("GPSR_EXPORTS", "sympy python c fortran").split()
PROGRAMS = ("python", "c", "fortran", "matlab", "excel")


def in_each(*names):
    return pytest.mark.parametrize("language", [getattr(languages, f"in_{name}") for name in names if name in CHOSEN])


@in_each("sympy", *PROGRAMS)
def test_every_function_gives_what_predict_does(tmp_path, language):
    table = write_table(tmp_path / "data.csv", {"a": [0.5], "b": [0.5], "c": [0.5], "y": [1]})
    known = gpsr("fit", table, "--formula", "nothing(a)", status=2).stderr
    names = re.search(r"The functions are (.*)\.", known)[1].split(", ")
    assert {"pow", "sin", "relu"} < set(names)
    terms = []
    for i, name in enumerate(names):
        refusal = subprocess.run([GPSR, "fit", table, "--formula", f"{name}(a)"], capture_output=True, text=True).stderr
        terms.append(f"{i + 1.5}*{name}({'a, c' if 'takes two' in refusal else 'a'})")
    # As a search would print them. Together they are too long to fit.
    halves = (terms[::2], [*terms[1::2], "Max(b, 0)", "Abs(b)*b**3"])
    fitted = [gpsr("fit", table, "--formula", " + ".join(half)).stdout for half in halves]
    run = write_run(tmp_path, " + ".join(text.splitlines()[-1].removeprefix("y = ") for text in fitted))
    random = np.random.default_rng(1)
    inputs = {"a": random.uniform(0.1, 0.9, 9), "b": random.uniform(-1, 1, 9), "c": random.uniform(0, 1, 9)}
    expected = predict(run, write_table(tmp_path / "data.csv", inputs))
    assert language(run, inputs) == pytest.approx(expected, rel=1e-14)


@in_each("sympy", *PROGRAMS)
def test_signs_and_powers_keep_their_order(tmp_path, language):
    terms = ["-a**2", "2**b**a", "(2**b)**a", "b*-a", "2**-b", "-2**b", "(-2)**b", "(-a)**3", "(-a)**b", "a/b/3"]
    terms += ["1/4/a", "a - -b", "real_root(-a*real_root(b - 9, 3), 3)", "1.2345678901234e-07*a", "0.1*pi", "(-2)**4"]
    run = write_run(tmp_path, " + ".join(f"({term})*{i + 2}" for i, term in enumerate(terms)))
    inputs = {"a": [1.5, -0.5, 0.25], "b": [2, 3, 1]}
    expected = predict(run, write_table(tmp_path / "data.csv", inputs))
    assert np.isfinite(expected).all()
    assert language(run, inputs) == pytest.approx(expected, rel=1e-14)


@in_each("sympy", *PROGRAMS)
def test_jumps_agree_on_both_sides_and_on_the_jump(tmp_path, language):
    terms = [
        "Heaviside(a)",
        "sign(a)",
        "floor(a)",
        "Mod(a, b)",
        "erf(a)",
        "1/(1 + exp(-(400*a)))",
        "floor(b/1e-10)/1e10",
    ]
    run = write_run(tmp_path, " + ".join(f"({term})*{i + 2}" for i, term in enumerate(terms)))
    inputs = {"a": [-2.5, -2.0, 0.0, 0.25, 3.0], "b": [2.0, 1.0, -1.5, -2.0, 1.5]}
    expected = predict(run, write_table(tmp_path / "data.csv", inputs))
    assert np.isfinite(expected).all()
    with np.errstate(over="ignore"):
        assert language(run, inputs) == pytest.approx(expected, rel=1e-9)


@in_each(*PROGRAMS)
def test_a_row_outside_a_domain_has_no_value_and_leaves_the_others_alone(tmp_path, language):
    formula = "Max(sqrt(a), 0) + Min(1, Abs(log(b))) + Abs(asin(c - 1)) + Max(2, acos(d - 1)) + Abs(e**1.5)"
    run = write_run(tmp_path, formula, symbols="abcde")
    inputs = dict(zip("abcde", np.where(np.eye(5, 6), -2.0, 1.0), strict=True))
    assert language(run, inputs) == pytest.approx([np.nan] * 5 + [4], nan_ok=True)


@in_each(*PROGRAMS)
def test_a_constant_takes_no_argument(tmp_path, language):
    assert language(write_run(tmp_path, "0.1"), {}) == [0.1]


@in_each(*PROGRAMS)
def test_any_symbol_and_any_column_name_is_safe(tmp_path, language):
    symbols = ["t", "T", "t_", "SIN", "Sqrt", "merge", "end", "double", "Inf", "within", "nthroot", "predict"]
    symbols += ["prediction", "predict_pow", "PREDICT_MAX", "gpsr_model", "_array", "_1", "xp", "np", "A2", "y", "a"]
    symbols += ["n" * 63, "N" * 63, "n" * 70 + "1", "n" * 70 + "2"]
    marks = ["\"'\n%}\nend", "! &", "*/ \\", '\r"""', "масса" * 40, "... %{"]
    variables = [{"column": marks[i % len(marks)] + name, "symbol": name} for i, name in enumerate(symbols)]
    total = "*".join(f"{symbol}**{1 + i / 100}" for i, symbol in enumerate(symbols))
    run = write_run(tmp_path, f"sin(sqrt(Max(real_root({total}, 3), 0)))", variables=variables, target=marks[0])
    values = np.random.default_rng(3).uniform(0.8, 1.2, (len(symbols), 2))
    expected = np.sin(np.prod(values ** (1 + np.arange(len(symbols))[:, None] / 100), axis=0) ** (1 / 6))
    assert language(run, dict(zip(symbols, values, strict=True))) == pytest.approx(expected, rel=1e-13)


ODD_CATEGORY = 'it\'s "Old"\n\\ %d'
KINDS = [
    {"column": "day", "symbol": "day", "kind": "date", "reference": "2023-12-01"},
    {"column": "kind", "symbol": "kind_elm", "kind": "category", "reference": "Elm"},
    {"column": "kind", "symbol": "kind_odd", "kind": "category", "reference": ODD_CATEGORY},
    {"column": "at", "symbol": "at", "kind": "time"},
    {"column": "lid", "symbol": "lid", "kind": "boolean"},
    {"column": "born", "symbol": "born", "kind": "date", "reference": "1850-01-01"},
]
OF_KINDS = "2*day + 10*kind_elm - 20*kind_odd + 60/at + 100*lid + born"
DAYS = [datetime.datetime(2023, 12, 2, 12), datetime.datetime(2024, 12, 1), datetime.datetime(2023, 11, 30)]
AGES = [(day - datetime.datetime(1850, 1, 1)) / datetime.timedelta(days=1) for day in DAYS]
EXPECTED = np.array([114, 714, 98 + 1 / 60]) + AGES


@in_each("python", "matlab", "excel")
@pytest.mark.parametrize("as_text", [False, True])
def test_dates_times_booleans_and_categories_are_read_as_a_table_has_them(tmp_path, language, as_text):
    columns = {
        "day": ["2023-12-02T12:00:00", "2024-12-01", "2023-11-30"] if as_text else DAYS,
        "kind": [" ELM", ODD_CATEGORY, "elms"],
        "at": ["0:01", "00:00:30", "01:00"] if as_text else [datetime.timedelta(seconds=s) for s in (60, 30, 3600)],
        "lid": ["Yes", "no", "true"] if as_text else [True, False, True],
        "born": DAYS,
    }
    run = write_run(tmp_path, OF_KINDS, variables=KINDS)
    assert language(run, columns) == pytest.approx(EXPECTED, rel=1e-13)


@in_each(*PROGRAMS)
def test_an_indicator_alone_is_a_number(tmp_path, language):
    takes_numbers = language in (languages.in_c, languages.in_fortran)
    run = write_run(tmp_path, "kind_odd", variables=KINDS[2:3])
    assert language(run, {"kind": [1, 0] if takes_numbers else [ODD_CATEGORY, "elm"]}) == [1, 0]
