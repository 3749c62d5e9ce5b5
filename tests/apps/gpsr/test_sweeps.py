"""gpsr sweep and gpsr problems, alone and under Open MPI."""

import csv
import html
import json
import os
import re
import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
from harness import GPSR, MPIRUN, ROOT, noisy_waves, recompute, wait_for
from scipy.stats import binomtest

BASE = {"population": {"size": 128}, "stop": {"generations": 6}, "device": "cpu"}
SWEEP = {
    "base": BASE,
    "problems": "inner18",
    "only": ["decay_exp_0.4", "freq_sin"],
    "rows": 40,
    "seeds": 2,
    "grid": {"constants.every": [0, 1]},
}
TABLE_SWEEP = {"base": BASE | {"data": {"path": "data.csv"}}, "seeds": 2, "grid": {"constants.every": [0, 1]}}
IN_SETS = {"variants": {"few": {}}, "seeds_per_set": 2}
# Its first run ends at once, and its second only when it is stopped.
ENDLESS = TABLE_SWEEP | {"seeds": 1, "grid": {"stop.generations": [2, 10**9]}}


def call(lab, *arguments, ranks=None, **options):
    command = [*([*MPIRUN, "-n", str(ranks)] if ranks else []), GPSR, *arguments]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    lab.processes.append(subprocess.Popen(command, cwd=lab.folder, **pipes, **options))
    return lab.processes[-1]


def start(lab, config, *flags, output="out", **options):
    (lab.folder / "sweep.json").write_text(json.dumps(config))
    return call(lab, "sweep", "sweep.json", *(["--output", output] if output else []), *flags, **options)


def sweep(lab, config, *flags, status=0, output="out", **options):
    lab.finish(start(lab, config, *flags, output=output, **options), status)
    return lab.rows("runs.csv", output)


def refusal(lab, config, *flags):
    """The message of a sweep that must end with status 2, and change no file."""
    (lab.folder / "sweep.json").write_text(json.dumps(config))
    before = lab.snapshot()
    lab.finish(start(lab, config, *flags), 2)
    assert lab.snapshot() == before
    return lab.log.split("error: ")[1]


def untimed(rows):
    return [{key: value for key, value in row.items() if not re.search("seconds|fit_share", key)} for row in rows]


def journal(lab, output="out"):
    path = lab.folder / output / "journal.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def assert_equals_solo(lab, row, settings, data="data.csv"):
    own = {"seed": int(row["seed"]), "constants.every": int(row["constants.every"]), "stop.generations": None}
    solo = lab.run(own | BASE | settings, "--overwrite", data=data, output="solo")
    assert (row["expression"], float(row["mse"])) == (solo["best"]["expression"], solo["best"]["mse"])
    assert (int(row["generations"]), int(row["evaluations"])) == (solo["generations"], round(solo["evaluations"]))
    return solo


def test_problems_are_listed_and_written_with_their_laws(lab):
    lab.finish(call(lab, "problems", "list"))
    laws = dict(re.findall(r"^  (\S+) +(.+?)  +x0 in", lab.table, re.MULTILINE))
    assert len(laws) == 33
    lab.finish(call(lab, "problems", "write", "multi15", "csv", "--rows", "30"))
    files = list((lab.folder / "csv").iterdir())
    assert len(files) == 15
    for file in files:
        table = np.genfromtxt(file, delimiter=",", names=True)
        inputs = {name: table[name] for name in table.dtype.names[:-1]}
        assert len(table) == 30
        assert table["y"] == pytest.approx(recompute({"expression": laws[file.stem]}, **inputs), rel=1e-12)
    lab.finish(call(lab, "problems", "write", "multi15", "csv"), 2)
    assert "--overwrite" in lab.log


