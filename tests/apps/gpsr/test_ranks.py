"""One search on several ranks of Open MPI."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from harness import GPSR, GPSR_SIMT, MPIRUN, ROOT, check_front, noisy_waves, wait_for

SMALL = {"population.size": 256, "population.islands": 8, "stop.generations": 50}
ENDLESS = SMALL | {"stop.generations": 10**9, "checkpoint.seconds": 0.01}


def on(ranks, gpsr=GPSR, before=""):
    """Each rank notes its process id, and runs the shell commands `before`, in which $R is its rank."""
    script = f'R=$OMPI_COMM_WORLD_RANK; echo $$ > "$PIDS/$R"; {before} exec "$0" "$@"'
    return {"program": (*MPIRUN, "-n", str(ranks), "sh", "-c", script, gpsr), "stdin": subprocess.DEVNULL}


@pytest.fixture
def lab(lab, mpi, tmp_path_factory, monkeypatch):
    lab.write(noisy_waves())
    lab.pids = tmp_path_factory.mktemp("pids")
    monkeypatch.setenv("PIDS", str(lab.pids))
    return lab


def kill(lab, rank, number):
    os.kill(int((lab.pids / str(rank)).read_text()), number)


def start_and_await_checkpoint(lab, ranks):
    process = lab.start(ENDLESS, **on(ranks))
    wait_for((lab.folder / "out" / "checkpoint.bin").exists, process)
    return process


def assert_resume_equals_unbroken(lab, ranks):
    # Ranks stop up to one meeting apart, and a killed run's history may be ahead of its checkpoint.
    settings = SMALL | {"stop.generations": len(lab.rows("history.csv")) + 50}
    resumed = lab.run(settings, "--resume", **on(ranks))
    assert "Resuming after" in lab.log
    unbroken = lab.run(settings, output="unbroken", **on(ranks))
    assert (resumed["front"], resumed["evaluations"]) == (unbroken["front"], unbroken["evaluations"])
    assert len(lab.rows("history.csv")) == settings["stop.generations"]


@pytest.mark.parametrize("ranks", [2, 4])
def test_a_seed_repeats_and_rank_0_writes_one_front(lab, ranks):
    first = lab.run(SMALL, **on(ranks))
    assert lab.table.count("* y = ") == lab.log.count("Read 60 rows") == 1
    assert first["ranks"] == ranks
    assert f"mpirun -n {ranks} gpsr run" in lab.read("report.html")
    check_front(first, noisy_waves())
    again = lab.run(SMALL | {"threads": 2}, output="again", **on(ranks))
    assert (again["front"], again["evaluations"]) == (first["front"], first["evaluations"])
    assert lab.run(SMALL | {"seed": 2}, output="other", **on(ranks))["front"] != first["front"]


def test_the_population_is_shared_out_and_grows_with_the_ranks_by_default(lab):
    scored_once = SMALL | {"stop.generations": 1, "constants.every": 0, "experimental.scouts": False}
    uneven = scored_once | {"population.size": 4000, "limits.size": 12, "linear_scaling": False}
    # Each rank scores again the best tree of each of its 4 * 12 niches. An island has 500 trees.
    assert 4000 <= lab.run(uneven, output="uneven", **on(3))["evaluations"] <= 4000 + 3 * 4 * 12
    alone = lab.run({"stop.generations": 1}, output="alone")["config"]["population"]
    shared = lab.run({"stop.generations": 1}, **on(4))["config"]["population"]
    assert shared == {key: 4 * value for key, value in alone.items()}


def test_migrants_cross_between_ranks_and_only_when_they_are_due(lab):
    """With one island a rank, rank 0 evolves just as a run of its own would, until a migrant comes."""

    def sizes(output, every, ranks):
        settings = {"population.size": 64 * ranks, "population.islands": ranks, "migration.every": every}
        lab.run(settings | {"experimental.scouts": False}, output=output, **on(ranks))
        return [row["mean_size"] for row in lab.rows("history.csv", output)]

    alone, apart, mixed = sizes("alone", 0, 1), sizes("apart", 0, 2), sizes("mixed", 7, 2)
    assert apart == alone
    assert mixed[:7] == alone[:7]
    assert mixed[7:] != alone[7:]


def test_the_front_holds_the_best_of_every_rank(lab):
    settings = SMALL | {"migration.every": 0, "experimental.polish": False, "stop.generations": 20}
    for seed in range(20):
        merged = lab.run(settings | {"seed": seed}, "--overwrite", **on(4))["front"][-1]["mse"]
        # Until the first meeting, the history is that of rank 0 alone.
        own = float(lab.rows("history.csv")[-1]["best_loss"])
        assert merged < 1.01 * own
        if merged < 0.9 * own:
            return
    pytest.fail("no other rank's tree ever reached the front")


def test_an_exact_fit_on_any_rank_ends_the_search(lab):
    x = np.linspace(0.1, 4, 100)
    lab.write({"x": x, "y": 1.7 * np.exp(-0.4 * x) * np.cos(4 * x)})
    for seed in range(3):
        result = lab.run({"seed": seed, "stop.generations": 2000}, "--overwrite", **on(4))
        assert result["stopped_by"] == "exact"
        assert result["best"]["mse"] < 1e-25


def test_the_ranks_share_a_budget_of_evaluations(lab):
    result = lab.run(SMALL | {"stop.generations": None, "stop.evaluations": 2e5}, **on(4))
    assert result["stopped_by"] == "evaluations"
    assert 1e5 < result["evaluations"] < 2.2e5


@pytest.mark.parametrize("first", [20, 33])
def test_a_finished_run_extends_to_the_unbroken_one(lab, first):
    lab.run(SMALL | {"stop.generations": first}, **on(2))
    assert_resume_equals_unbroken(lab, 2)


def test_a_resume_to_a_generation_that_some_ranks_have_passed_records_a_config_that_repeats(lab):
    for seed in range(3):
        settings = SMALL | {"seed": seed}
        stopped = lab.run(settings | {"stop.generations": None, "stop.evaluations": 1.4e5}, "--overwrite", **on(4))
        resumed = lab.run(settings | {"stop.generations": 1}, "--resume", **on(4))
        assert resumed["generations"] == resumed["config"]["stop"]["generations"] >= stopped["generations"]
        again = lab.run(settings | {"stop.generations": resumed["generations"]}, "--overwrite", **on(4))
        assert (resumed["front"], resumed["evaluations"]) == (again["front"], again["evaluations"])


def test_every_rank_takes_up_the_weights_that_rank_0_diagnoses_and_resumes_with_them(lab):
    columns = noisy_waves()
    columns["y"][7] = 9.9e37
    lab.write(columns)
    lab.run(SMALL | {"stop.generations": 70}, **on(2))
    assert_resume_equals_unbroken(lab, 2)
    losses = [float(row["best_loss"]) for row in lab.rows("history.csv")]
    assert losses[-1] < 0.1 < 1e20 < losses[50]


def test_a_timed_run_extends_to_the_unbroken_one(lab):
    assert lab.run(SMALL | {"stop.generations": None, "stop.seconds": 0.3}, **on(4))["stopped_by"] == "seconds"
    assert_resume_equals_unbroken(lab, 4)


@pytest.mark.parametrize("rank", [0, 1])
def test_a_signal_to_one_rank_saves_the_work_of_all(lab, rank):
    process = start_and_await_checkpoint(lab, 2)
    kill(lab, rank, signal.SIGTERM)
    lab.finish(process, 143)
    assert lab.result()["stopped_by"] == "interrupt"
    assert rank == 1 or "Wrote a checkpoint" in lab.log
    assert_resume_equals_unbroken(lab, 2)


@pytest.mark.parametrize(("ranks", "victim"), [(2, 0), (2, 1), (4, 2)])
def test_the_death_of_a_rank_ends_the_job_and_resume_goes_on(lab, ranks, victim):
    process = start_and_await_checkpoint(lab, ranks)
    kill(lab, victim, signal.SIGKILL)
    lab.finish(process, 128 + signal.SIGKILL)
    assert re.search(rf"rank {victim} .*exited on signal 9", lab.table + lab.log)
    assert re.search(rf"rank {victim} does not answer.*--resume --output out", lab.log)
    assert_resume_equals_unbroken(lab, ranks)


def test_a_checkpoint_needs_its_own_number_of_ranks(lab):
    lab.run(SMALL, **on(2))
    assert "mpirun -n 2" in lab.refuse(SMALL, "--resume", **on(4))
    assert "mpirun -n 2" in lab.refuse(SMALL, "--resume")
    lab.run(SMALL, "--overwrite")
    assert "without mpirun" in lab.refuse(SMALL, "--resume", **on(2))


def test_a_mistake_is_reported_once(lab):
    assert "limits.size" in lab.refuse({"limits.sise": 3}, **on(4))
    assert "population.islands is 1" in lab.refuse({"population.islands": 1}, **on(2))


def test_only_rank_0_needs_the_files_even_for_many_rows(lab):
    columns = noisy_waves(70_000)
    lab.write(columns)
    check_front(lab.run(SMALL | {"stop.generations": 2}, **on(2, before='[ "$R" = 0 ] || cd "$PIDS";')), columns)


def test_ranks_with_different_commands_are_refused_unless_mpi_is_off(lab):
    own_folder = 'set -- "$@" --output "out$R";'
    assert "GPSR_MPI=off" in lab.refuse(SMALL, output=None, **on(2, before=own_folder))
    lab.finish(lab.start(SMALL, output=None, **on(2, before="export GPSR_MPI=off;" + own_folder)))
    assert lab.result("out0")["ranks"] == lab.result("out1")["ranks"] == 1


NO_THREADS = """
extern "C" int PMPI_Init_thread(int*, char***, int, int*);
extern "C" int MPI_Init_thread(int* count, char*** words, int /*required*/, int* provided) {
  return PMPI_Init_thread(count, words, /*MPI_THREAD_SINGLE*/ 0, provided);
}
"""


def test_an_mpi_that_allows_no_threads_is_refused(lab):
    shim = lab.pids / "no_threads.so"
    subprocess.run(["c++", "-shared", "-fPIC", "-xc++", "-", "-o", shim], input=NO_THREADS, text=True, check=True)
    lab.finish(lab.start(SMALL, **on(2, before='export LD_PRELOAD="$PIDS/no_threads.so";')), 2)
    assert re.search("error: this MPI allows no threads.*MPI_THREAD_FUNNELED", lab.log)
    assert not (lab.folder / "out").exists()


ON_GPUS = {
    "device": "auto",
    "population.size": 64,
    "population.islands": 4,
    "limits.size": 12,
    "migration.every": 2,
    "stop.generations": 4,
}


def test_each_rank_takes_a_gpu_of_its_own(lab):
    lab.write(noisy_waves(20))
    result = lab.run(ON_GPUS, **on(2, GPSR_SIMT, "export SIMT_DEVICES=2;"))
    assert result["device"].startswith("cuda:0")
    assert "warning" not in lab.log.split("generation")[0]
    check_front(result, noisy_waves(20))
    assert lab.run(ON_GPUS, output="shared", **on(2, GPSR_SIMT))["front"] == result["front"]
    assert "rank 1: this host has more ranks than GPUs" in lab.log
    # A batch script's variable, which binds no GPU to the ranks of mpirun.
    too_small = 'export SIMT_DEVICES=2 SLURM_GPUS_PER_TASK=1; [ "$R" = 0 ] || export SIMT_FREE_BYTES=100000;'
    assert re.match(
        "rank 1: this run needs .* on cuda:1", lab.refuse(ON_GPUS, output="x", **on(2, GPSR_SIMT, too_small))
    )


def test_a_fault_of_one_ranks_gpu_is_named_and_the_checkpoint_resumes(lab):
    lab.write(noisy_waves(20))
    endless = ON_GPUS | {"stop.generations": 10**9, "checkpoint.seconds": 1e-6}
    lab.finish(lab.start(endless, **on(2, GPSR_SIMT, '[ "$R" = 0 ] || export SIMT_FAIL_LAUNCH=500;')), 1)
    assert re.search("error: rank 1: the GPU failed while .*--resume", lab.log)
    settings = ON_GPUS | {"stop.generations": len(lab.rows("history.csv")) + 3}
    resumed = lab.run(settings, "--resume", **on(2, GPSR_SIMT))
    assert resumed["front"] == lab.run(settings, output="unbroken", **on(2, GPSR_SIMT))["front"]


def test_the_benchmark_of_ranks_prints_a_ratio_for_each_count(lab):
    options = ["--ranks", "2", "--seeds", "1", "--generations", "3", "--programs", Path(GPSR).parent]
    command = [sys.executable, "-B", ROOT / "bench/ranks.py", "--launcher", shlex.join(MPIRUN), *options]
    assert re.search(r"^\| 2( \| \d+\.\d\d \(.*?\)){3} \|$", subprocess.check_output(command, text=True), re.MULTILINE)
