"""`gpsr predict`, and each export run in its own language against it."""

import datetime
import json
import re

import numpy as np
import pandas as pd
import pytest
from languages import export, gpsr, in_c, in_fortran, in_python, in_sympy, predict, write_run, write_table

HOSTILE = [
    "<script>",
    "=1+1",
    "a_b%&",
    "*/",
    "back\\",
    'q"??/',
    "int",
    "np",
    "M_E",
    "pi",
    "lambda",
    "x1",
    "x10",
    "µ (m)",
]


@pytest.mark.parametrize(
    ("formula", "value", "latex"),
    [
        ("(-2)**c", 4, r"\left(-2\right)^{c}"),
        ("-c**c", -4, r"-c^{c}"),
        ("a - (b - c)", 6, r"a - \left(b - c\right)"),
        ("a/(b*c)", 1, r"\frac{a}{b \, c}"),
        ("a/(b/c)", 4, r"\frac{a}{\frac{b}{c}}"),
        ("(c**3)**c", 64, r"\left(c^{3}\right)^{c}"),
        ("sign(-a)*Abs(-a)**(1/3)", -2, r"\sqrt[3]{-a}"),
        ("real_root(-a, 3)**c", 4, r"\left(\sqrt[3]{-a}\right)^{c}"),
        ("1/4*c**(-1)*(-3)", -0.375, r"\frac{1}{4} \, c^{-1} \, \left(-3\right)"),
        ("2.5e-07*(a + b)*2", 6e-6, r"2.5 \times 10^{-7} \, \left(a + b\right) \cdot 2"),
        ("cos(pi*c)**2", 1, r"\left(\cos\left(\pi \, c\right)\right)^{2}"),
        ("7", 7, "7"),
    ],
)
def test_every_export_keeps_signs_and_precedence(tmp_path, formula, value, latex):
    run = write_run(tmp_path, formula)
    row = {"a": [8], "b": [4], "c": [2]}
    inputs = {name: row[name] for name in row if re.search(rf"\b{name}\b", formula)}
    assert predict(run, write_table(tmp_path / "data.csv", row)) == pytest.approx([value], rel=1e-15)
    for language in (in_python, in_c, in_fortran, in_sympy):
        assert language(run, inputs) == pytest.approx([value], rel=1e-15), language.__name__
    assert export(run, "latex") == f"y = {latex}\n"


def test_no_export_hides_an_invalid_value(tmp_path):
    run = write_run(tmp_path, "Max(sqrt(a), 0)")
    inputs = {"a": [4, -1]}
    table = write_table(tmp_path / "data.csv", inputs)
    assert "data.csv:3: the formula is not finite" in gpsr("predict", run, table).stderr
    for values in (predict(run, table), in_python(run, inputs), in_c(run, inputs)):
        assert values == pytest.approx([2, np.nan], nan_ok=True)


def test_hostile_column_names_stay_text(tmp_path):
    columns = dict(zip(HOSTILE, np.random.default_rng(2).uniform(1, 2, (len(HOSTILE), 20)), strict=True))
    table = write_table(tmp_path / "data.csv", columns | {"*/ y\\": columns["np"]})
    gpsr("run", table, "--output", tmp_path / "run", "--set", "stop.generations=1", "--set", "device=cpu")
    result = json.loads((tmp_path / "run" / "result.json").read_text(encoding="utf-8"))
    inputs = {variable["symbol"]: columns[variable["column"]] for variable in result["variables"]}
    formula = " + ".join(f"{i + 2}*{symbol}" for i, symbol in enumerate(inputs))
    run = write_run(tmp_path, formula, variables=result["variables"], target=result["target"])

    expected = np.arange(2, len(HOSTILE) + 2) @ np.array(list(columns.values()))
    assert predict(run, table) == pytest.approx(expected, rel=1e-14)
    for language in (in_python, in_c, in_sympy):
        assert language(run, inputs) == pytest.approx(expected, rel=1e-14), language.__name__
    latex = export(run, "latex")
    assert latex.isascii()
    assert latex.startswith(r"\textrm{*/ y\textbackslash{}} = 2 \, \textrm{\textless{}script\textgreater{}} + ")
    for name in (r"\textrm{=1+1}", r"\textrm{a\_b\%\&}", r"M_{E}", r"\textrm{pi}", r"\lambda", "x_{1} ", "x_{10}"):
        assert name in latex


