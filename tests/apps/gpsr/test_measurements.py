"""What a run says of measured data: its noise, its errors, its alternatives and its intervals."""

import fcntl
import io
import json
import os
import pty
import re
import struct
import subprocess
import termios
from xml.etree import ElementTree

import numpy as np
import pytest
from harness import GPSR, ROOT, noisy_waves, recompute

X = np.linspace(0.5, 20, 40)
DIAGNOSED = {"stop.generations": 70}  # The search's own noise is first diagnosed after 60.


def noise(size, seed=1, rows=None):
    return size * np.random.default_rng(seed).normal(size=rows or len(X))


def saturation(x):
    return 41 * x / (x + 3.7)


def predict(lab, columns, *options, run="out"):
    lab.write(columns, "new.csv")
    done = subprocess.run([GPSR, "predict", run, "new.csv", *options], cwd=lab.folder, capture_output=True, text=True)
    lab.log = done.stderr
    return np.genfromtxt(io.StringIO(done.stdout), delimiter=",", names=True, ndmin=1) if done.stdout else None


def test_a_column_of_error_bars_is_no_input_and_is_taken_at_its_word(lab):
    sigma = 0.2 + 0.05 * X
    y = 2.37 * X + 5.1 + noise(sigma / 3)
    result = lab.search({"x": X, "y": y, "err": sigma}, {"data.sigma": "err"})
    values, covariance = np.polyfit(X, y, 1, w=1 / sigma, cov="unscaled")
    assert [variable["column"] for variable in result["variables"]] == ["x"]
    best = result["best"]
    assert best["form"] == "c1*x + c2"
    assert [p["value"] for p in best["parameters"].values()] == pytest.approx(values, rel=1e-5)
    assert [p["standard_error"] for p in best["parameters"].values()] == pytest.approx(np.sqrt(np.diag(covariance)))
    assert best["chi2"] == pytest.approx(np.sum(((y - np.polyval(values, X)) / sigma) ** 2), rel=1e-6)
    assert all("chi2" in model for model in result["front"])

    band = predict(lab, {"x": [10, 10], "err": [0.1, 50]}, "--interval", "0.95")
    assert band["upper"][1] - band["prediction"][1] == pytest.approx(1.96 * 50, rel=1e-3)
    assert band["upper"][0] - band["prediction"][0] < 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"data.sigma": "err"}, 'data.csv:3: column "err" holds the standard deviation 0'),
        ({"data.sigma": -1}, '"data.sigma" must be'),
        ({"data.sigma": "error"}, 'no column "error"'),
        ({"data.sigma": 1, "data.weights": "err"}, "Keep one"),
        ({"data.sigma": 1, "loss": "relative"}, "Keep one"),
        ({"pick": "validation"}, "no rows are held out"),
        ({"initialization.formulas": ["a*tme"]}, 'Did you mean "time"'),
    ],
)
def test_settings_that_cannot_work_are_refused(lab, settings, message):
    lab.write({"time": [1, 2, 3], "err": [1, 0, 1], "y": [2, 4, 7]})
    assert message in lab.refuse(settings)


@pytest.mark.parametrize(("name", "warns"), [("y_err", True), ("SD (mm)", True), ("n", False), ("inv_err", False)])
def test_weights_that_are_named_like_error_bars_get_a_warning(lab, name, warns):
    result = lab.search({"x": X, "y": 2 * X, name: 1 + X}, {"data.weights": name})
    assert any("data.sigma" in warning for warning in result["warnings"]) == warns


def test_error_bars_that_are_too_small_get_a_warning(lab):
    result = lab.search({"x": X, "y": 2.37 * X + noise(1)}, {"data.sigma": 0.1, "limits.size": 5})
    assert any("chi-squared" in warning for warning in result["warnings"])


def test_a_bad_reading_is_named_by_its_line_in_the_file_as_saved(lab):
    y = saturation(X) + noise(0.3)
    y[[6, 30]] = -999, 120
    rows = [f"{x},{'' if i == 2 else value}" for i, (x, value) in enumerate(zip(X, y, strict=True))]
    (lab.folder / "data.csv").write_text("\n".join(["Rig 4", "", "x,y", *rows]) + "\n")
    result = lab.run({"data.missing": "drop"})
    assert result["noise"]["bad_readings"] == [{"line": 10, "value": -999}, {"line": 34, "value": 120}]
    assert "line 10 (-999), line 34 (120)" in lab.log
    assert recompute(result["best"], x=X) == pytest.approx(saturation(X), abs=0.3)
    assert lab.run({"data.missing": "drop", "loss": "squared"}, output="obeyed")["noise"]["bad_readings"] == []


