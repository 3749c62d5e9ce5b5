"""Exports of a model whose constants are each group's own, and what their comments say of classes and units."""

import re

import languages
import numpy as np
import pytest
import sympy
from languages import export, gpsr, predict, write_run, write_table
from test_languages import PROGRAMS, in_each

NAMES = ["7", "007.50", "0.01", "10", "Oak", "oak tree", "o*", "1-3", "=1+1", "Ёлка", "12345678901234567890"]
ODD_NAMES = ['it\'s "Old"\n\\ %d??/', "масса, " * 30 + "end"]


def grouped_run(folder, groups, formula="top*a/(k + a)", own=("top", "k"), column="batch"):
    random = np.random.default_rng(1)
    row = {"expression": formula, "per_group": {name: list(random.uniform(-9, 9, len(groups))) for name in own}}
    return write_run(folder, formula, symbols="a", best=row, groups=groups, config={"data": {"group": column}})


def check(language, run, groups, column="batch"):
    inputs = {"a": np.linspace(1, 2, len(groups)), column: groups}
    expected = predict(run, write_table(run / "data.csv", inputs))
    assert np.isfinite(expected).all()
    assert language(run, inputs) == pytest.approx(expected, rel=1e-12)


@in_each(*PROGRAMS)
@pytest.mark.parametrize("names", [NAMES, NAMES + ODD_NAMES])
def test_each_group_gets_its_own_values(tmp_path, language, names):
    check(language, grouped_run(tmp_path, names), [*names[::-1], " OAK ", "7.5"])


@in_each(*PROGRAMS)
def test_two_hundred_numbered_groups(tmp_path, language):
    run = grouped_run(tmp_path, [str(i) for i in range(200)])
    takes_text = language in (languages.in_c, languages.in_fortran)
    check(language, run, [str(float(i)) if takes_text else float(i) for i in range(200)])


@in_each("python", "c", "fortran", "matlab")
def test_numbers_in_text_match_by_value(tmp_path, language):
    check(language, grouped_run(tmp_path, NAMES), ["7.0", "07", "1E1", ".01"])


@in_each(*PROGRAMS)
def test_an_unknown_group_gets_no_value(tmp_path, language):
    run = grouped_run(tmp_path, NAMES)
    unknown = ["elm", "oa", "oaks", "*", "", "8", "1-2", "1_0", "0xA", "7 7", "12345678901234567891"]
    if language is languages.in_python:
        for name in unknown:
            with pytest.raises(ValueError, match="has not seen"):
                language(run, {"a": [1], "batch": [name]})
    else:
        values = language(run, {"a": [1.0] * (1 + len(unknown)), "batch": ["oak", *unknown]})
        assert list(np.isnan(values)) == [False] + [True] * len(unknown)


@in_each(*PROGRAMS)
@pytest.mark.parametrize("column", ["Double", "end", "predict_group"])
def test_the_names_of_constants_and_of_the_group_are_safe(tmp_path, language, column):
    own = ("double", "predict_group_table", "RAND_MAX", "np")
    check(language, grouped_run(tmp_path, ["u", "v"], "a*" + "*".join(own), own, column), ["v", "u"], column)


@in_each(*PROGRAMS)
def test_a_formula_may_read_nothing_but_its_group(tmp_path, language):
    run = grouped_run(tmp_path, ["u", "v"], "top", ["top"])
    inputs = {"a": [1, 1]} if language is languages.in_excel else {}
    inputs["batch"] = ["v", "u"]
    assert language(run, inputs) == pytest.approx(predict(run, write_table(tmp_path / "data.csv", inputs)))


def test_excel_gets_a_table_only_where_the_formula_cannot_hold_it(tmp_path):
    assert len(export(grouped_run(tmp_path, NAMES), "excel").splitlines()) == 1
    done = gpsr("export", grouped_run(tmp_path, [f"well {i}" for i in range(200)]), "--format", "excel")
    assert len(done.stdout.splitlines()) == 201
    assert "a sheet named groups" in done.stderr


def test_sympy_and_latex_list_the_values_in_their_notes(tmp_path):
    run = grouped_run(tmp_path, ["u", "v"], "c1*a/(k + a)", ("c1", "k"))
    for language in ("latex", "sympy"):
        done = gpsr("export", run, "--format", language)
        c1, k = map(float, re.search(r'For "v": c1 = (\S+), k = (\S+)', done.stderr).groups())
        assert ("c_{1}" in done.stdout) == (language == "latex")
    expected = predict(run, write_table(tmp_path / "data.csv", {"a": [3], "batch": ["v"]}))
    assert [float(sympy.sympify(done.stdout).subs({"a": 3, "c1": c1, "k": k}))] == pytest.approx(expected)


@pytest.mark.parametrize("language", ["sympy", "latex", *PROGRAMS])
def test_an_export_names_the_class_and_the_units(tmp_path, language):
    variables = [{"column": "a", "symbol": "a", "unit": "km/h"}]
    done = gpsr(
        "export",
        write_run(tmp_path, "1/(1 + exp(-a))", variables=variables, classes=["dead", "alive"], target_unit="1"),
        "--format",
        language,
    )
    assert 'the chance of "alive"' in done.stdout + done.stderr
    assert '"a" is in "km/h"' in done.stdout + done.stderr