def test_predictions_give_each_stored_mse_again(tmp_path):
    x = np.linspace(-27, 27, 55)
    table = write_table(tmp_path / "data.csv", {"T (K)": x, "y": np.cbrt(x)})
    run = tmp_path / "run"
    options = ['functions=["+", "*", "cbrt"]', "stop.generations=20", "seed=1", "device=cpu"]
    gpsr("run", table, "--output", run, *(part for option in options for part in ("--set", option)))
    for row in json.loads((run / "result.json").read_text())["front"]:
        mse = np.mean((predict(run, table, "--complexity", row["complexity"]) - np.cbrt(x)) ** 2)
        assert mse == pytest.approx(row["mse"], rel=1e-9, abs=1e-28)
    for language in (in_python, in_c, in_sympy):
        assert language(run, {"T_K": [-8]}) == pytest.approx([-2])


def python_function(run):
    module = {}
    exec(export(run, "python"), module)
    return module["predict"]


class Tensor:
    """As strict as PyTorch's: its functions take no plain number, and NumPy may not copy it."""

    def __init__(self, values):
        self.values = values

    def __dlpack__(self):
        raise AssertionError("the gradient is lost")

    __array__ = __dlpack__

    def __mul__(self, other):
        return Tensor(self.values * getattr(other, "values", other))

    def __pow__(self, other):
        return Tensor(self.values**other)


class TensorModule:
    asarray = Tensor

    def __getattr__(self, name):
        if name == "cbrt":
            raise AttributeError(name)
        return lambda *tensors: Tensor(getattr(np, name)(*(tensor.values for tensor in tensors)))


def test_python_computes_with_the_array_module_that_it_is_given(tmp_path):
    function = python_function(write_run(tmp_path, "real_root(a, 3)*Min(b, 2)*cos(2*pi)"))
    assert function(Tensor(np.array([-8, 27])), [1, 5], xp=TensorModule()).values == pytest.approx([-2, 6])
    assert function(b=[1, 5], a=[-8, 27]) == pytest.approx([-2, 6])


def test_a_python_argument_may_be_named_as_the_array_module_is(tmp_path):
    function = python_function(write_run(tmp_path, "sqrt(xp) - xp_", symbols=["xp", "xp_"]))
    assert function(xp=9, xp_=1) == function(9, 1, xp__=np) == 2


NOON = datetime.datetime(2023, 12, 2, 12)


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        ("date", "2023-12-02T12:00:00", 1.5),
        ("date", ["2023-12-02T14:00:00+02:00", " 2023-11-30", "", None], [1.5, -1, np.nan, np.nan]),
        ("date", [NOON, NOON.date()], [1.5, 1]),
        *(("date", np.array([NOON, "NaT"], f"datetime64[{unit}]"), [1.5, np.nan]) for unit in ("h", "s", "ns")),
        ("date", np.array([[NOON]], "datetime64[D]"), [[1]]),
        ("date", pd.Series([NOON, None]).dt.tz_localize("Etc/GMT-6"), [1.25, np.nan]),
        ("date", [1.5], [1.5]),
        ("time", ["9:30", "00:01:02.5"], [34200, 62.5]),
        ("time", [datetime.time(0, 1, 2, 500000), datetime.timedelta(hours=1)], [62.5, 3600]),
        ("time", pd.to_timedelta(["1h", None]).as_unit("ns"), [3600, np.nan]),
        ("boolean", [True, "No", " TRUE", False], [1, 0, 1, 0]),
        ("boolean", pd.Series([True, None], dtype="boolean"), [1, np.nan]),
    ],
)
def test_python_takes_a_column_in_each_of_its_usual_types(tmp_path, kind, cells, expected):
    variables = [{"column": "a", "symbol": "a", "kind": kind, "reference": "2023-12-01"}]
    np.testing.assert_allclose(python_function(write_run(tmp_path, "a", variables=variables))(cells), expected)


