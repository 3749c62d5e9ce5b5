"""gpsr-bench through its command line. No test here looks at a speed."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SCRIPTS = Path(__file__).parents[2] / "bench"
PEERS = SCRIPTS / "solver_peers.py"


def bench(*arguments, program="GPSR_BENCH", check=True):
    return subprocess.run([os.environ[program], *map(str, arguments)], capture_output=True, text=True, check=check)


def store(stem, line="3 1 c0 x0 * 2 1.5", values=(1, 2, 3, 2, 4, 6, 1, 2, 3)):
    stem.with_suffix(".txt").write_text(f"2 3 1\n{line}\n1 0 x0\n")
    np.array(values, "<f4").tofile(stem.with_suffix(".f32"))
    return stem


@pytest.mark.parametrize("options", [[], ["--jacobian", "forward", "--runner", "intra", "--isa", "portable"]])
def test_solver_prints_seconds_and_writes_a_line_a_tree(tmp_path, options):
    done = bench("solver", "--load", store(tmp_path / "w"), "--constants", tmp_path / "out", *options)
    assert json.loads(done.stdout)["seconds"] > 0
    fitted, empty = (tmp_path / "out").read_text().splitlines()
    assert (float(fitted), empty) == (pytest.approx(2), "")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"line": "3 1 c0 x0 % 2 1.5"}, 'w.txt:2: "%" is not a function'),
        ({"line": "3 1 c0 x1 * 2 1.5"}, "w.txt:2: node 1 reads input 1"),
        ({"line": "3 1 c0 x0 * 2"}, "w.txt:2: a constant is missing"),
        ({"values": (1, 2)}, "w.f32: expected 3 columns of 3"),
    ],
)
def test_a_bad_workload_is_refused_with_its_place(tmp_path, fault, message):
    done = bench("solver", "--load", store(tmp_path / "w", **fault), check=False)
    assert done.returncode == 2
    assert message in done.stderr


@pytest.mark.parametrize(
    ("regime", "nodes", "constants"), [("early", 12.5, 2.8), ("bloated", 26, 1.2), ("heavy", 28, 7)]
)
def test_each_regime_has_its_shape(tmp_path, regime, nodes, constants):
    bench("write", tmp_path / "w", "--regime", regime, "--trees", 1000, "--rows", 20)
    counts = np.loadtxt(tmp_path / "w.txt", skiprows=1, usecols=(0, 1))
    assert counts.mean(axis=0) == pytest.approx([nodes, constants], rel=0.15)


def test_a_bred_population_can_be_stored_and_solved(tmp_path):
    bench("write", tmp_path / "w", "--regime", "search", "--trees", 200, "--rows", 20)
    assert {"exp", "log", "sqrt"} & set((tmp_path / "w.txt").read_text().split())
    assert json.loads(bench("solver", "--load", tmp_path / "w").stdout)["mean_iterations"] > 0


@pytest.mark.parametrize(("program", "device"), [("GPSR_BENCH", "cpu"), ("GPSR_BENCH_SIMT", "cuda")])
def test_every_benchmark_mode_and_runner_has_its_row(program, device):
    rows = list(csv.DictReader(bench("all", "--smoke", "--device", device, program=program).stdout.splitlines()))
    expected = {"grid", "modes", "population", "rows", "evaluation", "memory", "generations"}
    assert {row["benchmark"] for row in rows} == expected | ({"threads"} if device == "cpu" else set())
    modes = ["reverse", "forward", "finite_difference", "gradient_descent"]
    variants = {f"{runner} {mode}" for runner in ("inter", "hybrid", "intra") for mode in modes}
    assert variants <= {row["variant"] for row in rows}
    assert all(0 < float(row["value"]) < np.inf for row in rows if row["benchmark"] != "generations")


def compare(*arguments):
    """The rows of the one table that a comparison prints, with the executor for its GPU."""
    text = bench("compare", *arguments, "--smoke", program="GPSR_BENCH_SIMT").stdout
    assert text.startswith("The GPU is cuda:0")
    head, rule, *rows = (line.strip("| ").split(" | ") for line in text.split("\n\n")[-1].splitlines())
    assert rule == ["---"] * len(head)
    return [dict(zip(head, row, strict=True)) for row in rows]


def test_stages_are_compared_at_three_sizes_of_table():
    rows = compare("stages")
    assert [row["Device"] for row in rows] == ["GPU", "CPU"] * 3
    assert len({row["Rows"] for row in rows}) == 3
    for row in rows:
        assert all(0 < float(row[stage]) < np.inf for stage in ("Breed", "Score", "Fit", "Rank", "Whole"))
        rate = 1000 * int(row["Trees"]) / float(row["Whole"])
        assert int(row["Trees a second"]) == pytest.approx(rate, rel=0.01, abs=1)


def test_the_solver_is_compared_on_each_workload():
    rows = compare("solver")
    assert [row["Workload"] for row in rows] == ["`early`", "`bloated`", "`heavy`", "`search`"]
    for row in rows:
        gpu = float(row["GPU over CPU"]) * int(row["CPU"])
        assert int(row["GPU"]) == pytest.approx(gpu, rel=0.02, abs=1)


@pytest.mark.parametrize(("formula", "exact"), [("2*x0", "1"), ("sin(40*x0*exp(x0))/(1.1 + cos(23*x0**3))", "0")])
def test_only_the_laws_that_a_device_finds_are_counted(tmp_path, formula, exact):
    (tmp_path / "laws.json").write_text(json.dumps([{"id": "law", "formula": formula, "domain": [[1, 2]]}]))
    rows = compare("laws", "--laws", tmp_path / "laws.json")
    assert [(row["Device"], row["Exact"], row["Exact on this one only"]) for row in rows] == [
        ("GPU", exact, "0"),
        ("CPU", exact, "0"),
    ]
    assert all((row["Median seconds when exact"] == "-") == (exact == "0") for row in rows)


def test_a_large_table_is_searched_with_three_populations_on_the_gpu():
    rows = compare("table")
    assert [(row["Device"], row["Trees"]) for row in rows] == [
        ("GPU", "64"),
        ("GPU", "16"),
        ("GPU", "256"),
        ("CPU", "64"),
    ]
    assert all(float(row["Error"]) > 0 for row in rows)


def test_a_comparison_without_a_gpu_or_its_laws_is_refused(monkeypatch):
    done = bench("compare", "laws", "--laws", "none.json", program="GPSR_BENCH_SIMT", check=False)
    assert (done.returncode, "none.json" in done.stderr) == (2, True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    done = bench("compare", "solver", check=False)
    assert (done.returncode, done.stdout, "GPU" in done.stderr) == (2, "", True)


def test_the_peers_solve_the_same_trees():
    pytest.importorskip("pyoperon", reason="pyoperon is not installed")
    command = [sys.executable, "-B", PEERS, "--bench", os.environ["GPSR_BENCH"], "--trees", "40", "--rows", "100"]
    lines = subprocess.run([*command, "--rounds", "1"], capture_output=True, text=True, check=True).stdout.splitlines()
    for solver in ("reverse", "Operon"):
        within_ten = next(line for line in lines if line.startswith(f"| {solver} ")).split(" | ")[4]
        assert float(within_ten.rstrip("%")) > 75


@pytest.mark.parametrize(("formula", "verdict"), [("-2*x0*-1", "exact"), ("x0**2", "wrong")])
def test_another_programs_formula_is_judged(tmp_path, formula, verdict):
    (tmp_path / "laws.json").write_text('[{"id": "line", "formula": "2*x0", "domain": [[1, 2]]}]')
    assert bench("judge", tmp_path / "laws.json", "line", f"--formula={formula}").stdout == f"{verdict}\n"
    assert 'no problem "curve"' in bench("judge", tmp_path / "laws.json", "curve", "--formula=x0", check=False).stderr


def test_both_searches_find_a_plain_law(tmp_path):
    pytest.importorskip("pyoperon.sklearn", reason="pyoperon is not installed")
    (tmp_path / "laws.json").write_text('[{"id": "law", "formula": "2*x0*x1 + 3", "domain": [[1, 2], [1, 2]]}]')
    programs = Path(os.environ["GPSR_BENCH"]).parent
    command = [sys.executable, "-B", SCRIPTS / "search_peers.py", tmp_path / "laws.json", "--programs", programs]
    table = subprocess.run([*command, "--seeds", "1"], capture_output=True, text=True, check=True).stdout
    rows = [line.split(" | ") for line in table.splitlines()[2:4]]
    assert [(row[1], row[4]) for row in rows] == [("gpsr", "1"), ("Operon", "1")]


@pytest.mark.parametrize("template, is_found", [("F(a)*G(b)", True), ("F(a)*G(c)", False)])
def test_a_template_counts_only_if_it_predicts_beyond_the_rows(monkeypatch, template, is_found):
    monkeypatch.syspath_prepend(SCRIPTS)
    import templates

    monkeypatch.setitem(templates.LAWS, template, lambda a, b, c, d: 2 * a * b)
    settings = ["template={}", "stop.generations=20"]
    seconds = templates.seconds_to_law(Path(os.environ["GPSR"]), settings, (template, 1))
    assert (seconds is not None) == is_found
