"""What scripts/check-wheel asks of a manylinux wheel, besides finding a law."""

import os
import platform
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np

import gpsr

assert platform.libc_ver() == ("glibc", "2.28")

files = metadata.files("gpsr-engine")
bundled = {file.name.partition("-")[0] for file in files if file.parts[0].endswith(".libs")}
assert bundled == {"libgomp", "libsleef"}, f"see that collect_licenses.py knows each of {bundled}"
licensed = {file.parts[2] for file in files if file.parts[1:2] == ("licenses",) and file.read_binary()}
held = {"cuda-runtime", "expat", "fmt", "gcc-runtime", "nanobind", "sleef", "spdlog", "udunits", "zlib"}
assert licensed >= held, licensed

# The module throws and catches with its own libstdc++, beside the one that NumPy has loaded.
try:
    gpsr.SymbolicRegressor(config={"no_such_key": 1}).fit(np.arange(20.0).reshape(-1, 1), np.arange(20.0))
except ValueError as error:
    assert "no_such_key" in str(error)
else:
    raise AssertionError("an unknown key was accepted")

command = [Path(sys.prefix) / "bin/gpsr", "run", "tables/decay_exp_0.4.csv", "--output", "ranks"]
as_a_rank = os.environ | {"OMPI_COMM_WORLD_SIZE": "2"}
refused = subprocess.run(command, env=as_a_rank, capture_output=True, text=True, check=False)
assert refused.returncode == 2
assert "built without MPI" in refused.stderr
assert not Path("ranks").exists()
subprocess.run(command, env=as_a_rank | {"GPSR_MPI": "off"}, capture_output=True, check=True)
assert Path("ranks/report.html").is_file()
