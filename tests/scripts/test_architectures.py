"""What a local build compiles for, with stubs for the GPUs and the toolkit."""

import os
import subprocess
from pathlib import Path

import pytest

MODULE = Path(__file__).resolve().parents[2] / "cmake" / "Architectures.cmake"
CUDA_12 = "sm_52 sm_61 sm_70 sm_75 sm_80 sm_86 sm_89 sm_90"
CUDA_13 = "sm_75 sm_80 sm_86 sm_89 sm_90 sm_100 sm_120"


def choose(folder, *options, **variables):
    """The architectures, and the notices in one line."""
    (folder / "choose.cmake").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        include("{MODULE}")
        gpsr_local_architectures(chosen)
        message(STATUS "${{chosen}}")""")
    environment = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}"} | variables
    command = ["cmake", *options, "-P", folder / "choose.cmake"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return done.stdout.removeprefix("-- ").strip(), done.stderr


@pytest.mark.parametrize(
    ("cards", "toolkit", "architectures", "notice"),
    [
        ("8.6", CUDA_13, "86-real;75-virtual", None),
        ("8.0 12.0 8.0", CUDA_13, "80-real;120-real;75-virtual", None),
        ("7.0", CUDA_12, "70-real;75-virtual", None),
        ("7.0", CUDA_13, "75-virtual", "does not build for sm_70, so gpsr will use the CPU"),
        ("6.1", CUDA_13, "75-virtual", "will use the CPU in place of this machine's sm_61"),
        ("6.1 8.9", CUDA_12, "89-real;75-virtual", "will use the CPU in place of this machine's sm_61"),
        ("12.0", CUDA_12, "75-virtual", "does not know sm_120, so the driver will compile"),
        ("13.0", CUDA_13, "75-virtual", "does not know sm_130, so the driver will compile"),
    ],
)
def test_a_card_gets_machine_code_only_where_it_can_be_built(tmp_path, stub, cards, toolkit, architectures, notice):
    stub("nvidia-smi", f"printf '%s\\n' {cards}")
    stub("nvcc", f"printf '%s\\n' {toolkit}")
    chosen, notices = choose(tmp_path, f"-DCMAKE_CUDA_COMPILER={tmp_path}/nvcc")
    assert chosen == architectures
    assert notice in notices if notice else notices == ""


@pytest.mark.parametrize("answer", ["echo 'NVML library version: 580.15'; exit 18", "echo '[N/A]'"])
def test_a_machine_that_shows_no_gpu_builds_for_an_h100(tmp_path, stub, answer):
    stub("nvidia-smi", answer)
    stub("nvcc", f"printf '%s\\n' {CUDA_13}")
    assert choose(tmp_path, f"-DCMAKE_CUDA_COMPILER={tmp_path}/nvcc") == ("90-real;75-virtual", "")


def test_the_toolkit_may_be_named_with_options_in_the_environment(tmp_path, stub):
    stub("nvidia-smi", "echo 7.0")
    stub("cuda-12/nvcc", f"printf '%s\\n' {CUDA_12}")
    assert choose(tmp_path, CUDACXX=f"{tmp_path}/cuda-12/nvcc -ccbin g++") == ("70-real;75-virtual", "")