def test_a_counted_run_equals_its_solo_run(lab):
    rows = sweep(lab, SWEEP | {"noise": 0.01, "seeds": [7]}, "--jobs", "3")
    lab.finish(call(lab, "problems", "write", "inner18", "csv", "--rows", "40", "--noise", "0.01", "--seed", "7"))
    assert len(rows) == 4
    for row in rows:
        assert_equals_solo(lab, row, {}, f"csv/{row['problem']}.csv")


def test_a_table_is_scored_on_the_same_held_out_rows_as_its_solo_run(lab):
    lab.write(noisy_waves())
    rows = sweep(lab, TABLE_SWEEP)
    assert "sign tests" in lab.table
    assert [row["verdict"] for row in rows] == [""] * 4
    for row in rows:
        solo = assert_equals_solo(lab, row, {"data.validation": 0.2})
        assert float(row["test_mse"]) == solo["best"]["validation_mse"]


@pytest.mark.parametrize("change", [{"weights": "w"}, {"validation_rows": "last"}, {"validation": 0.5}])
def test_only_arms_that_are_scored_alike_are_compared(lab, change):
    columns = noisy_waves()
    lab.write({"w": 1.0 + np.arange(len(columns["y"]))} | columns)
    variants = {"all": {}, "some": {"data.inputs": [next(iter(columns))]}, "other": {"data": change}}
    sweep(lab, TABLE_SWEEP | {"grid": {}, "variants": variants})
    pairs = [{row["first"], row["second"]} for row in lab.rows("comparisons.csv")]
    assert pairs == [{"variant=all", "variant=some"}]
    assert "variant=other is scored on other rows" in lab.table
    assert "Lowest test error" not in lab.table + lab.read("report.html")


def test_arms_that_are_equal_or_never_search_get_a_warning(lab):
    config = SWEEP | {"only": "freq_sin"}
    sweep(lab, config)
    assert "warning" not in lab.log
    sweep(lab, config | {"grid": {"experimental": [{}, {"blocks": False}]}}, "--overwrite")
    assert 'the same settings, such as experimental={} and experimental={"blocks":false}' in lab.log
    sweep(lab, config | {"grid": {"stop.seconds": [1e-9, 100]}}, "--overwrite")
    assert "2 runs completed no generation" in lab.log


def test_the_arms_of_a_seed_share_their_data_and_first_population(lab):
    base = {"preset": "paper", "stop": {"generations": 1}, "constants": {"first": 1}, "device": "cpu"}
    rows = untimed(sweep(lab, SWEEP | {"base": base}))
    assert [row | {"constants.every": "1"} for row in rows[::2]] == rows[1::2]
    assert len({row["mse"] for row in rows}) == 4


def test_the_summary_follows_from_the_runs(lab):
    config = json.loads((ROOT / "configs/paper/recovery.json").read_text())
    runs = sweep(lab, config, "--set", "only=decay", "--set", "seeds=3", "--set", "rows=32", "--set", "device=cpu")
    won = {
        f"constants.every={every}": np.array([row["paper"] == "1" for row in runs if row["constants.every"] == every])
        for every in "051"
    }
    assert won["constants.every=1"].sum() > won["constants.every=0"].sum()
    for arm in lab.rows("summary.csv"):
        wins = won[arm["arm"]]
        interval = binomtest(wins.sum(), 12).proportion_ci(method="wilson")
        assert (int(arm["runs_recovered"]), int(arm["runs"])) == (wins.sum(), 12)
        assert int(arm["problems_recovered"]) == wins.reshape(4, 3).any(axis=1).sum()
        assert [float(arm["wilson_low"]), float(arm["wilson_high"])] == pytest.approx(list(interval), abs=1e-6)
        assert (float(arm["fit_share"]) > 0) == (arm["constants.every"] != "0")
        assert f"{arm['problems_recovered']}/4" in lab.table
    comparisons = lab.rows("comparisons.csv")
    assert len(comparisons) == 3
    for pair in comparisons:
        first, second = won[pair["first"]], won[pair["second"]]
        ahead, behind = (first & ~second).sum(), (second & ~first).sum()
        assert (int(pair["runs_first"]), int(pair["runs_second"])) == (ahead, behind)
        assert float(pair["runs_p"]) == pytest.approx(binomtest(ahead, max(ahead + behind, 1)).pvalue, rel=1e-5)


