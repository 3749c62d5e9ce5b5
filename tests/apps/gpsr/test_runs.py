"""Runs repeat, stop when told, and survive signals, kills and full disks."""

import os
import pty
import random
import re
import resource
import shutil
import signal
import subprocess
import time
import zlib
from pathlib import Path

import numpy as np
import pytest
from harness import GPSR, ROOT, check_front, noisy_waves, seconds_to_end, wait_for, wait_for_line

SMALL = {"population.size": 128}
ENDLESS = SMALL | {"stop.generations": 10**9}
FILES = {"result.json", "front.csv", "history.csv", "report.html", "checkpoint.bin"}
FIXTURES = sorted(ROOT.glob("tests/fixtures/format-*"))


@pytest.fixture
def lab(lab):
    lab.write(noisy_waves())
    return lab


def assert_equals_an_unbroken_run(lab, generations):
    lab.run(SMALL | {"stop.generations": generations}, output="unbroken")
    assert lab.read("front.csv") == lab.read("front.csv", "unbroken")
    resumed, unbroken = (
        [row | {"seconds": 0} for row in lab.rows("history.csv", name)] for name in ("out", "unbroken")
    )
    assert resumed == unbroken
    assert [int(row["generation"]) for row in resumed] == list(range(1, generations + 1))
    assert set(os.listdir(lab.folder / "out")) == FILES


def test_one_seed_gives_one_front_on_any_number_of_threads(lab):
    for threads in (1, 2, 8):
        lab.run({"threads": threads, "stop.generations": 15}, output=str(threads))
    assert lab.read("front.csv", "1") == lab.read("front.csv", "2") == lab.read("front.csv", "8")


def test_a_seed_that_was_not_given_is_recorded_and_resumed(lab):
    first = lab.run(SMALL | {"seed": None, "stop.generations": 5})
    resumed = lab.run({"seed": None, "stop.generations": 10}, "--resume")
    assert resumed["seed"] == resumed["config"]["seed"] == first["seed"]
    assert resumed["front"] == lab.run(SMALL | {"seed": first["seed"], "stop.generations": 10}, output="again")["front"]


def test_twenty_generations_and_a_resume_equal_forty(lab):
    lab.run(SMALL | {"stop.generations": 20})
    assert lab.run(SMALL | {"stop.generations": 40, "threads": 2}, "--resume")["generations"] == 40
    assert "Resuming after 20 generations" in lab.log
    assert_equals_an_unbroken_run(lab, 40)


def test_resuming_a_finished_run_under_its_recorded_limits_changes_nothing(lab):
    lab.run(SMALL | {"stop.generations": 5})
    (lab.folder / "data.csv").rename(lab.folder / "moved.csv")
    lab.run({"stop.generations": None}, "--resume", data="moved.csv")
    (lab.folder / "moved.csv").rename(lab.folder / "data.csv")
    assert_equals_an_unbroken_run(lab, 5)


def test_a_resume_under_a_limit_that_is_passed_records_the_generations_run(lab):
    lab.run(SMALL | {"stop.generations": 5})
    assert lab.run(SMALL | {"stop.generations": 3}, "--resume")["config"]["stop"]["generations"] == 5


def test_a_resume_with_no_checkpoint_starts_afresh(lab):
    lab.run(SMALL | {"stop.generations": 5}, "--resume")
    assert "starts afresh" in lab.log
    assert_equals_an_unbroken_run(lab, 5)


def test_results_are_replaced_only_when_told(lab):
    lab.run(SMALL)
    assert re.search("--resume.*--overwrite", lab.refuse(SMALL))
    assert "excludes" in lab.refuse(SMALL, "--resume", "--overwrite")
    assert "--output" in lab.refuse(SMALL, "--resume", output=None)
    lab.run(SMALL | {"stop.generations": 5}, "--overwrite")
    assert_equals_an_unbroken_run(lab, 5)


def test_runs_with_no_output_get_a_folder_each(lab):
    for process in [lab.start(SMALL | {"stop.generations": 1}, output=None) for _ in range(3)]:
        lab.finish(process)
    assert [set(os.listdir(folder)) for folder in (lab.folder / "runs").iterdir()] == [FILES] * 3


def test_a_resume_refuses_changed_data_and_changed_search_keys(lab):
    lab.run(SMALL | {"stop.generations": 2})
    for key, value in {"seed": 2, "functions": ["+"], "data.target": "a", "data.validation": 0.5}.items():
        assert f'"{key}" was' in lab.refuse({key: value}, "--resume")
    columns = noisy_waves()
    columns["b"][17] = np.nextafter(columns["b"][17], 9)
    lab.write(columns)
    assert "the data have changed" in lab.refuse(SMALL, "--resume")


def resealed(checkpoint):
    return checkpoint[:-8] + zlib.crc32(checkpoint[:-8]).to_bytes(8, "little")


