"""What a build says on a machine that lacks its packages."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def libraries():
    """The packages that scripts/setup installs for a build, less the tools."""
    listing = 'source scripts/lib/setup.sh && echo "${build_packages[@]}"'
    packages = subprocess.check_output(["bash", "-c", listing], cwd=ROOT, text=True).split()
    return set(packages) - {"cmake", "g++", "ninja-build"}


def hide(folder, *kinds):
    """Options with which CMake looks for these kinds of file only in an empty folder."""
    return [f"-DCMAKE_FIND_ROOT_PATH={folder}/empty", *(f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in kinds)]


@pytest.fixture
def missing(tmp_path, stub):
    """Configures, and gives the packages that the one error names. CUDA's detection must not have begun."""

    def configure(*options, compiler=""):
        stub("nvcc", f"touch {tmp_path}/nvcc-ran")
        environment = os.environ | {"CXX": compiler}
        command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", "-G", "Ninja", *options]
        command += [f"-DCMAKE_CUDA_COMPILER={tmp_path}/nvcc", f"-DCMAKE_MAKE_PROGRAM={shutil.which('ninja')}"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode != 0
        assert done.stderr.count("CMake Error") == 1, done.stderr
        assert not (tmp_path / "nvcc-ran").exists()
        return set(re.search("apt-get install (.*)", done.stderr)[1].split())

    return configure


def test_one_message_names_every_missing_library(tmp_path, missing):
    assert missing(*hide(tmp_path, "INCLUDE", "LIBRARY", "PACKAGE")) == libraries()


@pytest.mark.parametrize("compiler", ["", "c++ -pthread"])
def test_a_package_that_is_there_is_not_named(missing, compiler):
    options = ("-DCMAKE_DISABLE_FIND_PACKAGE_Eigen3=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON")
    assert missing(*options, compiler=compiler) == {"libeigen3-dev", "zlib1g-dev"}


@pytest.mark.parametrize("compiler", ["", "absent-g++ -pthread"])
def test_the_compiler_and_the_headers_of_python_are_named_with_the_rest(tmp_path, missing, compiler):
    options = hide(tmp_path, "INCLUDE", "LIBRARY", "PACKAGE", "PROGRAM")
    assert missing("-DGPSR_PYTHON=ON", *options, compiler=compiler) == libraries() | {"g++", "python3-dev"}