def test_the_study_prints_each_variants_mean_and_range_beside_the_published_count(lab):
    config = json.loads((ROOT / "configs/paper/study.json").read_text())
    cuts = ["only=decay", "seeds=6", "seeds_per_set=2", "rows=32", "stop.generations=4", "device=cpu"]
    runs = sweep(lab, config, *(f"--set={cut}" for cut in cuts))
    lines = lab.table.split("Of 4 problems, those that some seed in a set of 2 recovered.\n")[1].splitlines()
    head, *table = (re.split("  +", line.strip()) for line in lines)
    assert head == ["variant", "sets", "mean", "range", "published"]
    expected = []
    for variant, published in zip(config["variants"], ["0", "10", "-", "-"], strict=True):
        won = np.array([row["paper"] == "1" for row in runs if row["variant"] == variant])
        counts = won.reshape(4, 3, 2).any(axis=2).sum(axis=0)
        expected.append([variant, "3", f"{counts.mean():.1f}", f"{counts.min()} to {counts.max()}", published])
    assert table == expected
    assert float(table[-1][2]) > float(table[0][2])
    assert "some seed in a set of 2" in lab.read("report.html")


def test_a_variant_overrides_the_base_and_the_grid_overrides_both(lab):
    lab.write(noisy_waves())
    small = {"limits": {"size": 7}, "stop.generations": 3, "constants.every": 5}
    config = TABLE_SWEEP | {"seeds": 1, "variants": {"small": small, "plain": {}}}
    rows = sweep(lab, config, "--set", "stop.generations=4")
    assert [row["variant"] for row in rows] == ["small", "small", "plain", "plain"]
    for row in rows:
        own = (
            {"limits.size": 7, "stop": {"generations": 3}}
            if row["variant"] == "small"
            else {"stop": {"generations": 4}}
        )
        assert_equals_solo(lab, row, own | {"data.validation": 0.2})


def test_a_variant_may_change_the_rows_and_noise_of_the_problems(lab):
    config = SWEEP | {"only": "freq_sin", "seeds": 1}
    rows = sweep(lab, config | {"variants": {"noisy": {"rows": 25, "noise": 0.1}}})
    alone = sweep(lab, config | {"rows": 25, "noise": 0.1}, output="alone")
    assert untimed(rows) == [row | {"variant": "noisy"} for row in untimed(alone)]


def test_resume_may_add_variants_and_sets_but_not_change_a_variant(lab):
    config = SWEEP | {"only": "freq_sin", "grid": {}, "variants": {"small": {"limits.size": 9}}}
    sweep(lab, config)
    assert "as a whole" in refusal(lab, config, "--resume", "--set", "variants.small.limits.size=8")
    changed = config | {"variants": {"small": {"limits.size": 8}}}
    assert 'variant=small had "limits.size"' in refusal(lab, changed, "--resume")
    more = {"variants": {"plain": {}} | config["variants"], "seeds_per_set": 1, "published": {"plain": 1}}
    assert len(sweep(lab, config | more, "--resume")) == len(journal(lab)) == 4
    assert "some seed in a set of 1" in lab.table


def test_a_problem_file_is_swept_and_its_ids_stay_text(lab):
    problems = [{"id": name, "formula": "2.5*x0", "domain": [[1, 2]]} for name in ("<script>", "=1+1")]
    (lab.folder / "laws.json").write_text(json.dumps(problems))
    (lab.folder / "run.json").write_text(json.dumps(BASE))
    rows = sweep(lab, {"base": "run.json", "problems": "laws.json", "seeds": 1, "grid": {"rows": [20, 30]}})
    assert [(row["problem"], row["verdict"]) for row in rows[::2]] == [("<script>", "exact"), ("'=1+1", "exact")]
    report = lab.read("report.html")
    assert "<script>" in html.unescape(report)
    assert report.count("<svg") >= 9
    assert not re.search(r"<script|<link|src=|url\(|@import|\bnan\b", report)


