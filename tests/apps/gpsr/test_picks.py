"""Whole searches on data as a lab has it. tests/engine/finish tests the pick itself, on fixed candidates."""

import re

import numpy as np
import pytest

NUMBER = r"-?[\d.]+(e[+-]\d+)?"
LONG = {"stop.generations": 100}


def shape(result):
    return re.sub(NUMBER, "c", result["best"]["expression"])


def test_rounding_to_six_digits_is_proportional_noise_and_earns_no_term(lab):
    n, v = np.random.default_rng(2).uniform([[0.1], [0.001]], [[2], [0.05]], (2, 60))
    result = lab.search({"n": n, "v": v, "y": [float(f"{p:.6g}") for p in 8314.462 * n / v]})
    assert shape(result) == "c*n/v"
    assert "proportional" in result["noise"]["summary"]


@pytest.mark.parametrize("rows", [15, 200])
def test_pure_noise_gives_a_constant(lab, rows):
    columns = dict(zip("abcy", np.random.default_rng(1).normal(size=(4, rows)), strict=True))
    assert shape(lab.search(columns, LONG)) == "c"


def test_a_starting_formula_may_use_a_columns_name_and_competes_for_the_pick(lab):
    columns = {"S": [0.5, 1, 2, 5, 10, 20], "y": [2.9, 4.4, 6.8, 9.0, 10.7, 11.2]}
    assert shape(lab.search(columns, {"initialization.formulas": ["12*S/(S + 1.7)"]})) == "c*S_/(S_ + c)"


def test_growth_over_the_years_is_found_though_it_overflows_float32(lab):
    year = np.arange(1990, 2025)
    assert shape(lab.search({"year": year, "y": 1000 * np.exp(0.05 * (year - 1990))}, LONG)) == "c*exp(c*year)"


def test_a_law_is_found_though_it_has_no_value_in_the_corners_of_the_data(lab):
    b, gap = np.random.default_rng(1).uniform(0.1, 3, (2, 100))
    assert shape(lab.search({"a": b + gap, "b": b, "y": 2.5 * np.sqrt(gap)}, LONG)) == "c*sqrt(a - b)"