DAMAGE = {
    "is empty": lambda whole: b"",
    "cut short": lambda whole: whole[: len(whole) // 2],
    "newer gpsr": lambda whole: resealed(whole[:16] + (99).to_bytes(8, "little") + whole[24:]),
    "checksum": lambda whole: whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:],
    "not a checkpoint": lambda whole: b"x,y\n1,2\n",
    "section": lambda whole: resealed(whole.replace(b"archive", b"archivo")),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_checkpoint_is_refused_with_its_cause(lab, cause):
    lab.run(SMALL | {"stop.generations": 2})
    checkpoint = lab.folder / "out/checkpoint.bin"
    checkpoint.write_bytes(DAMAGE[cause](checkpoint.read_bytes()))
    assert cause in lab.refuse(SMALL, "--resume")


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_run_with_its_front_and_a_checkpoint(lab, number):
    process = lab.start(ENDLESS, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    wait_for_line(process, "generation 1/")
    process.send_signal(number)
    assert seconds_to_end(process) < 2
    lab.finish(process, 128 + number)
    result = lab.result()
    assert result["stopped_by"] == "interrupt"
    assert result["best"]["expression"] in lab.table
    check_front(result, noisy_waves())
    lab.run({"stop.generations": result["generations"] + 3}, "--resume")
    assert "Resuming" in lab.log
    assert_equals_an_unbroken_run(lab, result["generations"] + 3)


def test_kills_at_random_moments_lose_nothing(lab):
    chance = random.Random(1)
    for attempt in range(16):
        # With a checkpoint after each generation, many of the kills land in the middle of one.
        process = lab.start(ENDLESS | {"checkpoint.seconds": 1e-6}, "--resume")
        if attempt > 2:
            wait_for_line(process, "generation ")
            wait_for((lab.folder / "out/checkpoint.bin").exists, process)
        time.sleep(chance.uniform(0, 0.02))
        process.kill()
        lab.finish(process, -signal.SIGKILL)
    generations = len(lab.rows("history.csv")) + 3
    lab.run({"stop.generations": generations}, "--resume")
    assert "Resuming" in lab.log
    assert_equals_an_unbroken_run(lab, generations)


def test_a_full_disk_leaves_the_last_checkpoint_and_prints_the_front(lab):
    lab.run(SMALL | {"stop.generations": 5})
    before = lab.snapshot()
    (lab.folder / "out/.checkpoint.bin.partial").symlink_to("/dev/full")
    (lab.folder / "out/.history.csv.partial").symlink_to("/dev/full")
    lab.finish(lab.start({"stop.generations": 10}, "--resume"), 1)
    assert re.search("error: cannot write .*No space left on device", lab.log)
    assert "* y = " in lab.table
    (lab.folder / "out/.checkpoint.bin.partial").unlink(missing_ok=True)
    assert lab.snapshot() == before
    lab.run({"stop.generations": 10}, "--resume")
    assert_equals_an_unbroken_run(lab, 10)


def test_a_report_that_cannot_be_written_leaves_the_other_files(lab):
    (lab.folder / "out").mkdir()
    (lab.folder / "out/.report.html.partial").symlink_to("/dev/full")
    assert "there is no report: cannot write" in lab.run(SMALL)["warnings"][-1]
    assert "warning: there is no report" in lab.log
    assert set(os.listdir(lab.folder / "out")) == FILES - {"report.html"}


@pytest.mark.parametrize("command", [["run", "--set", "stop.generations=2"], ["fit", "--formula", "k*a"]])
def test_results_that_cannot_be_printed_are_still_saved(lab, command):
    with open("/dev/full", "w") as full:
        pipes = {"stdout": full, "stderr": subprocess.PIPE, "text": True}
        log = subprocess.run(
            [GPSR, *command, "data.csv", "--output", "out"], cwd=lab.folder, check=True, **pipes
        ).stderr
    assert "warning: the results were not printed" in log
    assert len(lab.rows("front.csv")) == len(lab.result()["front"])


@pytest.mark.parametrize("closed", [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2), (0, 1, 2)])
def test_no_file_takes_the_place_of_a_closed_stream(lab, closed):
    def close_streams():
        for stream in closed:
            os.close(stream)

    result = lab.run(SMALL | {"stop.generations": 3}, preexec_fn=close_streams)
    assert [row["generation"] for row in lab.rows("history.csv")] == ["1", "2", "3"]
    assert len(lab.rows("front.csv")) == len(result["front"])
    exporting = subprocess.run([GPSR, "export", "out", "--format", "c"], cwd=lab.folder, preexec_fn=close_streams)
    assert exporting.returncode == (1 if 1 in closed else 0)


def test_nested_cube_roots_print_in_proportion_to_their_nodes(lab):
    x = np.linspace(-2, 2, 40)
    front = lab.search({"x": x, "y": np.sign(x)}, {"functions": ["+", "*", "cbrt"], "stop.generations": 20})["front"]
    assert max(model["expression"].count("real_root") for model in front) > 3
    assert all(len(model["expression"]) < 25 * model["complexity"] for model in front)


def test_a_disk_that_fills_within_a_file_leaves_no_part_of_it(lab):
    lab.run(SMALL | {"stop.generations": 5})
    checkpoint = (lab.folder / "out/checkpoint.bin").read_bytes()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    lab.finish(lab.start({"stop.generations": 10, "checkpoint.seconds": 1e-6}, "--resume", preexec_fn=limit_files), 1)
    assert "after 10 generations" in lab.log
    assert (lab.folder / "out/checkpoint.bin").read_bytes() == checkpoint
    lab.run({"stop.generations": 10}, "--resume")
    assert_equals_an_unbroken_run(lab, 10)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_run_of_each_stored_format_resumes(lab, fixture):
    shutil.copytree(fixture, lab.folder / "out")
    old, history = lab.result(), lab.rows("history.csv")
    new = lab.run({"seed": None, "stop.generations": old["generations"] + 4}, "--resume", data="out/data.csv")
    assert f"Resuming after {old['generations']} generations" in lab.log
    for field in ("seed", "rows", "data_hash", "variables"):
        assert new[field] == old[field]
    assert lab.rows("history.csv")[:-4] == history
    # The archive of an earlier format is scored anew, and so rounded otherwise in float32.
    assert float(lab.rows("history.csv")[len(history)]["best_loss"]) <= (1 + 1e-5) * float(history[-1]["best_loss"])


def test_every_format_up_to_todays_has_a_stored_run(lab):
    def format_of(folder):
        return int.from_bytes((folder / "checkpoint.bin").read_bytes()[16:24], "little")

    lab.run(SMALL | {"stop.generations": 1})
    formats = range(1, format_of(lab.folder / "out") + 1)
    assert {fixture.name: format_of(fixture) for fixture in FIXTURES} == {f"format-{n}": n for n in formats}


@pytest.mark.parametrize("limit", [5, 0.01])
def test_a_time_limit_holds_on_a_million_rows(lab, limit):
    block = "".join(f"{a:.3f},{b:.3f},{y:.3f}\n" for a, b, y in zip(*noisy_waves(10_000).values(), strict=True))
    (lab.folder / "data.csv").write_text("a,b,y\n" + block * 100)
    process = lab.start({"stop.generations": None, "stop.seconds": limit})
    wait_for_line(process, "Read 1000000 rows")
    assert seconds_to_end(process) < 1.1 * limit + 1
    lab.finish(process)
    assert lab.result()["stopped_by"] == "seconds"
    assert lab.result()["front"][0]["complexity"] == 1


def test_a_run_that_completes_no_generation_warns_of_it(lab):
    assert lab.run(SMALL | {"stop.seconds": 1e-9})["generations"] == 0
    assert "warning: No generation was completed" in lab.log
    lab.run(SMALL | {"stop.generations": 1}, "--overwrite")
    assert "No generation" not in lab.log


@pytest.mark.parametrize(("key", "value", "reason"), [("evaluations", 5000, "evaluations"), ("mse", 0.5, "loss")])
def test_the_first_limit_reached_ends_the_run(lab, key, value, reason):
    result = lab.run(ENDLESS | {f"stop.{key}": value})
    assert result["stopped_by"] == reason
    assert result["evaluations"] >= value if key == "evaluations" else result["front"][-1]["mse"] <= value


def test_memory_does_not_grow_with_the_generations(lab):
    process = lab.start(ENDLESS | {"population.size": 32, "limits.size": 12, "checkpoint.seconds": 0.05})
    history = lab.folder / "out/history.csv"

    def resident_pages_after(generations):
        wait_for(lambda: history.exists() and history.read_bytes().count(b"\n") > generations, process)
        return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])

    warm = resident_pages_after(500)
    assert resident_pages_after(history.read_bytes().count(b"\n") + 5000) <= 1.1 * warm


def test_a_terminal_gets_one_progress_line_and_a_log_gets_plain_ones(lab):
    screen, terminal = pty.openpty()
    lab.finish(lab.start(SMALL | {"stop.generations": 3}, stderr=terminal, env=os.environ | {"TERM": "xterm"}))
    assert re.search(r"\r\x1b\[K[\d.]+ s  generation 1/3", os.read(screen, 65536).decode())
    os.close(screen)
    os.close(terminal)
    lab.run(SMALL | {"stop.generations": 3}, output="plain")
    assert "generation 1/3" in lab.log
    assert "\x1b" not in lab.log + lab.table