def test_resume_repeats_no_run_and_may_add_seeds_and_arms(lab):
    whole = sweep(lab, SWEEP, output="whole")
    sweep(lab, SWEEP | {"seeds": 1, "grid": {"constants.every": [1]}})
    before = journal(lab)
    with open(lab.folder / "out/journal.jsonl", "a") as file:
        file.write('{"problem": "cut short by a cra')
    assert untimed(sweep(lab, SWEEP, "--resume")) == untimed(whole)
    assert "(2 already done)" in lab.log
    assert "several versions" not in lab.log
    assert journal(lab)[:2] == before
    assert len(journal(lab)) == 8

    files = lab.snapshot()
    sweep(lab, SWEEP, "--resume")
    assert lab.snapshot() == files


@pytest.mark.parametrize("fixture", sorted(ROOT.glob("tests/fixtures/sweep-*")), ids=lambda path: path.name)
def test_a_sweep_of_each_stored_format_takes_more_seeds(lab, fixture):
    shutil.copytree(fixture, lab.folder / "out")
    before = journal(lab)
    rows = sweep(lab, json.loads(lab.read("sweep.json")), "--resume", "--set", "seeds=2")
    assert "(2 already done)" in lab.log
    assert "several versions of gpsr" in lab.log
    assert journal(lab)[:-2] == before
    assert [row["expression"] for row in rows if row["seed"] == "1"] == [run["expression"] for run in before]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_finished_run_outlives_a_signal(lab, number):
    lab.write(noisy_waves())
    process = start(lab, ENDLESS, "--jobs", "1", "--set", "checkpoint.seconds=0.05")
    wait_for(lambda: journal(lab) and list(lab.folder.glob("out/unfinished/*arm2.checkpoint.bin")), process)
    process.send_signal(number)
    lab.finish(process, -number if number == signal.SIGKILL else 128 + number)
    if number != signal.SIGKILL:
        assert "Stopped after 1 of 2 runs" in lab.log
        assert "Only 1 of 2 runs" in lab.read("report.html")
        assert lab.rows("unfinished/data.csv-seed1-arm2.front.csv")
    before = journal(lab)
    assert len(sweep(lab, ENDLESS | {"grid": {"stop.generations": [2, 3]}}, "--resume")) == 2
    assert journal(lab)[:-1] == before


def test_an_interrupted_run_goes_on_to_the_same_result(lab):
    lab.write(noisy_waves())
    config = ENDLESS | {"grid": {"stop.generations": [400]}}
    whole = sweep(lab, config, "--set", "threads=1", output="whole")
    process = start(lab, config, "--set", "threads=1", "--set", "checkpoint.seconds=0.01")
    wait_for(lambda: journal(lab) or list(lab.folder.glob("out/unfinished/*.bin")), process)
    process.kill()
    process.wait()
    assert untimed(sweep(lab, config, "--resume")) == untimed(whole)
    assert not (lab.folder / "out/unfinished").exists()


def test_old_results_are_kept_unless_the_sweep_is_the_same(lab):
    columns = noisy_waves()
    lab.write(columns)
    config = TABLE_SWEEP | {"seeds": 1}
    sweep(lab, config)
    assert "--resume" in refusal(lab, config)
    assert '"limits.size"' in refusal(lab, config, "--resume", "--set", "limits.size=9")
    assert "its grid had" in refusal(lab, config | {"grid": {"limits.size": [9]}}, "--resume")
    columns["y"][3] += 1
    lab.write(columns)
    assert "the rows of" in refusal(lab, config, "--resume")
    sweep(lab, config, "--overwrite")
    assert len(journal(lab)) == 2

    with open(lab.folder / "out/journal.jsonl", "a") as file:
        file.write("{}\n")
    assert "journal.jsonl:3: this line is damaged" in refusal(lab, config, "--resume")
    (lab.folder / "out/manifest.json").write_text('{"format_version": 2}')
    assert "newer gpsr" in refusal(lab, config, "--resume")