@pytest.mark.parametrize("kind", ["date", "time", "boolean"])
def test_python_refuses_a_cell_of_another_kind(tmp_path, kind):
    variables = [{"column": "a", "symbol": "a", "kind": kind, "reference": "2023-12-01"}]
    with pytest.raises(ValueError, match="soon"):
        python_function(write_run(tmp_path, "a", variables=variables))(["soon"])


def test_the_exports_that_take_numbers_say_what_they_mean(tmp_path):
    variables = [{"column": "day", "symbol": "day", "kind": "date", "reference": "2023-12-01"}]
    run = write_run(tmp_path, "2*day", variables=variables)
    for language in ("c", "fortran"):
        assert 'day is the column "day": days since 2023-12-01.' in export(run, language)
    for language in ("sympy", "latex"):
        assert "days since 2023-12-01" in gpsr("export", run, "--format", language).stderr


def test_a_cell_formula_stands_alone_and_the_log_names_its_cells(tmp_path):
    done = gpsr("export", write_run(tmp_path, "-x1**2/x27", symbols=[f"x{i}" for i in range(30)]), "--format", "excel")
    assert done.stdout == "=-(B2^2)/AB2\n"
    assert done.stderr == 'B2 is the column "x1"\nAB2 is the column "x27"\n'


def test_a_formula_beyond_the_limits_of_excel_is_refused(tmp_path):
    run = write_run(tmp_path, "sin(" * 64 + "a" + ")" * 64, "sin(" * 65 + "a" + ")" * 65, "a" + " + a" * 1700)
    assert export(run, "excel", "--complexity", 1).count("SIN") == 64
    assert "nests 65 functions" in gpsr("export", run, "--format", "excel", "--complexity", 2, status=2).stderr
    assert "Excel takes 8192" in gpsr("export", run, "--format", "excel", status=2).stderr


def test_predict_finds_columns_by_name_and_needs_no_others(tmp_path):
    run = write_run(tmp_path, "1", "a - c")
    assert predict(run, write_table(tmp_path / "data.csv", {"c": [1, 2], "note": ["x", ""], "a": [5, 9]})) == [4, 7]
    lacking = write_table(tmp_path / "lacking.csv", {"a": [5], "b": [1]})
    assert 'no column "c"' in gpsr("predict", run, lacking, status=2).stderr
    assert predict(run, lacking, "--complexity", 1) == [1]


def test_a_row_with_a_gap_keeps_its_place(tmp_path):
    table = write_table(tmp_path / "data.csv", {"a": [1, "NA", 3], "b": [1, 1, 1]})
    assert 'data.csv:3: column "a"' in gpsr("predict", write_run(tmp_path, "a"), table, status=2).stderr
    expected = pytest.approx([1, np.nan, 3], nan_ok=True)
    assert predict(tmp_path, table, "--set", "data.missing=drop") == expected
    assert predict(write_run(tmp_path, "a", config={"data": {"missing": "drop"}}), table) == expected


def test_the_config_of_the_run_settles_only_a_file_with_two_readings(tmp_path):
    run = write_run(tmp_path, "a + b", config={"data": {"separator": ";", "decimal": ","}})
    table = tmp_path / "data.csv"
    for text in ("a;b\n1,234;2\n", "a,b\n1.234,2\n"):
        table.write_text(text)
        assert predict(run, table) == [3.234]


def test_a_bad_request_is_named(tmp_path):
    def refusal(*options):
        return gpsr("export", tmp_path, *options, status=2).stderr

    assert "result.json does not exist" in refusal("--format", "c")
    write_run(tmp_path, "a", "a*b")
    assert "is not sympy, python, c, fortran, matlab, excel or latex" in refusal("--format", "cobol")
    assert "no formula of complexity 9. It has 1, 2." in refusal("--format", "c", "--complexity", 9)
    write_run(tmp_path, "a", format_version=2)
    assert "Use a newer gpsr" in refusal("--format", "c")
    write_run(tmp_path, "a", variables=[3])
    assert "not the result of a run" in refusal("--format", "c")
    write_run(tmp_path, "exit(1)")
    assert "result.json: character 1" in refusal("--format", "sympy")