@pytest.mark.parametrize("dropouts", [range(5, 100, 12), [99]])
def test_sentinels_are_named_however_regular_and_among_the_rows_held_out(lab, dropouts):
    x = 1 + 0.05 * np.arange(100)
    y = 3 * x**2 + noise(0.3, rows=100)
    y[list(dropouts)] = -999
    held_out = {"data.validation": 0.3, "data.validation_rows": "random" if len(dropouts) > 1 else "last"}
    lab.write({"x": x, "y": y})
    result = lab.run(DIAGNOSED | held_out)
    assert result["noise"]["bad_readings"] == [{"line": row + 2, "value": -999} for row in dropouts]
    assert result["best"]["validation_r2"] > 0.99
    assert not any("validation" in warning for warning in result["warnings"])


def test_a_run_of_sentinels_is_no_step_and_no_correlation(lab):
    x = np.linspace(1, 10, 100)
    y = 5 * np.exp(-0.3 * x) + 1 + noise(0.05, rows=100)
    y[94:] = -999
    result = lab.search({"x": x, "y": y}, DIAGNOSED)
    assert [reading["line"] for reading in result["noise"]["bad_readings"]] == list(range(96, 102))
    assert result["noise"]["correlation"] == 0


def test_counts_that_are_mostly_zero_keep_their_signal(lab):
    x = np.arange(60)
    result = lab.search({"x": x, "y": np.random.default_rng(4).poisson(30 * np.exp(-x / 4))}, DIAGNOSED)
    assert result["noise"]["bad_readings"] == []
    means = 30 * np.exp(-x / 4)
    assert (abs(recompute(result["best"], x=x) - means) < 3 * np.sqrt(means) + 0.1).all()


def test_a_constant_for_each_value_of_the_target_is_no_exact_law(lab):
    result = lab.search({"x": np.arange(10), "y": [0] * 7 + [1.1, 2.9, 5.2]}, DIAGNOSED)
    assert result["stopped_by"] == "generations"


def test_the_search_itself_goes_on_without_a_sentinel(lab):
    columns = noisy_waves(120)
    columns["y"][17] = 9.9e37
    result = lab.search(columns, {"stop.generations": 200})
    losses = [float(row["best_loss"]) for row in lab.rows("history.csv")]
    assert losses[59] > 1e20
    assert losses[-1] < 0.01
    assert result["best"]["r2"] > 0.99


@pytest.mark.parametrize("first", [59, 60, 65])
def test_a_resume_around_a_diagnosis_equals_the_unbroken_run(lab, first):
    lab.write({"x": X, "y": 3 * np.exp(0.4 * X) * (1 + noise(0.05))})
    lab.run({"stop.generations": first})
    resumed, unbroken = lab.run(DIAGNOSED, "--resume"), lab.run(DIAGNOSED, output="unbroken")
    assert "proportional" in unbroken["noise"]["summary"]
    assert (resumed["front"], resumed["evaluations"]) == (unbroken["front"], unbroken["evaluations"])


def test_a_limit_on_the_mse_keeps_its_meaning_under_proportional_noise(lab):
    y = 3 * np.exp(0.4 * X) * (1 + noise(0.05))
    lab.write({"x": X, "y": y})
    result = lab.run(DIAGNOSED | {"stop.mse": 10, "limits.size": 8})
    assert float(lab.rows("history.csv")[-1]["best_loss"]) < 10
    assert result["stopped_by"] == "generations"


def test_alternatives_are_weighed_and_a_tie_is_said(lab):
    result = lab.search({"x": X[10:20], "y": saturation(X[10:20]) + noise(0.3, rows=10)})
    weights = [model["weight"] for model in [result["best"], *result["alternatives"]]]
    assert weights == sorted(weights, reverse=True)
    assert sum(weights) == pytest.approx(1)
    assert len({model["form"] for model in result["alternatives"]}) == len(weights) - 1 > 3
    assert any("cannot tell" in warning for warning in result["warnings"])


def test_intervals_cover_new_readings_and_open_up_beyond_the_data(lab):
    shares = []
    for seed in range(8):
        lab.write({"x": X, "y": saturation(X) + noise(0.8, seed)})
        lab.run({"stop.generations": 5}, "--overwrite")
        x = np.repeat(X, 25)
        band, readings = predict(lab, {"x": x}, "--interval", "0.9"), saturation(x) + noise(0.8, 99, len(x))
        shares.append(np.mean((band["lower"] <= readings) & (readings <= band["upper"])))
    assert "warning" not in lab.log
    assert np.mean(shares) == pytest.approx(0.9, abs=0.04)

    lab.search({"x": X[10:20], "y": saturation(X[10:20]) + noise(0.3, rows=10)}, output="few")
    band = predict(lab, {"x": [7, 40]}, "--interval", "0.95", run="few")
    widths = band["upper"] - band["lower"]
    assert widths[1] > 10 * widths[0]
    assert band["lower"][1] < saturation(40) < band["upper"][1]
    assert 'new.csv:3: "x" is 40, outside' in lab.log