def test_a_failing_run_is_listed_and_the_others_finish(lab):
    config = SWEEP | {"only": "freq_sin", "grid": {"device": ["cuda:99", "cpu"]}}
    rows = sweep(lab, config, status=1)
    assert [row["verdict"] == "error" for row in rows] == [True, False] * 2
    assert rows[0]["message"] in lab.table.split("Failed runs:")[1]
    assert [arm["failed"] for arm in lab.rows("summary.csv")] == ["2", "0"]
    assert sweep(lab, config, "--resume", status=1) == rows
    assert [run["arm"] for run in journal(lab)[4:]] == ["device=cuda:99"] * 2


def test_a_full_disk_stops_the_sweep_and_leaves_it_resumable(lab):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

    config = SWEEP | {"only": "decay", "seeds": 6, "grid": {"stop.generations": [1]}}
    sweep(lab, config, status=1, preexec_fn=limit_file_size)
    assert "journal.jsonl" in lab.log.split("error: ")[1]
    assert 0 < len(journal(lab)) < 24
    assert len(sweep(lab, config, "--resume")) == len(journal(lab)) == 24


def test_sweeps_that_start_together_get_a_folder_each(lab):
    (lab.folder / "sweep.json").write_text(json.dumps(SWEEP | {"seeds": 1, "grid": {}}))
    for process in [call(lab, "sweep", "sweep.json") for _ in range(2)]:
        lab.finish(process)
    tables = [csv.DictReader(path.read_text().splitlines()) for path in lab.folder.glob("runs/*/runs.csv")]
    first, second = map(untimed, tables)
    assert first == second != []


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 3}, 'Did you mean "seeds"?'),
        ({"seeds": [1, 1]}, "different whole numbers"),
        ({"grid": {"constants.evry": [1]}}, 'Did you mean "constants.every"?'),
        ({"grid": {"constants.every": [1, -1]}}, '"constants.every" must be'),
        ({"grid": {"constants.every": 1}}, "a list of values"),
        ({"grid": {"constants.every": [1, 1]}}, "twice"),
        ({"grid": {"seed": [1, 2]}}, 'use "seeds"'),
        ({"only": "cosine"}, "no problem's id contains"),
        ({"problems": "inner19"}, "built-in suites"),
        ({"problems": None, "only": None, "rows": None}, "nothing to run on"),
        ({"noise": -1}, '"noise" must be'),
        ({"variants": ["few"]}, '"variants" must give each name its settings'),
        ({"variants": {}}, '"variants" must give each name its settings'),
        ({"variants": {"few": 64}}, '"variants" must give each name its settings'),
        ({"variants": {"few": {"limits.sise": 9}}}, 'variant "few": unknown key "limits.sise"'),
        ({"variants": {"few": {"limits": {"size": 0}}}}, 'variant "few": "limits.size" must be'),
        ({"variants": {"few": {"seed": 2}}}, 'use "seeds"'),
        ({"variants": {"few": {"data": {"path": "a.csv"}}}}, '"data.path" applies to your own table'),
        ({"variants": {"few": {"seeds": 2}}}, "cannot be in a variant"),
        ({"variants": {"few": {"output": "few"}}}, "cannot be in a variant"),
        ({"variants": {" ": {}}}, "needs a name"),
        ({"variants": {"few": {"limits.size": 9, "limits": {"size": 8}}}}, '"limits.size" is given twice'),
        ({"grid": {"variants": [{}]}}, "cannot be in its grid"),
        ({"seeds_per_set": 0}, '"seeds_per_set" must be'),
        ({"seeds_per_set": 3}, 'Make "seeds" a multiple'),
        ({"seeds_per_set": 2, "seeds": [4, 5, 6]}, 'Make "seeds" a multiple'),
        ({"seeds_per_set": 2, "published": {"few": 1}}, '"published" needs "variants"'),
        ({"variants": {"few": {}}, "published": {"few": 1}}, 'and "seeds_per_set"'),
        (IN_SETS | {"published": 10}, '"published" must give names of variants a count'),
        (IN_SETS | {"published": {"many": 1}}, '"many", which is not among the "variants"'),
        (IN_SETS | {"published": {"few": -1}}, '"published.few" must be'),
        ({"base": "none.json"}, "none.json"),
        ({"base": {"device": "cuda:99"}}, "cuda"),
    ],
)
def test_a_mistake_is_refused_before_any_run(lab, change, cause):
    assert cause in refusal(lab, SWEEP | change)


