"""Tables that are too wide or too long for all of a run to see all of them."""

import os
import resource

import numpy as np
import pytest
from harness import predict


def write(lab, names, table):
    np.savetxt(lab.folder / "data.csv", table, "%.9g", ",", header=",".join([*names, "y"]), comments="")


def test_screening_keeps_a_weak_input_a_pure_product_and_any_that_a_formula_names(lab):
    table = np.random.default_rng(1).uniform(-1, 1, (1000, 3001))
    table[:, -1] = 30 * table[:, 2999] + table[:, 7] * table[:, 1500] + 0.3 * table[:, 2000]
    table[range(3), range(30, 33)] = np.nan
    write(lab, [f"v{i}_" for i in range(3000)], table)
    settings = {
        "stop.generations": 1,
        "data.missing": "drop",
        "initialization.formulas": [" + ".join(f"v{i}_" for i in range(20, 26))],
    }
    result = lab.run(settings)
    inputs = [variable["column"] for variable in result["variables"]]
    assert {f"v{i}_" for i in (7, 1500, 2000, 2999, *range(20, 26))} <= set(inputs)
    assert 500 <= len(inputs) <= 507
    assert "Of 3000 inputs" in result["warnings"][0]
    assert lab.run(settings | {"stop.generations": 2}, "--resume")["data_hash"] == result["data_hash"]

    named = [f"v{i}_" for i in range(100, 700)]
    assert len(lab.run({"stop.generations": 1, "data.inputs": named}, output="named")["variables"]) == 600


@pytest.fixture
def long_table():
    table = np.random.default_rng(1).uniform(1, 2, (400_000, 3)).round(6)
    table[:, 2] = 3 * table[:, 0]
    return table


def test_the_pick_of_a_sample_is_measured_on_every_row(lab, long_table):
    long_table[:, 2] += np.random.default_rng(2).normal(0, 0.1, len(long_table)).round(6)
    write(lab, "ab", long_table)
    result = lab.run({"stop.generations": 3, "stop.seconds": 8})
    assert "of the 400000 rows" in result["warnings"][0]
    values = predict(result, result["best"], dict(zip("aby", long_table.T, strict=True)))
    assert result["best"]["mse"] == pytest.approx(np.mean((values - long_table[:, 2]) ** 2), rel=1e-9)
    assert result["rows"] == 400_000


def test_a_law_is_not_exact_if_a_row_outside_the_sample_breaks_it(lab, long_table):
    settings = {"stop.generations": 3, "stop.seconds": 2}
    write(lab, "ab", long_table)
    assert lab.run(settings)["stopped_by"] == "exact"
    long_table[123_456, 2] += 0.01
    write(lab, "ab", long_table)
    assert lab.run(settings, output="broken")["stopped_by"] != "exact"


def test_a_bad_reading_in_the_sample_is_named_by_its_own_line(lab, long_table):
    long_table[:, 2] += np.random.default_rng(2).normal(0, 0.1, len(long_table)).round(6)
    long_table[::5000, 2] = -999
    write(lab, "ab", long_table)
    lines = [
        reading["line"] for reading in lab.run({"stop.generations": 3, "stop.seconds": 8})["noise"]["bad_readings"]
    ]
    assert lines
    assert all(line % 5000 == 2 for line in lines)


def test_a_table_that_will_not_fit_in_memory_is_refused_before_it_is_read(lab):
    (lab.folder / "data.csv").write_text("x,y\n" + "1,2\n" * 5000)
    os.truncate(lab.folder / "data.csv", 2**30)
    process = lab.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)))
    lab.finish(process, 2)
    assert "MB of memory" in lab.log