def test_an_interval_needs_a_level_and_stored_errors(lab):
    lab.search({"x": X, "y": 2.37 * X + noise(1)})
    assert predict(lab, {"x": [1]}, "--interval", "95") is None
    assert "between 0 and 1" in lab.log
    old = ROOT / "tests/fixtures/format-1"
    done = subprocess.run([GPSR, "predict", old, old / "data.csv", "--interval=0.9"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "stored no errors" in done.stderr


def test_the_users_formulas_are_fitted_in_their_order_and_may_be_picked(lab):
    formulas = ["2*sqrt(x)", "top*x/(x + half)"]
    result = lab.search({"x": X, "y": saturation(X) + noise(0.3)}, {"initialization.formulas": formulas})
    assert [model["form"] for model in result["given"]] == ["c1*sqrt(x)", "top*x/(x + half)"]
    half = result["given"][1]["parameters"]["half"]
    assert abs(half["value"] - 3.7) < 3 * half["standard_error"] < 0.5
    assert list(result["best"]["parameters"]) == ["top", "half"]
    assert "Your formulas:" in lab.table


def test_each_way_to_pick(lab):
    lab.write({"x": X, "y": saturation(X) + noise(0.3)})
    evidence, validation, accuracy = (
        lab.run({"pick": pick, "data.validation": 0.25}, output=pick) for pick in ("evidence", "validation", "accuracy")
    )
    assert evidence["best"]["complexity"] == 7
    assert validation["best"] == min(validation["front"], key=lambda model: model["validation_mse"] or np.inf)
    assert accuracy["best"] == accuracy["front"][-1] != evidence["best"]


def test_a_pick_that_fails_its_validation_or_ties_with_a_line_is_flagged(lab):
    lab.write({"x": X, "y": np.where(X < 16, X, 32 - X) + noise(0.05)})
    held_out = {"data.validation": 0.2, "data.validation_rows": "last"}
    assert any("fails its validation" in warning for warning in lab.run(held_out)["warnings"])
    lab.write({"x": X, "y": 2.37 * X + 50 + noise(1)})
    assert not any("validation" in warning for warning in lab.run(held_out, output="sound")["warnings"])
    curved = lab.search({"x": X + 100, "y": 7 * np.sqrt(X + 100) + noise(0.1)}, {"limits.size": 4}, output="curved")
    assert any("straight line" in warning for warning in curved["warnings"])


def test_the_simple_formulas_and_the_pick_stay_on_a_terminal_of_100_by_45(lab):
    lab.write(noisy_waves(40))
    reader, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 45, 100, 0, 0))
    settings = {"stop.generations": 400, "limits.size": 64, "data.validation": 0.2}
    process = lab.start(settings, stdout=terminal)
    lab.finish(process)
    lines = os.read(reader, 1 << 16).decode().splitlines()
    later = lab.log[lab.log.index("Reached the limit") :].splitlines()[1:]
    assert sum(1 + max(len(line) - 1, 0) // 100 for line in lines + later) < 45
    front = lab.result()["front"]
    assert len(front) > 30
    assert [int(line[1:].split()[0]) for line in lines[1:6]] == [model["complexity"] for model in front[:5]]
    assert sum(line.startswith("* ") for line in lines) == 2
    assert re.search(r"c1 = \S+ ± \S+", "\n".join(lines))


def test_the_report_draws_the_interval_the_error_bars_and_the_rivals(lab):
    columns = {"x": X[10:20], "y": saturation(X[10:20]) + noise(0.3, rows=10)}
    lab.search(columns, {"data.sigma": 0.3, "initialization.formulas": ["a*exp(b*x**2)"]})
    page = ElementTree.fromstring(lab.read("report.html"))
    fit = next(page.iter("figure"))
    assert [entry[0].tail for entry in fit.iter("span")] == [
        "95% of new readings",
        "error bars",
        "data",
        "alternatives",
        "yours",
        "pick",
    ]
    last_row = max(float(circle.get("cx")) for circle in fit.find("svg/g[@class='points c0']"))
    assert float(fit.find("svg/g[@class='line c1']/path").get("d").split("L")[-1].split()[0]) > last_row + 40
    assert {"alternative 1", "yours 1"} <= {cell.text for cell in page.iter("td")}
    assert json.loads(page.find(".//pre").text)["data"]["sigma"] == 0.3
