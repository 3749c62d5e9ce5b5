"""Several targets in one run."""

import csv
import json
import re
import signal
import subprocess

import numpy as np
import pytest
from harness import GPSR, MPIRUN, PATIENCE, check_front, noisy_waves, wait_for

BOTH = {"data.target": ["u", "v"], "population.size": 256}
ENDLESS = BOTH | {"stop.generations": 10**9, "checkpoint.seconds": 0.01}
TWO_RANKS = {"program": (*MPIRUN, "-n", "2", GPSR), "stdin": subprocess.DEVNULL}


def columns():
    """`u` has an exact law, and `v` has none."""
    a, b, y = noisy_waves().values()
    return {"a": a, "b": b, "u": a * b, "v": y}


@pytest.fixture
def lab(lab):
    lab.write(columns())
    lab.write({"a": [1, 2], "b": [2, 1.5]}, "new.csv")
    return lab


def call(lab, *arguments, status=0, **options):
    """What the command prints or, if it is to fail, its log."""
    done = subprocess.run(
        [GPSR, *arguments], cwd=lab.folder, capture_output=True, encoding="utf-8", timeout=PATIENCE, **options
    )
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def predictions(lab, run, *flags):
    header, *rows = csv.reader(call(lab, "predict", run, "new.csv", *flags).splitlines())
    return dict(zip(header, np.array(rows, float).T.tolist(), strict=True))


def interrupt_at(lab, folder, settings, *flags):
    process = lab.start(settings, *flags)
    wait_for((lab.folder / "out" / folder / "checkpoint.bin").exists, process)
    process.send_signal(signal.SIGINT)
    lab.finish(process, 130)


def test_each_target_gets_the_run_that_it_would_get_alone(lab):
    assert lab.run(BOTH)["targets"] == [{"name": "u", "folder": "u"}, {"name": "v", "folder": "v"}]
    assert re.findall(r'href="(.*?)"', lab.read("report.html")) == ["u/report.html", "v/report.html"]
    assert "a*b" in lab.read("report.html")
    for name in "uv":
        result = lab.result(f"out/{name}")
        check_front(result, columns())
        alone = lab.run(BOTH | {"data.target": name, "data.inputs": ["a", "b"]}, output=name)
        assert (result["front"], result["data_hash"]) == (alone["front"], alone["data_hash"])


def test_the_option_may_be_repeated_and_the_data_come_through_a_pipe_into_a_new_folder(lab):
    with subprocess.Popen(["cat", "data.csv"], cwd=lab.folder, stdout=subprocess.PIPE) as cat:
        lab.finish(lab.start({}, "--target", "V", "--target", "u", data="/dev/stdin", output=None, stdin=cat.stdout))
    (folder,) = (lab.folder / "runs").iterdir()
    assert call(lab, "predict", folder, "/dev/stdin", input="a,b\n2,1.5\n").startswith("v,u\n")


def test_predict_gives_the_columns_of_each_subfolder(lab):
    lab.run(BOTH)
    assert predictions(lab, "out")["u"] == [2, 3]
    whole = predictions(lab, "out/result.json", "--interval", "0.9")
    assert list(whole) == ["u", "u_lower", "u_upper", "v", "v_lower", "v_upper"]
    assert list(whole.values())[3:] == list(predictions(lab, "out/v", "--interval", "0.9").values())


def test_what_needs_one_formula_names_a_subfolder(lab):
    lab.run(BOTH)
    assert "out/u" in call(lab, "export", "out", "--format", "c", status=2)
    assert "out/u" in call(lab, "predict", "out", "new.csv", "--complexity", "1", status=2)
    assert call(lab, "export", "out/u", "--format", "sympy") == "a*b\n"


def test_a_list_of_one_has_the_same_layout_and_needs_no_subfolder_named(lab):
    lab.run(BOTH | {"data.target": ["u"], "data.inputs": ["a", "b"]})
    assert lab.result("out/u")["target"] == "u"
    assert list(predictions(lab, "out", "--complexity", "1")) == ["u"]
    assert call(lab, "export", "out", "--format", "sympy") == "a*b\n"


def test_any_names_get_folders_of_their_own_and_a_header_that_stays_text(lab):
    names = ["p/q", "p_q", "..", "T", "t", "result.json", "=1+1", 'say "x", <b>', "温度", "w" * 300, "T_lower"]
    a, b, *_ = columns().values()
    lab.write({"a": a, "b": b} | {name: (i + 2) * a for i, name in enumerate(names)})
    folders = [target["folder"] for target in lab.run(BOTH | {"data.target": names})["targets"]]
    assert all(re.fullmatch(r"\w[\w-]{0,50}", folder, re.ASCII) for folder in folders)
    assert len({folder.lower() for folder in folders}) == len(names)
    assert "<b>" not in lab.read("report.html")
    expected = {name.replace("=", "'="): [i + 2, 2 * i + 4] for i, name in enumerate(names)}
    assert predictions(lab, "out") == expected
    assert '"T_lower"' in call(lab, "predict", "out", "new.csv", "--interval", "0.9", status=2)