def test_a_table_has_no_problems_for_a_set_of_seeds_to_recover(lab):
    lab.write(noisy_waves())
    assert '"seeds_per_set" applies to "problems"' in refusal(lab, TABLE_SWEEP | IN_SETS)


@pytest.mark.usefixtures("mpi")
def test_ranks_share_the_runs_and_give_the_same_tables(lab):
    config = SWEEP | {"seeds": 8}
    alone = sweep(lab, config, output="alone")
    assert untimed(sweep(lab, config, "--jobs", "1", ranks=3)) == untimed(alone)
    assert untimed(lab.rows("summary.csv")) == untimed(lab.rows("summary.csv", "alone"))
    assert lab.table.count("McNemar") == 1
    assert len(journal(lab)) == 32
    assert {run["rank"] for run in journal(lab)} == {0, 1, 2}


@pytest.mark.usefixtures("mpi")
def test_ranks_resume_a_sweep_and_survive_a_failing_run(lab):
    config = SWEEP | {"only": "freq_sin", "grid": {"device": ["cpu"]}}
    before = sweep(lab, config)
    rows = sweep(lab, config | {"grid": {"device": ["cpu", "cuda:99"]}}, "--resume", ranks=2, status=1)
    assert rows[::2] == before
    assert [row["verdict"] for row in rows[1::2]] == ["error"] * 2


@pytest.mark.usefixtures("mpi")
def test_ranks_report_a_mistake_once(lab):
    lab.finish(start(lab, SWEEP | {"seed": 1}, ranks=2), 2)
    assert lab.log.count("error: ") == 1


@pytest.mark.usefixtures("mpi")
def test_a_signal_to_one_rank_stops_them_all(lab):
    lab.write(noisy_waves())
    (lab.folder / "sweep.json").write_text(json.dumps(ENDLESS | {"seeds": 2}))
    noting_its_id = 'echo $$ > "rank$OMPI_COMM_WORLD_RANK"; exec "$0" sweep sweep.json --output out --jobs 1'
    command = [*MPIRUN, "-n", "2", "sh", "-c", noting_its_id, GPSR]
    lab.processes.append(process := subprocess.Popen(command, cwd=lab.folder, stderr=subprocess.PIPE, text=True))
    wait_for(lambda: len(journal(lab)) == 2, process)
    os.kill(int((lab.folder / "rank1").read_text()), signal.SIGTERM)
    lab.finish(process, 143)
    assert "Stopped after 2 of 4 runs" in lab.log


def test_a_held_out_sentinel_counts_in_neither_part_of_the_test_error(lab):
    columns = noisy_waves(100)
    columns["y"][::7] = -999
    lab.write(columns)
    for row in sweep(lab, TABLE_SWEEP):
        solo = assert_equals_solo(lab, row, {"data.validation": 0.2})
        assert solo["noise"]["bad_readings"]
        assert float(row["test_nmse"]) == pytest.approx(1 - solo["best"]["validation_r2"])
