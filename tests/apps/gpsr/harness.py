"""Runs the command as a user would, and checks its formulas with none of its code."""

import ast
import csv
import json
import os
import subprocess
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[3]
GPSR = os.environ.get("GPSR", str(ROOT / "build/release/bin/gpsr"))
GPSR_SIMT = os.environ.get("GPSR_SIMT", str(ROOT / "build/release/bin/gpsr-simt"))
PATIENCE = 300  # Seconds, for what takes a moment on an idle machine.

# Counted budgets and a fixed seed make a test repeat. A setting of None is left out.
SETTINGS = {"seed": 1, "stop.generations": 30, "device": "cpu", "threads": 1}

# Open MPI's switches for a container with few cores, whose user may be root. Its ranks talk through shared memory.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "btl", "self,vader"]

FUNCTIONS = {name: getattr(np, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh")}
FUNCTIONS |= {"asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "sign": np.sign, "pi": np.pi}
FUNCTIONS |= {
    "Abs": np.abs,
    "Min": np.minimum,
    "Max": np.maximum,
    "Heaviside": lambda x: np.heaviside(x, 0.5),
    "floor": np.floor,
    "Mod": np.mod,
    "real_root": lambda x, degree: {3: np.cbrt}[degree](x),
}


class Lab:
    """A scratch folder to work in."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = []

    def write(self, columns, name="data.csv"):
        with open(self.folder / name, "w", newline="", encoding="utf-8") as file:
            rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
            csv.writer(file).writerows([list(columns), *rows])

    def start(self, settings=None, *flags, data="data.csv", output="out", program=(GPSR,), **options):
        command = [*program, "run", str(data), *flags, *(["--output", output] if output else [])]
        for key, value in (SETTINGS | (settings or {})).items():
            command += [] if value is None else ["--set", f"{key}={json.dumps(value)}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        self.processes.append(subprocess.Popen(command, cwd=self.folder, **(pipes | options)))
        return self.processes[-1]

    def finish(self, process, status=0):
        """Keeps what the process printed as `table` and `log`."""
        self.table, self.log = process.communicate(timeout=PATIENCE)
        self.processes.remove(process)
        assert process.returncode == status, self.log

    def run(self, settings=None, *flags, output="out", **options):
        self.finish(self.start(settings, *flags, output=output, **options))
        return self.result(output)

    def refuse(self, settings=None, *flags, **options):
        """The one message of a run that must end with status 2, and change no file."""
        before = self.snapshot()
        self.finish(self.start(settings, *flags, **options), 2)
        assert self.snapshot() == before
        assert self.table == ""
        assert self.log.count("error: ") == 1
        return self.log.split("error: ")[1]

    def search(self, columns, settings=None, output="out"):
        """Runs on these columns, of which the target is y, and checks the whole front against them."""
        self.write(columns)
        result = self.run(settings, output=output)
        check_front(result, columns)
        return result

    def read(self, name, output="out"):
        return (self.folder / output / name).read_text(encoding="utf-8")

    def result(self, output="out"):
        return json.loads(self.read("result.json", output), parse_constant=pytest.fail)

    def rows(self, name, output="out"):
        return list(csv.DictReader(self.read(name, output).splitlines()))

    def snapshot(self):
        return {path: path.is_file() and path.read_bytes() for path in self.folder.rglob("*")}


def has_mpi():
    return "mpi: yes" in subprocess.check_output([GPSR, "--version"], text=True)


def recompute(model, kind=float, /, **inputs):
    with np.errstate(all="ignore"):
        arrays = {symbol: np.asarray(values, kind) for symbol, values in inputs.items()}
        return eval(model["expression"], {"__builtins__": {}}, FUNCTIONS | arrays)


def predict(result, model, columns, kind=float):
    inputs = {variable["symbol"]: columns[variable["column"]] for variable in result["variables"]}
    return np.broadcast_to(recompute(model, kind, **inputs), np.shape(columns[result["target"]]))


def subtrees(node):
    """The arguments of a printed node. A negative number and a square are one node each."""
    if isinstance(node, ast.BinOp):
        is_square = isinstance(node.op, ast.Pow) and getattr(node.right, "value", None) == 2
        return [node.left] if is_square else [node.left, node.right]
    if isinstance(node, ast.UnaryOp):
        is_number = isinstance(node.operand, ast.Constant) or getattr(node.operand, "id", None) == "pi"
        return [] if is_number else [node.operand]
    return node.args if isinstance(node, ast.Call) else []


def measure(model, combine):
    """The printed tree's size for `sum`, and its depth for `max`."""

    def walk(node):
        return 1 + combine([0, *map(walk, subtrees(node))])

    return walk(ast.parse(model["expression"], mode="eval").body)


def check_front(result, columns):
    target = np.asarray(columns[result["target"]], float)
    weights = columns.get(result["config"]["data"]["weights"])
    if result["config"]["data"]["sigma"] in columns:
        weights = np.asarray(columns[result["config"]["data"]["sigma"]]) ** -2.0
    weights = np.ones(len(target)) if weights is None else np.array(weights, float)
    weights[[reading["line"] - 2 for reading in result["noise"]["bad_readings"]]] = 0
    target = np.where(weights > 0, target, 0)
    for model in result["front"] + result["alternatives"]:
        values = predict(result, model, columns)
        assert np.isfinite(values).all(), model
        # Math libraries differ in their last bit, which a formula may magnify as much as it does its own rounding.
        own_rounding = np.std(predict(result, model, columns, np.longdouble) - values)
        rounding = float(4 * own_rounding + 1e-14 * np.abs(target).max())
        error = np.sqrt(np.average((values - target) ** 2, weights=weights))
        assert np.sqrt(model["mse"]) == pytest.approx(error, rel=5e-10, abs=rounding), model
        assert model["complexity"] <= result["config"]["limits"]["size"]
    for simpler, better in pairwise(result["front"]):
        assert simpler["complexity"] < better["complexity"]
        assert simpler["loss"] > better["loss"]
    assert result["best"] in result["front"]


def noisy_waves(rows=60):
    """Data that no formula fits exactly, so that a search goes on to its limit."""
    random = np.random.default_rng(1)
    a, b = random.uniform(0.5, 3, (2, rows))
    return {"a": a, "b": b, "y": np.sin(2 * a) * b + np.exp(-a * b) + random.normal(0, 0.05, rows)}


def wait_for(condition, process):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def wait_for_line(process, text):
    """Reads the log up to a line that holds `text`, and no further."""
    line = b""
    while not (line.endswith(b"\n") and text.encode() in line):
        byte = os.read(process.stderr.fileno(), 1)
        assert byte, f"the log ended without {text!r}"
        line = (b"" if line.endswith(b"\n") else line) + byte


def seconds_to_end(process):
    """The processor time from now to the end of a process of one thread: the time on an idle machine, on any load."""

    def used():
        fields = Path(f"/proc/{process.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    before = used()
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    return used() - before