@pytest.mark.parametrize(
    ("targets", "cause"),
    [(["u", "w"], 'no column "w"'), (["u", "u"], "twice"), (["u", "v", "V"], "twice"), (["u", "bad"], "oops")],
)
def test_a_fault_of_any_target_is_refused_before_the_first_search(lab, targets, cause):
    lab.write(columns() | {"bad": [*range(59), "oops"]})
    assert cause in lab.refuse({"data.target": targets, "data.inputs": ["a", "b"]})


def test_results_in_a_later_subfolder_or_a_file_in_its_place_are_kept(lab):
    lab.run({"data.target": "v"}, output="out/v")
    assert "out/v: the folder already holds results" in lab.refuse(BOTH)
    (lab.folder / "other").mkdir()
    (lab.folder / "other/v").write_text("mine")
    assert "other/v" in lab.refuse(BOTH, "--overwrite", output="other")


def test_one_target_and_a_list_replace_each_other_only_with_overwrite(lab):
    lab.run({"data.target": "u"})
    assert "--overwrite" in lab.refuse(BOTH)
    assert "data.target" in lab.refuse(BOTH, "--resume")
    lab.run(BOTH, "--overwrite")
    assert {path.name for path in (lab.folder / "out").iterdir()} == {"result.json", "report.html", "u", "v"}
    assert "--overwrite" in lab.refuse({"data.target": "u"})
    assert "data.target" in lab.refuse({"data.target": "u"}, "--resume")
    assert "data.target" in lab.refuse(BOTH | {"data.target": ["u", "v", "a"]}, "--resume")


def test_an_interrupted_overwrite_leaves_no_target_of_the_older_run(lab):
    lab.run(BOTH)
    (lab.folder / "out/u/notes.txt").write_text("mine")
    (lab.folder / "out/v/checkpoint.bin").unlink()
    interrupt_at(lab, "v", ENDLESS | {"data.target": ["v", "u"]}, "--overwrite")
    assert [path.name for path in (lab.folder / "out/u").iterdir()] == ["notes.txt"]
    assert '"u" has no results yet' in call(lab, "predict", "out", "new.csv", status=2)
    assert "No results yet" in lab.read("report.html")


def test_a_resume_from_the_second_target_equals_an_unbroken_run(lab):
    lab.write(columns() | {"w": np.cos(columns()["v"])})
    three = {"data.target": ["u", "v", "w"], "limits.size": 15}
    interrupt_at(lab, "v", ENDLESS | three)
    assert "--resume --output out\n" in lab.log
    assert not (lab.folder / "out/w").exists()
    limit = {"stop.generations": len(lab.rows("history.csv", "out/v")) + 10}
    # The targets and the limit on size are left out, and so come from the folder.
    lab.run(limit, "--resume")
    assert lab.log.count("Resuming after") == 2
    lab.run(BOTH | three | limit, output="unbroken")
    for name in "uvw":
        assert lab.read("front.csv", f"out/{name}") == lab.read("front.csv", f"unbroken/{name}")


def test_a_resume_refuses_changed_data_of_a_later_target(lab):
    lab.run(BOTH)
    lab.write(columns() | {"v": columns()["a"]})
    assert "the data have changed" in lab.refuse(BOTH, "--resume")


@pytest.mark.usefixtures("mpi")
def test_the_ranks_share_the_search_for_each_target(lab):
    assert 'no column "w"' in lab.refuse({"data.target": ["u", "w"]}, **TWO_RANKS)
    lab.run(BOTH, **TWO_RANKS)
    lab.run(BOTH | {"stop.generations": 45}, "--resume", **TWO_RANKS)
    assert [lab.result(f"out/{name}")["ranks"] for name in "uv"] == [2, 2]
    alone = {"data.target": "v", "data.inputs": ["a", "b"], "stop.generations": 45}
    assert lab.run(BOTH | alone, output="alone", **TWO_RANKS)["front"] == lab.result("out/v")["front"]


def test_a_sweep_refuses_several_targets(lab):
    base = BOTH | {"data.path": "data.csv", "stop.generations": 1}
    (lab.folder / "sweep.json").write_text(json.dumps({"base": base}))
    assert '"data.target" and a sweep cannot be combined' in call(lab, "sweep", "sweep.json", status=2)
    assert not (lab.folder / "runs").exists()
